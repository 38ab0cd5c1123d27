/* The optional thread that drains full buffers, writes snapshots and serves control. */
#pragma once

#include "threads/guest.h"

/*
 * Starts it unless it runs already. It runs `duties` whenever it is woken. With a control block, it
 * sleeps on that block's doorbell. The caller is a guest and holds no lock: creating a thread calls
 * malloc. If it cannot start, the program's threads do its work, and there is no control.
 */
void luge_helper_start(luge_job *duties, struct luge_control *control);

/* Tells it that there is work. Returns false if there is no helper to do it. */
bool luge_helper_notify(void);

/*
 * For the main thread as it leaves. The helper must not keep the process alive: it ends now or,
 * with `outlives`, when it finds itself the last thread.
 */
void luge_helper_leave_behind(bool outlives);

/* For a forked child, in which it does not exist. */
void luge_helper_forget(void);
