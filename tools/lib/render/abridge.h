/* Texts of a bounded size, for a page that must stay small whatever a trace holds. */
#pragma once

/* Follows a text that is not whole. */
#define LUGE_ABRIDGED_TAG " [shortened]"

/* Both make the text visible, and return a string to free. */

/* A long name loses its template arguments and parameters first, as on a terminal. */
char *luge_abridge_name(const char *name);
/* Any other long text loses its middle, since a message ends with its point. */
char *luge_abridge_text(const char *text);
