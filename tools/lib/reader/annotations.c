#include "lib/reader/annotations.h"

#include <string.h>

_Static_assert(LUGE_EVENT_MAX_BYTES % sizeof(uint64_t) == 0, "the last piece must fit");

static void begin(struct luge_annotation_draft *draft, const struct luge_slot *head)
{
	struct luge_annotation *annotation = &draft->annotation;
	unsigned kind = luge_slot_kind(head);
	uint32_t bytes = luge_slot_function(head);

	draft->awaits_type = kind == LUGE_SLOT_WIDE_EVENT;
	if (draft->awaits_type) {
		kind = LUGE_SLOT_TYPED_EVENT;
		bytes -= LUGE_MIN(bytes, (uint32_t)sizeof(annotation->type));
	}
	*annotation = (struct luge_annotation){.kind = kind - LUGE_SLOT_MARK};
	if (annotation->kind == LUGE_ANNOTATION_MARK) {
		annotation->bytes = LUGE_MIN(bytes, LUGE_MARK_MAX_BYTES);
	} else {
		annotation->bytes = LUGE_MIN(bytes, LUGE_EVENT_MAX_BYTES);
		annotation->given_bytes = luge_slot_annotation_given_bytes(head);
		annotation->type = luge_slot_annotation_type(head);
	}
	annotation->given_bytes = LUGE_MAX(annotation->given_bytes, annotation->bytes);
	draft->key = luge_annotation_key(head);
	draft->filled = 0;
}

/*
 * A slot that a handler interrupted follows all of the handler's, so any later drafts have been
 * abandoned. Returns the draft with this key, which is then the last, or NULL.
 */
static struct luge_annotation_draft *resume(struct luge_annotation_reader *reader, uint32_t key)
{
	for (size_t count = reader->draft_count; count; count--) {
		if (reader->drafts[count - 1].key == key) {
			reader->draft_count = count;
			return &reader->drafts[count - 1];
		}
	}
	return NULL;
}

static struct luge_annotation_draft *add_draft(struct luge_annotation_reader *reader)
{
	if (reader->draft_count == LUGE_ANNOTATION_DRAFTS_MAX)
		memmove(reader->drafts, reader->drafts + 1,
			--reader->draft_count * sizeof(*reader->drafts));
	return &reader->drafts[reader->draft_count++];
}

struct luge_annotation *luge_annotation_reader_add(struct luge_annotation_reader *reader,
						   const struct luge_slot *slot)
{
	struct luge_annotation_draft *draft = resume(reader, luge_annotation_key(slot));

	if (luge_slot_kind(slot) != LUGE_SLOT_TEXT) {
		draft = draft ? draft : add_draft(reader);
		begin(draft, slot);
	} else if (!draft) {
		return NULL;
	} else if (draft->awaits_type) {
		draft->annotation.type = slot->value;
		draft->awaits_type = false;
	} else {
		memcpy(draft->payload + draft->filled, &slot->value, sizeof(slot->value));
		draft->filled += sizeof(slot->value);
	}
	if (draft->awaits_type || draft->filled < draft->annotation.bytes)
		return NULL;
	reader->draft_count--;
	draft->payload[draft->annotation.bytes] = '\0';
	draft->annotation.payload = draft->payload;
	return &draft->annotation;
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
