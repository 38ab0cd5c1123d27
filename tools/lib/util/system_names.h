/* The names of errors and signals. glibc has functions for them only from 2.32. */
#pragma once

/* Such as "ENOENT" and "SIGSEGV", or NULL for a number that has none. */
const char *luge_error_name(int error);
const char *luge_signal_name(int signal);
