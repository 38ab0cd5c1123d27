/* The files that are installed with the command. */
#pragma once

/*
 * The real path of one, as a string to free. The two names are relative to the folder of libraries,
 * and to the command's folder in a build tree. Exits if it is in neither.
 */
char *luge_installed_file(const char *in_libdir, const char *in_build);
