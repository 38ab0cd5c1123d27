/* What a program has put among its calls: marks, and XRay's custom and typed events. */
#pragma once

#include "calls/stacks.h"

enum luge_annotation_kind {
	LUGE_ANNOTATION_MARK,
	LUGE_ANNOTATION_CUSTOM_EVENT,
	LUGE_ANNOTATION_TYPED_EVENT,
};

struct luge_annotation {
	enum luge_annotation_kind kind;
	uint64_t type; /* of a typed event */
	uint32_t bytes;
	/* More than `bytes` if an event's payload was too long, or could not be read. */
	uint32_t given_bytes;
	const char *payload; /* any bytes at all, and a terminator after them */
	uint32_t stack;      /* as a call has it */
	enum luge_stack_kind stack_kind;
};

enum {
	/* A signal handler can interrupt the writing of a mark, so each level needs one. */
	LUGE_ANNOTATION_DRAFTS_MAX = 4,
};

/* An annotation whose slots have not all arrived. */
struct luge_annotation_draft {
	struct luge_annotation annotation;
	uint32_t key; /* see luge_annotation_key() */
	bool awaits_type;
	size_t filled;
	char payload[LUGE_EVENT_MAX_BYTES + 1];
};

/* Puts annotations together from their slots. Zero it to begin. */
struct luge_annotation_reader {
	size_t draft_count;
	struct luge_annotation_draft drafts[LUGE_ANNOTATION_DRAFTS_MAX]; /* the oldest first */
};

static inline bool luge_slot_is_annotation(unsigned kind)
{
	return kind >= LUGE_SLOT_MARK && kind <= LUGE_SLOT_WIDE_EVENT;
}

/*
 * Takes a head or a TEXT slot. Returns the annotation if that completed it, and otherwise NULL. It
 * lasts until the next slot.
 */
struct luge_annotation *luge_annotation_reader_add(struct luge_annotation_reader *reader,
						   const struct luge_slot *slot);

/* "mark", "event" or "typed event". */
const char *luge_annotation_kind_name(enum luge_annotation_kind kind);
/* Why a part of the payload is missing, as "cut" or "unreadable"; NULL if none is. */
const char *luge_annotation_flaw(const struct luge_annotation *annotation);
