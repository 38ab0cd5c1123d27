/*
 * Timing the calls that LUGE_SNAPSHOT_ON names. Their sleds take the detailed trampolines, so no
 * other function pays. watch.c is built without vector instructions.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each follows the recording of its event. */

void luge_watch_entry(uint32_t function, uint64_t sp);
/* The function's exit, or a jump that ends it as far as watching goes. */
void luge_watch_exit(uint64_t sp);
/* A jump to a function whose exits are watched, and will end this call. */
void luge_watch_jump(uint64_t sp);
