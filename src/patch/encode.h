/* Writing sleds, while other threads may run them. */
#pragma once

#include "patch/island.h"
#include "patch/sled.h"

/* LLVM's runtime unprotects code up to this far past the start of the last sled it writes. */
extern const size_t luge_llvm_sled_bytes;

/*
 * The PROT_ flags that the loader gives to the code of an object with this PT_GNU_PROPERTY segment,
 * and that the list of mappings does not show. A change of protection that omits them drops them.
 * `hwcap2` is the process's AT_HWCAP2.
 */
int luge_code_protection(const uint8_t *properties, size_t bytes, unsigned long hwcap2);

/*
 * The pages must be writable. A thread may be inside the body from then on. So write it again only
 * with another trampoline, never for an event, and once the sled is off and that is published.
 */
void luge_sled_write_body(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
			  const struct luge_island *island, enum luge_trampoline_id id);
/* Call after writing a typed event's body, if only the low 16 bits of its type are defined. */
void luge_sled_narrow_event_type(uint8_t *sled);

/* Makes the body of an entry or exit sled no-ops again. It is off, and no thread is inside it. */
void luge_sled_clear_body(uint8_t *sled);

/*
 * Switches a sled on or off with one store to its head. Publish the body first: on every
 * architecture, a core is sure to run changed code only after it has run a serialising instruction.
 */
void luge_sled_switch(uint8_t *sled, enum luge_sled_kind kind, bool on);
