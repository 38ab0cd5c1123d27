/* The optional thread that drains buffers, and serves snapshots, control and the budget. */
#pragma once

#include "record/section.h"

/* Returns how long it may sleep at most: under a second, in nanoseconds, or 0 for ever. */
typedef long luge_helper_duties(struct luge_scratch *scratch);

/*
 * Starts it unless it runs already. It runs `duties` whenever it is woken. The caller is a guest
 * and holds no lock: creating a thread calls malloc. If it cannot start, or a limit on tasks is
 * near, the program's threads do its work, and there is no control.
 *
 * `open_control` is NULL without control. Otherwise the helper calls it once, and from then on
 * sleeps on the doorbell of the block that it returns, if any.
 */
void luge_helper_start(luge_helper_duties *duties, struct luge_control *(*open_control)(void));

/* Whether it runs or is about to. A child that has run no fork handler has none coming. */
bool luge_helper_is_expected(bool in_child);

bool luge_helper_is_running(void);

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
