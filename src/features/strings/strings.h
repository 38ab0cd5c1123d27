/* LUGE_STRINGS: the texts that chosen arguments point to, as they are when the call begins. */
#pragma once

#include "modules/id_table.h"
#include "os/machine.h"

/* A function's byte has a bit for each argument whose text is wanted. */
extern LUGE_HIDDEN struct luge_id_table luge_string_arguments;

/* The feature's before_event. */
void luge_strings_record(const struct luge_registers *registers, unsigned kind);
