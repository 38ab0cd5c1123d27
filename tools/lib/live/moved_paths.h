/*
 * In profile mode each thread is profiled alone, so it pairs an entry with the wrong exit if
 * another thread ran the coroutine in between. The first time that a call ends on another thread,
 * that thread sees an exit with no entry. So the marks of all threads' paths show which times are
 * in doubt.
 */
#pragma once

#include "lib/trace/tracefile.h"

bool luge_has_coroutine_paths(const struct luge_profile *profile);

/*
 * Reduces each path that is in doubt to its calls and its callees' time, and takes its function out
 * of the histograms. Then clears all marks. Nothing is in doubt unless `can_have_moved`.
 */
void luge_cut_moved_paths(struct luge_tracefile *trace, bool can_have_moved);
