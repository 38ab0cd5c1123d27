#include "lib/symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/sorted.h"

struct compile_unit {
	Dwarf_Die die;
	bool is_indexed;
};

struct range {
	uint64_t start;
	uint64_t end;
	size_t unit;
};

struct luge_lines {
	Dwarf *dwarf;
	/* What dwz has moved to a file that several binaries share. */
	Elf *shared_elf;
	Dwarf *shared_dwarf;
	LUGE_ARRAY(struct compile_unit) units;
	LUGE_ARRAY(struct range) ranges;  /* by start */
	LUGE_ARRAY(Dwarf_Die) functions;  /* of the indexed units */
	struct luge_map function_numbers; /* from an address to the index plus one */
	LUGE_ARRAY(char *) joined_paths;
};

/*
 * Left to itself, libdw would open whatever the link names, without checking its type or build.
 * Returns -ENOENT if the DWARF needs a shared file that cannot be had.
 */
static int attach_shared_file(struct luge_lines *lines, const struct luge_symbol_files *extra)
{
	const char *path;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &path, &id);
	struct luge_debug_files files;

	if (size <= 0)
		return size ? -ENOENT : 0;
	if (luge_debug_files_find(extra, (struct luge_build_id){id, (size_t)size}, path, &files) <
	    0)
		return -ENOMEM;
	elf_end(files.symbols);
	lines->shared_elf = files.dwarf;
	if (files.dwarf)
		lines->shared_dwarf = dwarf_begin_elf(files.dwarf, DWARF_C_READ, NULL);
	if (lines->shared_dwarf)
		dwarf_setalt(lines->dwarf, lines->shared_dwarf);
	return lines->shared_dwarf ? 0 : -ENOENT;
}

static int by_start(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* libdw's own lookup by address needs .debug_aranges, which clang does not write. */
static int index_units(struct luge_lines *lines)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		Dwarf_Addr base, start, end;

		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
			struct range range = {start, end, lines->units.count};

			if (start < end && LUGE_APPEND(&lines->ranges, range) < 0)
				return -ENOMEM;
		}
		if (LUGE_APPEND(&lines->units, (struct compile_unit){.die = die}) < 0)
			return -ENOMEM;
	}
	if (lines->ranges.count)
		qsort(lines->ranges.items, lines->ranges.count, sizeof(struct range), by_start);
	return 0;
}

int luge_lines_open(Elf *elf, const struct luge_symbol_files *extra, struct luge_lines **result)
{
	struct luge_lines *lines = calloc(1, sizeof(*lines));
	int error;

	*result = NULL;
	if (!lines)
		return -ENOMEM;
	lines->function_numbers.allocator = &luge_libc_allocator;
	lines->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	error = lines->dwarf ? attach_shared_file(lines, extra) : -ENOENT;
	if (!error)
		error = index_units(lines);
	if (error)
		luge_lines_close(lines);
	else
		*result = lines;
	return error == -ENOENT ? 0 : error;
}

void luge_lines_close(struct luge_lines *lines)
{
	if (!lines)
		return;
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared_dwarf);
	elf_end(lines->shared_elf);
	for (size_t i = 0; i < lines->joined_paths.count; i++)
		free(lines->joined_paths.items[i]);
	free((void *)lines->joined_paths.items);
	free(lines->units.items);
	free(lines->ranges.items);
	free(lines->functions.items);
	luge_map_release(&lines->function_numbers);
	free(lines);
}

static struct compile_unit *unit_at(const struct luge_lines *lines, uint64_t address)
{
	size_t begun = LUGE_COUNT_UP_TO(&lines->ranges, start, address);

	if (!begun || address >= lines->ranges.items[begun - 1].end)
		return NULL;
	return &lines->units.items[lines->ranges.items[begun - 1].unit];
}

size_t luge_lines_unit_count(const struct luge_lines *lines)
{
	return lines->units.count;
}

size_t luge_lines_unit_at(const struct luge_lines *lines, uint64_t address)
{
	const struct compile_unit *unit = unit_at(lines, address);

	return unit ? (size_t)(unit - lines->units.items) : lines->units.count;
}

Dwarf_Die luge_lines_unit(const struct luge_lines *lines, size_t index)
{
	return lines->units.items[index].die;
}

/* Aborts only when memory runs out. */
static int index_function(Dwarf_Die *die, void *context)
{
	struct luge_lines *lines = context;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		uint32_t *number;

		if (luge_map_find(&lines->function_numbers, start))
			continue;
		if (LUGE_APPEND(&lines->functions, *die) < 0)
			return DWARF_CB_ABORT;
		number = luge_map_insert(&lines->function_numbers, start);
		if (!number)
			return DWARF_CB_ABORT;
		*number = (uint32_t)lines->functions.count;
	}
	return DWARF_CB_OK;
}

/* dwarf_decl_file() of elfutils 0.188 refuses file 0, which in DWARF 5 is the main file. */
static struct luge_source declared_at(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;
	Dwarf_Half version;
	int line;

	if (dwarf_decl_line(function, &line) ||
	    dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return (struct luge_source){0};
	return (struct luge_source){dwarf_filesrc(files, index, NULL, NULL), (uint32_t)line};
}

/* The fallback for -gline-tables-only and -gsplit-dwarf, which leave only the line table. */
static struct luge_source first_line_at(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line;

	if (!row || dwarf_lineno(row, &line) || line <= 0)
		return (struct luge_source){0};
	return (struct luge_source){dwarf_linesrc(row, NULL, NULL), (uint32_t)line};
}

static int prefix_build_folder(struct luge_lines *lines, Dwarf_Die *unit, const char **file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	char *path;

	if (!*file || **file == '/' || !folder || *folder != '/')
		return 0;
	if (asprintf(&path, "%s/%s", folder, *file) < 0)
		return -ENOMEM;
	if (LUGE_APPEND(&lines->joined_paths, path) < 0) {
		free(path);
		return -ENOMEM;
	}
	*file = path;
	return 0;
}

int luge_lines_function(struct luge_lines *lines, uint64_t address, Dwarf_Die *function)
{
	struct compile_unit *unit = unit_at(lines, address);
	const uint32_t *number;

	if (!unit)
		return 0;
	/* The result is positive if the callback aborted, and negative for damaged DWARF. */
	if (!unit->is_indexed && dwarf_getfuncs(&unit->die, index_function, lines, 0) > 0)
		return -ENOMEM;
	unit->is_indexed = true;
	number = luge_map_find(&lines->function_numbers, address);
	if (!number)
		return 0;
	*function = lines->functions.items[*number - 1];
	return 1;
}

int luge_lines_find(struct luge_lines *lines, uint64_t address, struct luge_source *source)
{
	struct compile_unit *unit = unit_at(lines, address);
	struct luge_source found = {0};
	Dwarf_Die function;
	int result = luge_lines_function(lines, address, &function);

	*source = found;
	if (!unit || result < 0)
		return result;
	if (result)
		found = declared_at(&function);
	if (!found.file)
		found = first_line_at(&unit->die, address);
	if (prefix_build_folder(lines, &unit->die, &found.file) < 0)
		return -ENOMEM;
	*source = found;
	return 0;
}
