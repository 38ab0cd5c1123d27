/* The loaded objects, and which of them have been looked at. All callers are guests. */
#pragma once

#include <stdint.h>

void luge_registry_init(void);

/* Patches the objects that have been loaded since the last call. */
void luge_registry_scan(void);

/* If code being made writable up to `end` means that LLVM's runtime wants a module, gives it up. */
void luge_registry_yield_to_llvm(uintptr_t end);

/* Warns of the filter patterns that have matched nothing. */
void luge_registry_report_unmatched(void);

/* Held across fork: a child forked during dl_iterate_phdr() would hang in its first dlopen(). */
void luge_registry_lock(void);
void luge_registry_unlock(void);
