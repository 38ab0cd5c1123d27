#include "command/replay_hint.h"

#include <inttypes.h>
#include <stdlib.h>

#include "command/shell_words.h"
#include "lib/util/composer.h"

enum {
	NS_PER_MS = 1000000
};

char *luge_exact_time(uint64_t ns)
{
	return luge_xasprintf("%" PRIu64 ".%06" PRIu64 "ms", ns / NS_PER_MS, ns % NS_PER_MS);
}

static void put_time(FILE *out, const char *flag, uint64_t ns)
{
	char *time = luge_exact_time(ns);

	fprintf(out, " %s %s", flag, time);
	free(time);
}

/* The flags that decide which calls there are, and what they are called. */
static void put_inherited_flags(FILE *out, const struct luge_session *session)
{
	const struct luge_selection *selection = &session->selection;

	for (size_t i = 0; i < selection->functions.count; i++) {
		const struct luge_pattern *pattern = &selection->functions.patterns[i];

		luge_put_shell_word(out,
				    pattern->verdict == LUGE_FILTER_ONLY ? "--only" : "--skip");
		luge_put_shell_word(out, pattern->text);
	}
	for (size_t i = 0; i < selection->inside.count; i++) {
		luge_put_shell_word(out, "--inside");
		luge_put_shell_word(out, selection->inside.patterns[i].text);
	}
	if (selection->min_ns)
		put_time(out, "--min-time", selection->min_ns);
	if (selection->max_depth != UINT64_MAX)
		fprintf(out, " --max-depth %" PRIu64, selection->max_depth);
	for (size_t i = 0; i < session->xray_maps.choices.count; i++) {
		luge_put_shell_word(out, "--instr-map");
		luge_put_shell_word(out, session->xray_maps.choices.items[i].text);
	}
	for (size_t i = 0; i < session->symbol_files.files.count; i++) {
		if (session->symbol_files.files.items[i].matched) {
			luge_put_shell_word(out, "--symbols");
			luge_put_shell_word(out, session->symbol_files.files.items[i].path);
		}
	}
}

char *luge_replay_hint(const struct luge_session *session, struct luge_operands traces,
		       uint32_t pid, uint32_t tid, const struct luge_call *call)
{
	bool has_dash = false;
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);

	fprintf(out, "luge replay --pid %u --thread %u", pid, tid);
	put_time(out, "--from", call->start_ns);
	put_time(out, "--to", LUGE_MAX(call->end_ns, call->start_ns + 1));
	put_inherited_flags(out, session);
	for (size_t i = 0; i < traces.count; i++)
		has_dash |= traces.items[i][0] == '-';
	if (has_dash)
		luge_put_shell_word(out, "--");
	/* All of them, since times count from the start of the earliest. */
	for (size_t i = 0; i < traces.count; i++)
		luge_put_shell_word(out, traces.items[i]);
	return luge_composer_close(&composer);
}
