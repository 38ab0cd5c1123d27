#include "lib/symbols/inlining.h"

#include <dwarf.h>
#include <stdlib.h>

#include "names/symbol.h"

/* `unit` is NULL for a function that is the same in every unit. */
static uint64_t key_of(struct luge_span symbol, const Dwarf_CU *unit)
{
	return luge_hash_bytes((uintptr_t)unit, symbol.text, symbol.length);
}

/* The plain name of a C++ function may be that of another overload too, but it is all there is. */
static uint64_t key_of_entry(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute, external;
	const char *symbol =
		dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));

	if (!symbol)
		symbol = dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_name, &attribute));
	if (!symbol)
		return 0;
	return key_of(luge_symbol_split(symbol).stem,
		      dwarf_attr_integrate(entry, DW_AT_external, &external) ? NULL : attribute.cu);
}

static bool can_hold_code(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

/* gcc shows the part that it has split off a function, and then put back, as inlined into it. */
static bool is_inlined_call(Dwarf_Die *entry, Dwarf_Die *parent, uint64_t *key)
{
	if (dwarf_tag(entry) != DW_TAG_inlined_subroutine)
		return false;
	*key = key_of_entry(entry);
	return *key && (dwarf_tag(parent) != DW_TAG_subprogram ||
			dwarf_hasattr(entry, DW_AT_call_column) || *key != key_of_entry(parent));
}

static int search(struct luge_inlining *inlining, Dwarf_Die unit)
{
	LUGE_ARRAY(Dwarf_Die) pending = {0};
	int error = LUGE_APPEND(&pending, unit);

	while (!error && pending.count) {
		Dwarf_Die parent = pending.items[--pending.count], entry;

		for (int end = dwarf_child(&parent, &entry); !end && !error;
		     end = dwarf_siblingof(&entry, &entry)) {
			uint64_t key;

			if (is_inlined_call(&entry, &parent, &key) &&
			    !luge_map_insert(&inlining->keys, key))
				error = -ENOMEM;
			else if (can_hold_code(dwarf_tag(&entry)))
				error = LUGE_APPEND(&pending, entry);
		}
	}
	free(pending.items);
	return error;
}

static int search_once(struct luge_inlining *inlining, const struct luge_lines *lines, size_t index)
{
	inlining->keys.allocator = inlining->searched.allocator = &luge_libc_allocator;
	if (luge_map_find(&inlining->searched, index))
		return 0;
	return luge_map_insert(&inlining->searched, index)
		       ? search(inlining, luge_lines_unit(lines, index))
		       : -ENOMEM;
}

static int search_units(struct luge_inlining *inlining, const struct luge_lines *lines, size_t own)
{
	size_t count = luge_lines_unit_count(lines);
	Dwarf_Die last = luge_lines_unit(lines, count - 1);
	int error = 0;

	if (inlining->searched.count || dwarf_dieoffset(&last) > LUGE_INLINING_SEARCH_BYTES)
		return search_once(inlining, lines, own);
	for (size_t i = 0; i < count && !error; i++)
		error = search_once(inlining, lines, i);
	return error;
}

/* With -gline-tables-only, a function that inlines nothing has no entry, and none is external. */
int luge_inlining_find(struct luge_inlining *inlining, struct luge_lines *lines, const char *symbol,
		       uint64_t address, enum luge_inlined *inlined)
{
	size_t own = luge_lines_unit_at(lines, address);
	struct luge_span stem = luge_symbol_split(symbol).stem;
	Dwarf_Die entry, unit;
	int found;

	*inlined = LUGE_INLINED_UNKNOWN;
	if (own == luge_lines_unit_count(lines))
		return 0;
	unit = luge_lines_unit(lines, own);
	found = luge_lines_function(lines, address, &entry);
	if (found < 0 || search_units(inlining, lines, own) < 0)
		return -ENOMEM;
	if (luge_map_find(&inlining->keys, found ? key_of_entry(&entry) : key_of(stem, unit.cu)))
		*inlined = LUGE_INLINED_SOMEWHERE;
	else if (found)
		*inlined = LUGE_INLINED_NOWHERE;
	return 0;
}

void luge_inlining_release(struct luge_inlining *inlining)
{
	luge_map_release(&inlining->keys);
	luge_map_release(&inlining->searched);
}
