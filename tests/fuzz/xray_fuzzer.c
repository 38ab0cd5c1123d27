/* Reads an ELF file as --instr-map does, and anything else as an XRay log of a small program. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "lib/import/import.h"
#include "lib/import/log.h"
#include "lib/import/maps.h"
#include "lib/import/read.h"
#include "lib/reader/walk.h"

enum {
	FUNCTIONS = 8,
	/* The record of a function in FDR mode is the smallest. */
	RECORD_MIN_BYTES = 8,
};

static uint64_t open_calls;

static void on_enter(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	(void)visitor;
	(void)parent;
	REQUIRE(!call->stack);
	open_calls++;
}

static void on_leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	(void)visitor;
	(void)parent;
	REQUIRE(open_calls--);
	REQUIRE(call->self_ns <= call->duration_ns);
}

struct counter {
	struct luge_xray_sink sink;
	uint64_t entries;
};

static int count_entry(struct luge_xray_sink *sink, const struct luge_xray_record *record)
{
	LUGE_CONTAINER_OF(sink, struct counter, sink)->entries +=
		record->kind == LUGE_XRAY_ENTRY || record->kind == LUGE_XRAY_ENTRY_WITH_ARGUMENTS;
	return 0;
}

static uint64_t count_entries(const char *path)
{
	struct counter counter = {.sink.take = count_entry};
	struct luge_problem problem;
	struct luge_xray_log log;

	REQUIRE(!luge_xray_log_open(&log, path, &problem));
	REQUIRE(!luge_xray_log_read(&log, &counter.sink));
	REQUIRE(counter.entries <= log.file_bytes / RECORD_MIN_BYTES);
	luge_xray_log_close(&log);
	return counter.entries;
}

/* Whatever the log, its traces are sound, and have a call for each of its entries. */
static void walk(struct luge_recording *recording, const char *path)
{
	struct luge_visitor visitor = {.enter = on_enter, .leave = on_leave};
	struct luge_selection selection;
	struct luge_reading reading = {.recording = recording, .selection = &selection};

	luge_selection_init(&selection);
	REQUIRE(!luge_walk(&reading, NULL, &visitor));
	REQUIRE(reading.findings.totals.calls == count_entries(path));
	REQUIRE(!reading.findings.damage.count);
	REQUIRE(!open_calls);
	for (size_t i = 0; i < recording->traces.count; i++)
		REQUIRE(!recording->traces.items[i].is_damaged);
	luge_findings_release(&reading.findings);
	luge_selection_release(&selection);
}

static void read_log(char *path)
{
	struct luge_xray_maps maps = {0};
	struct luge_instr_map *map = &LUGE_PUSH(&maps.choices)->map;
	struct luge_recording recording;
	struct luge_problem problem;

	map->path = luge_xstrdup("/program");
	for (; map->module.function_count < FUNCTIONS; map->module.function_count++) {
		*LUGE_PUSH(&map->functions) =
			(struct luge_tracefile_function){.symbol = luge_xstrdup("f")};
		*LUGE_PUSH(&map->sled_kinds) = (uint8_t)map->module.function_count;
		*LUGE_PUSH(&map->indexes) = map->module.function_count;
	}
	if (luge_xray_load(&recording, &path, 1, &maps, &problem) < 0)
		REQUIRE(strstr(problem.text, path));
	else
		walk(&recording, path);
	luge_recording_release(&recording);
	luge_xray_maps_release(&maps);
}

static void read_map(const char *path)
{
	struct luge_problem problem;
	struct luge_instr_map map;

	if (luge_instr_map_read(&map, path, &problem) < 0) {
		REQUIRE(strstr(problem.text, path));
	} else {
		for (size_t i = 0; i < map.indexes.count; i++)
			REQUIRE(map.indexes.items[i] == LUGE_NO_SUCH_ID ||
				strlen(map.functions.items[map.indexes.items[i]].symbol) <=
					LUGE_SYMBOL_MAX_BYTES);
	}
	luge_instr_map_release(&map);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("log", 0);
	char *path = luge_xasprintf("/proc/self/fd/%d", fd);

	REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size);
	if (luge_xray_is_log(path, true))
		read_log(path);
	else
		read_map(path);
	free(path);
	close(fd);
	return 0;
}
