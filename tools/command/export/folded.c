/* Folded stacks: one "main;work;leaf SELF_NS" line for each path of calls. */
#include <stdlib.h>
#include <string.h>

#include "command/export/paths.h"
#include "command/time_kind.h"
#include "lib/util/composer.h"
#include "lib/util/escape.h"

enum {
	COMFORTABLE_BYTES = 200 * 1000 * 1000
};

/* The text of one stack, and where each of its levels ends. */
struct stack_text {
	LUGE_ARRAY(char) bytes;
	LUGE_ARRAY(size_t) ends;
};

/* Replaces the levels from `depth` on. Returns the length of the stack's text. */
static size_t set_level(struct stack_text *text, uint32_t depth, const char *name)
{
	size_t start, end;

	LUGE_RESERVE(&text->ends, (size_t)depth + 1);
	start = depth ? text->ends.items[depth - 1] + 1 : 0;
	end = start + strlen(name);
	LUGE_RESERVE(&text->bytes, end + 1);
	memcpy(&text->bytes.items[start], name, end - start);
	text->bytes.items[end] = ';';
	text->ends.items[depth] = end;
	return end;
}

/* The format has no escapes, so a name loses its line breaks and semicolons. */
static char *frame_name(const char *name)
{
	char *visible = luge_visible(name);

	for (char *at = visible; (at = strchr(at, ';'));)
		*at = ':';
	return visible;
}

/* With no `out`, it only measures. Returns the bytes that the stacks take, without their times. */
static uint64_t put_lines(const struct luge_paths *paths, FILE *out)
{
	struct stack_text text = {0};
	uint64_t bytes = 0;

	for (uint32_t id = LUGE_TREE_ROOT; (id = luge_tree_next(&paths->tree, id));) {
		const struct luge_tree_node *node = &paths->tree.nodes.items[id];
		size_t length = set_level(&text, node->depth, paths->labels[node->function]);

		bytes += length;
		if (out) {
			fwrite(text.bytes.items, 1, length, out);
			fprintf(out, " %llu\n", (unsigned long long)node->self_ns);
		}
	}
	free(text.bytes.items);
	free(text.ends.items);
	return bytes;
}

static void write_folded(struct luge_export *export)
{
	struct luge_paths paths;

	luge_paths_gather(&paths, export);
	luge_paths_bound_depth(&paths, export);
	for (char **label = paths.labels; *label; label++) {
		char *name = frame_name(*label);

		free(*label);
		*label = name;
	}
	luge_paths_check_size(put_lines(&paths, NULL), COMFORTABLE_BYTES, "bytes");
	put_lines(&paths, export->out);
	luge_time_say(export->session->selection.time);
	luge_paths_release(&paths);
}

const struct luge_exporter luge_folded_exporter = {
	.name = "folded",
	.summary = "self time by stack, for flamegraph.pl and speedscope",
	.write = write_folded,
};
