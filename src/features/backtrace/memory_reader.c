#include "features/backtrace/memory_reader.h"

#include <string.h>

#include "features/backtrace/finder.h"
#include "os/memory.h"
#include "os/peek.h"
#include "os/task.h"
#include "record/thread_state.h"

static bool contains(struct luge_range range, uintptr_t address, size_t bytes)
{
	return address - range.address < range.bytes &&
	       bytes <= range.bytes - (address - range.address);
}

void luge_memory_reader_init(struct luge_memory_reader *memory, uintptr_t sp)
{
	struct luge_stack_bounds own_stack = LUGE_OWN(luge_thread_stack);

	memory->stack = memory->segment = memory->copied = (struct luge_range){0};
	/* What lies below the stack pointer need not be mapped. */
	if (sp - own_stack.low < own_stack.bytes)
		memory->stack = (struct luge_range){sp, own_stack.low + own_stack.bytes - sp};
}

/* Finds a read-only segment. Programs keep stacks, with guard pages, in writable ones. */
static bool find_segment(struct luge_memory_reader *memory, uintptr_t address, size_t bytes)
{
	struct luge_loaded_object object;
	struct luge_image image;

	if (!luge_finder_find(address, &object))
		return false;
	image = luge_finder_image(object.start);
	for (size_t i = 0; i < image.segment_count; i++) {
		const ElfW(Phdr) *segment = &image.segments[i];
		struct luge_range range = {image.load_bias + segment->p_vaddr, segment->p_filesz};

		/* libunwind reads whole words, and so a little past a table's end. */
		range.bytes = luge_align_up(range.address + range.bytes, sizeof(uintptr_t)) -
			      range.address;
		if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
		    contains(range, address, bytes)) {
			memory->segment = range;
			return true;
		}
	}
	return false;
}

bool luge_memory_reader_read(struct luge_memory_reader *memory, uintptr_t address, void *copy,
			     size_t bytes)
{
	if (!contains(memory->copied, address, bytes)) {
		uintptr_t start = (uintptr_t)luge_align_down(address, sizeof(memory->block));

		if (contains(memory->stack, address, bytes) ||
		    contains(memory->segment, address, bytes) ||
		    find_segment(memory, address, bytes)) {
			memcpy(copy, (const void *)address, bytes);
			return true;
		}
		memory->copied.address = start;
		memory->copied.bytes = luge_peek(memory->block, start, sizeof(memory->block));
	}
	if (!contains(memory->copied, address, bytes))
		return luge_peek(copy, address, bytes) == bytes;
	memcpy(copy, memory->block + (address - memory->copied.address), bytes);
	return true;
}
