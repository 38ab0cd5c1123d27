#include "lib/symbols/entries.h"

#include <dwarf.h>

uint64_t luge_die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? otherwise
										     : number;
}

bool luge_die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

bool luge_die_bare_type(Dwarf_Die *owner, Dwarf_Die *type)
{
	if (!luge_die_follow(owner, DW_AT_type, type) || dwarf_peel_type(type, type))
		return false;
	luge_die_follow(type, DW_AT_signature, type);
	return true;
}

const char *luge_die_producer(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	const char *producer = NULL;

	if (dwarf_diecu(die, &unit, NULL, NULL))
		producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
	return producer ? producer : "";
}
