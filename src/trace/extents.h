/*
 * An extent is a place in the trace for the slots of a ring that has outgrown its own chunk. A
 * freed extent keeps no storage and no address space, and is reused by the next ring of its size.
 */
#pragma once

#include "trace/trace.h"

/* Maps an extent whose slots are all zero. Returns false, with the reason, at a limit. */
bool luge_extent_take(size_t bytes, struct luge_mapped *extent, struct luge_failure *refusal);

/*
 * No ring's state may name the extent. Its pages stay mapped, as private memory, until the caller
 * passes them to luge_trace_unmap().
 */
void luge_extent_give_back(const struct luge_mapped *extent);

/* Drops the parent's spare extents, which are not in the child's trace. */
void luge_extents_after_fork_child(void);
