/* The optional thread that drains buffers, writes snapshots, and runs the features' own work. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Starts it unless it runs already. The caller is inside the agent and holds no lock: creating a
 * thread calls malloc. If it cannot start, or a limit on tasks is near, the program's threads drain
 * for themselves.
 */
void luge_helper_start(void);

/* From on_helper_start: it is to sleep on this futex word, so that other processes can wake it. */
void luge_helper_use_doorbell(_Atomic uint32_t *word);

/* Whether it runs or is about to. A child that has run no fork handler has none coming. */
bool luge_helper_is_expected(bool in_child);

bool luge_helper_is_running(void);

/* The processor time that it has used; 0 if there is none. */
uint64_t luge_helper_processor_ns(void);

/*
 * For a thread that a limit on tasks has kept from creating one: ends the helper for good, and
 * waits until its task is free. Returns whether to try again. It keeps errno.
 */
bool luge_helper_give_way(void);

/* Tells it that there is work. Returns false if there is no helper to do it. */
bool luge_helper_notify(void);

/*
 * For the main thread as it leaves. The helper must not keep the process alive: it ends now or,
 * with `outlives`, when it finds itself the last thread. Under a sanitizer it always ends now.
 */
void luge_helper_leave_behind(bool outlives);

/* For a forked child, in which it does not exist. */
void luge_helper_after_fork_child(void);
