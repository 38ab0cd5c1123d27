#include "lib/reader/annotations.h"

#include <string.h>

_Static_assert(LUGE_EVENT_MAX_BYTES % sizeof(uint64_t) == 0, "the last piece must fit");

static void begin(struct luge_annotation_reader *reader, const struct luge_slot *head)
{
	struct luge_annotation *annotation = &reader->annotation;
	unsigned kind = luge_slot_kind(head);
	uint32_t bytes = luge_slot_function(head);

	reader->awaits_type = kind == LUGE_SLOT_WIDE_EVENT;
	if (reader->awaits_type) {
		kind = LUGE_SLOT_TYPED_EVENT;
		bytes -= LUGE_MIN(bytes, (uint32_t)sizeof(annotation->type));
	}
	*annotation =
		(struct luge_annotation){.kind = kind - LUGE_SLOT_MARK, .payload = reader->payload};
	if (annotation->kind == LUGE_ANNOTATION_MARK) {
		annotation->bytes = LUGE_MIN(bytes, LUGE_MARK_MAX_BYTES);
	} else {
		annotation->bytes = LUGE_MIN(bytes, LUGE_EVENT_MAX_BYTES);
		annotation->given_bytes = luge_slot_annotation_given_bytes(head);
		annotation->type = luge_slot_annotation_type(head);
	}
	annotation->given_bytes = LUGE_MAX(annotation->given_bytes, annotation->bytes);
	reader->is_begun = true;
	reader->filled = 0;
}

struct luge_annotation *luge_annotation_reader_add(struct luge_annotation_reader *reader,
						   const struct luge_slot *slot)
{
	if (luge_slot_kind(slot) != LUGE_SLOT_TEXT) {
		begin(reader, slot);
	} else if (reader->awaits_type) {
		reader->annotation.type = slot->value;
		reader->awaits_type = false;
	} else if (reader->is_begun) {
		memcpy(reader->payload + reader->filled, &slot->value, sizeof(slot->value));
		reader->filled += sizeof(slot->value);
	}
	if (!reader->is_begun || reader->awaits_type || reader->filled < reader->annotation.bytes)
		return NULL;
	reader->is_begun = false;
	reader->payload[reader->annotation.bytes] = '\0';
	return &reader->annotation;
}

const char *luge_annotation_kind_name(enum luge_annotation_kind kind)
{
	static const char *const names[] = {
		[LUGE_ANNOTATION_MARK] = "mark",
		[LUGE_ANNOTATION_CUSTOM_EVENT] = "event",
		[LUGE_ANNOTATION_TYPED_EVENT] = "typed event",
	};

	return names[kind];
}

const char *luge_annotation_flaw(const struct luge_annotation *annotation)
{
	if (annotation->bytes == annotation->given_bytes)
		return NULL;
	return annotation->bytes == LUGE_EVENT_MAX_BYTES ? "cut" : "unreadable";
}
