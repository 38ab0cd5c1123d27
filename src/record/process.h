/* The recording of one process image, from its first sleds, through forks, to its exit. */
#pragma once

#include "record/section.h"
#include "record/workspace.h"

/* Call once on the main thread, before the rest. It leaves no mark on the process. */
void luge_process_init(void);

/*
 * Creates the first trace, once luge_config is complete. The caller is on the agent stack, and
 * holds the registry's lock. If the trace opens, or a feature needs the sleds without one, the
 * process is active from then on.
 */
void luge_process_begin(void);
bool luge_process_is_active(void);
/* Of the process that the trace is for. In a vfork child, that is its parent. */
uint32_t luge_process_id(void);

/* Whether the selected sleds are meant to be patched. Setting it needs the registry's lock. */
bool luge_process_is_recording(void);
void luge_process_set_recording(bool recording);

/*
 * The slow path, once the process is active: runs the callback, if there is one, on the agent
 * stack, with the trace open unless it cannot be. It then records as a pause all the time for which
 * the caller has been inside the agent. Both are scalar code.
 */
void luge_slow_path_run(luge_callback *callback, void *context);
/* Enters the agent for that long. Returns false, having done nothing, if it is inside already. */
bool luge_slow_path_enter(luge_callback *callback, void *context);

/* Internal: their part that is not scalar, and runs on the agent stack. */
struct luge_slow_work {
	luge_callback *callback;
	void *context;
};
void luge_slow_path_callback(void *work);

/*
 * Completes and closes the trace, for good, in a process that runs on. The caller is on the agent
 * stack. Other threads may finish what they are doing there.
 */
void luge_process_detach(void);

/* Callers of the rest are inside the agent, and not on the agent stack. */

/* Before leaving the agent: records as a pause the time inside it that is not yet recorded. */
void luge_slow_path_record_pause(void);
/* The ticks at which the thread's latest slow path began. Its first pause begins later, with its
 * ring. */
uint64_t luge_slow_path_start(void);

void luge_process_prepare_fork(void);
void luge_process_after_fork_child(void);

/* Gets hold of the trace, since its path may soon be out of the process's reach. */
void luge_process_prepare_confinement(void);

/* Recording goes on afterwards. Returns whether this process began the recording. */
bool luge_process_exit(int status);
