/* The figures of each function in each thread. A thread has histograms only until it ends. */
#pragma once

#include "lib/analysis/flat_profile.h"

struct luge_thread_profile {
	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread;
	luge_digests functions;           /* once it has ended */
	struct luge_flat_profile profile; /* until then */
};

/* Zero it to begin, and perhaps set `keeps_total`. */
struct luge_thread_profiles {
	bool keeps_total;
	struct luge_flat_profile total;                 /* of all the threads */
	LUGE_ARRAY(struct luge_thread_profile) threads; /* in the order in which they began */
};

/* The stretches are as for luge_read(), and all of threads. Returns 0 or -ENOMEM. */
int luge_thread_profiles_read(struct luge_thread_profiles *profiles, struct luge_reading *reading,
			      const luge_stretches *stretches);
void luge_thread_profiles_release(struct luge_thread_profiles *profiles);
