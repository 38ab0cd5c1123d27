/* One HTML file: flamegraph.js, followed by the profile that it draws. */
#include <stdlib.h>

#include "command/export/paths.h"
#include "command/page/frame.h"
#include "command/sampling.h"
#include "command/time_kind.h"
#include "lib/util/escape.h"

enum {
	COMFORTABLE_PATHS = 1000 * 1000,
	COMFORTABLE_LEVELS = 1000,
};

/* The build makes it from flamegraph.js. */
extern const unsigned char luge_flamegraph_script[];

static void put_functions(FILE *out, const struct luge_paths *paths,
			  const struct luge_recording *recording)
{
	for (size_t i = 0; i < recording->functions.count; i++) {
		fputs(i ? ",\n[" : "\n[", out);
		luge_put_json(out, paths->labels[i]);
		fputc(',', out);
		luge_put_json(out, recording->functions.items[i].module);
		fputc(']', out);
	}
}

/* A flat list, callers before their callees, so that no depth is too much for a JSON parser. */
static void put_frames(FILE *out, const struct luge_tree *tree)
{
	const char *separator = "";

	for (uint32_t id = LUGE_TREE_ROOT; (id = luge_tree_next(tree, id)); separator = ",") {
		const struct luge_tree_node *node = &tree->nodes.items[id];

		fprintf(out, "%s\n[%u,%u,%llu,%llu]", separator, node->depth, node->function,
			(unsigned long long)node->calls, (unsigned long long)node->total_ns);
	}
}

/* Frees the text. The page has no such member if it is NULL. */
static void put_text(FILE *out, const char *key, char *text)
{
	if (!text)
		return;
	fprintf(out, ",\n\"%s\": ", key);
	luge_put_json(out, text);
	free(text);
}

static void put_sampling(FILE *out, const struct luge_sampling_summary *sampling)
{
	put_text(out, "sampling", luge_sampling_text(sampling));
	put_text(out, "starvation", luge_starvation_text(sampling));
	if (sampling->period_ns)
		fprintf(out, ",\n\"roughBelow\": %llu",
			LUGE_FEW_SAMPLES * (unsigned long long)sampling->coarsest_ns);
}

static void put_time(FILE *out, enum luge_time time)
{
	if (time != LUGE_TIME_WALL)
		put_text(out, "time", luge_xstrdup(luge_time_phrase(time)));
	put_text(out, "legend", luge_xstrdup(luge_time_legend(time)));
}

static void write_flamegraph(struct luge_export *export)
{
	const struct luge_recording *recording = &export->session->recording;
	FILE *out = export->out;
	struct luge_paths paths;

	luge_paths_gather(&paths, export);
	luge_paths_check_size(paths.tree.nodes.count - 1, COMFORTABLE_PATHS, "distinct stacks");
	luge_paths_check_size(luge_paths_levels(&paths), COMFORTABLE_LEVELS, "levels");

	luge_frame_put_head(out, (const unsigned char *const[]){luge_flamegraph_script, NULL});
	luge_frame_begin_part(out, "profile");
	fputs("{\"title\": ", out);
	luge_put_json(out, luge_base_name(recording->traces.items[0].executable));
	if (paths.distortion.text)
		put_text(out, "distortion",
			 luge_xasprintf("Warning: %s\n  %s", paths.distortion.text,
					paths.distortion.fix));
	put_time(out, export->session->selection.time);
	put_sampling(out, &recording->sampling);
	fputs(",\n\"functions\": [", out);
	put_functions(out, &paths, recording);
	fputs("],\n\"frames\": [", out);
	put_frames(out, &paths.tree);
	fputs("]}\n", out);
	luge_frame_end_part(out);
	luge_paths_release(&paths);
}

const struct luge_exporter luge_flamegraph_exporter = {
	.name = "flamegraph",
	.summary = "a flame graph in one HTML page, for any browser",
	.write = write_flamegraph,
};
