/*
 * Makes one function of a real program slower. Build the program with
 * -finstrument-functions-after-inlining, and link this in. It has no sleds, so the time that it
 * takes is its caller's self time.
 *
 * PLANT_OFFSET is the function's address less that of the entry hook. PLANT_STEPS is the mean
 * number of steps of arithmetic to add to each of its calls. Without them nothing is added.
 */
#include <stdint.h>
#include <stdlib.h>

#define UNTRACED __attribute__((no_instrument_function, xray_never_instrument))

enum {
	/* A processor would hide fewer steps than this behind the function's own work. */
	LEAST_STEPS = 256,
};

static uintptr_t planted;
static double steps_per_call, steps_owed;
static volatile uint64_t result = 1;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's names */
UNTRACED void __cyg_profile_func_enter(void *function, void *site);
UNTRACED void __cyg_profile_func_exit(void *function, void *site);

void __cyg_profile_func_enter(void *function, void *site)
{
	uint64_t steps, state;

	(void)site;
	if ((uintptr_t)function != planted)
		return;
	steps_owed += steps_per_call;
	if (steps_owed < LEAST_STEPS)
		return;
	steps = (uint64_t)steps_owed;
	steps_owed -= (double)steps;
	for (state = result; steps; steps--)
		state = (state ^ state >> 29) * 0x9e3779b97f4a7c15;
	result = state;
}

void __cyg_profile_func_exit(void *function, void *site)
{
	(void)function;
	(void)site;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

UNTRACED __attribute__((constructor)) static void read_settings(void)
{
	const char *offset = getenv("PLANT_OFFSET"), *steps = getenv("PLANT_STEPS");

	if (!offset || !steps)
		return;
	planted = (uintptr_t)__cyg_profile_func_enter + (uintptr_t)strtol(offset, NULL, 10);
	steps_per_call = strtod(steps, NULL);
}
