#include "lib/symbols/variables.h"

#include <gelf.h>
#include <stdlib.h>

#include "lib/util/sorted.h"

static int by_address(const void *left, const void *right)
{
	const struct luge_variable *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return strcmp(b->symbol, a->symbol);
}

static int read_table(luge_variables *variables, Elf *file, Elf_Scn *section, size_t names)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;
	int error = 0;

	for (int i = 0; data && !error && gelf_getsym(data, i, &entry); i++) {
		const char *symbol = elf_strptr(file, names, entry.st_name);

		if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_size && symbol && *symbol)
			error = LUGE_APPEND(
				variables,
				(struct luge_variable){entry.st_value, entry.st_size, symbol});
	}
	return error;
}

int luge_variables_read(luge_variables *variables, Elf *file)
{
	int error = 0;

	for (Elf_Scn *section = NULL; file && !error && (section = elf_nextscn(file, section));) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			error = read_table(variables, file, section, header.sh_link);
	}
	if (variables->count)
		qsort(variables->items, variables->count, sizeof(*variables->items), by_address);
	return error;
}

const struct luge_variable *luge_variables_find(const luge_variables *variables, uint64_t address)
{
	size_t begun = LUGE_COUNT_UP_TO(variables, address, address);
	const struct luge_variable *last = begun ? &variables->items[begun - 1] : NULL;

	return last && address - last->address < last->bytes ? last : NULL;
}
