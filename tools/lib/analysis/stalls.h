/* Where some calls were off the processor, or in library calls, summed by function. */
#pragma once

#include "lib/reader/item.h"

/* One library call, or one wait of any other function. */
struct luge_episode {
	uint64_t start_ns;
	uint64_t end_ns;
	/* The rest is of a library call: see format/libcalls.h. */
	bool has_subject;
	bool has_result;
	uint32_t holder;
	uint64_t subject;
	uint64_t result;
};

struct luge_stall {
	uint32_t function;
	uint32_t caller; /* of a library call; otherwise LUGE_NO_FUNCTION */
	/* These two are 0 for any other function. */
	uint64_t calls;
	uint64_t self_ns;
	struct luge_wait wait; /* in its self time */
	struct luge_episode longest;
};

/* Zero it to begin. The stalls are in no order. */
struct luge_stalls {
	LUGE_ARRAY(struct luge_stall) list;
	struct luge_map numbers; /* from a function and its caller to the index plus one */
};

static inline uint64_t luge_episode_ns(const struct luge_episode *episode)
{
	return episode->end_ns - episode->start_ns;
}

/* Each of these four returns 0 or -ENOMEM. */

/* For an item that leaves a library call, with its own waits, and its capture or NULL. */
int luge_stalls_add_libcall(struct luge_stalls *stalls, const struct luge_item *leave,
			    struct luge_wait wait, const struct luge_capture *capture);
/* For the waits of any other call, as it is left. */
int luge_stalls_add_waits(struct luge_stalls *stalls, uint32_t function, struct luge_wait wait);
/* For a LUGE_ITEM_WAIT in such a call, which may be the function's longest. */
int luge_stalls_offer_wait(struct luge_stalls *stalls, uint32_t function,
			   const struct luge_item *wait);
/* `functions` turns the other's numbers into those of `stalls`. */
int luge_stalls_merge(struct luge_stalls *stalls, const struct luge_stalls *other,
		      const uint32_t *functions);

/* Returns the stall with the same function and caller, or NULL. */
const struct luge_stall *luge_stalls_find(const struct luge_stalls *stalls,
					  const struct luge_stall *like);
struct luge_wait luge_stalls_wait(const struct luge_stalls *stalls);
void luge_stalls_release(struct luge_stalls *stalls);
