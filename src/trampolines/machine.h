/*
 * The few operations that C cannot express. The build names the architecture's header, which
 * defines struct luge_registers and these, without touching a vector register:
 *
 *   long luge_syscall(long number, long a, long b, long c, long d, long e, long f)
 *	Returns the result or a negative errno value. It leaves errno alone, is no cancellation
 *	point, and cannot be interposed.
 *
 *   bool luge_slot_commit(struct luge_slot *slot, uint64_t position, struct luge_slot content)
 *	Fills the slot if it is empty and stamped with the position. No signal can divide the
 *	check from the store, but another thread can: only the slot's owner may call it.
 */
#pragma once

#include LUGE_MACHINE_HEADER
