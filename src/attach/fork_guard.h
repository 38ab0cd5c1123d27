/*
 * A child that is forked while another thread walks the loader's list hangs in its first dlopen(),
 * and the program may not expect to have another thread. The registry's lock keeps forks out of a
 * recording's walks. This keeps them out of those that come before it.
 */
#pragma once

/* Until luge_fork_guard_end(), forks wait. The caller must register no fork handler meanwhile. */
void luge_fork_guard_begin(void);
void luge_fork_guard_end(void);

/* A fork runs only the handlers that there were when it began. This lets all such forks end. */
void luge_fork_guard_await_forks(void);
