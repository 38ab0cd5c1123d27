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

/* The pages are writable. A body is written once, since a thread may be inside it ever after. */
void luge_sled_write_body(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
			  const struct luge_island *island, enum luge_route route);
/* Between writing bodies and switching them on: makes every thread of the process see them. */
void luge_sled_publish_bodies(uint8_t *low, uint8_t *high);

/* Changes only the head, in one store. */
void luge_sled_switch(uint8_t *sled, enum luge_sled_kind kind, bool on);
