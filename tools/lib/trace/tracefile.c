#include "lib/trace/tracefile.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/trace/objects.h"

void *luge_tracefile_calloc(struct luge_tracefile *trace, size_t count, size_t item_bytes)
{
	void *items = calloc(LUGE_MAX(count, 1), item_bytes);

	luge_tracefile_got_memory(trace, items);
	return items;
}

int luge_tracefile_warn(struct luge_tracefile *trace, const char *format, ...)
{
	struct luge_problem warning = {"there are further warnings like these"};
	va_list arguments;
	char *text;

	if (trace->warnings.count > LUGE_WARNINGS_MAX)
		return 0;
	va_start(arguments, format);
	if (trace->warnings.count < LUGE_WARNINGS_MAX)
		vsnprintf(warning.text, sizeof(warning.text), format, arguments);
	va_end(arguments);
	text = strdup(warning.text);
	if (luge_tracefile_got_memory(trace, text && !LUGE_APPEND(&trace->warnings, text)))
		return 0;
	free(text);
	return -ENOMEM;
}

const char *luge_tracefile_setting(const struct luge_tracefile *trace, const char *variable)
{
	for (size_t i = 0; i < trace->settings.count; i++) {
		struct luge_span setting = luge_span_of(trace->settings.items[i]);

		if (luge_span_skip(&setting, variable) && luge_span_skip(&setting, "="))
			return setting.text;
	}
	return NULL;
}

const char *luge_tracefile_mode_name(const struct luge_tracefile *trace)
{
	static const char *const names[] = {
		[LUGE_MODE_TRACE] = "trace",
		[LUGE_MODE_RING] = "ring",
		[LUGE_MODE_PROFILE] = "profile",
		[LUGE_MODE_COUNT] = "count",
	};

	return names[trace->process.mode < LUGE_COUNT_OF(names) ? trace->process.mode
								: LUGE_MODE_TRACE];
}

static void free_texts(char **texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(texts[i]);
	free((void *)texts);
}

void luge_tracefile_release(struct luge_tracefile *trace)
{
	for (size_t i = 0; i < trace->modules.count; i++)
		free(trace->modules.items[i].path);
	for (size_t i = 0; i < trace->names.count; i++) {
		free(trace->names.items[i].functions);
		free(trace->names.items[i].text);
	}
	for (size_t i = 0; i < trace->threads.count; i++) {
		free(trace->threads.items[i].groups.items);
		free(trace->threads.items[i].pieces.items);
		free(trace->threads.items[i].tail.copy);
	}
	free(trace->muted_calls.items);
	free_texts(trace->unmatched_patterns.items, trace->unmatched_patterns.count);
	free_texts(trace->copy_failures.items, trace->copy_failures.count);
	free_texts(trace->warnings.items, trace->warnings.count);
	if (trace->profile.tree.allocator)
		luge_profile_release(&trace->profile);
	luge_timebase_release(&trace->timebase);
	if (trace->change_log.allocator)
		luge_bytes_release(&trace->change_log);
	luge_objects_destroy(trace->objects);
	free(trace->damages.items);
	free(trace->modules.items);
	free(trace->names.items);
	free(trace->threads.items);
	free(trace->changes.items);
	free(trace->off_periods.items);
	free(trace->function_changes.items);
	free(trace->disabled_functions.items);
	free(trace->snapshot.trigger);
	free((void *)trace->arguments.items);
	free((void *)trace->settings.items);
	free(trace->facts);
	free(trace->path);
	free(trace->log_path);
	if (trace->converted)
		fclose(trace->converted);
	*trace = (struct luge_tracefile){0};
}

bool luge_tracefiles_overlap(const struct luge_tracefile *a, const struct luge_tracefile *b)
{
	return a->facts && b->facts && !luge_tracefile_is_cut(a) && !luge_tracefile_is_cut(b) &&
	       a->process.pid == b->process.pid &&
	       a->process.start_unix_ns == b->process.start_unix_ns && !strcmp(a->host, b->host) &&
	       (a->process.mode == LUGE_MODE_RING || a->ending == LUGE_ENDING_SNAPSHOT ||
		b->ending == LUGE_ENDING_SNAPSHOT);
}

static int id_in_names(const void *id, const void *names)
{
	const struct luge_functions_record *record =
		&((const struct luge_tracefile_names *)names)->record;

	if (*(const uint32_t *)id < record->first_function)
		return -1;
	return *(const uint32_t *)id - record->first_function >= record->function_count;
}

const struct luge_tracefile_function *luge_tracefile_function(const struct luge_tracefile *trace,
							      uint32_t id)
{
	const struct luge_tracefile_names *names =
		trace->names.count ? bsearch(&id, trace->names.items, trace->names.count,
					     sizeof(*names), id_in_names)
				   : NULL;

	return names ? &names->functions[id - names->record.first_function] : NULL;
}

const struct luge_tracefile_module *luge_tracefile_module(const struct luge_tracefile *trace,
							  uint32_t id)
{
	for (size_t i = 0; i < trace->modules.count; i++) {
		const struct luge_tracefile_module *module = &trace->modules.items[i];

		if (id - module->record.first_function < module->record.function_count)
			return module;
	}
	return NULL;
}

size_t luge_tracefile_count_disabled(const struct luge_tracefile *trace,
				     enum luge_disabled_reason reason)
{
	size_t count = 0;

	for (size_t i = 0; i < trace->disabled_functions.count; i++)
		count += !!(luge_tracefile_function(trace, trace->disabled_functions.items[i])
				    ->disabled_by &
			    reason);
	return count;
}
