/*
 * Recognising sleds. Each architecture implements this, encode.h and decode.h in ARCH.c, which is
 * built without vector instructions, and which the command links too.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As numbered in the sled map. */
enum luge_sled_kind {
	LUGE_SLED_ENTRY,
	LUGE_SLED_EXIT,
	LUGE_SLED_TAIL,
	LUGE_SLED_ENTRY_WITH_ARGUMENT,
	LUGE_SLED_CUSTOM_EVENT,
	LUGE_SLED_TYPED_EVENT,
};

enum {
	LUGE_SLED_MAX_BYTES = 36,
};

enum luge_sled_state {
	LUGE_SLED_IDLE,
	LUGE_SLED_OURS,
	LUGE_SLED_FOREIGN, /* patched by LLVM's runtime */
	LUGE_SLED_UNEXPECTED,
};

/* The EM_ number of the objects that this build understands. */
extern const unsigned luge_sled_machine;

/* How far a sled's call can reach. */
extern const uintptr_t luge_sled_reach_bytes;

size_t luge_sled_size(enum luge_sled_kind kind);

/* Some compilers list tail calls as plain exits. The 4 bytes that follow the sled are readable. */
bool luge_sled_precedes_jump(const uint8_t *exit_sled);

/* An event sled is idle only if every instruction in it is understood. */
enum luge_sled_state luge_sled_inspect(const uint8_t *sled, enum luge_sled_kind kind);

static inline bool luge_sled_is_entry(enum luge_sled_kind kind)
{
	return kind == LUGE_SLED_ENTRY || kind == LUGE_SLED_ENTRY_WITH_ARGUMENT;
}

static inline bool luge_sled_is_exit(enum luge_sled_kind kind)
{
	return kind == LUGE_SLED_EXIT || kind == LUGE_SLED_TAIL;
}

static inline bool luge_sled_is_user_event(enum luge_sled_kind kind)
{
	return kind >= LUGE_SLED_CUSTOM_EVENT;
}
