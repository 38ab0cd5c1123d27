// ms_abi (Wine, UEFI code): rsi, rdi and xmm6-15 belong to the caller.
// arch: x86_64 (the convention exists only there)
// exit: 0
// calls: msabi_note=200000
#include <pthread.h>

#include "check.h"

static volatile long n;

TRACED __attribute__((ms_abi)) void msabi_note(long a, long b, long c, long d, long e)
{
	n += a + b + c + d + e;
}

// Runs on the main thread, then on a new one whose first traced call is one of these.
UNTRACED static void *drive(void *arg)
{
	for (long i = 0; i < 50000; i++) {
		// The empty asm statements hold each value in its register on both sides of the
		// call.
		register long rsi __asm__("rsi") = i + 1;
		register long rdi __asm__("rdi") = i + 2;
		__asm__ volatile("" : "+r"(rsi), "+r"(rdi));
		msabi_note(1, 2, 3, 4, 5);
		__asm__ volatile("" : "+r"(rsi), "+r"(rdi));
		CHECK(rsi == i + 1 && rdi == i + 2);
	}
	for (long i = 0; i < 50000; i++) {
		// The empty asm statements hold each value in its register on both sides of the
		// call.
		register double xmm6 __asm__("xmm6") = i + 1;
		register double xmm7 __asm__("xmm7") = i + 2;
		register double xmm8 __asm__("xmm8") = i + 3;
		register double xmm9 __asm__("xmm9") = i + 4;
		register double xmm10 __asm__("xmm10") = i + 5;
		register double xmm11 __asm__("xmm11") = i + 6;
		register double xmm12 __asm__("xmm12") = i + 7;
		register double xmm13 __asm__("xmm13") = i + 8;
		register double xmm14 __asm__("xmm14") = i + 9;
		register double xmm15 __asm__("xmm15") = i + 10;
		__asm__ volatile(""
				 : "+x"(xmm6), "+x"(xmm7), "+x"(xmm8), "+x"(xmm9), "+x"(xmm10),
				   "+x"(xmm11), "+x"(xmm12), "+x"(xmm13), "+x"(xmm14));
		__asm__ volatile("" : "+x"(xmm15));
		msabi_note(1, 2, 3, 4, 5);
		__asm__ volatile(""
				 : "+x"(xmm6), "+x"(xmm7), "+x"(xmm8), "+x"(xmm9), "+x"(xmm10),
				   "+x"(xmm11), "+x"(xmm12), "+x"(xmm13), "+x"(xmm14));
		__asm__ volatile("" : "+x"(xmm15));
		volatile double got[] = {xmm6,  xmm7,  xmm8,  xmm9,  xmm10,
					 xmm11, xmm12, xmm13, xmm14, xmm15};
		for (int k = 0; k < 10; k++)
			CHECK(got[k] == i + k + 1);
	}
	return NULL;
}

int main(void)
{
	pthread_t t;
	drive(NULL);
	CHECK(!pthread_create(&t, NULL, drive, NULL) && !pthread_join(t, NULL));
	CHECK(n == 15 * 200000);
	puts("ok");
}
