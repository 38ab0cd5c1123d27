/* The optional thread that drains full buffers, so that their owners need not. */
#pragma once

/*
 * Starts it unless it runs already. The caller is a guest and holds no lock: creating a thread
 * calls malloc. If it cannot start, owners drain for themselves.
 */
void luge_helper_start(void);

/* Tells it that a buffer is full. Does nothing when there is no helper. */
void luge_helper_notify(void);

/* Ends it for good and waits for that, so that it never keeps the process alive. */
void luge_helper_stop(void);

/* For a forked child, in which it does not exist. */
void luge_helper_forget(void);
