/* Gives a timeline's processes and tracks their ids and names, and announces each on first use. */
#pragma once

#include "command/export/timeline.h"

struct luge_tracks {
	struct luge_timeline *timeline;
	const struct luge_recording *recording;
	bool has_many_hosts;
	struct luge_map taken_ids;
	uint32_t spare_id_count;
	uint32_t track_count;
	const struct luge_tracefile *trace;
	uint32_t pid; /* 0 until it is announced */
	bool has_main_track;
};

void luge_tracks_init(struct luge_tracks *tracks, struct luge_timeline *timeline,
		      const struct luge_recording *recording);
void luge_tracks_release(struct luge_tracks *tracks);

/* The tracks that follow are of this trace's threads. */
void luge_tracks_turn_to(struct luge_tracks *tracks, const struct luge_tracefile *trace);

/* `role` is NULL for the thread's own stack. */
struct luge_track luge_tracks_add(struct luge_tracks *tracks,
				  const struct luge_tracefile_thread *thread, const char *role);
