/* x86-64 code with bytes that read as calls through a slot, and calls that cross cache lines. */
#include <stdint.h>

#include "libcalls/libcalls.h"

/* Both return eight bytes that have such a call: an instruction's constant, and data. */
uint64_t in_constant(void);
const uint8_t *in_data(void);
extern const uint8_t constant_bytes[];
/* Calls usleep(0) once from each of the 64 places in a cache line. */
void nap_everywhere(void);

__asm__(".text\n"
	"in_constant: .cfi_startproc\n"
	"	.byte 0x48, 0xb8\n" /* movabs $..., %rax */
	"constant_bytes: .byte 0xff, 0x15\n"
	"	.long usleep@GOTPCREL - 4\n"
	"	.byte 0, 0\n"
	"	ret\n"
	"	.cfi_endproc\n"
	"in_data: .cfi_startproc\n"
	"	lea 1f(%rip), %rax\n"
	"	ret\n"
	"	.cfi_endproc\n"
	"	.p2align 4\n"
	"1:	.byte 0xff, 0x25\n"
	"	.long usleep@GOTPCREL - 4\n"
	"nap_everywhere: .cfi_startproc\n"
	"	push %rax\n"
	"	.cfi_adjust_cfa_offset 8\n"
	"	.rept 64\n"
	"	xor %edi, %edi\n"
	"	nop\n"
	"	call *usleep@GOTPCREL(%rip)\n"
	"	.endr\n"
	"	pop %rax\n"
	"	.cfi_adjust_cfa_offset -8\n"
	"	ret\n"
	"	.cfi_endproc\n");

/* What the slot has that these six bytes would name, were they an instruction at `place`. */
UNTRACED static void *target_of(const void *bytes, const uint8_t *place)
{
	int32_t distance;

	memcpy(&distance, (const char *)bytes + 2, sizeof(distance));
	return *(void *const *)(place + 6 + distance);
}

int main(void)
{
	uint64_t constant = in_constant();

	CHECK(target_of(&constant, constant_bytes) == (void *)usleep);
	CHECK(target_of(in_data(), in_data()) == (void *)usleep);
	nap_everywhere();
	puts("ok");
	return 0;
}
