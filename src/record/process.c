#include "record/process.h"

#include "clock/clock.h"
#include "os/log.h"
#include "os/memory.h"
#include "os/task.h"
#include "patch/island.h"
#include "queue/cursor.h"
#include "record/config.h"
#include "record/destination.h"
#include "record/helper.h"
#include "record/mode.h"
#include "record/pool.h"
#include "record/recorder.h"
#include "trace/changes.h"
#include "trace/clock_jumps.h"
#include "trace/metadata.h"
#include "trace/trace.h"
#include "trampolines/cost.h"
#include "trampolines/table.h"
#include "writers/snapshot.h"

enum activation {
	DORMANT, /* no sleds so far */
	ACTIVE,
	REFUSED,
};

struct first_sleds {
	const char *executable;
	const struct luge_image *image;
};

struct pause {
	luge_job *job;
	void *context;
};

static _Atomic unsigned activation;
static void (*at_new_trace)(void);
static uint32_t process_id;
static uint32_t fork_count; /* between the process that began the recording and this one */

/* Leaves the gate open or stopped. Returns whether there is a trace. */
static bool open_trace(void)
{
	struct luge_process_record record = {
		.pid = process_id,
		.parent_pid = (uint32_t)LUGE_SYSCALL(getppid, 0),
		.mode = luge_config.settings.mode,
	};
	const char *name;

	luge_clock_jumps_begin(&record);
	name = luge_destination_open(&record, fork_count);
	if (!name) {
		/* Later records must not reach the parent's log, which is still mapped. */
		luge_switches_begin(record.start.ticks, !luge_config.is_recording, false);
		luge_trace_count_untraced_child();
		luge_gate_close(LUGE_GATE_STOPPED);
		return false;
	}
	luge_log(LUGE_LOG_INFO, "recording process %u to %s", process_id, name);
	/* A request can wait for a helper that is about to look. */
	luge_trace_control()->is_served =
		luge_config.wants_control && luge_helper_is_expected(fork_count);
	at_new_trace();
	luge_snapshot_init(name, luge_destination_process_chunk());
	luge_catalog_replay();
	luge_switches_begin(record.start.ticks, !luge_config.is_recording,
			    luge_writer_chosen()->has_bounded_file && !luge_config.is_shared);
	if (luge_gate_state() == LUGE_GATE_STOPPED)
		return true;
	if (luge_config.has_rings)
		luge_gate_open(luge_config.ring_bytes - 1, 0);
	else
		luge_gate_open(0, luge_gate_count_key(fork_count));
	return true;
}

static void disown_parent(struct luge_scratch *scratch, void *context)
{
	(void)context;
	process_id = luge_task_pid();
	fork_count++;
	luge_guest_forget_others();
	luge_helper_forget();
	luge_snapshot_forget();
	luge_recorder_disown(scratch, process_id, luge_trace_disown());
	luge_gate_close(LUGE_GATE_NO_FILE);
}

/* A child gets its file only now, so one that goes straight to exec leaves none. */
static void ensure_trace(struct luge_scratch *scratch)
{
	if (luge_gate_state() >= LUGE_GATE_OPEN)
		return;
	luge_lock_acquire(&luge_gate.lock);
	if (luge_gate_state() == LUGE_GATE_FORKED)
		disown_parent(scratch, NULL);
	if (luge_gate_state() == LUGE_GATE_NO_FILE)
		open_trace();
	luge_lock_release(&luge_gate.lock);
}

static void run_pause(struct luge_scratch *scratch, void *context)
{
	const struct pause *pause = context;

	ensure_trace(scratch);
	if (pause->job)
		pause->job(scratch, pause->context);
	luge_pool_forget_old_switches(scratch);
	luge_recorder_end_pause(scratch);
}

void luge_process_pause(luge_job *job, void *context)
{
	struct pause pause = {job, context};

	luge_guest_run(run_pause, &pause);
}

void luge_process_end_pause(void)
{
	if (luge_gate_state() == LUGE_GATE_OPEN && luge_recorder_is_attached())
		luge_process_pause(NULL, NULL);
}

bool luge_process_try_pause(luge_job *job, void *context)
{
	struct luge_guest guest;

	if (!luge_guest_enter(&guest))
		return false;
	luge_process_pause(job, context);
	luge_guest_leave(&guest);
	return true;
}

static void end_thread(struct luge_scratch *scratch, void *context)
{
	(void)context;
	luge_recorder_end_thread(scratch);
}

static void at_thread_exit(void *value)
{
	struct luge_guest guest;

	(void)value;
	if (!luge_guest_enter(&guest))
		return;
	if (luge_process_is_active())
		luge_guest_run(end_thread, NULL);
	/* Only after the main thread has left could the helper be the last one. */
	if (luge_task_id(luge_task_pid()) == luge_task_pid())
		luge_helper_leave_behind(luge_config.helper_has_duties);
	luge_guest_leave(&guest);
}

void luge_process_init(void (*on_new_trace)(void))
{
	at_new_trace = on_new_trace;
	process_id = luge_task_pid();
	luge_task_init();
	luge_log_init();
	luge_config_capture();
	luge_recorder_init(process_id, at_thread_exit);
	luge_recorder_watch_exit();
}

static void activate(struct luge_scratch *scratch, void *context)
{
	const struct first_sleds *first = context;

	if (!luge_config_load(first->executable))
		return;
	luge_destination_init(first->image);
	luge_clock_init(luge_config.settings.clock);
	luge_catalog_init();
	luge_routes_init(luge_config.is_shared);
	if (luge_config.wants_control)
		luge_islands_vary_tails();
	luge_memory_wipe_on_fork(&luge_gate, sizeof(luge_gate));
	if (luge_config.has_rings)
		luge_cost_measure();
	/* The process may have forked while it had no sleds. */
	process_id = luge_task_pid();
	luge_recorder_disown(scratch, process_id, false);
	if (luge_config.has_sieve)
		luge_catalog_add(LUGE_CHUNK_SIEVE, &luge_config.sieve, sizeof(luge_config.sieve),
				 NULL, 0);
	if (open_trace())
		activation = ACTIVE;
}

bool luge_process_activate(const char *executable, const struct luge_image *image)
{
	if (activation == DORMANT) {
		if (luge_guest_init() < 0)
			luge_log(LUGE_LOG_WARN, "out of memory; the program runs untraced");
		else
			luge_guest_run(activate, &(struct first_sleds){executable, image});
		if (activation == DORMANT)
			activation = REFUSED;
	}
	return luge_process_is_active();
}

bool luge_process_is_active(void)
{
	return activation == ACTIVE;
}

static void flush(struct luge_scratch *scratch, void *context)
{
	(void)context;
	luge_recorder_flush(scratch);
}

void luge_process_prepare_fork(void)
{
	/* The child then finds its open frames in private memory, and need not race the parent. */
	if (luge_gate_state() == LUGE_GATE_OPEN && luge_recorder_is_attached()) {
		luge_process_pause(flush, NULL);
		luge_recorder_mark_flushed();
	}
}

void luge_process_become_child(void)
{
	luge_recorder_watch_exit();
	if (!luge_process_is_active()) {
		luge_helper_forget();
		return;
	}
	/* A traced call in a signal or fork handler may have come first. */
	if (luge_gate_state() != LUGE_GATE_FORKED && process_id == luge_task_pid())
		return;
	/* Not every kernel has wiped the gate. */
	luge_gate.lock = (struct luge_lock){0};
	/* The parent's other threads may have had every workspace, with no room for another. */
	luge_guest_forget_others();
	luge_guest_run(disown_parent, NULL);
}

static void retain(struct luge_scratch *scratch, void *context)
{
	(void)scratch;
	(void)context;
	luge_trace_retain();
}

void luge_process_prepare_confinement(void)
{
	/* A vfork child shares this memory, but has descriptors of its own. */
	if (luge_task_pid() == process_id)
		luge_process_pause(retain, NULL);
}

static void settle(struct luge_scratch *scratch, void *status)
{
	luge_snapshot_write_pending(scratch);
	/* Chunks have checksums, and rings do not. */
	luge_recorder_flush(scratch);
	luge_recorder_seal_counters(scratch);
	luge_pool_settle(process_id, scratch);
	luge_trace_mark_exit(*(const int *)status, luge_clock_monotonic_ns());
}

bool luge_process_exit(int status)
{
	/* A vfork child that calls exit() is not this process ending. */
	if (!luge_process_is_active() || luge_gate_state() < LUGE_GATE_OPEN ||
	    luge_task_pid() != process_id)
		return false;
	luge_guest_run(settle, &status);
	return !fork_count;
}
