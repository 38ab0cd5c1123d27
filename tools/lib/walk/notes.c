#include "lib/walk/notes.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/alloc.h"
#include "lib/util/composer.h"
#include "lib/util/escape.h"

_Static_assert(LUGE_EVENT_MAX_BYTES % sizeof(uint64_t) == 0, "the last piece must fit");

static void begin(struct luge_note_reader *reader, const struct luge_slot *head)
{
	struct luge_note *note = &reader->note;
	unsigned kind = luge_slot_kind(head);
	uint32_t bytes = luge_slot_function(head);

	reader->awaits_type = kind == LUGE_SLOT_WIDE_EVENT;
	if (reader->awaits_type) {
		kind = LUGE_SLOT_TYPED_EVENT;
		bytes -= LUGE_MIN(bytes, (uint32_t)sizeof(note->type));
	}
	*note = (struct luge_note){.kind = kind - LUGE_SLOT_MARK, .payload = reader->payload};
	if (note->kind == LUGE_NOTE_MARK) {
		note->bytes = LUGE_MIN(bytes, LUGE_MARK_MAX_BYTES);
	} else {
		note->bytes = LUGE_MIN(bytes, LUGE_EVENT_MAX_BYTES);
		note->given_bytes = luge_slot_annotation_given_bytes(head);
		note->type = luge_slot_annotation_type(head);
	}
	note->given_bytes = LUGE_MAX(note->given_bytes, note->bytes);
	reader->is_begun = true;
	reader->filled = 0;
}

struct luge_note *luge_note_reader_add(struct luge_note_reader *reader,
				       const struct luge_slot *slot)
{
	if (luge_slot_kind(slot) != LUGE_SLOT_TEXT) {
		begin(reader, slot);
	} else if (reader->awaits_type) {
		reader->note.type = slot->value;
		reader->awaits_type = false;
	} else if (reader->is_begun) {
		memcpy(reader->payload + reader->filled, &slot->value, sizeof(slot->value));
		reader->filled += sizeof(slot->value);
	}
	if (!reader->is_begun || reader->awaits_type || reader->filled < reader->note.bytes)
		return NULL;
	reader->is_begun = false;
	reader->payload[reader->note.bytes] = '\0';
	return &reader->note;
}

const char *luge_note_kind_name(enum luge_note_kind kind)
{
	static const char *const names[] = {
		[LUGE_NOTE_MARK] = "mark",
		[LUGE_NOTE_CUSTOM_EVENT] = "event",
		[LUGE_NOTE_TYPED_EVENT] = "typed event",
	};

	return names[kind];
}

char *luge_note_text(const struct luge_note *note)
{
	char *spelled, *end, *visible;

	if (note->kind == LUGE_NOTE_MARK)
		return luge_visible(note->payload);
	end = spelled = luge_new(note->bytes + 1, strlen("\\x00"));
	for (size_t i = 0; i < note->bytes; i++) {
		if (!note->payload[i])
			end = stpcpy(end, "\\x00");
		else if (note->payload[i] == '\\')
			end = stpcpy(end, "\\\\");
		else
			*end++ = note->payload[i];
	}
	visible = luge_visible(spelled);
	free(spelled);
	return visible;
}

const char *luge_note_flaw(const struct luge_note *note)
{
	if (note->bytes == note->given_bytes)
		return NULL;
	return note->bytes == LUGE_EVENT_MAX_BYTES ? "cut" : "unreadable";
}
