/* Writes a function again, with sleds in place of its marks. */
#pragma once

#include <stdio.h>

#include "gcc/survey.h"

/*
 * A function that wants no sleds, or can have none, only loses its marks. In the second case its
 * name and the reason go in LUGE_GCC_SECTION. `number` differs for each function of a file.
 */
void luge_sleds_write(FILE *out, const struct luge_survey *function, size_t number);
