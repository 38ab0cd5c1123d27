/* Reads the sled map and the symbols of an ELF file, with its section headers and without. */
#include "fuzz.h"
#include "patch/functions.h"

static void read_functions(const struct luge_image *image, const struct luge_elf_file *file)
{
	struct luge_functions table;

	REQUIRE(!luge_functions_read(&table, &luge_libc_allocator, image, file));
	for (size_t i = 0; i < table.sled_count; i++) {
		REQUIRE(table.sleds[i].function < table.count);
		REQUIRE(luge_image_bytes(image, table.sleds[i].address,
					 luge_sled_size(table.sleds[i].kind), PF_X));
	}
	for (size_t i = 0; i < table.count; i++)
		REQUIRE(!table.functions[i].symbol || strlen(table.functions[i].symbol));
	luge_functions_release(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct luge_elf_file file;

	if (luge_elf_file_parse(&file, data, size) < 0)
		return 0;
	read_functions(&file.image, &file);
	read_functions(&file.image, NULL);
	luge_image_fingerprint(&file.image);
	return 0;
}
