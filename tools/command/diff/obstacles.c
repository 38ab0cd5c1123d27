#include "command/diff/obstacles.h"

#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "lib/util/human.h"
#include "options/libcall_choice.h"

#define SAME_FILTERS_ADVICE "record both with the same filters, and select with those of luge diff"

/* A side, with only its selected processes. */
struct survey {
	struct luge_compared_side *side;
	LUGE_ARRAY(const struct luge_tracefile *) traces;
	uint64_t kept_events;
	uint64_t overwritten_events;
	uint64_t lost_events;
	uint64_t most_stops; /* that one process has */
	const struct luge_tracefile *incomplete;
	/* By a function's hash: bits for whether the filters selected it, and left it out. */
	struct luge_map choices;
};

enum {
	CHOICE_SELECTED = 1 << 0,
	CHOICE_LEFT_OUT = 1 << 1,
};

/* XRay's logs are all marked as partial, so that mark counts only for a merged file. */
static bool is_incomplete(const struct luge_tracefile *trace)
{
	return trace->is_damaged || trace->stop_cause || trace->untraced_children ||
	       (trace->is_summed && trace->is_partial);
}

static struct survey survey_side(struct luge_compared_side *side,
				 const struct luge_selection *selection)
{
	struct survey survey = {.side = side, .choices.allocator = &luge_libc_allocator};

	for (size_t i = 0; i < side->recording.traces.count; i++) {
		const struct luge_tracefile *trace = &side->recording.traces.items[i];

		if (!luge_selection_has_process(selection, trace))
			continue;
		*LUGE_PUSH(&survey.traces) = trace;
		if (is_incomplete(trace) && !survey.incomplete)
			survey.incomplete = trace;
		survey.most_stops = LUGE_MAX(survey.most_stops, trace->off_count);
		if (trace->is_superseded)
			continue;
		survey.kept_events += trace->event_count;
		survey.overwritten_events += trace->overwritten_events;
		survey.lost_events += trace->lost_events;
	}
	return survey;
}

static void check_whole(luge_sentences *found, const struct survey *survey)
{
	const struct luge_compared_side *side = survey->side;

	if (survey->overwritten_events)
		*LUGE_PUSH(found) = luge_xasprintf(
			"a ring in %s overwrote %s of its %s events; record with --mode profile, or with a larger --buffer",
			side->path, luge_human_count(survey->overwritten_events).text,
			luge_human_count(survey->overwritten_events + survey->kept_events).text);
	if (survey->lost_events)
		*LUGE_PUSH(found) = luge_xasprintf(
			"%s lost %s event%s; its warning says why, so mend that and record again, or use --mode profile, which needs little room",
			side->path, luge_human_count(survey->lost_events).text,
			luge_plural(survey->lost_events));
	else if (survey->incomplete)
		*LUGE_PUSH(found) = luge_xasprintf(
			"%s lacks a part of its run; its warning says why, so mend that and record again",
			luge_tracefile_name(survey->incomplete));
	if (side->recording.skipped.count)
		*LUGE_PUSH(found) = luge_xasprintf(
			"%s has %zu file%s that cannot be read; record again, or remove what is not needed",
			side->path, side->recording.skipped.count,
			luge_plural(side->recording.skipped.count));
}

/* The traces of one program with one filter are alike, and need to be looked at only once. */
static uint64_t fingerprint_of(const struct luge_tracefile_names *names, bool *leaves_out)
{
	uint64_t hash = 0;

	for (uint32_t n = 0; n < names->record.function_count; n++) {
		const struct luge_tracefile_function *function = &names->functions[n];
		const uint64_t facts[] = {function->address,
					  function->flags & LUGE_FUNCTION_SELECTED};

		*leaves_out |= !facts[1];
		hash = luge_hash_bytes(hash, facts, sizeof(facts));
		hash = luge_hash_bytes(hash, function->symbol, strlen(function->symbol));
	}
	return hash;
}

struct name_group {
	const struct luge_tracefile *trace;
	const struct luge_tracefile_names *names;
};

typedef LUGE_ARRAY(struct name_group) name_groups;

static name_groups distinct_groups(const struct survey *survey, bool *leaves_out)
{
	struct luge_map seen = {.allocator = &luge_libc_allocator};
	name_groups groups = {0};

	for (size_t t = 0; t < survey->traces.count; t++) {
		const struct luge_tracefile *trace = survey->traces.items[t];

		for (size_t i = 0; i < trace->names.count; i++) {
			uint32_t *times = luge_check_alloc(luge_map_insert(
				&seen, fingerprint_of(&trace->names.items[i], leaves_out)));

			if (!(*times)++)
				*LUGE_PUSH(&groups) =
					(struct name_group){trace, &trace->names.items[i]};
		}
	}
	luge_map_release(&seen);
	return groups;
}

static uint64_t hash_of(const struct survey *survey, const struct luge_tracefile *trace,
			uint32_t id)
{
	struct luge_named_function function;
	uint64_t hash;

	luge_check_memory(luge_recording_identify(&survey->side->recording, trace, id, &function));
	hash = luge_function_hash(&function);
	free(function.symbol);
	return hash;
}

static void note_choices(struct survey *survey, const name_groups *groups)
{
	for (size_t g = 0; g < groups->count; g++) {
		const struct luge_tracefile_names *names = groups->items[g].names;

		for (uint32_t n = 0; n < names->record.function_count; n++) {
			uint32_t *choice = luge_check_alloc(luge_map_insert(
				&survey->choices, hash_of(survey, groups->items[g].trace,
							  names->record.first_function + n)));

			*choice |= names->functions[n].flags & LUGE_FUNCTION_SELECTED
					   ? CHOICE_SELECTED
					   : CHOICE_LEFT_OUT;
		}
	}
}

static const char *setting_of(const struct survey *survey, const char *variable,
			      const char *otherwise)
{
	const char *value = survey->traces.count
				    ? luge_tracefile_setting(survey->traces.items[0], variable)
				    : NULL;

	return value && *value ? value : otherwise;
}

static bool have_same_setting(const struct survey *a, const struct survey *b, const char *variable,
			      const char *otherwise)
{
	return !strcmp(setting_of(a, variable, otherwise), setting_of(b, variable, otherwise));
}

/*
 * Filters are compared by what they did, since a file's content can change under one path, and
 * two spellings can mean the same. For a function that only one side has, their text must do.
 */
static char *find_left_out(const struct survey *survey, const name_groups *groups,
			   const struct survey *other)
{
	bool have_same_text = have_same_setting(survey, other, "LUGE_ONLY", "") &&
			      have_same_setting(survey, other, "LUGE_SKIP", "");
	struct luge_recording *recording = &survey->side->recording;

	for (size_t g = 0; g < groups->count; g++) {
		const struct luge_tracefile *trace = groups->items[g].trace;
		const struct luge_tracefile_names *names = groups->items[g].names;

		for (uint32_t n = 0; n < names->record.function_count; n++) {
			uint32_t id = names->record.first_function + n, index;
			const uint32_t *theirs;

			if (names->functions[n].flags & LUGE_FUNCTION_SELECTED)
				continue;
			theirs = luge_map_find(&other->choices, hash_of(survey, trace, id));
			if (theirs ? *theirs & CHOICE_LEFT_OUT : have_same_text)
				continue;
			index = luge_function_index(recording, trace, id);
			return luge_xasprintf(
				"the filters of %s leave out %s, and those of %s do not; " SAME_FILTERS_ADVICE,
				survey->side->path, recording->functions.items[index].name,
				other->side->path);
		}
	}
	return NULL;
}

static void add_if_any(luge_sentences *found, char *sentence)
{
	if (sentence)
		*LUGE_PUSH(found) = sentence;
}

static void check_name_filters(luge_sentences *found, struct survey *surveys)
{
	name_groups groups[LUGE_SIDE_COUNT];
	bool leaves_out = false;

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++)
		groups[s] = distinct_groups(&surveys[s], &leaves_out);
	for (size_t s = 0; s < LUGE_SIDE_COUNT && leaves_out; s++)
		note_choices(&surveys[s], &groups[s]);
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		add_if_any(found, find_left_out(&surveys[s], &groups[s], &surveys[!s]));
		free(groups[s].items);
	}
}

static bool has_call_filter_of(const struct survey *survey, const struct luge_tracefile *trace)
{
	for (size_t i = 0; i < survey->traces.count; i++) {
		if (survey->traces.items[i]->has_call_filter &&
		    luge_have_one_call_filter(survey->traces.items[i], trace))
			return true;
	}
	return false;
}

static char *find_call_filter(const struct survey *survey, const struct survey *other)
{
	for (size_t i = 0; i < survey->traces.count; i++) {
		const struct luge_tracefile *trace = survey->traces.items[i];
		char *filter, *sentence;

		if (!trace->has_call_filter || has_call_filter_of(other, trace))
			continue;
		filter = luge_call_filter_text(trace);
		sentence =
			luge_xasprintf("%s is filtered by %s, and %s is not; " SAME_FILTERS_ADVICE,
				       survey->side->path, filter, other->side->path);
		free(filter);
		return sentence;
	}
	return NULL;
}

static char *find_partial(const struct luge_compared_side *side,
			  const struct luge_compared_side *other)
{
	for (size_t i = 0; i < side->recording.functions.count; i++) {
		const struct luge_named_function *function = &side->recording.functions.items[i];
		uint32_t index;

		if (function->is_partial &&
		    (!luge_recording_find(&other->recording, function, &index) ||
		     !other->recording.functions.items[index].is_partial))
			return luge_xasprintf(
				"%s was %s for a time in %s, and not in %s; record both %s",
				function->name, function->was_muted ? "muted" : "unpatched",
				side->path, other->path,
				function->was_muted
					? "without --budget, and --skip what it would mute"
					: "with --skip for it");
	}
	return NULL;
}

static void check_stops(luge_sentences *found, const struct survey *old, const struct survey *new)
{
	if (old->most_stops != new->most_stops)
		*LUGE_PUSH(found) = luge_xasprintf(
			"recording was stopped %s time%s in %s, and %s in %s; start and stop both at the same points of the program, or record both whole",
			luge_human_count(old->most_stops).text, luge_plural(old->most_stops),
			old->side->path, luge_human_count(new->most_stops).text, new->side->path);
}

luge_sentences luge_obstacles_find(struct luge_compared_side sides[LUGE_SIDE_COUNT],
				   const struct luge_selection *selection)
{
	struct survey surveys[] = {survey_side(&sides[LUGE_OLD], selection),
				   survey_side(&sides[LUGE_NEW], selection)};
	luge_sentences found = {0};

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		check_whole(&found, &surveys[s]);
		add_if_any(&found, find_call_filter(&surveys[s], &surveys[!s]));
		add_if_any(&found, find_partial(&sides[s], &sides[!s]));
	}
	check_name_filters(&found, surveys);
	check_stops(&found, &surveys[LUGE_OLD], &surveys[LUGE_NEW]);
	if (selection->has_libcalls && !have_same_setting(&surveys[LUGE_OLD], &surveys[LUGE_NEW],
							  "LUGE_LIBCALLS", LUGE_DEFAULT_LIBCALLS))
		*LUGE_PUSH(&found) = luge_xstrdup(
			"the two have different library calls; record both with the same LUGE_LIBCALLS, or compare without --libcalls");
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		free((void *)surveys[s].traces.items);
		luge_map_release(&surveys[s].choices);
	}
	return found;
}
