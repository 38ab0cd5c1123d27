/*
 * luge-sleds, the stage that luge.specs puts between gcc's compiler and the assembler.
 *
 *   luge-sleds INPUT OUTPUT    where - is standard input or output
 *   luge-sleds FILE            in place, for gcc -S
 */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "gcc/sleds.h"

static bool is_standard_stream(const char *path)
{
	return !strcmp(path, "-");
}

static void read_file(const char *path, struct luge_bytes *content)
{
	FILE *in = is_standard_stream(path) ? stdin : fopen(path, "re");
	char piece[64 * LUGE_KIB];

	while (in && !feof(in) && !ferror(in))
		luge_bytes_put(content, piece, fread(piece, 1, sizeof(piece), in));
	if (!in || ferror(in))
		luge_fail(LUGE_EXIT_FAILURE, "cannot read %s: %s", path, strerror(errno));
	if (content->failed)
		luge_fail_out_of_memory();
	fclose(in);
}

static void add_sleds(struct luge_span assembly, FILE *out)
{
	struct luge_surveyor surveyor = luge_survey_begin(assembly);
	struct luge_survey function = {0};
	struct luge_problem problem;
	int result;

	for (size_t i = 0; (result = luge_survey_next(&surveyor, &function, &problem)) > 0; i++) {
		if (function.has_entry && function.obstacle)
			luge_say("note: %.*s gets no sleds, since %s",
				 LUGE_SPAN_ARGS(function.name), function.obstacle);
		luge_sleds_write(out, &function, i);
	}
	free(function.sites.items);
	if (result < 0)
		luge_fail(LUGE_EXIT_FAILURE, "%s", problem.text);
}

static void rewrite(const char *input, const char *output)
{
	struct luge_bytes content = {.allocator = &luge_libc_allocator};
	FILE *out;

	read_file(input, &content);
	out = is_standard_stream(output) ? stdout : fopen(output, "we");
	if (out)
		add_sleds((struct luge_span){(const char *)content.data, content.size}, out);
	if (!out || ferror(out) || fclose(out))
		luge_fail(LUGE_EXIT_FAILURE, "cannot write %s: %s", output, strerror(errno));
	luge_bytes_release(&content);
}

/* What gcc -S has written to a pipe or a device is out of reach. */
static void rewrite_in_place(const char *path)
{
	struct stat status;

	if (!is_standard_stream(path) && (stat(path, &status) < 0 || S_ISREG(status.st_mode)))
		rewrite(path, path);
	else if (strcmp(path, "/dev/null") != 0)
		luge_say(
			"note: this assembly has marks in place of sleds, and will not link; have gcc -S write a file");
}

int main(int argc, char **argv)
{
	if (argc != 2 && argc != 3)
		luge_fail(LUGE_EXIT_USAGE,
			  "luge-sleds is for gcc to run; give gcc the flags of luge cflags gcc");
	if (argc == 3)
		rewrite(argv[1], argv[2]);
	else
		rewrite_in_place(argv[1]);
	return 0;
}
