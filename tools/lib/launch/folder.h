/* The folder that a command records into. */
#pragma once

#include <stdbool.h>

/* Creates it and its parents, private to their owner, unless they exist. Exits if it cannot. */
void luge_folder_make(const char *folder);

/*
 * Returns the folder's absolute path as a string to free, and marks it as in use until this command
 * ends. Unless it is in use already, an earlier recording there becomes FOLDER.old. Exits, having
 * changed nothing, if either then holds anything but traces and the runs of lib/launch/repeats.h,
 * or if it is in use and may not be joined.
 */
char *luge_folder_prepare(const char *name, bool may_join);

/* LUGE_OUTPUT for a pattern that is relative to a folder, as a string to free. */
char *luge_folder_pattern(const char *folder, const char *pattern);
