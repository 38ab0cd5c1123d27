/* The variables of LLVM's XRay runtime, as luge's own. docs/xray.md has the table. */
#pragma once

#include "base/bytes.h"
#include "base/text.h"

/* Whether an environment entry, "NAME=VALUE", is one of XRay's variables. */
bool luge_xray_options_own(const char *entry);

/*
 * `entries` are terminated environment entries, XRay's and luge's. Appends a "LUGE_NAME=VALUE" to
 * `out` for each option that is set and has a counterpart, unless that is among the entries
 * already. Returns 0, or -EINVAL with a problem.
 */
int luge_xray_options_translate(struct luge_input entries, struct luge_bytes *out,
				struct luge_problem *problem);
