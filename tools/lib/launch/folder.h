/* The folder that a command records into. */
#pragma once

/* Creates it and its parents, private to their owner, unless they exist. Exits if it cannot. */
void luge_folder_make(const char *folder);

/*
 * Returns the folder's absolute path as a string to free, and marks it as in use until this command
 * ends. Unless it is in use already, an earlier recording there becomes FOLDER.old. Exits, having
 * changed nothing, if either then holds anything but traces.
 */
char *luge_folder_prepare(const char *name);
