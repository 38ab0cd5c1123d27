#include "command/replay/spool.h"

#include <stdlib.h>

#include "lib/util/files.h"

static _Noreturn void fail_to_spool(void)
{
	luge_fail(
		LUGE_EXIT_FAILURE,
		"cannot keep the threads' output in %s; set TMPDIR to a folder with room, or choose one thread with --thread",
		luge_temporary_folder());
}

static ssize_t add_block(void *cookie, const char *data, size_t bytes)
{
	struct luge_spooled_text *text = cookie;
	struct luge_spool *spool = text->spool;

	if ((!spool->file && luge_temporary_open(&spool->file) < 0) ||
	    fwrite(data, 1, bytes, spool->file) != bytes || fflush(spool->file))
		fail_to_spool();
	*LUGE_PUSH(&text->blocks) = (struct luge_spool_block){spool->bytes, bytes};
	spool->bytes += bytes;
	return (ssize_t)bytes;
}

FILE *luge_spool_open(struct luge_spool *spool, struct luge_spooled_text *text)
{
	*text = (struct luge_spooled_text){.spool = spool};
	return luge_check_alloc(
		fopencookie(text, "w", (cookie_io_functions_t){.write = add_block}));
}

void luge_spool_print(struct luge_spooled_text *text, FILE *out)
{
	for (size_t i = 0; i < text->blocks.count; i++) {
		const struct luge_spool_block *block = &text->blocks.items[i];
		char *data = luge_xcalloc(block->bytes, 1);

		if (luge_read_at(fileno(text->spool->file), block->offset, data, block->bytes) !=
		    block->bytes)
			fail_to_spool();
		fwrite(data, 1, block->bytes, out);
		free(data);
	}
	free(text->blocks.items);
	*text = (struct luge_spooled_text){0};
}

void luge_spool_release(struct luge_spool *spool)
{
	if (spool->file)
		fclose(spool->file);
	*spool = (struct luge_spool){0};
}
