/*
 * A thread's slots as words. A function is a letter.
 *
 *   12    sets the time of what follows
 *   +f    calls f                 -f    returns from the innermost f, past any calls above it
 *   >f    tail-calls f            ^     tail-calls a function that is not traced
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
