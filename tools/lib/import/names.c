#include "lib/import/names.h"

#include <stdlib.h>
#include <string.h>

#include "lib/write/metadata.h"
#include "patch/sled.h"

#define DEFAULT_LOG_BASE "xray-log."
#define RANDOM_SUFFIX ".XXXXXX"

void luge_xray_names_init(struct luge_xray_names *names, const struct luge_xray_objects *objects)
{
	*names = (struct luge_xray_names){
		.objects = objects,
		.first_ids = luge_xcalloc(objects->maps.count + 1, sizeof(*names->first_ids)),
		.unknown_numbers.allocator = &luge_libc_allocator};
	names->first_ids[0] = 1;
	for (size_t i = 0; i < objects->maps.count; i++)
		names->first_ids[i + 1] = (uint32_t)LUGE_MIN(
			names->first_ids[i] + objects->maps.items[i]->functions.count,
			LUGE_FUNCTION_ID_LIMIT);
}

void luge_xray_names_release(struct luge_xray_names *names)
{
	free(names->first_ids);
	free(names->unknown.items);
	luge_map_release(&names->unknown_numbers);
}

/* Records and sleds number their kinds alike. Some runtimes log a tail call as a plain exit. */
static bool could_log(unsigned sled_kinds, enum luge_xray_kind kind)
{
	if (kind == LUGE_XRAY_EXIT)
		return sled_kinds & (1U << LUGE_SLED_EXIT | 1U << LUGE_SLED_TAIL);
	return kind == LUGE_XRAY_ENTRY || sled_kinds & 1U << kind;
}

static uint32_t unknown_id(struct luge_xray_names *names, uint32_t packed)
{
	uint32_t *number = luge_check_alloc(luge_map_insert(&names->unknown_numbers, packed));

	if (!*number) {
		*LUGE_PUSH(&names->unknown) = packed;
		*number = (uint32_t)names->unknown.count;
	}
	return names->first_ids[names->objects->maps.count] + *number - 1;
}

uint32_t luge_xray_names_id(struct luge_xray_names *names, const struct luge_xray_record *record)
{
	uint32_t object = luge_xray_object_in(record->function);
	uint32_t place = luge_xray_function_in(record->function) - 1;
	const struct luge_instr_map *map =
		object < names->objects->maps.count ? names->objects->maps.items[object] : NULL;
	bool fits =
		map && place < map->indexes.count && map->indexes.items[place] != LUGE_NO_SUCH_ID;
	uint32_t id;

	if (fits) {
		uint32_t index = map->indexes.items[place];

		id = names->first_ids[object] + index;
		fits = map->is_exported || could_log(map->sled_kinds.items[index], record->kind);
	} else {
		id = unknown_id(names, record->function);
	}
	if (!fits && !names->misfit)
		names->misfit = map;
	if (!map && (!names->unmapped_object || object < names->unmapped_object))
		names->unmapped_object = object;
	return id < LUGE_FUNCTION_ID_LIMIT ? id : 0;
}

/* What the runtime's default name for a log says that the program was called; or empty. */
static struct luge_span program_in(const char *log_path)
{
	struct luge_span name = luge_span_of(luge_base_name(log_path));
	size_t suffix = strlen(RANDOM_SUFFIX);

	if (!luge_span_skip(&name, DEFAULT_LOG_BASE) || name.length <= suffix ||
	    name.text[name.length - suffix] != '.')
		return luge_span_of("");
	return (struct luge_span){name.text, name.length - suffix};
}

void luge_xray_names_warn(const struct luge_xray_names *names, struct luge_xray_log *log,
			  const char *log_path)
{
	const struct luge_instr_map *first = names->objects->maps.items[0];
	const char *binary = first->path;
	struct luge_span program = program_in(log_path);

	if (names->misfit)
		luge_xray_log_warn(
			log,
			"it has records that the sleds of %s cannot have made, so the names are likely wrong; give --instr-map the very build that wrote it",
			names->misfit->path);
	else if (!first->is_yaml &&
		 strncmp(luge_base_name(binary), program.text, program.length) != 0)
		luge_xray_log_warn(
			log,
			"its name says that it is from %.*s; unless %s is that very build, the names are wrong",
			LUGE_SPAN_ARGS(program), binary);
	if (first->lacks_names)
		luge_xray_log_warn(log, "%s has no names; write it with llvm-xray extract -s",
				   binary);
	if (names->unmapped_object)
		luge_xray_log_warn(
			log,
			"the functions of object %u have no names; repeat --instr-map for each library that was built with -fxray-shared, in the order in which they started",
			names->unmapped_object);
}

static void add_function(struct luge_merged_metadata *metadata,
			 const struct luge_tracefile_function *function)
{
	*LUGE_PUSH(&metadata->functions) =
		(struct luge_merged_function){.known = function, .flags = LUGE_FUNCTION_SELECTED};
}

void luge_xray_names_put(const struct luge_xray_names *names, struct luge_bytes *out)
{
	struct luge_tracefile_function *unknown =
		luge_xcalloc(names->unknown.count, sizeof(*unknown));
	struct luge_merged_metadata metadata;

	luge_merged_metadata_init(&metadata);
	for (size_t i = 0; i < names->objects->maps.count; i++) {
		const struct luge_instr_map *map = names->objects->maps.items[i];
		struct luge_tracefile_module module = {.record = map->module, .path = map->path};

		module.record.first_function = names->first_ids[i];
		*LUGE_PUSH(&metadata.modules) = module;
		for (size_t f = 0; f < map->functions.count; f++)
			add_function(&metadata, &map->functions.items[f]);
	}
	for (size_t i = 0; i < names->unknown.count; i++) {
		unknown[i].symbol = luge_xasprintf("function#%u", names->unknown.items[i]);
		add_function(&metadata, &unknown[i]);
	}
	luge_merged_metadata_put(&metadata, out);
	luge_merged_metadata_release(&metadata);
	for (size_t i = 0; i < names->unknown.count; i++)
		free((char *)unknown[i].symbol);
	free(unknown);
}
