/*
 * A thread's slots as words. A function is a letter. R is the library call read, which blocks, and
 * M is malloc, which does not.
 *
 *   12    sets the time of what follows
 *   +f    calls f                 -f    returns from the innermost f, past any calls above it
 *   >f    tail-calls f            ^     tail-calls a function that is not traced
 *   >     tail-calls a library function, and the call is not recorded
 *   <     that function returns, with an exit that has no id
 *   ~3,5  the thread has just been blocked for 3, and then runnable for 5
 *   ( )   a pause of the agent    'text a mark of up to eight bytes
 *   =7    the argument or result of the next call or return
 *   |     begins a chunk, with a dated checkpoint
 *   off, on: recording is switched
 */
#pragma once

#include <stdio.h>

#include "format/layout.h"

#define SCRIPT_END_NS 100
#define ALL_CHUNKS UINT32_MAX

/* The file has the chunks whose bits are set, the first being bit 0. It is a temporary one. */
FILE *script_write(const char *script, enum luge_mode mode, uint32_t chunks);
