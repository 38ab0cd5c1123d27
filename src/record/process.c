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
	luge_callback *callback;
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
		luge_changes_begin(record.start.ticks, !luge_config.is_recording, false);
		luge_trace_count_untraced_child();
		luge_hot_state_close(LUGE_PHASE_STOPPED);
		return false;
	}
	luge_log(LUGE_LOG_INFO, "recording process %u to %s", process_id, name);
	/* A request can wait for a helper that is about to look. */
	luge_trace_control()->is_served =
		luge_config.wants_control && luge_helper_is_expected(fork_count);
	at_new_trace();
	luge_snapshot_init(name, luge_destination_process_chunk());
	luge_metadata_replay();
	luge_changes_begin(record.start.ticks, !luge_config.is_recording,
			   luge_mode_chosen()->has_bounded_file && !luge_config.is_shared);
	if (luge_current_phase() == LUGE_PHASE_STOPPED)
		return true;
	if (luge_config.has_rings)
		luge_hot_state_open(luge_config.ring_bytes - 1, 0);
	else
		luge_hot_state_open(0, luge_hot_state_count_key(fork_count));
	return true;
}

static void leave_parents_trace(struct luge_scratch *scratch, void *context)
{
	(void)context;
	process_id = luge_task_pid();
	fork_count++;
	luge_workspaces_after_fork_child();
	luge_helper_after_fork_child();
	luge_snapshot_after_fork_child();
	luge_recorder_after_fork_child(scratch, process_id, luge_trace_after_fork_child());
	luge_hot_state_close(LUGE_PHASE_NO_FILE);
}

/* A child gets its file only now, so one that goes straight to exec leaves none. */
static void ensure_trace(struct luge_scratch *scratch)
{
	if (luge_current_phase() >= LUGE_PHASE_OPEN)
		return;
	luge_lock_acquire(&luge_hot_state.lock);
	if (luge_current_phase() == LUGE_PHASE_FORKED)
		leave_parents_trace(scratch, NULL);
	if (luge_current_phase() == LUGE_PHASE_NO_FILE)
		open_trace();
	luge_lock_release(&luge_hot_state.lock);
}

static void run_pause(struct luge_scratch *scratch, void *context)
{
	const struct pause *pause = context;

	ensure_trace(scratch);
	if (pause->callback)
		pause->callback(scratch, pause->context);
	luge_pool_forget_old_changes(scratch);
	luge_recorder_end_pause(scratch);
}

void luge_slow_path_run(luge_callback *callback, void *context)
{
	struct pause pause = {callback, context};

	luge_run_on_agent_stack(run_pause, &pause);
}

void luge_slow_path_record_pause(void)
{
	if (luge_current_phase() == LUGE_PHASE_OPEN && luge_recorder_is_attached())
		luge_slow_path_run(NULL, NULL);
}

bool luge_slow_path_enter(luge_callback *callback, void *context)
{
	struct luge_agent_section section;

	if (!luge_agent_enter(&section))
		return false;
	luge_slow_path_run(callback, context);
	luge_agent_leave(&section);
	return true;
}

static void end_thread(struct luge_scratch *scratch, void *context)
{
	(void)context;
	luge_recorder_end_thread(scratch);
}

static void at_thread_exit(void *value)
{
	struct luge_agent_section section;

	(void)value;
	if (!luge_agent_enter(&section))
		return;
	if (luge_process_is_active())
		luge_run_on_agent_stack(end_thread, NULL);
	/* Only after the main thread has left could the helper be the last one. */
	if (luge_task_id(luge_task_pid()) == luge_task_pid())
		luge_helper_leave_behind(luge_config.helper_has_duties);
	luge_agent_leave(&section);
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
	luge_metadata_init();
	luge_trampoline_table_init(luge_config.is_shared);
	if (luge_config.wants_control)
		luge_islands_vary_tails();
	luge_memory_wipe_on_fork(&luge_hot_state, sizeof(luge_hot_state));
	if (luge_config.has_rings)
		luge_cost_measure();
	/* The process may have forked while it had no sleds. */
	process_id = luge_task_pid();
	luge_recorder_after_fork_child(scratch, process_id, false);
	if (luge_config.has_sieve)
		luge_metadata_add(LUGE_CHUNK_CALL_FILTER, &luge_config.sieve,
				  sizeof(luge_config.sieve), NULL, 0);
	if (open_trace())
		activation = ACTIVE;
}

bool luge_process_activate(const char *executable, const struct luge_image *image)
{
	if (activation == DORMANT) {
		if (luge_workspaces_init() < 0)
			luge_log(LUGE_LOG_WARN, "out of memory; the program runs untraced");
		else
			luge_run_on_agent_stack(activate, &(struct first_sleds){executable, image});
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
	if (luge_current_phase() == LUGE_PHASE_OPEN && luge_recorder_is_attached()) {
		luge_slow_path_run(flush, NULL);
		luge_recorder_mark_flushed();
	}
}

void luge_process_after_fork_child(void)
{
	luge_recorder_watch_exit();
	if (!luge_process_is_active()) {
		luge_helper_after_fork_child();
		return;
	}
	/* A traced call in a signal or fork handler may have come first. */
	if (luge_current_phase() != LUGE_PHASE_FORKED && process_id == luge_task_pid())
		return;
	/* Not every kernel has wiped the gate. */
	luge_hot_state.lock = (struct luge_lock){0};
	/* The parent's other threads may have had every workspace, with no room for another. */
	luge_workspaces_after_fork_child();
	luge_run_on_agent_stack(leave_parents_trace, NULL);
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
		luge_slow_path_run(retain, NULL);
}

static void settle(struct luge_scratch *scratch, void *status)
{
	luge_snapshot_write_pending(scratch);
	/* Chunks have checksums, and rings do not. */
	luge_recorder_flush(scratch);
	luge_recorder_seal_counters(scratch);
	luge_pool_finish(process_id, scratch);
	luge_trace_mark_exit(*(const int *)status, luge_clock_monotonic_ns());
}

bool luge_process_exit(int status)
{
	/* A vfork child that calls exit() is not this process ending. */
	if (!luge_process_is_active() || luge_current_phase() < LUGE_PHASE_OPEN ||
	    luge_task_pid() != process_id)
		return false;
	luge_run_on_agent_stack(settle, &status);
	return !fork_count;
}
