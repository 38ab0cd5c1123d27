/* Whether a C++ class may be copied into registers, or is passed by its address. */
#pragma once

#include <elfutils/libdw.h>

/*
 * Gives DW_CC_pass_by_value, DW_CC_pass_by_reference, or 0 if it cannot be told. clang states it.
 * gcc does not, so for its classes this applies the Itanium ABI's rule to the members that are
 * declared. Accepts any DWARF.
 */
unsigned luge_class_convention(Dwarf_Die *type);
