/*
 * A recording as the timeline formats want it: tracks of nested slices, in processes. Viewers know
 * threads and processes only by their ids, so an id that is taken (after an exec, or on another
 * host) is replaced by one that no kernel gives out, and the real one goes into the name.
 */
#pragma once

#include "command/export/exporter.h"
#include "command/export/fields.h"

/* One stack of a thread, its state, or what the agent did to it. */
struct luge_track {
	uint32_t number; /* from 1, in the order of first use */
	uint32_t pid;
	uint32_t tid;
};

/* What a slice or an instant is called. The texts are untrusted, and last for the event. */
struct luge_label {
	uint32_t number;        /* from 1, in the order of first use */
	uint32_t module_number; /* likewise */
	const char *name;
	const char *module;
	uint32_t function; /* an index in the recording's functions, or LUGE_NO_FUNCTION */
};

/* The name of every flow. Each leads from a wait for a lock to the thread that held it. */
#define LUGE_FLOW_NAME "lock"

enum luge_timeline_phase {
	LUGE_TIMELINE_BEGIN,
	LUGE_TIMELINE_END,
	LUGE_TIMELINE_INSTANT,
};

/* On one track, events are in time order and every slice ends. */
struct luge_timeline_event {
	enum luge_timeline_phase phase;
	const struct luge_track *track;
	const struct luge_label *label;
	uint64_t ns;       /* real time, from the timeline's origin_ns on */
	enum luge_end end; /* LUGE_END_RETURN except at the end of a call that did not return */
	const struct luge_fields *fields;   /* they include an `end` other than a return */
	const struct luge_capture *capture; /* of a call, as they were recorded */
	/* Unless it is 0, the slice that begins here is the start of this flow, or its end. */
	uint64_t flow;
	bool ends_flow;
};

/* A process is announced before its tracks, and a track before its events. */
struct luge_timeline {
	/* These two may be NULL. */
	void (*process)(struct luge_timeline *timeline, uint32_t pid, const char *name);
	void (*track)(struct luge_timeline *timeline, const struct luge_track *track,
		      const char *name);
	void (*event)(struct luge_timeline *timeline, const struct luge_timeline_event *event);

	uint64_t origin_ns; /* as the export has it */
	bool calls_only;    /* no states, flows, pauses, gaps, annotations, off periods or fields */
	/* Past these, the user is warned that the viewer may not cope. */
	const char *viewer;
	uint64_t max_calls;
	uint32_t max_depth;
};

enum {
	LUGE_PERFETTO_MAX_CALLS = 5 * 1000 * 1000,
	LUGE_PERFETTO_MAX_DEPTH = 255,
};
