/* Writing sleds, while other threads may run them. Each architecture has a writer_ARCH.c. */
#pragma once

#include "patch/island.h"
#include "patch/sled.h"

/* How far a sled's call can reach. */
extern const uintptr_t luge_sled_reach_bytes;
/*
 * LLVM's runtime unprotects code up to this many bytes past the start of the last sled it writes.
 */
extern const size_t luge_llvm_sled_bytes;

/*
 * The pages are writable. The body is written first, and then the head, in one store. A sled that
 * is patched again must get the same arguments, since a thread may still be inside its body.
 */
void luge_sled_patch(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
		     const struct luge_island *island, enum luge_route route);

/* Restores only the head, since a thread may be inside the body. */
void luge_sled_unpatch(uint8_t *sled, enum luge_sled_kind kind);
