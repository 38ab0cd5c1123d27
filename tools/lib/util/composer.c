#include "lib/util/composer.h"

#include "lib/util/fail.h"

FILE *luge_composer_open(struct luge_composer *composer)
{
	return composer->out = luge_need(open_memstream(&composer->text, &composer->bytes));
}

char *luge_composer_close(struct luge_composer *composer)
{
	return luge_need(fclose(composer->out) ? NULL : composer->text);
}
