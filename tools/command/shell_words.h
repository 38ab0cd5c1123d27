/* Commands for the user to paste into a shell. */
#pragma once

#include <stdio.h>

/* Writes a space and the word, which may be untrusted, quoted if it needs to be. */
void luge_put_shell_word(FILE *out, const char *word);
