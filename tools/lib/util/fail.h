/* The command's messages and exits. */
#pragma once

#include <stdio.h>

#include "base/text.h"

enum {
	LUGE_EXIT_FAILURE = 1,
	LUGE_EXIT_USAGE = 2,
};

/* One line on standard error, after "luge: ". Control characters in it are made visible. */
void luge_say(const char *format, ...) LUGE_PRINTF(1, 2);
/* From now on this stream gets each such line too, without "luge: ". NULL ends that. */
void luge_say_also_to(FILE *stream);
_Noreturn void luge_fail(int status, const char *format, ...) LUGE_PRINTF(2, 3);
_Noreturn void luge_fail_out_of_memory(void);
