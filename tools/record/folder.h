/* The folder that `luge record` records into. */
#pragma once

/*
 * Makes the folder empty, and returns its absolute path as a string to free. An earlier recording
 * there becomes FOLDER.old. Exits, having changed nothing, if either holds anything but traces.
 */
char *luge_folder_prepare(const char *folder);
