#include "format/slot.h"
#include "patch/code_ranges.h"
#include "patch/decode.h"
#include "patch/tails.h"
#include "patch/x86_64.h"
#include "unit.h"

enum {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15
};

/* A pretend object. It is read, never run. */
static _Alignas(16) struct {
	uint8_t untraced[16];
	uint8_t traced_before[16];
	uint8_t sled[LUGE_SLED_BYTES];
	uint8_t jump[21];
	uint8_t traced[32];
	uint8_t plt[32];
	const uint8_t *pointer;
} code;

static const uint8_t patched_entry[] = {0xff, 0x15, 0, 0, 0, 0, 0xeb, 0x03, 0x56, 0x34, 0x12};
static struct luge_registers registers;

static int lay_out(void **state __attribute__((unused)))
{
	static const uint8_t idle_entry[] = {0xeb, 0x09};

	memcpy(code.untraced, idle_entry, sizeof(idle_entry));
	memcpy(code.traced_before, patched_entry, sizeof(patched_entry));
	memcpy(code.sled, patched_entry, sizeof(patched_entry));
	memcpy(code.traced, patched_entry, sizeof(patched_entry));
	luge_code_ranges_add((uintptr_t)&code, (uintptr_t)(&code + 1));
	registers.return_address = code.sled + LUGE_SLED_CALL_BYTES;
	return 0;
}

/* Writes bytes given as a string literal, and gives their end. */
#define PUT(at, bytes) ((uint8_t *)mempcpy(at, bytes, sizeof(bytes) - 1))

static void put_rel8(uint8_t *at, const uint8_t *target)
{
	*at = (uint8_t)((uintptr_t)target - (uintptr_t)(at + 1));
}

static void put_rel32(uint8_t *at, const void *target)
{
	uint32_t distance = (uint32_t)((uintptr_t)target - (uintptr_t)(at + 4));

	memcpy(at, &distance, sizeof(distance));
}

static void assert_decodes(unsigned kind, enum luge_trampoline_id id)
{
	assert_int_equal(luge_tail_target(&registers),
			 kind == LUGE_SLOT_TAIL_INTO ? LUGE_TAIL_TRACED : LUGE_TAIL_UNTRACED);
	assert_int_equal(luge_tail_trampoline(code.sled), id);
}

/* A wrong address is then very unlikely to be the right one too. */
static void scramble_registers(void)
{
	for (unsigned i = 0; i < LUGE_COUNT_OF(registers.general); i++)
		registers.general[i] = (uint64_t)(i + 1) << 12;
}

static void assert_jumps_through_pointer(void)
{
	code.pointer = code.traced;
	assert_decodes(LUGE_SLOT_TAIL_INTO, LUGE_TRAMPOLINE_TAIL_VARIES);
	code.pointer = code.untraced;
	assert_decodes(LUGE_SLOT_TAIL_OUT, LUGE_TRAMPOLINE_TAIL_VARIES);
}

/* `offset` is what the operand adds to its base register. */
static void assert_based_on(unsigned base, int64_t offset)
{
	registers.general[base] = (uintptr_t)&code.pointer - (uint64_t)offset;
	assert_jumps_through_pointer();
	scramble_registers();
}

TEST(the_word_and_the_stack_pointer_are_read)
{
	registers.general[RSP] = 0x7ff0;
	assert_int_equal(luge_decode_word(&registers), 0x12345600 | LUGE_SLOT_ENTRY);
	assert_int_equal(luge_decode_sp(&registers), 0x7ff0);
}

TEST(direct_jumps_go_both_ways)
{
	put_rel32(PUT(code.jump, "\xe9"), code.traced);
	assert_decodes(LUGE_SLOT_TAIL_INTO, LUGE_TRAMPOLINE_TAIL_INTO);
	put_rel32(PUT(code.jump, "\xe9"), code.traced_before);
	assert_decodes(LUGE_SLOT_TAIL_INTO, LUGE_TRAMPOLINE_TAIL_INTO);
	put_rel8(PUT(code.jump, "\xeb"), code.traced);
	assert_decodes(LUGE_SLOT_TAIL_INTO, LUGE_TRAMPOLINE_TAIL_INTO);
	put_rel8(PUT(code.jump, "\xeb"), code.traced_before);
	assert_decodes(LUGE_SLOT_TAIL_INTO, LUGE_TRAMPOLINE_TAIL_INTO);
	put_rel32(PUT(code.jump, "\xe9"), code.untraced);
	assert_decodes(LUGE_SLOT_TAIL_OUT, LUGE_TRAMPOLINE_TAIL_OUT);
}

TEST(each_condition_is_read_in_both_encodings)
{
	const uint8_t *sled = code.sled;

	for (uint8_t condition = 0; condition < 16; condition++) {
		code.jump[0] = 0x70 | condition;
		put_rel8(code.jump + 1, code.traced);
		assert_decodes(LUGE_SLOT_TAIL_INTO, LUGE_TRAMPOLINE_CONDITIONAL_TAIL);
		assert_true(luge_decode_is_conditional(sled));
		code.jump[0] = 0x0f;
		code.jump[1] = 0x80 | condition;
		put_rel32(code.jump + 2, code.untraced);
		assert_decodes(LUGE_SLOT_TAIL_OUT, LUGE_TRAMPOLINE_CONDITIONAL_TAIL);
		assert_true(luge_decode_is_conditional(sled));
	}
	put_rel32(PUT(code.jump, "\xe9"), code.traced);
	assert_false(luge_decode_is_conditional(sled));
}

TEST(a_jump_through_each_register)
{
	for (unsigned number = RAX; number <= R15; number++) {
		const uint8_t jump[] = {0x40 | number >> 3, 0xff, 0xe0 | (number & 7)};

		scramble_registers();
		memcpy(code.jump, jump, sizeof(jump));
		registers.general[number] = (uintptr_t)code.traced;
		assert_decodes(LUGE_SLOT_TAIL_INTO, LUGE_TRAMPOLINE_TAIL_VARIES);
	}
}

TEST(a_base_register_with_each_displacement)
{
	scramble_registers();
	PUT(code.jump, "\xff\x20"); /* jmp *(%rax) */
	assert_based_on(RAX, 0);
	PUT(code.jump, "\xff\x67\x10"); /* jmp *0x10(%rdi) */
	assert_based_on(RDI, 0x10);
	PUT(code.jump, "\xff\x65\xf8"); /* jmp *-8(%rbp) */
	assert_based_on(RBP, -8);
	PUT(code.jump, "\x41\xff\x65\x00"); /* jmp *(%r13) */
	assert_based_on(R13, 0);
	PUT(code.jump, "\x41\xff\xa3\x00\xf0\xff\xff"); /* jmp *-0x1000(%r11) */
	assert_based_on(R11, -0x1000);
}

TEST(a_sib_byte_without_an_index)
{
	scramble_registers();
	PUT(code.jump, "\xff\x64\x24\x08"); /* jmp *8(%rsp) */
	assert_based_on(RSP, 8);
	PUT(code.jump, "\x41\xff\x24\x24"); /* jmp *(%r12) */
	assert_based_on(R12, 0);
}

TEST(an_index_with_each_scale)
{
	scramble_registers();
	PUT(code.jump, "\xff\x24\x08"); /* jmp *(%rax,%rcx) */
	assert_based_on(RAX, (int64_t)registers.general[RCX]);
	PUT(code.jump, "\xff\x64\x75\xf0"); /* jmp *-0x10(%rbp,%rsi,2) */
	assert_based_on(RBP, 2 * (int64_t)registers.general[RSI] - 0x10);
	PUT(code.jump, "\x42\xff\x24\xa2"); /* jmp *(%rdx,%r12,4) */
	assert_based_on(RDX, 4 * (int64_t)registers.general[R12]);
	PUT(code.jump, "\x43\xff\xa4\xc8\x00\x02\x00\x00"); /* jmp *0x200(%r8,%r9,8) */
	assert_based_on(R8, 8 * (int64_t)registers.general[R9] + 0x200);
}

TEST(an_index_without_a_base)
{
	scramble_registers();
	PUT(code.jump, "\xff\x24\xdd\xc0\xff\xff\xff"); /* jmp *-0x40(,%rbx,8) */
	registers.general[RBX] = ((uintptr_t)&code.pointer + 0x40) / 8;
	assert_jumps_through_pointer();
}

TEST(a_pointer_relative_to_the_instruction)
{
	put_rel32(PUT(code.jump, "\xff\x25"), &code.pointer);
	assert_jumps_through_pointer();
}

TEST(prefixes_are_skipped)
{
	PUT(code.jump, "\x3e\x41\xff\x20"); /* notrack jmp *(%r8) */
	assert_based_on(R8, 0);
	put_rel32(PUT(code.jump, "\x2e\xf2\xe9"), code.traced); /* cs bnd jmp */
	assert_decodes(LUGE_SLOT_TAIL_INTO, LUGE_TRAMPOLINE_TAIL_INTO);
}

TEST(each_linkers_plt_is_followed)
{
	put_rel32(PUT(code.jump, "\xe9"), code.plt);
	put_rel32(PUT(code.plt, "\xff\x25"), &code.pointer);
	assert_jumps_through_pointer();
	/* endbr64; bnd jmp */
	put_rel32(PUT(code.plt, "\xf3\x0f\x1e\xfa\xf2\xff\x25"), &code.pointer);
	assert_jumps_through_pointer();
	/* endbr64; mov $1, %r11d; jmp */
	put_rel32(PUT(code.plt, "\xf3\x0f\x1e\xfa\x41\xbb\x01\x00\x00\x00\xff\x25"), &code.pointer);
	assert_jumps_through_pointer();
}

TEST(an_entry_sled_may_follow_endbr_and_padding)
{
	memcpy(PUT(code.plt + 1, "\xf3\x0f\x1e\xfa\x90"), patched_entry, sizeof(patched_entry));
	put_rel32(PUT(code.jump, "\xe9"), code.plt + 1);
	assert_decodes(LUGE_SLOT_TAIL_INTO, LUGE_TRAMPOLINE_TAIL_INTO);
}

TEST(a_target_outside_patched_code_is_not_read)
{
	PUT(code.jump, "\xff\xe0"); /* jmp *%rax */
	registers.general[RAX] = 16;
	assert_decodes(LUGE_SLOT_TAIL_OUT, LUGE_TRAMPOLINE_TAIL_VARIES);
}

TEST(another_instruction_counts_as_leaving)
{
	put_rel32(PUT(code.jump, "\xe8"), code.traced); /* call */
	assert_decodes(LUGE_SLOT_TAIL_OUT, LUGE_TRAMPOLINE_TAIL_VARIES);
	PUT(code.jump, "\xff\xd0"); /* call *%rax */
	registers.general[RAX] = (uintptr_t)code.traced;
	assert_decodes(LUGE_SLOT_TAIL_OUT, LUGE_TRAMPOLINE_TAIL_VARIES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_word_and_the_stack_pointer_are_read),
		cmocka_unit_test(direct_jumps_go_both_ways),
		cmocka_unit_test(each_condition_is_read_in_both_encodings),
		cmocka_unit_test(a_jump_through_each_register),
		cmocka_unit_test(a_base_register_with_each_displacement),
		cmocka_unit_test(a_sib_byte_without_an_index),
		cmocka_unit_test(an_index_with_each_scale),
		cmocka_unit_test(an_index_without_a_base),
		cmocka_unit_test(a_pointer_relative_to_the_instruction),
		cmocka_unit_test(prefixes_are_skipped),
		cmocka_unit_test(each_linkers_plt_is_followed),
		cmocka_unit_test(an_entry_sled_may_follow_endbr_and_padding),
		cmocka_unit_test(a_target_outside_patched_code_is_not_read),
		cmocka_unit_test(another_instruction_counts_as_leaving),
	};

	return cmocka_run_group_tests(tests, lay_out, NULL);
}
