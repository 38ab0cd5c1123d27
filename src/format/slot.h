/*
 * The 16-byte record that a trampoline stores and the reader gets back. docs/format.md is the
 * specification. The assembler includes this file for its constants.
 */
#pragma once

#define LUGE_SLOT_BYTES 16

/* Slot kinds. A reader skips those it does not know. No other kind is a multiple of 16. */
#define LUGE_SLOT_EMPTY 0
#define LUGE_SLOT_EXIT 1
#define LUGE_SLOT_TAIL_OUT 2 /* a jump to code that is not traced, or not known to be */
/* Must be 3: on x86-64 this byte is also the displacement of the sled's `jmp +3`. */
#define LUGE_SLOT_ENTRY 3
#define LUGE_SLOT_TAIL_INTO 4 /* a jump to a traced function, whose entry comes next */
#define LUGE_SLOT_OPEN 5      /* a frame whose entry is not in this stream */
#define LUGE_SLOT_OPEN_TAIL 6 /* an open frame that has tail-called the next one */
#define LUGE_SLOT_PAUSE_BEGIN 7
#define LUGE_SLOT_PAUSE_END 8
#define LUGE_SLOT_THREAD_END 9
#define LUGE_SLOT_MARK 10 /* the id is the length of the text in the TEXT slots that follow */
/* The id is the payload's length in the TEXT slots that follow. See luge_slot_make_annotation(). */
#define LUGE_SLOT_CUSTOM_EVENT 11
#define LUGE_SLOT_TYPED_EVENT 12
/* A typed event whose type needs over 16 bits. The type is the first eight bytes of its text. */
#define LUGE_SLOT_WIDE_EVENT 13
#define LUGE_SLOT_MOMENT 14 /* the time at which the next slot declares a coroutine's stack */
#define LUGE_SLOT_WAIT 15   /* since its latest event, the thread was off its processor: wait.h */
/* From here on, a slot's value is not a time. */
#define LUGE_SLOT_FIRST_UNTIMED 128
#define LUGE_SLOT_STACK 129
#define LUGE_SLOT_CHECKPOINT 130 /* the value is how many slots of checkpoint follow */
#define LUGE_SLOT_TEXT 131       /* the value is the next eight bytes */
/* Captures come before the entry or exit that they belong to. See luge_slot_make_capture(). */
#define LUGE_SLOT_ARGUMENT 132
#define LUGE_SLOT_RESULT 133
#define LUGE_SLOT_CALLER 134 /* a return address of the native stack, the innermost first */
#define LUGE_SLOT_STRING 135 /* a part of the text that an argument points to: strings.h */

#define LUGE_MARK_MAX_BYTES 256
#define LUGE_EVENT_MAX_BYTES 4096
#define LUGE_ARGUMENTS_MAX 6
#define LUGE_CALLERS_MAX 64

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * In place of an id, where the stack pointer identifies the frame. A tail call has it if its sled
 * has no room for one. An exit has it if the frame has jumped to a call that is not recorded, and
 * that call has now returned.
 */
#define LUGE_FUNCTION_AT_SP 0
#define LUGE_FUNCTION_ID_LIMIT (UINT32_C(1) << 24)
/* A slot keeps this much of the stack pointer, and of the clock. */
#define LUGE_SP_MASK ((UINT64_C(1) << 40) - 1)
#define LUGE_TICKS_BITS 56

struct luge_slot {
	/* Ticks in bits 8-63, and stack pointer bits 32-39. */
	uint64_t value;
	/* Kind in bits 0-7, function in 8-31, stack pointer bits 0-31. If empty, the position. */
	uint64_t tag;
};

_Static_assert(sizeof(struct luge_slot) == LUGE_SLOT_BYTES, "part of the file format");

enum luge_stack_kind {
	LUGE_STACK_THREAD,
	LUGE_STACK_SIGNAL,
	LUGE_STACK_COROUTINE,
	/* Never in a slot: a stack that is known only from the events on it. */
	LUGE_STACK_INFERRED,
};

/* The low half of a tag: the kind and the function id, as a patched sled stores them. */
static inline uint32_t luge_slot_word(unsigned kind, uint32_t function)
{
	return function << 8 | kind;
}

static inline uint32_t luge_word_function(uint32_t word)
{
	return word >> 8;
}

static inline struct luge_slot luge_slot_make(uint32_t word, uint64_t sp, uint64_t ticks)
{
	return (struct luge_slot){.value = ticks << 8 | (uint8_t)(sp >> 32),
				  .tag = sp << 32 | word};
}

static inline bool luge_slot_is_empty(const struct luge_slot *slot)
{
	return slot->tag % LUGE_SLOT_BYTES == 0;
}

static inline unsigned luge_slot_kind(const struct luge_slot *slot)
{
	return (uint8_t)slot->tag;
}

static inline uint32_t luge_slot_function(const struct luge_slot *slot)
{
	return luge_word_function((uint32_t)slot->tag);
}

static inline uint64_t luge_slot_sp(const struct luge_slot *slot)
{
	return (slot->value & 0xff) << 32 | slot->tag >> 32;
}

static inline uint64_t luge_slot_ticks(const struct luge_slot *slot)
{
	return slot->value >> 8;
}

/* An event is an entry, an exit or a tail call. The agent adds the other kinds of slot. */
static inline bool luge_slot_is_event(unsigned kind)
{
	return kind >= LUGE_SLOT_EXIT && kind <= LUGE_SLOT_TAIL_INTO;
}

static inline uint32_t luge_slots_count_events(const struct luge_slot *slots, size_t count)
{
	uint32_t events = 0;

	for (size_t i = 0; i < count; i++)
		events += luge_slot_is_event(luge_slot_kind(&slots[i]));
	return events;
}

/* The signed distance between two clock readings. Either may be cut to a slot's 56 bits. */
static inline int64_t luge_ticks_since(uint64_t ticks, uint64_t reference)
{
	return (int64_t)((ticks - reference) << (64 - LUGE_TICKS_BITS)) >> (64 - LUGE_TICKS_BITS);
}

/* The least tag of a slot at this stack pointer or above, among those in the 4 GiB from `sp_base`.
 */
static inline uint64_t luge_tag_at(uint64_t sp, uint64_t sp_base)
{
	uint64_t offset = sp < sp_base ? 0 : sp - sp_base;

	return (offset < UINT32_MAX ? offset : UINT32_MAX) << 32;
}

/* Whether the tag is that of a tail call, of this kind, by the call that `exit_tag` would end. */
static inline bool luge_tag_is_tail_call(uint64_t tag, unsigned kind, uint64_t exit_tag)
{
	return tag == (exit_tag ^ LUGE_SLOT_EXIT ^ kind) ||
	       tag == (exit_tag >> 32 << 32 | luge_slot_word(kind, LUGE_FUNCTION_AT_SP));
}

/* The tag of the exit, with no id, that ends a tail call of the call that `exit_tag` would end. */
static inline uint64_t luge_tag_of_tail_return(uint64_t exit_tag)
{
	return exit_tag >> 32 << 32 | luge_slot_word(LUGE_SLOT_EXIT, LUGE_FUNCTION_AT_SP);
}

/* The full tick count of a timed slot, given a full count that is within months of it. */
static inline uint64_t luge_slot_whole_ticks(const struct luge_slot *slot, uint64_t anchor_ticks)
{
	return anchor_ticks + (uint64_t)luge_ticks_since(luge_slot_ticks(slot), anchor_ticks);
}

/* The number of slots before the first whose time is at or after the given one, however old. */
static inline size_t luge_slots_before(const struct luge_slot *slots, size_t count,
				       uint64_t anchor_ticks, uint64_t ticks)
{
	size_t i = 0;

	while (i < count && (luge_slot_kind(&slots[i]) >= LUGE_SLOT_FIRST_UNTIMED ||
			     luge_slot_whole_ticks(&slots[i], anchor_ticks) < ticks))
		i++;
	return i;
}

/*
 * The first slot of an annotation: a mark, or a custom or typed event. In place of a stack pointer
 * it has the event's type, and the size that the program gave, which is more than `bytes` if the
 * payload was too long or could not be read.
 */
static inline struct luge_slot luge_slot_make_annotation(unsigned kind, uint32_t bytes,
							 uint16_t type, uint64_t given_bytes,
							 uint64_t ticks)
{
	uint64_t most = LUGE_SP_MASK >> 16;

	return luge_slot_make(luge_slot_word(kind, bytes),
			      (given_bytes < most ? given_bytes : most) << 16 | type, ticks);
}

static inline uint16_t luge_slot_annotation_type(const struct luge_slot *slot)
{
	return (uint16_t)luge_slot_sp(slot);
}

static inline uint32_t luge_slot_annotation_given_bytes(const struct luge_slot *slot)
{
	return (uint32_t)(luge_slot_sp(slot) >> 16);
}

/*
 * A signal handler can record between the slots of a mark, and can make a mark of its own. So the
 * first has a stack pointer, and the TEXT slots repeat its low half. Those of an event have 0.
 */
static inline uint32_t luge_annotation_key(const struct luge_slot *slot)
{
	unsigned kind = luge_slot_kind(slot);

	return kind == LUGE_SLOT_MARK || kind == LUGE_SLOT_TEXT ? (uint32_t)(slot->tag >> 32) : 0;
}

static inline struct luge_slot luge_slot_make_text(uint32_t key, uint64_t piece)
{
	return (struct luge_slot){.value = piece, .tag = (uint64_t)key << 32 | LUGE_SLOT_TEXT};
}

/* Eight bytes of a text from an offset, with zeros past its end. Scalar code may call it. */
static inline uint64_t luge_text_piece(const void *text, size_t bytes, size_t offset)
{
	const uint8_t *from = (const uint8_t *)text + offset;
	uint64_t piece = 0;

	if (bytes - offset >= sizeof(piece))
		__builtin_memcpy(&piece, from, sizeof(piece));
	else
		for (size_t i = bytes - offset; i--;)
			piece = piece << 8 | from[i];
	return piece;
}

#define LUGE_CAPTURE_INDEX_BITS 6
_Static_assert(LUGE_CALLERS_MAX <= 1 << LUGE_CAPTURE_INDEX_BITS, "an index must fit");

/*
 * A capture is an argument, a result, a caller or a part of a string. A signal handler can record
 * between a capture and its event, and may never return. So the low half of the stack pointer, and
 * as much of the function id as fits, tie the two together. `index` counts the captures of one kind
 * from 0.
 */
static inline struct luge_slot luge_slot_make_capture(unsigned kind, uint32_t index,
						      uint32_t function, uint64_t sp,
						      uint64_t value)
{
	return (struct luge_slot){
		.value = value,
		.tag = sp << 32 |
		       luge_slot_word(kind, function << LUGE_CAPTURE_INDEX_BITS | index)};
}

static inline unsigned luge_capture_index(const struct luge_slot *capture)
{
	return luge_slot_function(capture) % (1U << LUGE_CAPTURE_INDEX_BITS);
}

/* Whether two captures belong to the same event. */
static inline bool luge_captures_are_siblings(const struct luge_slot *a, const struct luge_slot *b)
{
	return !((a->tag ^ b->tag) >> (8 + LUGE_CAPTURE_INDEX_BITS));
}

static inline bool luge_slot_is_capture(unsigned kind)
{
	return kind >= LUGE_SLOT_ARGUMENT && kind <= LUGE_SLOT_STRING;
}

static inline bool luge_capture_belongs_to(const struct luge_slot *capture,
					   const struct luge_slot *event)
{
	struct luge_slot own =
		luge_slot_make_capture(0, 0, luge_slot_function(event), luge_slot_sp(event), 0);

	return luge_captures_are_siblings(capture, &own);
}

/* Declares a stack's bounds. The size is kept in units of 8 bytes, below 32 GiB. */
static inline struct luge_slot luge_slot_make_stack(enum luge_stack_kind kind, uint64_t low,
						    uint64_t bytes)
{
	return (struct luge_slot){.value = low,
				  .tag = bytes / 8 << 32 | luge_slot_word(LUGE_SLOT_STACK, kind)};
}

static inline uint64_t luge_slot_stack_bytes(const struct luge_slot *slot)
{
	return (slot->tag >> 32) * 8;
}

#endif
