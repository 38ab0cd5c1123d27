/* pprof's Profile message: one sample for each path of calls, with its calls and self time. */
#include <stdlib.h>
#include <string.h>

#include "command/export/paths.h"
#include "command/export/protobuf.h"
#include "command/sampling.h"
#include "command/time_kind.h"
#include "lib/recording/recording.h"

enum {
	COMFORTABLE_FRAMES = 20 * 1000 * 1000
};

/* Field numbers, from profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME_NANOS = 9,
	PROFILE_COMMENT = 13,
};
enum {
	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT = 2
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2
};
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
	FUNCTION_START_LINE = 5
};

struct pprof_writer {
	FILE *out;
	struct luge_recording *recording;
	struct luge_paths paths;
	bool has_times;
	struct luge_bytes message;
	uint64_t string_count;
	LUGE_ARRAY(const char *) mappings; /* module names; a mapping's id is its index plus one */
};

/* Returns its index in the string table. No message may be open. */
static uint64_t put_string(struct pprof_writer *writer, const char *text)
{
	luge_proto_text(&writer->message, PROFILE_STRING, text);
	return writer->string_count++;
}

static void put_sample_type(struct pprof_writer *writer, const char *name, const char *unit)
{
	struct luge_bytes *message = &writer->message;
	uint64_t name_index = put_string(writer, name);
	uint64_t unit_index = put_string(writer, unit);
	size_t type = luge_proto_open(message, PROFILE_SAMPLE_TYPE);

	luge_proto_number(message, VALUE_TYPE_NAME, name_index);
	luge_proto_number(message, VALUE_TYPE_UNIT, unit_index);
	luge_proto_close(message, type);
}

/* Returns the id of the function's mapping, which it writes if it is new. */
static uint64_t put_mapping(struct pprof_writer *writer, const struct luge_named_function *function)
{
	struct luge_bytes *message = &writer->message;
	uint64_t file_index;
	size_t mapping;

	for (size_t i = 0; i < writer->mappings.count; i++) {
		if (!strcmp(writer->mappings.items[i], function->module))
			return i + 1;
	}
	*LUGE_PUSH(&writer->mappings) = function->module;
	file_index = put_string(writer, function->module_path);
	mapping = luge_proto_open(message, PROFILE_MAPPING);
	luge_proto_number(message, MAPPING_ID, writer->mappings.count);
	luge_proto_number(message, MAPPING_FILE, file_index);
	luge_proto_number(message, MAPPING_HAS_FUNCTIONS, true);
	luge_proto_close(message, mapping);
	return writer->mappings.count;
}

/* A function and its one location share an id. */
static uint64_t id_of(uint32_t function)
{
	return (uint64_t)function + 1;
}

static void put_function(struct pprof_writer *writer, uint32_t function)
{
	struct luge_bytes *message = &writer->message;
	struct luge_source source = luge_function_source(writer->recording, function);
	uint64_t mapping = put_mapping(writer, &writer->recording->functions.items[function]);
	uint64_t name_index = put_string(writer, writer->paths.labels[function]);
	uint64_t file_index = source.file ? put_string(writer, source.file) : 0;
	size_t outer = luge_proto_open(message, PROFILE_FUNCTION);
	size_t line;

	luge_proto_number(message, FUNCTION_ID, id_of(function));
	luge_proto_number(message, FUNCTION_NAME, name_index);
	luge_proto_number(message, FUNCTION_FILE, file_index);
	luge_proto_number(message, FUNCTION_START_LINE, source.line);
	luge_proto_close(message, outer);

	outer = luge_proto_open(message, PROFILE_LOCATION);
	luge_proto_number(message, LOCATION_ID, id_of(function));
	luge_proto_number(message, LOCATION_MAPPING, mapping);
	line = luge_proto_open(message, LOCATION_LINE);
	luge_proto_number(message, LINE_FUNCTION, id_of(function));
	luge_proto_number(message, LINE_NUMBER, source.line);
	luge_proto_close(message, line);
	luge_proto_close(message, outer);
	luge_proto_flush(message, writer->out);
}

static void put_sample(struct pprof_writer *writer, uint32_t id)
{
	const struct luge_tree_node *nodes = writer->paths.tree.nodes.items;
	struct luge_bytes *message = &writer->message;
	size_t sample = luge_proto_open(message, PROFILE_SAMPLE);
	size_t packed = luge_proto_open(message, SAMPLE_LOCATIONS);

	for (uint32_t frame = id; frame != LUGE_TREE_ROOT; frame = nodes[frame].parent)
		luge_bytes_put_varint(message, id_of(nodes[frame].function));
	luge_proto_close(message, packed);
	packed = luge_proto_open(message, SAMPLE_VALUES);
	luge_bytes_put_varint(message, nodes[id].calls);
	if (writer->has_times)
		luge_bytes_put_varint(message, nodes[id].self_ns);
	luge_proto_close(message, packed);
	luge_proto_close(message, sample);
	luge_proto_flush(message, writer->out);
}

/* Frees the text, which may be NULL. */
static void put_comment(struct pprof_writer *writer, char *text)
{
	if (text)
		luge_proto_number(&writer->message, PROFILE_COMMENT, put_string(writer, text));
	free(text);
}

static uint64_t count_frames(const struct luge_tree *tree)
{
	uint64_t frames = 0;

	for (uint32_t id = LUGE_TREE_ROOT; (id = luge_tree_next(tree, id));)
		frames += (uint64_t)tree->nodes.items[id].depth + 1;
	return frames;
}

static void write_pprof(struct luge_export *export)
{
	struct pprof_writer writer = {.out = export->out,
				      .recording = &export->session->recording,
				      .has_times = luge_session_has_times(export->session),
				      .message = LUGE_PROTO_EMPTY};

	luge_paths_gather(&writer.paths, export);
	luge_paths_bound_depth(&writer.paths, export);
	luge_paths_check_size(count_frames(&writer.paths.tree), COMFORTABLE_FRAMES, "stack frames");

	put_string(&writer, "");
	put_sample_type(&writer, "calls", "count");
	/* The last is the default view. */
	if (writer.has_times)
		put_sample_type(&writer, luge_time_name(export->session->selection.time),
				"nanoseconds");
	luge_proto_number(&writer.message, PROFILE_TIME_NANOS, writer.recording->start_unix_ns);
	put_comment(&writer, luge_sampling_text(&writer.recording->sampling));
	put_comment(&writer, luge_starvation_text(&writer.recording->sampling));
	luge_proto_flush(&writer.message, writer.out);
	for (uint32_t function = 0; function < writer.recording->functions.count; function++)
		put_function(&writer, function);
	for (uint32_t id = LUGE_TREE_ROOT; (id = luge_tree_next(&writer.paths.tree, id));)
		put_sample(&writer, id);

	free((void *)writer.mappings.items);
	luge_bytes_release(&writer.message);
	luge_paths_release(&writer.paths);
}

const struct luge_exporter luge_pprof_exporter = {
	.name = "pprof",
	.summary = "calls and self time by stack, for go tool pprof",
	.is_gzip = true, /* profile.proto requires it */
	.write = write_pprof,
};
