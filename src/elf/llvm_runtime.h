/* Whether the executable has LLVM's own XRay runtime. */
#pragma once

#include <stdbool.h>

/* Scans all of the executable's read-only data. The caller holds the registry's lock. */
bool luge_llvm_runtime_is_linked(void);

/*
 * Whether LLVM's runtime is linked and the agent was loaded after the C library. The agent's
 * interposers then miss that runtime's calls.
 */
bool luge_llvm_runtime_goes_unseen(void);
