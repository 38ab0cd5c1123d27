#include "lib/symbols/prototype.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* A parameter's first location can begin as late as the end of the entry sled. */
	SLED_MAX_BYTES = 36,
	/* Earlier clangs drop an unused result without recording that in the DWARF. */
	FIRST_CLANG_TO_MARK_DROPS = 15,
	MANGLED_NAME_MAX_BYTES = 256,
};

enum location {
	LOCATION_NONE, /* it is unused or constant, and callers need not pass it */
	LOCATION_PLAUSIBLE,
	LOCATION_WRONG,
};

struct subject {
	Dwarf_Die *function;
	Dwarf_Die origin; /* that has all the parameters, in order */
	uint64_t address;
	enum luge_language language;
	bool is_local; /* the optimiser sees all its callers, and so may change how they call it */
	struct luge_convention convention;
};

static enum luge_language language_of(Dwarf_Die *unit)
{
	enum {
		LANG_C_PLUS_PLUS_17 = 0x2a,
		LANG_C_PLUS_PLUS_20 = 0x2b,
		LANG_C17 = 0x2c,
	};

	switch (dwarf_srclang(unit)) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case LANG_C17:
		return LUGE_LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case LANG_C_PLUS_PLUS_17:
	case LANG_C_PLUS_PLUS_20:
		return LUGE_LANGUAGE_CXX;
	default:
		return LUGE_LANGUAGE_OTHER;
	}
}

static bool has_child(Dwarf_Die *parent, int tag)
{
	Dwarf_Die child;

	LUGE_EACH_CHILD (parent, &child) {
		if (dwarf_tag(&child) == tag)
			return true;
	}
	return false;
}

/* The parameter in the function's own entry, which is where its location is. */
static bool find_instance(struct subject *subject, Dwarf_Die *parameter, Dwarf_Die *instance)
{
	Dwarf_Die origin;

	LUGE_EACH_CHILD (subject->function, instance) {
		if (instance->addr == parameter->addr ||
		    (luge_die_follow(instance, DW_AT_abstract_origin, &origin) &&
		     origin.addr == parameter->addr))
			return true;
	}
	return false;
}

static bool is_passed_in(const struct subject *subject, const struct luge_passing *passing,
			 unsigned dwarf_register)
{
	for (unsigned i = 0; i < passing->register_count; i++) {
		if (luge_convention_dwarf_register(&subject->convention,
						   passing->first_register + i) == dwarf_register)
			return true;
	}
	return false;
}

static bool is_argument_register(const struct subject *subject, unsigned dwarf_register)
{
	const struct luge_passing all = {.register_count = subject->convention.register_count};

	return is_passed_in(subject, &all, dwarf_register);
}

/* Checks the convention against where the compiler says that the parameter is at first. */
static enum location check_location(struct subject *subject, Dwarf_Die *parameter,
				    const struct luge_parameter *expected)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attribute;
	Dwarf_Die instance;
	Dwarf_Op *steps;
	size_t count;

	if (!find_instance(subject, parameter, &instance) ||
	    !dwarf_attr(&instance, DW_AT_location, &attribute) ||
	    dwarf_getlocations(&attribute, 0, &base, &start, &end, &steps, &count) <= 0 || !count)
		return LOCATION_NONE;
	/* Such a variable lives in the frame, once the prologue has put it there. */
	if (steps[0].atom == DW_OP_fbreg ||
	    (steps[0].atom >= DW_OP_breg0 && steps[0].atom <= DW_OP_breg31))
		return LOCATION_PLAUSIBLE;
	if (start > subject->address + SLED_MAX_BYTES)
		return subject->is_local ? LOCATION_NONE : LOCATION_PLAUSIBLE;
	for (size_t i = 0; i < count; i++) {
		unsigned number = (unsigned)steps[i].atom - DW_OP_reg0;

		if (number <= DW_OP_reg31 - DW_OP_reg0 && is_argument_register(subject, number) &&
		    !is_passed_in(subject, &expected->passing, number))
			return LOCATION_WRONG;
	}
	return steps[count - 1].atom == DW_OP_stack_value ? LOCATION_NONE : LOCATION_PLAUSIBLE;
}

/* Returns false if the registers cannot be told. */
static bool place_parameter(struct subject *subject, Dwarf_Die *die,
			    struct luge_parameter *parameter)
{
	enum location location;

	if (!luge_convention_pass(&subject->convention, &parameter->type, &parameter->passing))
		return false;
	location = check_location(subject, die, parameter);
	/* A small aggregate is taken apart, and its parts often have no location yet. */
	if (location == LOCATION_NONE && parameter->type.form != LUGE_TYPE_AGGREGATE)
		parameter->passing.register_count = 0;
	return location == LOCATION_PLAUSIBLE || (location == LOCATION_NONE && !subject->is_local);
}

/* Stops at the first whose registers cannot be told. */
static int add_parameters(struct subject *subject, struct luge_prototype *prototype)
{
	Dwarf_Die child;

	LUGE_EACH_CHILD (&subject->origin, &child) {
		struct luge_parameter *parameter;

		if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
			return 0;
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		if (LUGE_APPEND(&prototype->parameters,
				(struct luge_parameter){.name = dwarf_diename(&child)}) < 0)
			return -ENOMEM;
		parameter = &prototype->parameters.items[prototype->parameters.count - 1];
		if (luge_type_read(&child, subject->language, &parameter->type) < 0)
			return -ENOMEM;
		if (!place_parameter(subject, &child, parameter))
			return 0;
	}
	prototype->knows_parameters = true;
	return 0;
}

static bool may_drop_results_silently(Dwarf_Die *unit)
{
	static const char clang[] = "clang version ";
	const char *version = strstr(luge_die_producer(unit), clang);

	return version && strtol(version + strlen(clang), NULL, 10) < FIRST_CLANG_TO_MARK_DROPS;
}

/* gcc gives no linkage name to a C++ function that is local to its file. */
static bool is_symbol_of(const char *symbol, const char *name)
{
	char mangled[MANGLED_NAME_MAX_BYTES];

	if (strncmp(symbol, "_Z", 2) != 0)
		return strlen(name) == strcspn(symbol, ".") && !strncmp(name, symbol, strlen(name));
	snprintf(mangled, sizeof(mangled), "%zu%s", strlen(name), name);
	return strstr(symbol, mangled);
}

/*
 * Whether the entry can be trusted for this symbol. With line tables alone a function seems to have
 * no parameters, and a linker can fold two functions into one.
 */
static bool describes(struct subject *subject, const char *symbol)
{
	Dwarf_Die *function = subject->function;
	const char *name = dwarf_diename(function);

	if (!dwarf_hasattr(function, DW_AT_frame_base) ||
	    (subject->language == LUGE_LANGUAGE_OTHER &&
	     !has_child(&subject->origin, DW_TAG_formal_parameter) &&
	     !dwarf_hasattr_integrate(function, DW_AT_type)))
		return false;
	return dwarf_hasattr_integrate(function, DW_AT_linkage_name) ||
	       dwarf_hasattr_integrate(function, DW_AT_MIPS_linkage_name) ||
	       (name && is_symbol_of(symbol, name));
}

static int add_result_and_parameters(struct subject *subject, Dwarf_Die *unit,
				     struct luge_prototype *prototype)
{
	bool is_optimised = dwarf_hasattr(subject->function, DW_AT_call_all_calls) ||
			    dwarf_hasattr(subject->function, DW_AT_GNU_all_call_sites);
	struct luge_parameter *result = &prototype->result;

	if (luge_type_read(subject->function, subject->language, &result->type) < 0)
		return -ENOMEM;
	if (!luge_convention_return(&subject->convention, &result->type, &result->passing))
		return 0;
	prototype->knows_result =
		result->type.form == LUGE_TYPE_VOID ||
		!(subject->is_local && is_optimised && may_drop_results_silently(unit));
	return add_parameters(subject, prototype);
}

int luge_prototype_read(Elf *elf, Dwarf_Die *function, const char *symbol, uint64_t address,
			struct luge_prototype **prototype)
{
	struct subject subject = {.function = function, .origin = *function, .address = address};
	struct luge_prototype *made;
	bool is_variadic;
	Dwarf_Die unit;

	*prototype = NULL;
	luge_die_follow(function, DW_AT_abstract_origin, &subject.origin);
	if (!dwarf_diecu(&subject.origin, &unit, NULL, NULL))
		return 0;
	subject.language = language_of(&unit);
	subject.is_local = !dwarf_hasattr_integrate(function, DW_AT_external) ||
			   strchr(symbol, '.') || subject.language == LUGE_LANGUAGE_OTHER;
	is_variadic = has_child(&subject.origin, DW_TAG_unspecified_parameters);
	if (!describes(&subject, symbol) ||
	    luge_die_number(function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal ||
	    !luge_convention_begin(&subject.convention, elf, is_variadic))
		return 0;

	made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	made->register_bytes = subject.convention.register_bytes;
	made->is_variadic = is_variadic;
	if (add_result_and_parameters(&subject, &unit, made) < 0) {
		luge_prototype_destroy(made);
		return -ENOMEM;
	}
	*prototype = made;
	return 0;
}

void luge_prototype_destroy(struct luge_prototype *prototype)
{
	if (!prototype)
		return;
	for (size_t i = 0; i < prototype->parameters.count; i++)
		luge_type_release(&prototype->parameters.items[i].type);
	luge_type_release(&prototype->result.type);
	free(prototype->parameters.items);
	free(prototype);
}
