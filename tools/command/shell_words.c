#include "command/shell_words.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/composer.h"
#include "lib/util/escape.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_"

/* Only $'...' can spell a control character without sending it to the terminal. */
void luge_put_shell_word(FILE *out, const char *word)
{
	char *visible = luge_visible(word);

	if (*word && !word[strspn(word, PLAIN_CHARACTERS)]) {
		fprintf(out, " %s", word);
	} else if (!strcmp(visible, word) && !strchr(word, '\'')) {
		fprintf(out, " '%s'", word);
	} else {
		fputs(" $'", out);
		for (; *word; word++) {
			if (strchr(PLAIN_CHARACTERS " ", *word))
				fputc(*word, out);
			else
				fprintf(out, "\\x%02x", (unsigned char)*word);
		}
		fputc('\'', out);
	}
	free(visible);
}
