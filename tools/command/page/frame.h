/* What surrounds the data of every HTML file that luge writes. */
#pragma once

#include <stdio.h>

/*
 * Writes the head, with the style and the scripts that all pages share, and then these scripts. The
 * list ends with NULL. Its last script builds the body.
 */
void luge_frame_put_head(FILE *out, const unsigned char *const *scripts);

/* The JSON between these two is what the scripts get from part(name). */
void luge_frame_begin_part(FILE *out, const char *name);
void luge_frame_end_part(FILE *out);
