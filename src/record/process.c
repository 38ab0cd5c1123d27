#include "record/process.h"

#include "clock/clock.h"
#include "os/log.h"
#include "os/system.h"
#include "os/task.h"
#include "queue/cursor.h"
#include "record/destination.h"
#include "record/feature.h"
#include "record/helper.h"
#include "record/mode.h"
#include "record/pool.h"
#include "record/recorder.h"
#include "trace/changes.h"
#include "trace/clock_jumps.h"
#include "trace/metadata.h"
#include "trace/trace.h"

static atomic_bool is_active;
static atomic_bool is_recording;
static atomic_bool has_detached;
static uint32_t process_id;
static uint32_t fork_count; /* between the process that began the recording and this one */

/* Leaves the phase OPEN or STOPPED. Returns whether there is a trace. */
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
		luge_changes_begin(record.start.ticks, !is_recording, false);
		/* An attached agent records no child, so that is no failure. */
		if (!luge_config.is_attached)
			luge_trace_count_untraced_child();
		luge_hot_state_close(LUGE_PHASE_STOPPED);
		return false;
	}
	luge_log(LUGE_LOG_INFO, "recording process %u to %s", process_id, name);
	LUGE_EACH_FEATURE (feature, on_trace)
		feature->on_trace(fork_count);
	if (luge_config.mode->begin_trace)
		luge_config.mode->begin_trace(name);
	luge_metadata_replay();
	luge_changes_begin(record.start.ticks, !is_recording,
			   luge_config.mode->has_bounded_file && !luge_config.is_shared);
	if (luge_current_phase() != LUGE_PHASE_STOPPED)
		luge_config.mode->open_hot_state(fork_count + luge_detach_count);
	return true;
}

static void leave_parents_trace(void *context)
{
	(void)context;
	process_id = luge_task_pid();
	fork_count++;
	luge_workspaces_after_fork_child();
	luge_helper_after_fork_child();
	if (luge_config.mode->leave_trace)
		luge_config.mode->leave_trace();
	luge_recorder_after_fork_child(process_id, luge_trace_after_fork_child());
	luge_hot_state_close(LUGE_PHASE_NO_FILE);
}

/* A child gets its file only now, so one that goes straight to exec leaves none. */
static void ensure_trace(void)
{
	if (luge_current_phase() >= LUGE_PHASE_OPEN)
		return;
	luge_lock_acquire(&luge_hot_state.lock);
	if (luge_current_phase() == LUGE_PHASE_FORKED)
		leave_parents_trace(NULL);
	if (luge_current_phase() == LUGE_PHASE_NO_FILE)
		open_trace();
	luge_lock_release(&luge_hot_state.lock);
}

void luge_slow_path_callback(void *context)
{
	const struct luge_slow_work *work = context;

	/* The caller set out while there was a trace. */
	if (has_detached)
		return;
	luge_section->slow_path_ticks = luge_clock_ticks();
	ensure_trace();
	if (work->callback)
		work->callback(work->context);
	luge_pool_forget_old_changes();
	luge_recorder_end_pause();
}

uint64_t luge_slow_path_start(void)
{
	return luge_section->slow_path_ticks;
}

void luge_slow_path_record_pause(void)
{
	if (luge_current_phase() == LUGE_PHASE_OPEN && luge_recorder_is_attached())
		luge_slow_path_run(NULL, NULL);
}

static void end_thread(void *context)
{
	(void)context;
	luge_recorder_end_thread();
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
		luge_helper_leave_behind(luge_config.needs.helper);
	luge_agent_leave(&section);
}

void luge_process_init(void)
{
	process_id = luge_task_pid();
	luge_recorder_init(process_id, at_thread_exit);
	luge_recorder_watch_exit();
}

void luge_process_begin(void)
{
	bool has_trace;

	/* The process may have forked while it had no sleds. */
	process_id = luge_task_pid();
	luge_recorder_after_fork_child(process_id, false);
	is_recording = luge_config.settings.start && !luge_config.needs.late_start &&
		       !luge_config.is_attached;
	has_trace = open_trace();
	is_recording = is_recording && has_trace;
	is_active = has_trace || luge_config.needs.sleds;
}

bool luge_process_is_active(void)
{
	return is_active;
}

uint32_t luge_process_id(void)
{
	return process_id;
}

bool luge_process_is_recording(void)
{
	return is_recording;
}

void luge_process_set_recording(bool recording)
{
	is_recording = recording;
}

static void flush(void *context)
{
	(void)context;
	luge_recorder_flush();
}

void luge_process_prepare_fork(void)
{
	if (luge_current_phase() == LUGE_PHASE_OPEN) {
		LUGE_EACH_FEATURE (feature, before_fork)
			feature->before_fork();
	}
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
	/* Not every kernel has wiped the hot state. */
	luge_hot_state.lock = (struct luge_lock){0};
	/* The parent's other threads may have had every workspace, with no room for another. */
	luge_workspaces_after_fork_child();
	luge_run_on_agent_stack(leave_parents_trace, NULL);
}

static void retain(void *context)
{
	(void)context;
	luge_trace_retain();
}

void luge_process_prepare_confinement(void)
{
	/* A vfork child shares this memory, but has descriptors of its own. */
	if (luge_task_pid() == process_id)
		luge_slow_path_run(retain, NULL);
}

static void complete_trace(enum luge_ending ending, int status)
{
	if (luge_config.mode->write_pending)
		luge_config.mode->write_pending();
	luge_recorder_finish();
	luge_pool_finish(process_id);
	luge_trace_finish_index();
	luge_trace_mark_ending(ending, status, luge_clock_monotonic_ns());
}

static void finish(void *status)
{
	complete_trace(LUGE_ENDING_EXIT, *(const int *)status);
}

void luge_process_detach(void)
{
	complete_trace(LUGE_ENDING_DETACH, 0);
	luge_trace_close();
	is_recording = false;
	is_active = false;
	has_detached = true;
	luge_detach_count++;
}

bool luge_process_exit(int status)
{
	/* A vfork child that calls exit() is not this process ending. */
	if (!luge_process_is_active() || luge_current_phase() < LUGE_PHASE_OPEN ||
	    luge_task_pid() != process_id)
		return false;
	luge_run_on_agent_stack(finish, &status);
	return !fork_count;
}
