#include "lib/util/composer.h"

#include "lib/util/alloc.h"
#include "lib/util/escape.h"

FILE *luge_composer_open(struct luge_composer *composer)
{
	return composer->out = luge_check_alloc(open_memstream(&composer->text, &composer->bytes));
}

char *luge_composer_close(struct luge_composer *composer)
{
	return luge_check_alloc(fclose(composer->out) ? NULL : composer->text);
}

char *luge_visible(const char *text)
{
	struct luge_composer composer;

	luge_put_visible(luge_composer_open(&composer), text);
	return luge_composer_close(&composer);
}
