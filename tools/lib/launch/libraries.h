/* The shared libraries that a program starts with. */
#pragma once

#include "lib/util/array.h"

typedef LUGE_ARRAY(char *) luge_file_names; /* each is to be freed */

/* Appends their paths, as the loader finds them now. None of their code runs, nor the program's. */
void luge_libraries_list(const char *program, luge_file_names *paths);
