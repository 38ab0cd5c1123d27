#include "format/slot.h"
#include "patch/decode.h"
#include "patch/encode.h"
#include "unit.h"

#define NOP UINT32_C(0xd503201f)
#define RET UINT32_C(0xd65f03c0)
#define BR_X16 UINT32_C(0xd61f0200)
#define BTI_J UINT32_C(0xd503249f)
#define BTI_C UINT32_C(0xd503245f)
#define B(words) (UINT32_C(0x14000000) | ((uint32_t)(words) & 0x3ffffff))
#define MOV(to, from) (UINT32_C(0xaa0003e0) | (from) << 16 | (to))

enum {
	FUNCTION = 0xabcdef,
	ZERO_REGISTER = 31,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is the layout under test */
static struct {
	_Alignas(4096) struct luge_island before;
	_Alignas(4096) uint32_t padding[4];
	uint32_t words[12];
	_Alignas(4096) uint8_t gap[3 * 4096 + 3800]; /* the next one straddles two pages */
	struct luge_island after;
} memory;

static uint32_t *const words = memory.words;
static uint8_t *const sled = (uint8_t *)memory.words;

#define LAY(...) memcpy(words, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static void lay_call(uint32_t next)
{
	LAY(B(8), NOP, NOP, NOP, NOP, NOP, NOP, NOP, next);
}

static void lay_custom(uint32_t address, uint32_t size)
{
	LAY(B(6), 0xa9bf07e0, MOV(0, address), MOV(1, size), 0x94000123, 0xa8c107e0, RET);
}

static void lay_typed(uint32_t type, uint32_t address, uint32_t size)
{
	LAY(B(9), 0xa9be07e0, 0xf9000be2, MOV(0, type), MOV(1, address), MOV(2, size), 0x94000123,
	    0xf9400be2, 0xa8c207e0, RET);
}

static void patch(enum luge_sled_kind kind)
{
	luge_sled_write_body(sled, kind, FUNCTION, &memory.after, LUGE_TRAMPOLINE_CALL);
	luge_sled_switch(sled, kind, true);
}

/* What an adrp and the ldr after it read. */
static uintptr_t loaded_address(const uint32_t *load)
{
	int32_t pages = (int32_t)((load[0] >> 5 << 2 | (load[0] >> 29 & 3)) << 11) >> 11;

	return (uintptr_t)memory.padding + (uintptr_t)((intptr_t)pages * 4096) +
	       (uintptr_t)(load[1] >> 10 & 0xfff) * 8;
}

TEST(sleds_are_recognised)
{
	lay_call(RET);
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_ENTRY), LUGE_SLED_IDLE);
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_CUSTOM_EVENT), LUGE_SLED_UNEXPECTED);
	assert_int_equal(luge_sled_inspect(sled + 2, LUGE_SLED_ENTRY), LUGE_SLED_UNEXPECTED);
	words[0] = 0xa9bf7be0; /* stp x0, x30, [sp, #-16]! */
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_ENTRY), LUGE_SLED_FOREIGN);
	words[0] = 0xd4200000; /* a debugger's brk */
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_ENTRY), LUGE_SLED_UNEXPECTED);
	words[0] = NOP;
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_ENTRY), LUGE_SLED_UNEXPECTED);
	lay_custom(0, 1);
	words[0] = NOP;
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_CUSTOM_EVENT), LUGE_SLED_FOREIGN);
}

TEST(a_body_jumps_through_its_route_on_either_side)
{
	const struct luge_island *islands[] = {&memory.before, &memory.after};

	for (size_t i = 0; i < LUGE_COUNT_OF(islands); i++) {
		lay_call(RET);
		luge_sled_write_body(sled, LUGE_SLED_EXIT, FUNCTION, islands[i],
				     LUGE_TRAMPOLINE_HOOKED_CALL);
		assert_int_equal(loaded_address(words + 2),
				 (uintptr_t)&islands[i]->trampolines[LUGE_TRAMPOLINE_HOOKED_CALL]);
		assert_int_equal(words[0], B(8));
		assert_int_equal(words[1], 0x100000d1);              /* adr x17, .+24 */
		assert_int_equal(words[2] & 0x9f00001f, 0x90000010); /* adrp x16 */
		assert_int_equal(words[3] & 0xffc003ff, 0xf9400210); /* ldr x16, [x16] */
		assert_memory_equal(words + 4,
				    ((uint32_t[]){0x91002210, BR_X16, 0xabcdef01, BTI_J, RET}), 20);
	}
}

TEST(a_body_calls_through_its_route_on_either_side)
{
	const struct luge_island *islands[] = {&memory.before, &memory.after};

	for (size_t i = 0; i < LUGE_COUNT_OF(islands); i++) {
		lay_call(BR_X16);
		luge_sled_write_body(sled, LUGE_SLED_EXIT, FUNCTION, islands[i],
				     LUGE_TRAMPOLINE_HOOKED_CALL);
		assert_int_equal(loaded_address(words + 2),
				 (uintptr_t)&islands[i]->trampolines[LUGE_TRAMPOLINE_HOOKED_CALL]);
		assert_int_equal(words[2] & 0x9f00001f, 0x90000000); /* adrp x0 */
		assert_int_equal(words[3] & 0xffc003ff, 0xf9400000); /* ldr x0, [x0] */
		assert_memory_equal(words, ((uint32_t[]){B(8), 0xa9bf7be0}), 8);
		assert_memory_equal(
			words + 4, ((uint32_t[]){0xd63f0000, 0xa8c17be0, B(2), 0xabcdef01, BR_X16}),
			20);
	}
}

TEST(only_the_head_changes_between_a_branch_and_a_no_op)
{
	for (enum luge_sled_kind kind = 0; kind <= LUGE_SLED_TYPED_EVENT; kind++) {
		uint32_t head, written[LUGE_COUNT_OF(memory.words)];

		if (kind == LUGE_SLED_TYPED_EVENT)
			lay_typed(3, 4, 5);
		else if (kind == LUGE_SLED_CUSTOM_EVENT)
			lay_custom(4, 5);
		else
			lay_call(RET);
		head = words[0];
		luge_sled_write_body(sled, kind, FUNCTION, &memory.after, LUGE_TRAMPOLINE_CALL);
		assert_int_equal(words[luge_sled_size(kind) / 4], RET);
		memcpy(written, words, sizeof(written));
		for (int round = 0; round < 4; round++) {
			assert_int_equal(words[0], round % 2 ? NOP : head);
			assert_memory_equal(words + 1, written + 1, sizeof(written) - 4);
			assert_int_equal(luge_sled_inspect(sled, kind),
					 round % 2 ? LUGE_SLED_OURS : LUGE_SLED_IDLE);
			luge_sled_switch(sled, kind, round % 2 == 0);
		}
	}
}

TEST(jumps_are_told_from_returns_and_followed)
{
	struct luge_registers registers = {.general = {[1] = 0x1111, [16] = 0x1234, [17] = 0x1717}};
	const struct {
		uint32_t next;
		bool keeps_x16_and_x17;
		const void *target;
	} cases[] = {
		{RET, false, NULL},
		{0xd65f0bff, false, NULL}, /* retaa */
		{0xd65f0fff, false, NULL}, /* retab */
		{0x94000002, true, NULL},  /* bl */
		{B(3), false, words + 11},
		{B(-10), false, memory.padding + 2},
		{0xd61f0020, false, (void *)0x1111}, /* br x1 */
		{BR_X16, true, (void *)0x1234},
		{0xd61f0220, true, (void *)0x1717}, /* br x17 */
		{0xd61f0a1f, true, (void *)0x1234}, /* braaz x16 */
		{0xd71f0831, true, (void *)0x1111}, /* braa x1, x17 */
	};

	for (size_t i = 0; i < LUGE_COUNT_OF(cases); i++) {
		lay_call(cases[i].next);
		patch(LUGE_SLED_TAIL);
		assert_int_equal(words[5] != BR_X16, cases[i].keeps_x16_and_x17);
		assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_TAIL), LUGE_SLED_OURS);
		registers.return_address = words + (cases[i].keeps_x16_and_x17 ? 5 : 7);
		assert_int_equal(luge_sled_precedes_jump(sled), !!cases[i].target);
		assert_ptr_equal(luge_decode_target(&registers), cases[i].target);
		assert_int_equal(luge_decode_word(&registers) >> 8, FUNCTION);
	}
}

TEST(a_traced_function_may_begin_with_a_landing_pad)
{
	memory.padding[3] = BTI_C;
	lay_call(RET);
	assert_false(luge_decode_is_traced(sled - 4));
	patch(LUGE_SLED_ENTRY);
	assert_true(luge_decode_is_traced(sled - 4) && luge_decode_is_traced(sled));
	luge_sled_switch(sled, LUGE_SLED_ENTRY, false);
	assert_false(luge_decode_is_traced(sled));

	/* A function without an entry sled can begin with an event. */
	lay_custom(3, 4);
	patch(LUGE_SLED_CUSTOM_EVENT);
	assert_false(luge_decode_is_traced(sled));
}

TEST(plt_entries_give_their_pointers)
{
	/* adrp x16, . + 0x5000; ldr x17, [x16, #24] */
	LAY(BTI_C, 0xb0000030, 0xf9400e11);
	assert_ptr_equal(luge_decode_stub(sled), (uintptr_t)memory.padding + 0x5018);
	assert_ptr_equal(luge_decode_stub(sled + 4), (uintptr_t)memory.padding + 0x5018);
	words[1] = 0xf0fffff0; /* adrp x16, . - 0x1000 */
	assert_ptr_equal(luge_decode_stub(sled), (uintptr_t)memory.padding - 0x1000 + 24);
	words[2] = 0x91006210; /* add x16, x16, #24 */
	assert_null(luge_decode_stub(sled));
}

static uint64_t value_in(uint32_t number)
{
	return number == ZERO_REGISTER ? 0 : 100 + number;
}

static void check_event(bool is_typed, uint32_t type, uint32_t address, uint32_t size)
{
	struct luge_registers registers = {.return_address = words + 5};
	uint64_t pushed[2] = {value_in(address), value_in(30)};
	struct luge_user_event event;

	if (is_typed)
		lay_typed(type, address, size);
	else
		lay_custom(address, size);
	patch(is_typed ? LUGE_SLED_TYPED_EVENT : LUGE_SLED_CUSTOM_EVENT);
	assert_in_range(loaded_address(words + 2),
			(uintptr_t)&memory.after.trampolines[LUGE_TRAMPOLINE_EVENT],
			(uintptr_t)&memory.after.trampolines[LUGE_TRAMPOLINE_LIMIT - 1]);

	for (uint32_t i = 0; i < ZERO_REGISTER; i++)
		registers.general[i] = i == address ? 0xbad : value_in(i);
	registers.general[31] = (uintptr_t)(pushed + 2);
	event = luge_decode_user_event(&registers);
	assert_int_equal(event.is_typed, is_typed);
	assert_int_equal(event.type, is_typed ? value_in(type) : 0);
	assert_int_equal(event.address, value_in(address));
	assert_int_equal(event.bytes, value_in(size));
}

TEST(event_operands_may_be_in_any_registers)
{
	for (uint32_t address = 0; address < 30; address++) {
		for (uint32_t size = 0; size <= ZERO_REGISTER; size++) {
			check_event(false, 0, address, size);
			for (uint32_t type = 0; type <= ZERO_REGISTER; type++)
				check_event(true, type, address, size);
		}
	}
}

TEST(an_event_that_is_not_understood_is_refused)
{
	lay_custom(30, 1);
	assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_CUSTOM_EVENT), LUGE_SLED_UNEXPECTED);
	for (size_t at = 0; at <= 4; at++) {
		lay_custom(2, 3);
		words[at] = 0xd4200000;
		assert_int_equal(luge_sled_inspect(sled, LUGE_SLED_CUSTOM_EVENT),
				 LUGE_SLED_UNEXPECTED);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sleds_are_recognised),
		cmocka_unit_test(a_body_jumps_through_its_route_on_either_side),
		cmocka_unit_test(a_body_calls_through_its_route_on_either_side),
		cmocka_unit_test(only_the_head_changes_between_a_branch_and_a_no_op),
		cmocka_unit_test(jumps_are_told_from_returns_and_followed),
		cmocka_unit_test(a_traced_function_may_begin_with_a_landing_pad),
		cmocka_unit_test(plt_entries_give_their_pointers),
		cmocka_unit_test(event_operands_may_be_in_any_registers),
		cmocka_unit_test(an_event_that_is_not_understood_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
