/*
 * A trace file's first page, as it lies on disk. The agent maps it and changes it in place, so it
 * has no checksum. layout.h has the chunks that follow it.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/macros.h"
#include "format/slot.h"

#define LUGE_FILE_MAGIC "\x89LUGE\r\n\x1a"

enum {
	/* A reader refuses a newer major version. A minor version only adds what can be skipped. */
	LUGE_FORMAT_MAJOR = 2,
	LUGE_FORMAT_MINOR = 0,

	LUGE_HEADER_BYTES = 4096,
	LUGE_LOST_COUNTERS = 32,
	LUGE_CONTROL_TEXT_BYTES = 1792,
};

enum luge_ending {
	LUGE_ENDING_UNKNOWN, /* running, killed, or ended by _exit() or exec */
	LUGE_ENDING_EXIT,
	LUGE_ENDING_SIGNAL,
	LUGE_ENDING_SNAPSHOT, /* the file is a copy, and the process went on */
	LUGE_ENDING_DETACH,   /* luge had attached to the process, and has left it running */
};

enum luge_stop_cause {
	LUGE_STOP_NONE,
	LUGE_STOP_MAX_SIZE,
	LUGE_STOP_FILE_SIZE_LIMIT,
	LUGE_STOP_WRITE,
	LUGE_STOP_REOPEN,
	LUGE_STOP_MEMORY,
	LUGE_STOP_COLLECTOR_LIMIT,
	LUGE_STOP_UNANSWERED_LIMIT,
	LUGE_STOP_OBJECT_CLOSED,
	LUGE_STOP_MAPPING,
};

enum luge_header_flags {
	/* Readers ignore everything past `committed_bytes`. */
	LUGE_HEADER_BOUNDED = 1 << 0,
	/* The file adds up several processes. Its process chunk describes the first. */
	LUGE_HEADER_SUMMED = 1 << 1,
	/* It was merged from a file that lacked a part of its run. Its warnings say why. */
	LUGE_HEADER_PARTIAL = 1 << 2,
};

/* The offsets of a trace's byte locks. A lease locks the first byte of its counters chunk. */
enum luge_locked_byte {
	LUGE_BYTE_LIVE,
	LUGE_BYTE_CONTROL,
	LUGE_BYTE_APPEND,
};

/* On a cache line of its own, so that threads can count at once. */
struct luge_lost_counter {
	_Atomic uint64_t events;
	uint8_t padding[56];
};

enum luge_request {
	LUGE_REQUEST_STATUS,
	LUGE_REQUEST_START,
	LUGE_REQUEST_STOP,
	LUGE_REQUEST_ONLY,
	LUGE_REQUEST_SKIP,
	LUGE_REQUEST_TRIGGER,
};

/*
 * How `luge ctl` talks to the helper thread. Whoever may write the file may control the process.
 * docs/format.md has the protocol. The three counters are futex words, shared between processes.
 */
struct luge_control {
	_Atomic uint32_t doorbell;
	_Atomic uint32_t requested;
	_Atomic uint32_t completed;
	_Atomic uint32_t is_served; /* 0 when no thread will answer */
	uint32_t request;           /* enum luge_request */
	/* The answer. */
	uint32_t failed;
	uint32_t is_recording;
	uint32_t functions_selected;
	uint32_t functions_loaded;
	uint32_t reserved;
	/* In a request, its list. In the answer, lines for the user, or why it failed. */
	char text[LUGE_CONTROL_TEXT_BYTES];
};

/* What the agent did without because of a limit, while the recording went on. */
struct luge_shortages {
	_Atomic uint32_t threads_without_ring; /* their events count as lost */
	_Atomic uint32_t small_rings;          /* rings that could not grow to LUGE_BUFFER */
	_Atomic uint32_t cause;                /* enum luge_stop_cause, of the latest shortage */
	_Atomic uint32_t error;
};

enum {
	/* A wait of this many periods for the next sample is a gap: the sampler was starved. */
	LUGE_STARVED_PERIODS = 10,
	LUGE_SAMPLING_GAPS_KEPT = 4,
};

/* The program ran on in this time, and all of it went to the calls that were open at its end. */
struct luge_sampling_gap {
	uint64_t from_ticks;
	uint64_t to_ticks;
};

/* How the sampled clock has fared. All zeros under the others. */
struct luge_sampling {
	/* The intervals between two samples that are no gaps. */
	uint64_t sample_count;
	uint64_t sample_ticks;
	uint64_t gap_count;
	uint64_t gap_ticks;
	struct luge_sampling_gap longest_gaps[LUGE_SAMPLING_GAPS_KEPT]; /* in no order */
};

enum {
	LUGE_COSTS_UNIT = 1000,
};

/* What the agent has measured during the run. Each is a ratio in LUGE_COSTS_UNITs; 0 if unknown. */
struct luge_costs {
	uint16_t event_factor; /* the cost of an event, against its cost at the start */
	uint16_t pause_factor; /* the pauses, against the cost of the events */
	uint16_t serial_share; /* the mean of 1 / the program's threads that were running at once */
	uint16_t reserved;
};

/* The slow calls that have no snapshot, apart from the count of those that were held back. */
struct luge_missed_calls {
	_Atomic uint64_t worst;    /* see luge_missed_word(); 0 if there is none */
	_Atomic uint32_t replaced; /* snapshots that LUGE_SNAPSHOT_KEEP has removed */
	uint32_t reserved;
};

/* A call's function, and its duration in whole microseconds. A slower call has a larger word. */
static inline uint64_t luge_missed_word(uint32_t function, uint64_t ns)
{
	return LUGE_MIN(ns / 1000, UINT64_MAX / LUGE_FUNCTION_ID_LIMIT) * LUGE_FUNCTION_ID_LIMIT +
	       function;
}

static inline uint64_t luge_missed_ns(uint64_t word)
{
	return word / LUGE_FUNCTION_ID_LIMIT * 1000;
}

static inline uint32_t luge_missed_function(uint64_t word)
{
	return (uint32_t)(word % LUGE_FUNCTION_ID_LIMIT);
}

struct luge_header {
	char magic[8];
	uint16_t major;
	uint16_t minor;
	uint32_t header_bytes;
	/* The end of the last whole chunk. What lies beyond is a write in progress. */
	_Atomic uint64_t committed_bytes;
	uint64_t end_ns;             /* CLOCK_MONOTONIC, once the ending is known */
	uint32_t ending;             /* enum luge_ending */
	uint32_t status;             /* the exit status or the signal */
	_Atomic uint32_t stop_cause; /* enum luge_stop_cause */
	uint32_t stop_errno;
	_Atomic uint32_t untraced_children;
	_Atomic uint32_t snapshots_written;
	_Atomic uint32_t snapshots_held_back; /* by the limits on those of triggers */
	uint32_t flags;                       /* enum luge_header_flags */
	struct luge_control control;
	uint64_t build_hash;        /* of the build that may add to the file; or 0 */
	_Atomic uint64_t processes; /* how many a summed file adds up */
	struct luge_shortages shortages;
	/* In ring mode: the events of threads whose rings have been reused or freed. */
	_Atomic uint64_t forgotten_events;
	_Atomic uint64_t index_offset; /* of the latest index chunk, or 0 */
	struct luge_sampling sampling;
	struct luge_costs costs;
	union {
		/* Events that came after the recording stopped, or on a thread without a ring. */
		struct luge_lost_counter lost[LUGE_LOST_COUNTERS];
		/* The page is full, so this has the end of the last counter's padding. */
		struct {
			uint8_t before_missed[LUGE_LOST_COUNTERS *
						      sizeof(struct luge_lost_counter) -
					      sizeof(struct luge_missed_calls)];
			struct luge_missed_calls missed;
		};
	};
};

_Static_assert(offsetof(struct luge_header, control) == 64, "part of the file format");
_Static_assert(sizeof(struct luge_header) == LUGE_HEADER_BYTES, "part of the file format");
