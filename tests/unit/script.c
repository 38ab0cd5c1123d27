#include "script.h"

#include <stdlib.h>

#include "format/libcalls.h"
#include "format/wait.h"
#include "trace_writer.h"
#include "unit.h"

enum {
	SLOTS_MAX = 64,
	DEPTH_MAX = 16,
	STACK_LOW = 0x10000,
	STACK_BYTES = 0x10000,
	FRAME_BYTES = 64,
};

struct scripter {
	struct trace_writer writer;
	struct thread_writer thread;
	uint32_t chunks; /* the lowest bit is that of the current one */
	struct luge_slot slots[SLOTS_MAX];
	size_t count;
	uint64_t ticks;
	uint64_t captured; /* for the next event; or 0 */
	uint32_t functions[DEPTH_MAX];
	size_t depth;
};

static void add(struct scripter *scripter, struct luge_slot slot)
{
	assert_true(scripter->count < SLOTS_MAX);
	scripter->slots[scripter->count++] = slot;
}

/* It is of the innermost frame. */
static void add_event(struct scripter *scripter, unsigned kind)
{
	uint64_t sp = STACK_LOW + STACK_BYTES - scripter->depth * FRAME_BYTES;
	uint32_t function = scripter->functions[scripter->depth];

	if (scripter->captured)
		add(scripter, luge_slot_make_capture(kind == LUGE_SLOT_ENTRY ? LUGE_SLOT_ARGUMENT
									     : LUGE_SLOT_RESULT,
						     0, function, sp, scripter->captured));
	scripter->captured = 0;
	add(scripter, luge_slot_make(luge_slot_word(kind, function), sp, scripter->ticks));
}

static void enter(struct scripter *scripter, uint32_t function)
{
	assert_true(++scripter->depth < DEPTH_MAX);
	scripter->functions[scripter->depth] = function;
	add_event(scripter, LUGE_SLOT_ENTRY);
}

static void leave(struct scripter *scripter, unsigned kind)
{
	assert_true(scripter->depth);
	add_event(scripter, kind);
	scripter->depth--;
}

static void add_mark(struct scripter *scripter, const char *text)
{
	struct luge_slot piece = {.tag = LUGE_SLOT_TEXT};
	size_t bytes = strnlen(text, sizeof(piece.value));

	memcpy(&piece.value, text, bytes);
	add(scripter,
	    luge_slot_make_annotation(LUGE_SLOT_MARK, (uint32_t)bytes, 0, 0, scripter->ticks));
	add(scripter, piece);
}

static void end_chunk(struct scripter *scripter)
{
	trace_writer_put_slots(&scripter->writer, &scripter->thread, scripter->slots,
			       scripter->count, scripter->chunks & 1 ? CHUNK_DATED : CHUNK_LOST);
	scripter->chunks >>= 1;
	scripter->count = 0;
}

static void add_wait(struct scripter *scripter, const char *parts)
{
	char *rest;
	struct luge_wait wait = {.blocked_ns = strtoull(parts, &rest, 10)};

	assert_int_equal(*rest, ',');
	wait.runnable_ns = strtoull(rest + 1, NULL, 10);
	add(scripter, luge_slot_make_wait(wait, scripter->ticks));
}

static uint32_t id_of(char letter)
{
	if (letter == 'R' || letter == 'M')
		return LUGE_FIRST_LIBCALL +
		       (letter == 'R' ? LUGE_LIBCALL_read : LUGE_LIBCALL_malloc);
	return (uint32_t)letter - 'a' + 1;
}

static void take_word(struct scripter *scripter, const char *word)
{
	uint32_t function = id_of(word[1]);

	switch (word[0]) {
	case '+':
		enter(scripter, function);
		break;
	case '-':
		while (scripter->depth && scripter->functions[scripter->depth] != function)
			scripter->depth--;
		leave(scripter, LUGE_SLOT_EXIT);
		break;
	case '>':
		add_event(scripter, LUGE_SLOT_TAIL_INTO);
		if (!word[1])
			break;
		scripter->depth--;
		enter(scripter, function);
		break;
	case '<':
		scripter->functions[scripter->depth] = LUGE_FUNCTION_AT_SP;
		leave(scripter, LUGE_SLOT_EXIT);
		break;
	case '~':
		add_wait(scripter, word + 1);
		break;
	case '^':
		leave(scripter, LUGE_SLOT_TAIL_OUT);
		break;
	case '(':
	case ')':
		add(scripter,
		    luge_slot_make(word[0] == '(' ? LUGE_SLOT_PAUSE_BEGIN : LUGE_SLOT_PAUSE_END, 0,
				   scripter->ticks));
		break;
	case '\'':
		add_mark(scripter, word + 1);
		break;
	case '=':
		scripter->captured = strtoull(word + 1, NULL, 10);
		break;
	case '|':
		end_chunk(scripter);
		break;
	case 'o':
		trace_writer_put_change(
			&scripter->writer,
			&(struct luge_patch_change){.ticks = scripter->ticks,
						    .reason = strcmp(word, "on") ? LUGE_CHANGE_OFF
										 : LUGE_CHANGE_ON});
		break;
	default:
		scripter->ticks = TRACE_START_TICKS + strtoull(word, NULL, 10);
	}
}

FILE *script_write(const char *script, enum luge_mode mode, uint32_t chunks)
{
	struct scripter scripter = {.chunks = chunks};
	char *words = luge_xstrdup(script), *rest;

	trace_writer_begin(&scripter.writer, mode);
	thread_writer_begin(&scripter.thread, 1);
	add(&scripter, luge_slot_make_stack(LUGE_STACK_THREAD, STACK_LOW, STACK_BYTES));
	for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		take_word(&scripter, word);
	end_chunk(&scripter);
	luge_calls_release(&scripter.thread.calls);
	free(words);
	return trace_writer_finish(&scripter.writer, SCRIPT_END_NS);
}
