// preserve_all also keeps xmm0-15; no_caller_saved_registers keeps r11 too.
// arch: x86_64 (it names the registers)
// exit: 0
// calls: pall_slow=100000 pall_no_caller_saved=100000
#include <pthread.h>

#include "check.h"

static volatile long n, m;

TRACED __attribute__((preserve_all)) void pall_slow(void)
{
	n++;
}

TRACED __attribute__((no_caller_saved_registers, target("general-regs-only"))) void
pall_no_caller_saved(void)
{
	m++;
}

// Runs on the main thread, then on a new one whose first traced call is one of these.
UNTRACED static void *drive(void *arg)
{
	for (long i = 0; i < 50000; i++) {
		// The empty asm statements hold each value in its register on both sides of the
		// call.
		register double xmm0 __asm__("xmm0") = i + 1;
		register double xmm1 __asm__("xmm1") = i + 2;
		register double xmm2 __asm__("xmm2") = i + 3;
		register double xmm3 __asm__("xmm3") = i + 4;
		register double xmm4 __asm__("xmm4") = i + 5;
		register double xmm5 __asm__("xmm5") = i + 6;
		register double xmm6 __asm__("xmm6") = i + 7;
		register double xmm7 __asm__("xmm7") = i + 8;
		register double xmm8 __asm__("xmm8") = i + 9;
		register double xmm9 __asm__("xmm9") = i + 10;
		register double xmm10 __asm__("xmm10") = i + 11;
		register double xmm11 __asm__("xmm11") = i + 12;
		register double xmm12 __asm__("xmm12") = i + 13;
		register double xmm13 __asm__("xmm13") = i + 14;
		register double xmm14 __asm__("xmm14") = i + 15;
		register double xmm15 __asm__("xmm15") = i + 16;
		__asm__ volatile(""
				 : "+x"(xmm0), "+x"(xmm1), "+x"(xmm2), "+x"(xmm3), "+x"(xmm4),
				   "+x"(xmm5), "+x"(xmm6), "+x"(xmm7), "+x"(xmm8));
		__asm__ volatile(""
				 : "+x"(xmm9), "+x"(xmm10), "+x"(xmm11), "+x"(xmm12), "+x"(xmm13),
				   "+x"(xmm14), "+x"(xmm15));
		pall_slow();
		__asm__ volatile(""
				 : "+x"(xmm0), "+x"(xmm1), "+x"(xmm2), "+x"(xmm3), "+x"(xmm4),
				   "+x"(xmm5), "+x"(xmm6), "+x"(xmm7), "+x"(xmm8));
		__asm__ volatile(""
				 : "+x"(xmm9), "+x"(xmm10), "+x"(xmm11), "+x"(xmm12), "+x"(xmm13),
				   "+x"(xmm14), "+x"(xmm15));
		volatile double got[] = {xmm0, xmm1, xmm2,  xmm3,  xmm4,  xmm5,  xmm6,  xmm7,
					 xmm8, xmm9, xmm10, xmm11, xmm12, xmm13, xmm14, xmm15};
		for (int k = 0; k < 16; k++)
			CHECK(got[k] == i + k + 1);
	}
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
		register long r11 __asm__("r11") = i + 9;
		__asm__ volatile(""
				 : "+r"(rax), "+r"(rcx), "+r"(rdx), "+r"(rsi), "+r"(rdi), "+r"(r8),
				   "+r"(r9), "+r"(r10), "+r"(r11));
		pall_no_caller_saved();
		__asm__ volatile(""
				 : "+r"(rax), "+r"(rcx), "+r"(rdx), "+r"(rsi), "+r"(rdi), "+r"(r8),
				   "+r"(r9), "+r"(r10), "+r"(r11));
		CHECK(rax == i + 1 && rcx == i + 2 && rdx == i + 3 && rsi == i + 4);
		CHECK(rdi == i + 5 && r8 == i + 6 && r9 == i + 7 && r10 == i + 8);
		CHECK(r11 == i + 9);
	}
	return NULL;
}

int main(void)
{
	pthread_t t;
	drive(NULL);
	CHECK(!pthread_create(&t, NULL, drive, NULL) && !pthread_join(t, NULL));
	CHECK(n == 100000 && m == 100000);
	puts("ok");
}
