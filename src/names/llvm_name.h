/* Makes a name of what LLVM's demangler prints, which has no options. */
#pragma once

#include "base/bytes.h"
#include "base/text.h"

/* Appends the text without its return type and constraints, and perhaps its parameters. */
void luge_llvm_name_put(struct luge_span text, bool has_parameters, struct luge_bytes *out);
