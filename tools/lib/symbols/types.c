#include "lib/symbols/types.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/symbols/classes.h"

enum {
	/* Damaged DWARF can have cycles. */
	NESTING_MAX = 16,
	MEMBERS_MAX = 1024,
};

/* Here and below, NULL stands for a name that there was no memory for. */
static char *join(const char *first, const char *second, const char *third)
{
	char *text;

	return asprintf(&text, "%s%s%s", first, second, third) < 0 ? NULL : text;
}

/* Frees `inner`. */
static char *wrap(const char *before, char *inner, const char *after)
{
	char *text = inner ? join(before, inner, after) : NULL;

	free(inner);
	return text;
}

static bool ends_in_sign(const char *name)
{
	return name && *name && strchr("*&", name[strlen(name) - 1]);
}

static char *with_sign(char *inner, const char *sign)
{
	return wrap("", ends_in_sign(inner) ? inner : wrap("", inner, " "), sign);
}

static char *named(const char *keyword, Dwarf_Die *type, enum luge_language language)
{
	const char *name = dwarf_diename(type);

	if (!name)
		return strdup(keyword);
	return language == LUGE_LANGUAGE_C ? join(keyword, " ", name) : strdup(name);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_MAX */
static char *name_of(Dwarf_Die *owner, enum luge_language language, unsigned nesting)
{
	Dwarf_Die type;
	char *inner;

	if (!luge_die_follow(owner, DW_AT_type, &type) || nesting > NESTING_MAX)
		return strdup("void");
	luge_die_follow(&type, DW_AT_signature, &type);
	switch (dwarf_tag(&type)) {
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return named("struct", &type, language);
	case DW_TAG_union_type:
		return named("union", &type, language);
	case DW_TAG_enumeration_type:
		return named("enum", &type, language);
	case DW_TAG_subroutine_type:
		return strdup("function");
	case DW_TAG_ptr_to_member_type:
		return strdup("member *");
	default:
		if (dwarf_diename(&type))
			return strdup(dwarf_diename(&type));
	}
	inner = name_of(&type, language, nesting + 1);
	switch (dwarf_tag(&type)) {
	case DW_TAG_pointer_type:
		return with_sign(inner, "*");
	case DW_TAG_reference_type:
		return with_sign(inner, "&");
	case DW_TAG_rvalue_reference_type:
		return with_sign(inner, "&&");
	case DW_TAG_array_type:
		return wrap("", inner, "[]");
	case DW_TAG_const_type:
		return ends_in_sign(inner) ? inner : wrap("const ", inner, "");
	default:
		return inner;
	}
}

static enum luge_type_form base_form_of(Dwarf_Die *type, uint64_t bytes)
{
	switch (luge_die_number(type, DW_AT_encoding, 0)) {
	case DW_ATE_signed:
		return LUGE_TYPE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_UTF:
		return LUGE_TYPE_UNSIGNED;
	case DW_ATE_signed_char:
	case DW_ATE_unsigned_char:
		/*
		 * "signed char" and "unsigned char" are shown as numbers, since they are int8_t and
		 * uint8_t.
		 */
		if (bytes == 1 && dwarf_diename(type) && !strcmp(dwarf_diename(type), "char"))
			return LUGE_TYPE_CHAR;
		return luge_die_number(type, DW_AT_encoding, 0) == DW_ATE_signed_char
			       ? LUGE_TYPE_SIGNED
			       : LUGE_TYPE_UNSIGNED;
	case DW_ATE_boolean:
		return LUGE_TYPE_BOOL;
	case DW_ATE_float:
		return LUGE_TYPE_FLOAT;
	default:
		return LUGE_TYPE_UNKNOWN;
	}
}

static enum luge_type_form form_of(Dwarf_Die *type, uint64_t *bytes)
{
	uint8_t address_bytes = 0;
	Dwarf_Die unit, base;

	*bytes = luge_die_number(type, DW_AT_byte_size, 0);
	switch (dwarf_tag(type)) {
	case DW_TAG_base_type:
		return base_form_of(type, *bytes);
	case DW_TAG_enumeration_type:
		return luge_die_bare_type(type, &base) && base_form_of(&base, 0) == LUGE_TYPE_SIGNED
			       ? LUGE_TYPE_SIGNED
			       : LUGE_TYPE_UNSIGNED;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
	case DW_TAG_unspecified_type: /* nullptr_t */
		dwarf_diecu(type, &unit, &address_bytes, NULL);
		*bytes = address_bytes;
		return LUGE_TYPE_POINTER;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return dwarf_hasattr(type, DW_AT_declaration) ? LUGE_TYPE_UNKNOWN
							      : LUGE_TYPE_AGGREGATE;
	default:
		return LUGE_TYPE_UNKNOWN;
	}
}

struct byte_coverage {
	struct luge_type *whole;
	unsigned members_left;
};

static bool cover(uint64_t *covered, uint64_t offset, uint64_t bytes)
{
	if (offset > LUGE_TYPE_MAPPED_BYTES || bytes > LUGE_TYPE_MAPPED_BYTES - offset)
		return false;
	while (bytes--)
		*covered |= UINT64_C(1) << (offset + bytes);
	return true;
}

static bool map_scalar(struct luge_type *whole, bool is_float, uint64_t offset, uint64_t bytes)
{
	if (!bytes || !cover(is_float ? &whole->float_bytes : &whole->integer_bytes, offset, bytes))
		return false;
	whole->widest_member_bytes = LUGE_MAX(whole->widest_member_bytes, (unsigned)bytes);
	whole->has_odd_layout |= offset % bytes || whole->bytes % bytes;
	if (is_float) {
		whole->has_mixed_floats |= whole->float_size && whole->float_size != bytes;
		whole->float_size = (unsigned)bytes;
	}
	return true;
}

static bool map_bit_field(struct luge_type *whole, Dwarf_Die *member, Dwarf_Die *type,
			  uint64_t offset)
{
	uint64_t bits = luge_die_number(member, DW_AT_bit_size, 0);
	uint64_t first_bit = luge_die_number(member, DW_AT_data_bit_offset, UINT64_MAX);
	uint64_t bytes = luge_die_number(type, DW_AT_byte_size, 0);

	if (first_bit == UINT64_MAX)
		return map_scalar(whole, false, offset, bytes);
	whole->widest_member_bytes = LUGE_MAX(whole->widest_member_bytes, (unsigned)bytes);
	return cover(&whole->integer_bytes, offset + first_bit / 8, (first_bit % 8 + bits + 7) / 8);
}

/* NOLINTBEGIN(misc-no-recursion): bounded by MEMBERS_MAX */
static bool map_part(struct byte_coverage *mapping, Dwarf_Die *type, uint64_t offset);

static bool map_array(struct byte_coverage *mapping, Dwarf_Die *array, uint64_t offset)
{
	Dwarf_Word bytes, element_bytes;
	Dwarf_Die element;

	if (dwarf_hasattr(array, DW_AT_GNU_vector) || !luge_die_bare_type(array, &element) ||
	    dwarf_aggregate_size(array, &bytes) || dwarf_aggregate_size(&element, &element_bytes))
		return false;
	for (uint64_t at = 0; at < bytes; at += element_bytes) {
		if (!map_part(mapping, &element, offset + at))
			return false;
	}
	return true;
}

static bool map_members(struct byte_coverage *mapping, Dwarf_Die *aggregate, uint64_t offset)
{
	Dwarf_Die member, type;

	mapping->whole->has_odd_layout |= dwarf_hasattr(aggregate, DW_AT_alignment) != 0;
	LUGE_EACH_CHILD (aggregate, &member) {
		uint64_t at = offset + luge_die_number(&member, DW_AT_data_member_location, 0);

		if ((dwarf_tag(&member) != DW_TAG_member &&
		     dwarf_tag(&member) != DW_TAG_inheritance) ||
		    dwarf_hasattr(&member, DW_AT_declaration))
			continue;
		mapping->whole->has_odd_layout |= dwarf_hasattr(&member, DW_AT_alignment) != 0;
		if (!luge_die_bare_type(&member, &type) ||
		    !(dwarf_hasattr(&member, DW_AT_bit_size)
			      ? map_bit_field(mapping->whole, &member, &type, at)
			      : map_part(mapping, &type, at)))
			return false;
	}
	return true;
}

/* Returns false if some member is of no known kind. */
static bool map_part(struct byte_coverage *mapping, Dwarf_Die *type, uint64_t offset)
{
	uint64_t bytes;
	enum luge_type_form form = form_of(type, &bytes);

	if (!mapping->members_left)
		return false;
	mapping->members_left--;
	if (dwarf_tag(type) == DW_TAG_array_type)
		return map_array(mapping, type, offset);
	if (form == LUGE_TYPE_AGGREGATE)
		return map_members(mapping, type, offset);
	return form != LUGE_TYPE_UNKNOWN &&
	       map_scalar(mapping->whole, form == LUGE_TYPE_FLOAT, offset, bytes);
}
/* NOLINTEND(misc-no-recursion) */

static enum luge_type_form aggregate_form_of(Dwarf_Die *die, enum luge_language language)
{
	unsigned convention = luge_class_convention(die);

	if (convention == DW_CC_pass_by_reference)
		return LUGE_TYPE_IMMOVABLE;
	return language == LUGE_LANGUAGE_C ||
			       (language == LUGE_LANGUAGE_CXX && convention == DW_CC_pass_by_value)
		       ? LUGE_TYPE_AGGREGATE
		       : LUGE_TYPE_UNKNOWN;
}

static int read_enumerators(struct luge_type *type, Dwarf_Die *enumeration)
{
	Dwarf_Die child;

	LUGE_EACH_CHILD (enumeration, &child) {
		struct luge_enumerator enumerator = {dwarf_diename(&child),
						     luge_die_number(&child, DW_AT_const_value, 0)};

		if (dwarf_tag(&child) == DW_TAG_enumerator && enumerator.name &&
		    LUGE_APPEND(&type->enumerators, enumerator) < 0)
			return -ENOMEM;
	}
	return 0;
}

int luge_type_read(Dwarf_Die *owner, enum luge_language language, struct luge_type *type)
{
	struct byte_coverage mapping = {type, MEMBERS_MAX};
	Dwarf_Die die;

	*type = (struct luge_type){.name = name_of(owner, language, 0)};
	if (!type->name)
		return -ENOMEM;
	if (!luge_die_follow(owner, DW_AT_type, &die) || dwarf_peel_type(&die, &die) > 0) {
		type->form = LUGE_TYPE_VOID;
		return 0;
	}
	if (!luge_die_bare_type(owner, &die))
		return 0;
	type->form = form_of(&die, &type->bytes);
	if (type->form == LUGE_TYPE_AGGREGATE)
		type->form = aggregate_form_of(&die, language);
	if (type->form != LUGE_TYPE_UNKNOWN && type->form != LUGE_TYPE_IMMOVABLE &&
	    (type->form != LUGE_TYPE_AGGREGATE || type->bytes <= LUGE_TYPE_MAPPED_BYTES) &&
	    !map_part(&mapping, &die, 0))
		type->form = LUGE_TYPE_UNKNOWN;
	return dwarf_tag(&die) == DW_TAG_enumeration_type ? read_enumerators(type, &die) : 0;
}

void luge_type_release(struct luge_type *type)
{
	free(type->name);
	free(type->enumerators.items);
}
