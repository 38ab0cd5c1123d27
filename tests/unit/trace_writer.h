/*
 * Writes a trace file from slots. A tick is a nanosecond, and the functions have the ids from 1 and
 * the names from "a" to "z".
 */
#pragma once

#include "calls/calls.h"
#include "format/index.h"
#include "lib/recording/recording.h"

#define TRACE_START_TICKS UINT64_C(1000000)

struct trace_writer {
	struct luge_bytes content;
	struct luge_indexer indexer;
	struct luge_packer *packer;
	uint64_t index_offset;
};

struct thread_writer {
	struct luge_events_record record; /* of its next chunk */
	struct luge_calls calls;
	uint64_t entry_count;
};

enum chunk_form {
	CHUNK_PLAIN,
	CHUNK_WITH_CHECKPOINT,
	CHUNK_DATED,
	CHUNK_LOST, /* it is not written */
};

void trace_writer_begin(struct trace_writer *writer, enum luge_mode mode);
/* The process exits so long after its start. The result is a temporary file. */
FILE *trace_writer_finish(struct trace_writer *writer, uint64_t duration_ns);

/* The first thread is the main one. End it with luge_calls_release(). */
void thread_writer_begin(struct thread_writer *thread, uint32_t serial);
void trace_writer_put_slots(struct trace_writer *writer, struct thread_writer *thread,
			    const struct luge_slot *slots, size_t count, enum chunk_form form);
void trace_writer_put_change(struct trace_writer *writer, const struct luge_patch_change *change);

/* The files must stay open until the recording is released. */
void load_files(struct luge_recording *recording, FILE *const *files, size_t count);
