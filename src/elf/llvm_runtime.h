/* Whether the executable has LLVM's own XRay runtime. */
#pragma once

#include <stdbool.h>

/* It reads all of the executable's constants. The caller holds the registry's lock. */
bool luge_llvm_runtime_is_linked(void);

/* Whether, besides, the agent came after the C library, and so cannot see that runtime act. */
bool luge_llvm_runtime_goes_unseen(void);
