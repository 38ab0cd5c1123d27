/*
 * The chunks of a trace file, as they lie on disk. docs/format.md is the specification.
 * Fields are little-endian and naturally aligned, so the layout is the same on every target.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/macros.h"
#include "format/header.h"
#include "format/slot.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "structures are stored as they are");

#define LUGE_CHUNK_MAGIC UINT32_C(0x4b434cc4)

enum {
	LUGE_CHUNK_ALIGNMENT = 8,
	/* The state that begins a mapped part: whole cache lines, shared with no slot. */
	LUGE_STATE_BYTES = 128,
	LUGE_THREAD_NAME_BYTES = 16,
	LUGE_BUILD_ID_MAX_BYTES = 64,

	/* Limits that the agent keeps to and the reader enforces. */
	LUGE_PAYLOAD_MAX_BYTES = 16 << 20,
	LUGE_BUFFER_MAX_SLOTS = 16384,
	LUGE_CHECKPOINT_MAX_SLOTS = 4096,
	LUGE_CHUNK_MAX_SLOTS = LUGE_BUFFER_MAX_SLOTS + LUGE_CHECKPOINT_MAX_SLOTS,
	LUGE_SECTION_MAX_CHUNKS = 256, /* events chunks that one index chunk covers */
	LUGE_RING_MIN_BYTES = 4096,
	LUGE_RING_MAX_BYTES = 1 << 30,
	LUGE_JOURNAL_MAX_BYTES = 1 << 30, /* of one of a profile's two areas */
	LUGE_PATHS_MAX = 4000000,
	LUGE_NAME_MAX_BYTES = 65535,
	LUGE_SYMBOL_MAX_BYTES = 1 << 19, /* of a function, with its aliases */
	LUGE_NAMES_MAX_BYTES = 1 << 20,
};

enum luge_chunk_type {
	LUGE_CHUNK_PROCESS = 1,
	LUGE_CHUNK_MODULE,
	LUGE_CHUNK_FUNCTIONS,
	LUGE_CHUNK_RING,
	LUGE_CHUNK_EVENTS,
	LUGE_CHUNK_WARNING,
	LUGE_CHUNK_UNMATCHED,
	LUGE_CHUNK_PATCH_CHANGE,
	LUGE_CHUNK_SNAPSHOT,
	LUGE_CHUNK_COUNTERS,
	LUGE_CHUNK_CLAIM,
	LUGE_CHUNK_PROFILE,
	LUGE_CHUNK_CALL_FILTER,
	LUGE_CHUNK_OBJECT,
	LUGE_CHUNK_SYMBOLS,
	LUGE_CHUNK_EXTENT,
	LUGE_CHUNK_CHANGE_LOG,
	LUGE_CHUNK_CHANGE_LOG_COPY,
	LUGE_CHUNK_CLOCK_JUMP,
	LUGE_CHUNK_LIST,
	LUGE_CHUNK_INDEX,
	LUGE_CHUNK_MUTED_CALLS,
};

struct luge_chunk {
	uint32_t magic;
	uint32_t type; /* enum luge_chunk_type */
	uint32_t payload_bytes;
	/* Memory after the payload that the agent maps, and that no checksum covers. */
	uint32_t mapped_bytes;
	uint32_t payload_checksum;
	uint32_t header_checksum; /* of the fields above */
};

/* The trace's clock and CLOCK_MONOTONIC, read at one moment. */
struct luge_anchor {
	uint64_t ticks;
	uint64_t ns;
};

/* The counter jumped between the first two anchors. The third gives its rate after the jump. */
struct luge_clock_jump_record {
	struct luge_anchor before;
	struct luge_anchor after;
	struct luge_anchor calibration;
};

enum luge_clock_source {
	LUGE_CLOCK_CYCLES,
	LUGE_CLOCK_MONOTONIC,
};

enum luge_mode {
	LUGE_MODE_TRACE,
	LUGE_MODE_RING,
	LUGE_MODE_PROFILE,
	LUGE_MODE_COUNT,
};

static inline bool luge_mode_keeps_calls(unsigned mode)
{
	return mode == LUGE_MODE_TRACE || mode == LUGE_MODE_RING;
}

/* Followed by pairs of terminated texts, a key and its value. */
struct luge_process_record {
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t mode;                  /* enum luge_mode */
	uint32_t clock;                 /* enum luge_clock_source */
	struct luge_anchor calibration; /* earlier than the start: together they give a rate */
	struct luge_anchor start;
	uint64_t start_unix_ns;
};

/* Followed by the terminated path. */
struct luge_module_record {
	uint64_t load_bias;
	uint32_t first_function;
	uint32_t function_count;
	uint32_t sleds_patched;
	uint32_t sleds_unexpected; /* not patched: the bytes are not a known sled */
	uint32_t sleds_foreign;    /* not patched: LLVM's runtime has patched them */
	uint32_t build_id_bytes;
	uint8_t build_id[LUGE_BUILD_ID_MAX_BYTES];
};

/* A function was muted, and had been seen to be called by this one. A chunk has any number. */
struct luge_muted_call {
	uint32_t caller;
	uint32_t function;
};

enum luge_function_flags {
	LUGE_FUNCTION_SELECTED = 1 << 0, /* by the filters */
	LUGE_FUNCTION_NO_ENTRY = 1 << 1, /* its entry sled cannot be patched */
	LUGE_FUNCTION_NO_EXIT = 1 << 2,  /* one of its exit sleds cannot be patched */
	LUGE_FUNCTION_INSIDE = 1 << 3,   /* LUGE_INSIDE names it */
	LUGE_FUNCTION_TIMED = 1 << 4,    /* its calls have exact times under the sampled clock */
	LUGE_FUNCTION_ALIASED = 1 << 5,  /* more symbols follow its own, until an empty one */
};

/* The bits of the flags from here on number the source file of a static function, or are 0. */
#define LUGE_FUNCTION_UNIT_SHIFT 8

/* Followed by a block that has, for each function: address step and flags (varints), and name. */
struct luge_functions_record {
	uint32_t first_function;
	uint32_t function_count;
};

/* One load of an object, with sleds or not, for backtraces. Followed by the terminated path. */
struct luge_object_record {
	uint64_t ticks; /* when the agent saw it */
	uint64_t load_bias;
	uint64_t address; /* of its code, as loaded */
	uint64_t bytes;
	uint64_t build_key; /* loads that have the same symbols share it */
	uint32_t build_id_bytes;
	uint32_t reserved;
	uint8_t build_id[LUGE_BUILD_ID_MAX_BYTES];
};

/* Followed by a block that has, for each function: address and size (varints), and name. */
struct luge_symbols_record {
	uint64_t build_key;
};

struct luge_thread_record {
	uint32_t serial; /* from 1, and unlike a tid never reused */
	uint32_t tid;
	char name[LUGE_THREAD_NAME_BYTES]; /* need not be terminated */
};

/*
 * The payload of a chunk that has a mapped part: padding, LUGE_STATE_BYTES of state, and content.
 *
 *   ring       a struct luge_ring_state, and slots; their size is a power of two
 *   extent     zeros, and the slots of whichever ring has outgrown its own chunk and names this one
 *   counters   a seal (see seal.h), and a 64-bit count of calls for each function id from 0
 *   profile    a struct luge_profile_state, and two areas of equal size
 *   change log a commit word (see change_log.h), and two areas of equal size
 */
struct luge_mapped_record {
	uint64_t state_offset; /* in the file */
	uint64_t content_bytes;
};

/* In a file that processes share: the ids that they all give to one module's functions. */
struct luge_claim_record {
	uint64_t module_key;
	uint32_t first_function;
	uint32_t function_count;
};

struct luge_profile_state {
	/*
	 * The upper half is a generation, and area number generation % 2 holds the journal. The
	 * lower half is the journal's size, or 0 while the chunk holds nothing.
	 */
	_Atomic uint64_t commit;
	/*
	 * The offset of the state of the ring that feeds this profile, or 0 for none. Of one ring's
	 * profile chunks, only the last that is not empty counts.
	 */
	uint64_t ring_offset;
};

/*
 * A position counts bytes and only grows; its slot is at position % ring_bytes. The slots from
 * `head` to the first empty one, or to `limit`, are the thread's latest.
 */
struct luge_ring_state {
	_Atomic uint64_t head;
	_Atomic uint64_t limit;
	uint64_t first;         /* the position of the thread's slot number 0 */
	uint64_t events_before; /* how many of the thread's events precede `head` */
	struct luge_thread_record thread;
	/* The one that `current_anchor` does not select may be half written. */
	struct luge_anchor anchors[2];
	_Atomic uint64_t current_anchor;
	/* Where the slots are: see luge_extent_word(). It is 0 while they follow this state. */
	_Atomic uint64_t extent;
};

/* An extent's state offset is a multiple of this, which leaves room for the log of its size. */
#define LUGE_EXTENT_ALIGNMENT 64

/* The place of an extent in one word, so that one store moves a ring. */
static inline uint64_t luge_extent_word(struct luge_mapped_record extent)
{
	return extent.state_offset | (unsigned)__builtin_ctzll(extent.content_bytes);
}

/* The place of a ring's slots. The word is not checked. */
static inline struct luge_mapped_record luge_ring_place(struct luge_mapped_record ring,
							uint64_t extent_word)
{
	if (!extent_word)
		return ring;
	return (struct luge_mapped_record){luge_align_down(extent_word, LUGE_EXTENT_ALIGNMENT),
					   UINT64_C(1) << extent_word % LUGE_EXTENT_ALIGNMENT};
}

static inline bool luge_is_ring_size(uint64_t bytes)
{
	return bytes >= LUGE_RING_MIN_BYTES && bytes <= LUGE_RING_MAX_BYTES &&
	       bytes == luge_power_of_two(bytes);
}

/* Followed by the packed slots, first the checkpoint's and then the thread's; and any dates. */
struct luge_events_record {
	struct luge_thread_record thread;
	uint64_t sequence; /* how many of the thread's slots precede these */
	uint64_t events_before;
	struct luge_anchor anchor;
	uint32_t slot_count;
	uint32_t event_count;
	uint32_t checkpoint_count;
	/* Slots that the call filter dropped. The next sequence and `event_count` include them. */
	uint32_t dropped_count;
};

static inline bool luge_events_record_is_sound(const struct luge_events_record *record)
{
	return record->slot_count <= LUGE_BUFFER_MAX_SLOTS &&
	       record->dropped_count <= LUGE_BUFFER_MAX_SLOTS - record->slot_count &&
	       record->checkpoint_count <= LUGE_CHECKPOINT_MAX_SLOTS &&
	       record->event_count <= record->slot_count + record->dropped_count;
}

/*
 * Which calls the user wants kept. The agent drops those that it can within one buffer, and readers
 * hide the rest. Each stack is judged alone, and depth counts only the calls that are kept.
 */
struct luge_call_filter_record {
	uint64_t min_ns;
	uint32_t max_depth;   /* 0 for no limit */
	uint32_t only_inside; /* only calls of LUGE_FUNCTION_INSIDE, and what they call */
};

enum luge_change_reason {
	LUGE_CHANGE_LLVM, /* LLVM's runtime took over a range of functions, for good */
	/* For all functions. From an OFF to the next ON, any sled may be unpatched. */
	LUGE_CHANGE_OFF,
	LUGE_CHANGE_ON,
	/*
	 * These three apply to a range of functions, whose open calls are cut. UNPATCHED and MUTED
	 * are recorded after the entry sleds are unpatched and before the exit sleds are. PATCHED
	 * is recorded after the exit sleds are patched and before the entry sleds are.
	 */
	LUGE_CHANGE_UNPATCHED, /* by the program */
	LUGE_CHANGE_MUTED,     /* for LUGE_BUDGET */
	LUGE_CHANGE_PATCHED,
	/* It has no range. Entry sleds are being unpatched from now until the next change. */
	LUGE_CHANGE_BEGUN,
};

struct luge_patch_change {
	uint64_t ticks;
	uint32_t first_function;
	uint32_t function_count;
	uint32_t reason; /* enum luge_change_reason */
	uint32_t reserved;
};

enum luge_snapshot_cause {
	LUGE_SNAPSHOT_BY_COMMAND,
	LUGE_SNAPSHOT_BY_PROGRAM,
	LUGE_SNAPSHOT_BY_TRIGGER,
};

/* Followed by the terminated trigger, as it was typed; empty for the other causes. */
struct luge_snapshot_record {
	uint32_t cause;  /* enum luge_snapshot_cause */
	uint32_t number; /* among those that the agent wrote, from 1; 0 for a command's */
	/* The call that fired the trigger. */
	uint32_t function;
	uint32_t thread_serial;
	uint64_t entry_ticks;
	uint64_t exit_ticks;
	uint64_t needed_ring_bytes; /* the least LUGE_BUFFER that covers the whole call */
};

_Static_assert(sizeof(struct luge_snapshot_record) == 40, "part of the file format");
_Static_assert(sizeof(struct luge_chunk) == 24, "part of the file format");
_Static_assert(sizeof(struct luge_process_record) == 56, "part of the file format");
_Static_assert(sizeof(struct luge_module_record) == 96, "part of the file format");
_Static_assert(sizeof(struct luge_functions_record) == 8, "part of the file format");
_Static_assert(sizeof(struct luge_object_record) == 112, "part of the file format");
_Static_assert(sizeof(struct luge_mapped_record) == 16, "part of the file format");
_Static_assert(sizeof(struct luge_claim_record) == 16, "part of the file format");
_Static_assert(sizeof(struct luge_ring_state) == 104, "part of the file format");
_Static_assert(sizeof(struct luge_events_record) == 72, "part of the file format");
_Static_assert(sizeof(struct luge_clock_jump_record) == 48, "part of the file format");
_Static_assert(sizeof(struct luge_patch_change) == 24, "part of the file format");
