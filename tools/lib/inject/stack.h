/* The call stack of a stopped thread, from the unwind tables of its process's objects. */
#pragma once

#include "lib/inject/objects.h"
#include "lib/inject/stop.h"

struct luge_stack_frame {
	uint64_t pc;                      /* within its instruction, even if that is a call */
	const struct luge_object *object; /* NULL for code that is in none */
	bool is_interrupted;              /* the thread was stopped here, or took a signal here */
};

struct luge_stack_reader {
	const struct luge_objects *objects;
	struct Dwfl *session;
	const struct luge_stop *stop;
	LUGE_ARRAY(struct luge_stack_frame) frames; /* innermost first */
};

/* The reader must not move, and the objects must outlive it. */
void luge_stack_reader_open(struct luge_stack_reader *reader, const struct luge_objects *objects);
void luge_stack_reader_close(struct luge_stack_reader *reader);

/* Fills in `frames`, as far as they can be found. */
void luge_stack_read(struct luge_stack_reader *reader, const struct luge_stop *stop);

/* The symbol of a frame's function, or NULL. */
const char *luge_stack_symbol(const struct luge_stack_reader *reader,
			      const struct luge_stack_frame *frame);

static inline bool luge_frame_is_in(const struct luge_stack_frame *frame,
				    enum luge_object_role role)
{
	return frame->object && frame->object->role == role;
}
