// Each calling convention, with enough arguments to fill its registers and spill to the stack, and
// values that the caller keeps across the call. A compiler that lacks one uses the default.
// flags: -Wno-unknown-attributes -Wno-ignored-attributes
// arch: x86_64 (most of the conventions exist only there)
// exit: 0
// calls: by_sysv_abi=20000 by_ms_abi=20000 by_regcall=20000 by_vectorcall@@208=20000
// calls: by_swiftcall=20000 by_swiftasynccall=20000 by_intel_ocl_bicc=20000
// calls: by_preserve_none=20000 by_preserve_most=20000 by_preserve_all=20000
// calls: by_static_chain=20000 by_swift_registers=20000 by_x87=20000
#include <complex.h>

#include "check.h"

enum {
	ROUNDS = 20000
};

#define PAIRS(X) X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12), X(13)
#define PARAMETERS(n) long whole##n, double real##n
#define ARGUMENTS(n) (round + (n)), ((double)(round * (n)))
#define COMPARE(n) (wrong += whole##n != whole1 - 1 + (n) || real##n != real1 * (n))

static volatile long answer;

/* The label undoes the prefix that regcall adds to a name. */
#define CONVENTION(name)                                                              \
	__attribute__((name)) void by_##name(PAIRS(PARAMETERS)) __asm__("by_" #name); \
	TRACED __attribute__((name)) void by_##name(PAIRS(PARAMETERS))                \
	{                                                                             \
		long wrong = 0;                                                       \
                                                                                      \
		PAIRS(COMPARE);                                                       \
		answer = wrong ? -1 : whole1 + (long)real1;                           \
	}                                                                             \
	UNTRACED static void try_##name(void)                                         \
	{                                                                             \
		double sum = 0;                                                       \
                                                                                      \
		for (long round = 0; round < ROUNDS; round++) {                       \
			by_##name(PAIRS(ARGUMENTS));                                  \
			CHECK(answer == 2 * round + 1);                               \
			sum += (double)answer;                                        \
		}                                                                     \
		CHECK(sum == (double)ROUNDS * ROUNDS);                                \
	}

CONVENTION(sysv_abi)
CONVENTION(ms_abi)
CONVENTION(regcall)
CONVENTION(vectorcall)
CONVENTION(swiftcall)
CONVENTION(swiftasynccall)
CONVENTION(intel_ocl_bicc)
CONVENTION(preserve_none)
CONVENTION(preserve_most)
CONVENTION(preserve_all)

TRACED void *by_static_chain(void)
{
	void *chain;

	__asm__ volatile("mov %%r10, %0" : "=r"(chain));
	return chain;
}

/* The context arrives in r13, and the error leaves in r12. */
TRACED __attribute__((swiftcall)) void by_swift_registers(char *context
							  __attribute__((swift_context)),
							  char **error
							  __attribute__((swift_error_result)))
{
	KEEP();
	*error = context + 1;
}

/* The result is in st0 and st1. */
TRACED long double complex by_x87(long double x)
{
	KEEP();
	return __builtin_complex(x / 3, x / 7);
}

int main(void)
{
	static char places[ROUNDS + 1];
	void *(*volatile chained)(void) = by_static_chain;

	try_sysv_abi();
	try_ms_abi();
	try_regcall();
	try_vectorcall();
	try_swiftcall();
	try_swiftasynccall();
	try_intel_ocl_bicc();
	try_preserve_none();
	try_preserve_most();
	try_preserve_all();
	for (int i = 0; i < ROUNDS; i++) {
		long double complex parts = by_x87(i);
		char *error = NULL;

		CHECK(creall(parts) == i / 3.0L && cimagl(parts) == i / 7.0L);
		CHECK(__builtin_call_with_static_chain(chained(), places + i) == places + i);
		by_swift_registers(places + i, &error);
		CHECK(error == places + i + 1);
	}
	puts("ok");
}
