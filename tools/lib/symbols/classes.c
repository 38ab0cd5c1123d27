#include "lib/symbols/classes.h"

#include <dwarf.h>
#include <string.h>

#include "lib/symbols/entries.h"

enum {
	/* Damaged DWARF can have cycles. */
	PARTS_MAX = 1024,
};

/* A class has the highest of its parts' verdicts. */
enum verdict {
	TRIVIAL,
	DOUBTFUL,
	NOT_TRIVIAL,
};

/* The member functions that decide it. */
enum special {
	NOT_SPECIAL = 0,
	DESTRUCTOR = 1 << 0,
	COPY_CONSTRUCTOR = 1 << 1,
	MOVE_CONSTRUCTOR = 1 << 2,
	/* It copies or moves if its other parameters have default values, which DWARF omits. */
	POSSIBLE_CONSTRUCTOR = 1 << 3,
};

/* Sets of those, by how a class declares them. */
struct specials {
	unsigned provided;
	unsigned defaulted;
	unsigned deleted;
};

static bool is_class(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* A template's instance has its arguments in its name, and is never a copy constructor. */
static bool is_constructor(Dwarf_Die *function, Dwarf_Die *class)
{
	const char *name = dwarf_diename(function), *class_name = dwarf_diename(class);

	return name && class_name && strlen(name) == strcspn(class_name, "<") &&
	       !strncmp(name, class_name, strlen(name));
}

static enum special special_by_parameter(Dwarf_Die *parameter, Dwarf_Die *class)
{
	Dwarf_Die reference, target;

	if (!luge_die_bare_type(parameter, &reference) ||
	    !luge_die_bare_type(&reference, &target) || target.addr != class->addr)
		return NOT_SPECIAL;
	if (dwarf_tag(&reference) == DW_TAG_reference_type)
		return COPY_CONSTRUCTOR;
	return dwarf_tag(&reference) == DW_TAG_rvalue_reference_type ? MOVE_CONSTRUCTOR
								     : NOT_SPECIAL;
}

static enum special special_of(Dwarf_Die *function, Dwarf_Die *class)
{
	const char *name = dwarf_diename(function);
	enum special special = NOT_SPECIAL;
	Dwarf_Die child;

	if (!is_constructor(function, class))
		return name && *name == '~' ? DESTRUCTOR : NOT_SPECIAL;
	LUGE_EACH_CHILD (function, &child) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    dwarf_hasattr(&child, DW_AT_artificial))
			continue;
		if (special)
			return POSSIBLE_CONSTRUCTOR;
		special = special_by_parameter(&child, class);
		if (!special)
			break;
	}
	return special;
}

/* One that the compiler has declared is as trivial as the class's parts are. */
static void add_function(struct specials *specials, Dwarf_Die *function, Dwarf_Die *class)
{
	enum special special = special_of(function, class);

	if (dwarf_hasattr(function, DW_AT_deleted))
		specials->deleted |= special;
	else if (dwarf_hasattr(function, DW_AT_artificial) ||
		 luge_die_number(function, DW_AT_defaulted, DW_DEFAULTED_no) ==
			 DW_DEFAULTED_in_class)
		specials->defaulted |= special;
	else
		specials->provided |= special;
}

/* Where one is both provided and defaulted, constraints choose, and DWARF does not show them. */
static enum verdict judge_specials(struct specials specials)
{
	if (specials.provided & ~specials.defaulted & ~(unsigned)POSSIBLE_CONSTRUCTOR)
		return NOT_TRIVIAL;
	if (specials.provided ||
	    (specials.deleted && !(specials.defaulted & (COPY_CONSTRUCTOR | MOVE_CONSTRUCTOR))))
		return DOUBTFUL;
	return TRIVIAL;
}

static enum verdict highest(enum verdict a, enum verdict b)
{
	if (a > b)
		return a;
	return b;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by PARTS_MAX */
static enum verdict judge_class(Dwarf_Die *class, unsigned *parts_left);

/* A base class, or a member that is not static. */
static enum verdict judge_part(Dwarf_Die *part, unsigned *parts_left)
{
	Dwarf_Die type;

	if (!*parts_left || !luge_die_bare_type(part, &type))
		return DOUBTFUL;
	--*parts_left;
	if (dwarf_tag(&type) == DW_TAG_array_type)
		return judge_part(&type, parts_left);
	if (is_class(&type))
		return judge_class(&type, parts_left);
	return TRIVIAL;
}

static enum verdict judge_class(Dwarf_Die *class, unsigned *parts_left)
{
	enum verdict verdict = dwarf_hasattr(class, DW_AT_declaration) ? DOUBTFUL : TRIVIAL;
	struct specials specials = {0};
	Dwarf_Die child;

	LUGE_EACH_CHILD (class, &child) {
		int tag = dwarf_tag(&child);

		if (luge_die_number(&child, DW_AT_virtuality, DW_VIRTUALITY_none))
			return NOT_TRIVIAL;
		if (tag == DW_TAG_subprogram)
			add_function(&specials, &child, class);
		else if ((tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)) ||
			 tag == DW_TAG_inheritance)
			verdict = highest(verdict, judge_part(&child, parts_left));
	}
	return highest(verdict, judge_specials(specials));
}
/* NOLINTEND(misc-no-recursion) */

/* With -gstrict-dwarf, gcc may leave out which members are deleted or defaulted. */
static bool is_fully_described(Dwarf_Die *type)
{
	const char *producer = luge_die_producer(type);

	return !strncmp(producer, "GNU ", strlen("GNU ")) && !strstr(producer, "-gstrict-dwarf");
}

unsigned luge_class_convention(Dwarf_Die *type)
{
	static const unsigned conventions[] = {
		[TRIVIAL] = DW_CC_pass_by_value, [NOT_TRIVIAL] = DW_CC_pass_by_reference};
	unsigned parts_left = PARTS_MAX;

	if (dwarf_hasattr(type, DW_AT_calling_convention) || !is_fully_described(type))
		return (unsigned)luge_die_number(type, DW_AT_calling_convention, 0);
	return conventions[judge_class(type, &parts_left)];
}
