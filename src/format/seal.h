/*
 * The checksum of a slab of counters, which it has only while no process can add to it. The seal is
 * the first word of the slab's state, so one store changes it:
 *
 *   sealed   the checksum in the upper half, and LUGE_SEALED as the lower
 *   open     a count of openings in the upper half, and the number of its users in the lower
 *
 * A user that dies stays counted, so its slab is never checked. Neither is one whose word is 0.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Many bits, so that damage to one cannot pass a sealed slab off as an open one. */
#define LUGE_SEALED UINT32_C(0xffffff00)

static inline bool luge_seal_is_closed(uint64_t seal)
{
	return (uint32_t)seal >> 24;
}

/* The seal for these counts. */
uint64_t luge_seal_of(const uint64_t *counts, size_t count);

/* Adds a user. Returns false, and changes nothing, if the counts do not match their seal. */
bool luge_seal_open(_Atomic uint64_t *seal, const uint64_t *counts, size_t count);
/* Removes a user, which must not add to the counts again. The last user seals them. */
void luge_seal_close(_Atomic uint64_t *seal, const uint64_t *counts, size_t count);
