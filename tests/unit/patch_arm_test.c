#include "format/slot.h"
#include "patch/decode.h"
#include "patch/encode.h"
#include "unit.h"

#define NOP UINT32_C(0xe320f000)
#define SKIP UINT32_C(0xea000005)
#define BX_LR UINT32_C(0xe12fff1e)

static uint32_t words[8];
static uint8_t *const sled = (uint8_t *)words;
static const struct luge_island island = {.trampolines[LUGE_TRAMPOLINE_CALL] =
						  (void (*)(void))0x12345678};
static const struct luge_registers registers = {
	.general = {[3] = 0x333, [12] = 0xccc, [13] = 1000},
	.return_address = words + 3,
};

#define LAY(...) memcpy(words, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static void write_before(uint32_t next, enum luge_sled_kind kind)
{
	LAY(SKIP, NOP, NOP, NOP, NOP, NOP, NOP, next);
	luge_sled_write_body(sled, kind, 0xabcdef, &island, LUGE_TRAMPOLINE_CALL);
}

TEST(sleds_are_recognised)
{
	LAY(SKIP, NOP, NOP, NOP, NOP, NOP, NOP);
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_ENTRY), LUGE_SLED_IDLE);
	assert_int_equal(luge_sled_inspect(sled + 1, LUGE_SLED_ENTRY), LUGE_SLED_UNEXPECTED);
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_CUSTOM_EVENT), LUGE_SLED_UNEXPECTED);
	words[0] = 0xe92d4001; /* push {r0, lr} */
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_ENTRY), LUGE_SLED_FOREIGN);
	words[0] = NOP;
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_ENTRY), LUGE_SLED_UNEXPECTED);
}

TEST(only_the_head_changes_once_the_body_is_written)
{
	/* push {pc}; ldr pc, [pc]; b . + 16 */
	const uint32_t rest[] = {0xe52df004, 0xe59ff000, 0xea000002, 0x12345678,
				 0xabcdef03, NOP,        0x012fff1e};

	/* The condition of a function's first instruction is nothing to its entry sled. */
	write_before(0x012fff1e, LUGE_SLED_ENTRY);
	for (int round = 0; round < 4; round++) {
		bool is_on = round % 2;

		assert_int_equal(words[0], is_on ? NOP : SKIP);
		assert_memory_equal(words + 1, rest, sizeof(rest));
		assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_ENTRY),
				 is_on ? LUGE_SLED_OURS : LUGE_SLED_IDLE);
		assert_int_equal(luge_decode_is_traced(sled), is_on);
		luge_sled_switch(sled, LUGE_SLED_ENTRY, !is_on);
	}
	assert_int_equal(luge_decode_word(&registers), 0xabcdef03);
}

TEST(a_sled_is_skipped_unless_the_condition_of_its_return_holds)
{
	/* eq ne, cs cc, mi pl, vs vc, hi ls, ge lt, gt le */
	static const uint32_t opposites[] = {1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12};

	for (uint32_t condition = 0; condition < LUGE_COUNT_OF(opposites); condition++) {
		write_before(condition << 28 | (BX_LR & 0x0fffffff), LUGE_SLED_EXIT);
		luge_sled_switch(sled, LUGE_SLED_EXIT, true);
		assert_int_equal(words[0], opposites[condition] << 28 | (SKIP & 0x0fffffff));
		assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_EXIT), LUGE_SLED_OURS);
		luge_sled_switch(sled, LUGE_SLED_EXIT, false);
		assert_int_equal(words[0], SKIP);
	}
}

TEST(an_exit_has_the_stack_pointer_that_its_return_leaves)
{
	static const struct {
		uint32_t next, popped_bytes;
	} cases[] = {
		{BX_LR, 0},
		{0xe8bd8800, 8},  /* pop {r11, pc} */
		{0x08bd8ff0, 36}, /* popeq {r4-r11, pc} */
		{0xe49df004, 4},  /* pop {pc} */
	};

	for (size_t i = 0; i < LUGE_COUNT_OF(cases); i++) {
		write_before(cases[i].next, LUGE_SLED_EXIT);
		assert_false(luge_sled_precedes_jump(sled));
		assert_int_equal(luge_decode_sp(&registers), 1000 + cases[i].popped_bytes);
		write_before(cases[i].next, LUGE_SLED_ENTRY);
		assert_int_equal(luge_decode_sp(&registers), 1000);
	}
}

TEST(jumps_are_followed)
{
	const struct {
		uint32_t next;
		uintptr_t target;
	} cases[] = {
		{0xea000001, (uintptr_t)sled + 40}, /* b . + 12 */
		{0x1afffff7, (uintptr_t)sled},      /* bne . - 28 */
		{0xe12fff13, 0x333},                /* bx r3 */
		{0x112fff1c, 0xccc},                /* bxne ip */
		{0xeb000001, 0},                    /* bl */
		{0xfa000001, 0},                    /* blx */
	};

	for (size_t i = 0; i < LUGE_COUNT_OF(cases); i++) {
		write_before(cases[i].next, LUGE_SLED_TAIL);
		assert_int_equal(luge_sled_precedes_jump(sled), !!cases[i].target);
		assert_int_equal((uintptr_t)luge_decode_target(&registers), cases[i].target);
	}
}

TEST(plt_entries_give_their_pointers)
{
	/* add ip, pc, #0x300000; add ip, ip, #0x11000; ldr pc, [ip, #0xabc]! */
	LAY(0xe28fc603, 0xe28cca11, 0xe5bcfabc);
	assert_ptr_equal(luge_decode_stub(sled), (uintptr_t)sled + 8 + 0x311abc);
	assert_null(luge_decode_stub(sled + 1)); /* Thumb */
	/* The long form begins with add ip, pc, #0x10000000. */
	LAY(0xe28fc201, 0xe28cc603, 0xe28cca11, 0xe5bcfabc);
	assert_ptr_equal(luge_decode_stub(sled), (uintptr_t)sled + 8 + 0x10311abc);
	words[3] = BX_LR;
	assert_null(luge_decode_stub(sled));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sleds_are_recognised),
		cmocka_unit_test(only_the_head_changes_once_the_body_is_written),
		cmocka_unit_test(a_sled_is_skipped_unless_the_condition_of_its_return_holds),
		cmocka_unit_test(an_exit_has_the_stack_pointer_that_its_return_leaves),
		cmocka_unit_test(jumps_are_followed),
		cmocka_unit_test(plt_entries_give_their_pointers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
