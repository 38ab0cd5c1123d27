#include "lib/import/thread.h"

#include <stdlib.h>
#include <string.h>

#include "lib/write/chunks.h"

enum {
	FRAME_BYTES = 8,
	/*
	 * Within the reader's limit on depth. Beyond it, as when exits are missing, a new call
	 * replaces the innermost.
	 */
	DEPTH_MAX = 1 << 23,
	STACK_LOW = 1 << 28,
	STACK_BYTES = (DEPTH_MAX + 2) * FRAME_BYTES,
	/* The counters of two CPUs can disagree, but not by this much. */
	SKEW_MAX_NS = 1000 * 1000,
};

void luge_xray_thread_init(struct luge_xray_thread *thread, uint32_t serial, uint32_t tid)
{
	*thread = (struct luge_xray_thread){.next.thread = {.serial = serial, .tid = tid},
					    .open_counts.allocator = &luge_libc_allocator};
}

void luge_xray_thread_release(struct luge_xray_thread *thread)
{
	free(thread->slots.items);
	free(thread->open_calls.items);
	luge_map_release(&thread->open_counts);
}

static void add_slot(struct luge_xray_thread *thread, struct luge_slot slot)
{
	*LUGE_PUSH(&thread->slots) = slot;
}

static uint64_t next_sp(const struct luge_xray_thread *thread)
{
	return STACK_LOW + STACK_BYTES - (thread->open_calls.count + 1) * FRAME_BYTES;
}

static void add_event(struct luge_xray_thread *thread, unsigned kind, uint32_t function)
{
	add_slot(thread, luge_slot_make(luge_slot_word(kind, function), next_sp(thread),
					thread->latest_ns));
}

static uint32_t *open_count(struct luge_xray_thread *thread, uint32_t function)
{
	return luge_check_alloc(luge_map_insert(&thread->open_counts, function));
}

/* Returns its function. */
static uint32_t pop_call(struct luge_xray_thread *thread)
{
	uint32_t function = thread->open_calls.items[--thread->open_calls.count];

	--*open_count(thread, function);
	return function;
}

static void enter(struct luge_xray_thread *thread, const struct luge_xray_record *record,
		  uint32_t function)
{
	if (thread->open_calls.count == DEPTH_MAX)
		pop_call(thread);
	for (uint32_t i = 0; i < record->argument_count; i++)
		add_slot(thread, luge_slot_make_capture(LUGE_SLOT_ARGUMENT, i, function,
							next_sp(thread), record->arguments[i]));
	add_event(thread, LUGE_SLOT_ENTRY, function);
	*LUGE_PUSH(&thread->open_calls) = function;
	++*open_count(thread, function);
}

/*
 * The reader ends the calls above the matching entry as unwound, and an exit with no entry as cut.
 */
static void leave(struct luge_xray_thread *thread, unsigned kind, uint32_t function)
{
	for (bool is_open = *open_count(thread, function); is_open;)
		is_open = pop_call(thread) != function;
	add_event(thread, kind, function);
}

static void add_payload(struct luge_xray_thread *thread, unsigned kind,
			const struct luge_xray_record *record)
{
	uint32_t bytes = LUGE_MIN(record->event_bytes, LUGE_EVENT_MAX_BYTES);

	add_slot(thread, luge_slot_make_annotation(kind, bytes, record->event_type,
						   record->event_bytes, thread->latest_ns));
	for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
		struct luge_slot text = {.tag = LUGE_SLOT_TEXT};

		memcpy(&text.value, record->payload + done,
		       LUGE_MIN(bytes - done, sizeof(text.value)));
		add_slot(thread, text);
	}
}

/*
 * A small step back is clamped. After a large one, later times are shifted to go on from the last.
 */
static bool advance(struct luge_xray_thread *thread, uint64_t ns)
{
	bool is_set_back = ns + thread->shift_ns + SKEW_MAX_NS < thread->latest_ns;

	if (is_set_back)
		thread->shift_ns = thread->latest_ns - ns;
	thread->latest_ns = LUGE_MAX(thread->latest_ns, ns + thread->shift_ns);
	return is_set_back;
}

bool luge_xray_thread_add(struct luge_xray_thread *thread, const struct luge_xray_record *record,
			  uint32_t function, uint64_t ns)
{
	bool is_set_back = advance(thread, ns);

	if (!thread->has_stack)
		add_slot(thread, luge_slot_make_stack(LUGE_STACK_THREAD, STACK_LOW, STACK_BYTES));
	thread->has_stack = true;
	if (record->kind == LUGE_XRAY_EXIT)
		leave(thread, LUGE_SLOT_EXIT, function);
	else if (record->kind == LUGE_XRAY_TAIL_EXIT)
		leave(thread, LUGE_SLOT_TAIL_OUT, function);
	else if (record->kind == LUGE_XRAY_CUSTOM_EVENT)
		add_payload(thread, LUGE_SLOT_CUSTOM_EVENT, record);
	else if (record->kind == LUGE_XRAY_TYPED_EVENT)
		add_payload(thread, LUGE_SLOT_TYPED_EVENT, record);
	else
		enter(thread, record, function);
	return is_set_back;
}

void luge_xray_thread_add_gap(struct luge_xray_thread *thread)
{
	thread->next.sequence++;
	thread->next.events_before++;
	thread->has_stack = false;
	while (thread->open_calls.count)
		pop_call(thread);
}

void luge_xray_thread_put(struct luge_xray_thread *thread, struct luge_packer *packer,
			  struct luge_bytes *out)
{
	thread->next.anchor = (struct luge_anchor){thread->latest_ns, thread->latest_ns};
	luge_put_events(out, packer, &thread->next, thread->slots.items, thread->slots.count);
	free(thread->slots.items);
	memset(&thread->slots, 0, sizeof(thread->slots));
}
