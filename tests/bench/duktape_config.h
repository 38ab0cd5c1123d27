/*
 * Comes before Duktape's source. Its sort picks pivots at random, from a seed that is the time, but
 * every run must make the same calls.
 */
#pragma once

#define DUK_COMPILING_DUKTAPE
#include "duk_config.h"

#define DUK_USE_GET_RANDOM_DOUBLE(heap) drand48()
