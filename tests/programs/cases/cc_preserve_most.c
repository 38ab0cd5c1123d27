// The caller of a preserve_most function keeps values in every general register but r11.
// arch: x86_64 (it names the registers)
// clang: gcc has no such convention
// exit: 0
// calls: pmost_slow=100000
#include <pthread.h>

#include "check.h"

static volatile long n;

TRACED __attribute__((preserve_most)) void pmost_slow(void)
{
	n++;
}

// Runs on the main thread, then on a new one whose first traced call is one of these.
UNTRACED static void *drive(void *arg)
{
	for (long i = 0; i < 50000; i++) {
		// The empty asm statements hold each value in its register on both sides of the
		// call.
		register long rax __asm__("rax") = i + 1;
		register long rcx __asm__("rcx") = i + 2;
		register long rdx __asm__("rdx") = i + 3;
		register long rsi __asm__("rsi") = i + 4;
		register long rdi __asm__("rdi") = i + 5;
		register long r8 __asm__("r8") = i + 6;
		register long r9 __asm__("r9") = i + 7;
		register long r10 __asm__("r10") = i + 8;
		__asm__ volatile(""
				 : "+r"(rax), "+r"(rcx), "+r"(rdx), "+r"(rsi), "+r"(rdi), "+r"(r8),
				   "+r"(r9), "+r"(r10));
		pmost_slow();
		__asm__ volatile(""
				 : "+r"(rax), "+r"(rcx), "+r"(rdx), "+r"(rsi), "+r"(rdi), "+r"(r8),
				   "+r"(r9), "+r"(r10));
		CHECK(rax == i + 1 && rcx == i + 2 && rdx == i + 3 && rsi == i + 4);
		CHECK(rdi == i + 5 && r8 == i + 6 && r9 == i + 7 && r10 == i + 8);
	}
	return NULL;
}

int main(void)
{
	pthread_t t;
	drive(NULL);
	CHECK(!pthread_create(&t, NULL, drive, NULL) && !pthread_join(t, NULL));
	CHECK(n == 100000);
	puts("ok");
}
