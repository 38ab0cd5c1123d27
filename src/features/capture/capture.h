/*
 * What is wanted of a function beyond its times, by LUGE_ARGS, LUGE_BACKTRACE and LUGE_INSIDE, and
 * by its own attribute. details.c is built without vector instructions.
 */
#pragma once

#include "patch/functions.h"

enum luge_detail {
	LUGE_DETAIL_ARGUMENT_COUNT = 0x7, /* a number */
	LUGE_DETAIL_RESULT = 1 << 3,
	LUGE_DETAIL_BACKTRACE = 1 << 4,
	LUGE_DETAIL_INSIDE = 1 << 5,
	LUGE_DETAIL_WATCHED = 1 << 6, /* for LUGE_SNAPSHOT_ON */
};

/* Both need the registry's lock. Sets the `details`, and LUGE_FUNCTION_INSIDE, in a new table. */
void luge_details_choose(struct luge_functions *table, const char *path);
/* Once the table has its ids, and before it is patched. Returns 0 or -ENOMEM. */
int luge_details_publish(const struct luge_functions *table, uint32_t first_function);

/* It takes no lock. */
unsigned luge_details_of(uint32_t function);
