/* Where gcc finds luge.specs and luge-sleds. */
#pragma once

#define LUGE_GCC_SPECS "luge.specs"

/*
 * A path to that folder which needs no quoting, as a string to free. If its own would, this is a
 * link in the user's cache. Exits if a file is missing, or there can be no such link.
 */
char *luge_gcc_folder(void);
