#include "patch/functions.h"

#include <errno.h>

#include "checked_allocator.h"
#include "unit.h"

enum {
	FUNCTIONS = 256,
	ENTRIES = 2 * FUNCTIONS,
	WIDEST_STRIDE = 4096,
	/* Link-time addresses in a pretend object. */
	CODE = 0,
	MAP = FUNCTIONS * WIDEST_STRIDE,
	END = MAP + ENTRIES * LUGE_SLED_ENTRY_BYTES,
};

static const ElfW(Phdr) segments[] = {
	{.p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_vaddr = CODE, .p_filesz = MAP - CODE},
	{.p_type = PT_LOAD, .p_flags = PF_R, .p_vaddr = MAP, .p_filesz = END - MAP},
};

static _Alignas(16) uint8_t object[END];
static ElfW(Sym) symbols[FUNCTIONS + 1];
static char names[2 * (FUNCTIONS + 1)];
static struct luge_image image;
static struct luge_elf_file file;
static struct checked_allocator memory;

/* Visits every function once, far from the order of their code. */
static size_t scrambled(size_t index)
{
	return index * 101 % FUNCTIONS;
}

/* Each function is in the map twice, and has a symbol. One more symbol has no sled. */
static void load(size_t stride)
{
	image = (struct luge_image){.segments = segments,
				    .segment_count = LUGE_COUNT_OF(segments),
				    .load_bias = (uintptr_t)object};
	for (size_t i = 0; i < ENTRIES; i++) {
		uintptr_t code = image.load_bias + CODE + scrambled(i) * stride;

		memcpy(object + MAP + i * LUGE_SLED_ENTRY_BYTES, (uintptr_t[]){code, code},
		       2 * sizeof(code));
	}
	for (size_t i = 0; i <= FUNCTIONS; i++) {
		names[2 * i] = 'f';
		symbols[i] = (ElfW(Sym)){.st_name = (uint32_t)(2 * i),
					 .st_info = ELF32_ST_INFO(STB_GLOBAL, STT_FUNC),
					 .st_shndx = 1,
					 .st_value = i < FUNCTIONS ? CODE + i * stride : CODE + 2};
	}
	file = (struct luge_elf_file){
		.has_sections = true,
		.sled_map = {MAP, END - MAP},
		.symbols = {.entries = (const uint8_t *)symbols,
			    .count = LUGE_COUNT_OF(symbols),
			    .names = names,
			    .names_bytes = sizeof(names)},
	};
}

TEST(each_function_has_one_index_and_its_own_name_however_they_are_spaced)
{
	for (size_t stride = 4; stride <= WIDEST_STRIDE; stride *= 2) {
		struct luge_functions table;

		load(stride);
		assert_int_equal(
			luge_functions_read(&table, checked_allocator_init(&memory), &image, &file),
			0);
		assert_int_equal(table.count, FUNCTIONS);
		assert_int_equal(table.sled_count, ENTRIES);
		for (size_t i = 0; i < ENTRIES; i++)
			assert_int_equal(table.sleds[i].function, i % FUNCTIONS);
		for (size_t i = 0; i < FUNCTIONS; i++) {
			assert_int_equal(table.functions[i].address, CODE + scrambled(i) * stride);
			assert_ptr_equal(table.functions[i].symbol, names + 2 * scrambled(i));
		}
		luge_functions_release(&table);
		assert_int_equal(memory.live_bytes, 0);
	}
}

TEST(running_out_of_memory_at_any_point_leaks_nothing)
{
	size_t allowed = 0;

	load(32);
	for (int error = -ENOMEM; error; allowed++) {
		struct luge_allocator *allocator = checked_allocator_init(&memory);
		struct luge_functions table;

		memory.allocations_left = allowed;
		error = luge_functions_read(&table, allocator, &image, &file);
		assert_true(error == -ENOMEM || table.count == FUNCTIONS);
		luge_functions_release(&table);
		assert_int_equal(memory.live_bytes, 0);
	}
	assert_true(allowed > 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			each_function_has_one_index_and_its_own_name_however_they_are_spaced),
		cmocka_unit_test(running_out_of_memory_at_any_point_leaks_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
