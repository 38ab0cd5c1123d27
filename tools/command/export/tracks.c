#include "command/export/tracks.h"

#include <stdlib.h>
#include <string.h>

#include "command/sampling.h"

enum {
	FIRST_SPARE_ID = 1 << 22 /* Linux's PID_MAX_LIMIT */
};

static bool has_many_hosts(const struct luge_recording *recording)
{
	for (size_t i = 1; i < recording->traces.count; i++) {
		if (strcmp(recording->traces.items[i].host, recording->traces.items[0].host))
			return true;
	}
	return false;
}

void luge_tracks_init(struct luge_tracks *tracks, struct luge_timeline *timeline,
		      const struct luge_recording *recording)
{
	*tracks = (struct luge_tracks){.timeline = timeline,
				       .recording = recording,
				       .has_many_hosts = has_many_hosts(recording),
				       .taken_ids.allocator = &luge_libc_allocator};
}

void luge_tracks_release(struct luge_tracks *tracks)
{
	luge_map_release(&tracks->taken_ids);
}

void luge_tracks_turn_to(struct luge_tracks *tracks, const struct luge_tracefile *trace)
{
	if (trace != tracks->trace &&
	    !(tracks->trace && luge_tracefiles_overlap(trace, tracks->trace)))
		tracks->pid = 0;
	tracks->trace = trace;
}

static uint32_t spare_id(struct luge_tracks *tracks)
{
	return FIRST_SPARE_ID + tracks->spare_id_count++;
}

static uint32_t claim_id(struct luge_tracks *tracks, uint32_t id)
{
	uint32_t *claims = luge_check_alloc(luge_map_insert(&tracks->taken_ids, id));

	return (*claims)++ || !id || id >= FIRST_SPARE_ID ? spare_id(tracks) : id;
}

static void announce_process(struct luge_tracks *tracks)
{
	const struct luge_tracefile *trace = tracks->trace;
	const char *program = luge_base_name(trace->executable);
	char *name;

	tracks->pid = claim_id(tracks, trace->process.pid);
	tracks->has_main_track = false;
	if (tracks->has_many_hosts || tracks->pid != trace->process.pid)
		name = luge_xasprintf("%s (pid %u on %s)", program, trace->process.pid,
				      trace->host);
	else
		name = luge_xstrdup(program);
	if (trace->sample_period_ns) {
		char *plain = name, *sampled = luge_sampling_text(&tracks->recording->sampling);

		name = luge_xasprintf("%s [%s]", plain, sampled);
		free(sampled);
		free(plain);
	}
	if (tracks->timeline->process)
		tracks->timeline->process(tracks->timeline, tracks->pid, name);
	free(name);
}

static uint32_t claim_thread_id(struct luge_tracks *tracks,
				const struct luge_tracefile_thread *thread)
{
	if (thread->tid != tracks->trace->process.pid || tracks->has_main_track)
		return claim_id(tracks, thread->tid);
	tracks->has_main_track = true;
	return tracks->pid;
}

struct luge_track luge_tracks_add(struct luge_tracks *tracks,
				  const struct luge_tracefile_thread *thread, const char *role)
{
	struct luge_track track = {.number = ++tracks->track_count};
	char *name;

	if (!tracks->pid)
		announce_process(tracks);
	track.pid = tracks->pid;
	track.tid = role ? spare_id(tracks) : claim_thread_id(tracks, thread);
	if (track.tid == thread->tid && !role)
		name = luge_xstrdup(thread->name);
	else
		name = luge_xasprintf("%s (tid %u)%s%s", thread->name, thread->tid,
				      role ? ": " : "", role ? role : "");
	if (tracks->timeline->track)
		tracks->timeline->track(tracks->timeline, &track, name);
	free(name);
	return track;
}
