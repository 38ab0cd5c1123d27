#include "lib/import/instr_map.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/import/log.h"
#include "lib/import/yaml_map.h"

enum {
	/* From this version on, each address is relative to the field that holds it. */
	RELATIVE_VERSION = 2,
};

struct map_reader {
	struct luge_instr_map *map;
	Elf *elf;
	GElf_Ehdr header;
	Elf_Scn *sleds;
	Elf_Scn *symbols;
	struct luge_map numbers; /* from an address to the index plus one */
};

static void find_sections(struct map_reader *reader)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(reader->elf, &names) < 0)
		return;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(reader->elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(reader->elf, names, header.sh_name);

		if (header.sh_type == SHT_SYMTAB ||
		    (header.sh_type == SHT_DYNSYM && !reader->symbols))
			reader->symbols = section;
		else if (header.sh_type != SHT_NOBITS && name && !strcmp(name, "xray_instr_map"))
			reader->sleds = section;
	}
}

/* Returns the index of its function. */
static uint32_t add_sled(struct map_reader *reader, uint64_t function, unsigned kind)
{
	uint32_t *number = luge_check_alloc(luge_map_insert(&reader->numbers, function));
	struct luge_instr_map *map = reader->map;

	if (!*number) {
		*LUGE_PUSH(&map->functions) = (struct luge_tracefile_function){.address = function};
		*LUGE_PUSH(&map->sled_kinds) = 0;
		*number = map->module.function_count = (uint32_t)map->functions.count;
	}
	if (kind < CHAR_BIT)
		map->sled_kinds.items[*number - 1] |= (uint8_t)(1U << kind);
	return *number - 1;
}

/* A new id begins wherever the function differs from that of the sled before. */
static void add_elf_sled(struct map_reader *reader, uint64_t function, unsigned kind)
{
	uint32_t index = add_sled(reader, function, kind);
	struct luge_instr_map *map = reader->map;

	if (!map->indexes.count || map->indexes.items[map->indexes.count - 1] != index)
		*LUGE_PUSH(&map->indexes) = index;
}

static void add_yaml_sled(const struct luge_yaml_sled *sled, void *context)
{
	struct map_reader *reader = context;
	struct luge_instr_map *map = reader->map;
	uint32_t index = add_sled(reader, sled->function, sled->kind);
	struct luge_tracefile_function *function = &map->functions.items[index];

	while (map->indexes.count < sled->id)
		*LUGE_PUSH(&map->indexes) = LUGE_NO_SUCH_ID;
	map->indexes.items[sled->id - 1] = index;
	if (!function->symbol)
		function->symbol = luge_check_alloc(strndup(sled->name, LUGE_SYMBOL_MAX_BYTES));
	map->lacks_names &= !*sled->name;
}

/* An entry is four words: the sled, the function, and bytes for its kind, a flag and a version. */
static bool read_sleds(struct map_reader *reader)
{
	size_t word = reader->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	const Elf_Data *data = elf_rawdata(reader->sleds, NULL);
	GElf_Shdr section;

	if (!data || !gelf_getshdr(reader->sleds, &section))
		return false;
	for (size_t offset = 0; offset + 4 * word <= data->d_size; offset += 4 * word) {
		const uint8_t *entry = (const uint8_t *)data->d_buf + offset;
		uint64_t function = luge_xray_field(entry + word, word);
		unsigned version = entry[2 * word + 2];

		if (version == RELATIVE_VERSION)
			function += section.sh_addr + offset + word;
		/* Before LLVM 11, an address could be left for the loader to fill in. */
		if (version > RELATIVE_VERSION || !function)
			return false;
		add_elf_sled(reader, word == 4 ? (uint32_t)function : function, entry[2 * word]);
	}
	return true;
}

/* As in the agent, a function's first global name wins, or else its first. */
static void read_names(struct map_reader *reader, bool only_global)
{
	Elf_Data *data = elf_getdata(reader->symbols, NULL);
	GElf_Shdr section;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(reader->symbols, &section))
		return;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const uint32_t *number = luge_map_find(&reader->numbers, symbol.st_value);
		struct luge_tracefile_function *function;
		const char *name;

		if (!number || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    symbol.st_shndx == SHN_UNDEF ||
		    (only_global && GELF_ST_BIND(symbol.st_info) != STB_GLOBAL))
			continue;
		function = &reader->map->functions.items[*number - 1];
		name = elf_strptr(reader->elf, section.sh_link, symbol.st_name);
		if (!function->symbol && name && *name)
			function->symbol = luge_check_alloc(strndup(name, LUGE_SYMBOL_MAX_BYTES));
	}
}

static void describe(struct map_reader *reader)
{
	struct luge_instr_map *map = reader->map;
	const void *id = NULL;
	ssize_t id_bytes = dwelf_elf_gnu_build_id(reader->elf, &id);

	if (id_bytes > 0) {
		map->module.build_id_bytes = (uint32_t)LUGE_MIN(id_bytes, LUGE_BUILD_ID_MAX_BYTES);
		memcpy(map->module.build_id, id, map->module.build_id_bytes);
	}
	map->is_exported = !reader->header.e_phnum;
	read_names(reader, true);
	read_names(reader, false);
	for (size_t i = 0; i < map->functions.count; i++) {
		if (!map->functions.items[i].symbol)
			map->functions.items[i].symbol = luge_xstrdup("");
	}
}

/* Returns NULL, or what is wrong with the file. */
static const char *read_elf(struct map_reader *reader)
{
	if (!gelf_getehdr(reader->elf, &reader->header) ||
	    (reader->header.e_type != ET_EXEC && reader->header.e_type != ET_DYN))
		return "is not an ELF executable or library; name the program that wrote the log";
	if (reader->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return "is for a big-endian machine; luge reads only the logs of little-endian ones";
	find_sections(reader);
	if (!reader->sleds)
		return "has no XRay sleds; name the program that wrote the log, and not its debug file";
	if (!read_sleds(reader))
		return "has a sled map that is damaged, or from a compiler that luge does not know; try llvm-xray";
	describe(reader);
	return NULL;
}

/* The same, with a text that may be in `problem`. It closes the descriptor. */
static const char *read_yaml(struct map_reader *reader, int fd, struct luge_problem *problem)
{
	FILE *file = luge_check_alloc(fdopen(fd, "r"));
	struct luge_problem cause;
	int error;

	/* It may be a pipe from llvm-xray. */
	fcntl(fd, F_SETFL, 0);
	reader->map->is_yaml = reader->map->lacks_names = true;
	error = luge_yaml_map_read(file, add_yaml_sled, reader, &cause);
	fclose(file);
	if (error == -ENOEXEC)
		return "is not an ELF executable or library, nor a YAML map of one; name the program that wrote the log";
	if (error)
		luge_problem_set(
			problem,
			"is a damaged YAML map, %s; write it again with llvm-xray extract -s",
			cause.text);
	return error ? problem->text : NULL;
}

int luge_instr_map_read(struct luge_instr_map *map, const char *path, struct luge_problem *problem)
{
	struct map_reader reader = {.map = map, .numbers.allocator = &luge_libc_allocator};
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct luge_problem yaml_fault;
	const char *fault;

	*map = (struct luge_instr_map){0};
	if (fd < 0)
		return luge_problem_set(problem, "cannot read --instr-map %s: %s; check the path",
					path, luge_error_text(-errno));
	map->path = realpath(path, NULL);
	if (!map->path)
		map->path = luge_xstrdup(path);
	elf_version(EV_CURRENT);
	reader.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(reader.elf) == ELF_K_ELF) {
		fault = read_elf(&reader);
		close(fd);
	} else {
		fault = read_yaml(&reader, fd, &yaml_fault);
	}
	elf_end(reader.elf);
	luge_map_release(&reader.numbers);
	return fault ? luge_problem_set(problem, "--instr-map %s %s", path, fault) : 0;
}

void luge_instr_map_release(struct luge_instr_map *map)
{
	for (size_t i = 0; i < map->functions.count; i++)
		free((char *)map->functions.items[i].symbol);
	free(map->functions.items);
	free(map->sled_kinds.items);
	free(map->indexes.items);
	free(map->path);
}
