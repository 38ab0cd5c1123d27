/* How often a thread has left its processor. All is scalar code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct luge_switches {
	uint32_t voluntary;   /* it blocked */
	uint32_t involuntary; /* it was preempted, or yielded */
};

/* The calling thread's. Returns false, and leaves `switches` alone, if the kernel refuses. */
bool luge_switches_read(struct luge_switches *switches);

static inline struct luge_switches luge_switches_since(struct luge_switches now,
						       struct luge_switches before)
{
	return (struct luge_switches){now.voluntary - before.voluntary,
				      now.involuntary - before.involuntary};
}
