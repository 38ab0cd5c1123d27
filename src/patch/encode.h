/* Writing sleds, while other threads may run them. */
#pragma once

#include "patch/island.h"
#include "patch/sled.h"

/* How far a sled's call can reach. */
extern const uintptr_t luge_sled_reach_bytes;
/* LLVM's runtime unprotects code up to this far past the start of the last sled it writes. */
extern const size_t luge_llvm_sled_bytes;

/*
 * The PROT_ flags that the loader gives to the code of an object with this PT_GNU_PROPERTY segment,
 * and that the list of mappings does not show. A change of protection that omits them drops them.
 */
int luge_code_protection(const uint8_t *properties, size_t bytes);

/* The pages are writable. A body is written once, since a thread may be inside it ever after. */
void luge_sled_write_body(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
			  const struct luge_island *island, enum luge_trampoline_id id);
/* After the body of a typed event's sled: only the low 16 bits of its type are the program's. */
void luge_sled_narrow_event_type(uint8_t *sled);

/*
 * Changes only the head, in one store. The body has been published first: on every architecture, a
 * core is sure to run changed code only after a serialising instruction of its own.
 */
void luge_sled_switch(uint8_t *sled, enum luge_sled_kind kind, bool on);
