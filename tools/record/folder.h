/* The folder that a command records into. */
#pragma once

/* Creates it and its parents, private to their owner, unless they exist. Exits if it cannot. */
void luge_folder_make(const char *folder);

/*
 * Makes the folder empty, and returns its absolute path as a string to free. An earlier recording
 * there becomes FOLDER.old. Exits, having changed nothing, if either holds anything but traces.
 */
char *luge_folder_prepare(const char *folder);
