/* The recording of one process image, from its first sleds, through forks, to its exit. */
#pragma once

#include "elf/image.h"
#include "record/section.h"

/*
 * Call on the main thread, before anything else. It leaves no mark on the process. The callback
 * runs in a job, before the first event of each trace: this process's, and a forked child's.
 */
void luge_process_init(void (*on_new_trace)(void));

/*
 * Reads the settings and creates the trace, when the first sleds are found in this image. The
 * caller is a guest and holds the registry's lock. Returns false, then and ever after, if the
 * program must run untraced.
 */
bool luge_process_activate(const char *executable, const struct luge_image *image);
bool luge_process_is_active(void);

/*
 * For a guest, once active: runs the job, if there is one, with the trace open unless it cannot
 * be. It records as a pause all the time for which the caller has been a guest so far.
 */
void luge_slow_path_run(luge_callback *callback, void *context);
/* The same, as a guest for that long. Returns false, having done nothing, if it is one already. */
bool luge_slow_path_enter(luge_callback *callback, void *context);

/* For a guest that has worked outside a job, before it leaves: records that as a pause too. */
void luge_slow_path_record_pause(void);

/* For a guest: before fork, and after it in the child. */
void luge_process_prepare_fork(void);
void luge_process_after_fork_child(void);

/* For a guest: gets hold of the trace, since its path may soon be out of the process's reach. */
void luge_process_prepare_confinement(void);

/* For a guest. Recording goes on afterwards. Returns whether this process began the recording. */
bool luge_process_exit(int status);
