#include "command/distortion.h"

#include <stdlib.h>
#include <string.h>

#include "command/shell_words.h"
#include "lib/util/composer.h"
#include "options/settings.h"

/* A symbol of only these is a pattern for itself. */
#define LITERAL_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.$"

/* The earliest, since its command usually started the others. An exact one comes before all. */
static const struct luge_tracefile *trace_to_repeat(const struct luge_session *session)
{
	const struct luge_tracefile *chosen = NULL;

	for (size_t i = 0; i < session->recording.traces.count; i++) {
		const struct luge_tracefile *trace = &session->recording.traces.items[i];

		if (luge_selection_has_process(&session->selection, trace) &&
		    (!chosen || (chosen->sample_period_ns && !trace->sample_period_ns)))
			chosen = trace;
	}
	return chosen;
}

/* The output is left to luge record, and the caller chooses the clock. */
static void put_settings(FILE *out, const struct luge_tracefile *trace)
{
	for (const struct luge_option *option = luge_options; option->variable; option++) {
		const char *value = luge_tracefile_setting(trace, option->variable);

		if (!value || !*value || !strcmp(option->variable, "LUGE_OUTPUT") ||
		    !strcmp(option->variable, "LUGE_CLOCK"))
			continue;
		fprintf(out, " --%s", option->flag);
		luge_put_shell_word(out, value);
	}
}

/* Returns whether there were any to skip. */
static bool put_skips(FILE *out, const struct luge_recording *recording,
		      const struct luge_distortion *distortion)
{
	bool has_any = false;

	for (size_t i = 0; i < distortion->culprit_count; i++) {
		const char *symbol = recording->functions.items[distortion->culprits[i]].symbol;

		if (symbol[strspn(symbol, LITERAL_CHARACTERS)])
			continue;
		fputs(" --skip", out);
		luge_put_shell_word(out, symbol);
		has_any = true;
	}
	return has_any;
}

static char *fix_for(const struct luge_session *session, const struct luge_distortion *distortion)
{
	const struct luge_tracefile *trace = trace_to_repeat(session);
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);

	fputs("luge record --clock sampled", out);
	put_settings(out, trace);
	if (trace->sample_period_ns && !put_skips(out, &session->recording, distortion))
		fputs(" " LUGE_BUDGET_ADVICE, out);
	if (trace->arguments.count && trace->arguments.items[0][0] == '-')
		fputs(" --", out);
	luge_put_shell_word(out,
			    trace->arguments.count ? trace->arguments.items[0] : trace->executable);
	for (size_t i = 1; i < trace->arguments.count; i++)
		luge_put_shell_word(out, trace->arguments.items[i]);
	return luge_composer_close(&composer);
}

struct luge_distortion_warning luge_distortion_warning_of(const struct luge_session *session,
							  struct luge_distortion distortion)
{
	unsigned percent = (unsigned)(100 * distortion.share);

	if (!percent)
		return (struct luge_distortion_warning){0};
	return (struct luge_distortion_warning){
		.text = luge_xasprintf(
			"the ranking may be distorted: about %u%% of this time is the tracer's, and it falls on short calls. For truer times, run:",
			percent),
		.fix = fix_for(session, &distortion),
		.percent = percent,
	};
}

void luge_distortion_warning_release(struct luge_distortion_warning *warning)
{
	free(warning->text);
	free(warning->fix);
}

void luge_distortion_warning_add_text(const struct luge_distortion_warning *warning,
				      struct luge_document *document)
{
	if (!warning->text)
		return;
	luge_document_heading(document, LUGE_STYLE_YELLOW, "Warning: %s", warning->text);
	luge_document_paragraph(document, "  %s", warning->fix);
	luge_document_gap(document);
}

void luge_distortion_warning_say(const struct luge_distortion_warning *warning)
{
	if (warning->text)
		luge_say("warning: %s %s", warning->text, warning->fix);
}

void luge_distortion_warning_add_field(const struct luge_distortion_warning *warning,
				       struct luge_document *document)
{
	if (!warning->text) {
		luge_document_text(document, "distortion", NULL);
		return;
	}
	luge_document_object(document, "distortion");
	luge_document_number(document, "tracer_percent", warning->percent);
	luge_document_text(document, "fix", warning->fix);
	luge_document_end(document);
}
