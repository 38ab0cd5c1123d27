#include "command/record/outcome.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "command/distortion.h"
#include "command/sampling.h"
#include "command/shell_words.h"
#include "lib/launch/binary.h"
#include "lib/launch/folder.h"
#include "lib/util/composer.h"
#include "lib/util/human.h"
#include "lib/util/now.h"

static void note_ending(const char *path, int wait_status)
{
	bool killed = WIFSIGNALED(wait_status);
	struct luge_header header = {
		.end_ns = luge_now_ns(CLOCK_MONOTONIC),
		.ending = killed ? LUGE_ENDING_SIGNAL : LUGE_ENDING_EXIT,
		.status = (uint32_t)(killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status)),
	};
	size_t first = offsetof(struct luge_header, end_ns);
	size_t bytes = offsetof(struct luge_header, stop_cause) - first;
	int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || pwrite(fd, (const char *)&header + first, bytes, (off_t)first) < 0)
		luge_say("warning: cannot note in %s how the program ended", path);
	if (fd >= 0)
		close(fd);
}

static bool gains_privileges(const char *path)
{
	struct stat status;

	return !stat(path, &status) &&
	       (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
		((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
		(getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

/* What follows the program's name in the explanation. */
static const char *why_no_trace(const char *program)
{
	const char *reason =
		"has no XRay sleds, nor has anything that it loaded or ran; " LUGE_SLED_ADVICE
		"; if it ran a program that has them, that one did not get the agent: put luge record directly before it";
	struct luge_problem ignored;
	struct luge_binary binary;

	if (gains_privileges(program))
		return "is setuid, setgid or has capabilities, so the loader will not preload the agent; trace a copy without them";
	if (luge_binary_open(&binary, program, &ignored) < 0)
		return reason;
	if (!luge_image_segment(&binary.file.image, PT_INTERP))
		reason =
			"is statically linked, so nothing can be preloaded into it; link it without -static";
	else if (binary.functions.count)
		reason =
			"has sleds, but the agent made no trace; see its message above, or add --log info";
	luge_binary_close(&binary);
	return reason;
}

static void explain_no_events(const struct luge_run_summary *summary,
			      const struct luge_outcome *outcome)
{
	const char *program = outcome->program;

	if (!summary->traces)
		luge_say("nothing was recorded: %s %s", program, why_no_trace(program));
	else if (!summary->started_traces)
		luge_say(
			"nothing was recorded: recording was never started; run luge ctl PID start while the program runs, or call luge_start() in it");
	else if (!summary->selected_functions && !summary->lost_events && !summary->warning)
		luge_say(
			"nothing was recorded: the filters left no function to trace; luge list %s shows what they select",
			program);
	else if (summary->warning)
		luge_say("nothing was recorded: %s", summary->warning);
	else if (outcome->attachment)
		luge_say(
			"nothing was recorded: no traced function was called meanwhile; record for longer, or while the program is busy");
	else
		luge_say(
			"nothing was recorded: no traced function was called; widen any filter, or " LUGE_SLED_ADVICE);
}

/* Quotes the text for a shell. */
static char *quoted(const char *path)
{
	struct luge_bytes text = {.allocator = &luge_libc_allocator};

	for (; *path; path++) {
		if (strchr(" \t\"'\\$&|;<>()[]{}*?!#~`", *path))
			luge_bytes_put(&text, "\\", 1);
		luge_bytes_put(&text, path, 1);
	}
	luge_bytes_put_text(&text, "");
	return luge_check_bytes(&text);
}

static char *traces_operand(const struct luge_outcome *outcome,
			    const struct luge_run_summary *summary)
{
	char *operand;
	char *path;

	if (outcome->folder)
		return quoted(outcome->folder);
	if (summary->traces == 1 && summary->own_path)
		return quoted(summary->own_path);
	/* The deepest folder that has no specifier in it. */
	path = luge_xasprintf("%.*s", (int)strcspn(outcome->pattern, "%"), outcome->pattern);
	strrchr(path, '/')[1] = '\0';
	operand = quoted(path);
	free(path);
	return operand;
}

/* The text is to be freed. */
static char *describe_amount(const struct luge_run_summary *summary)
{
	char *processes = luge_xasprintf("%s process%s", luge_human_count(summary->processes).text,
					 summary->processes == 1 ? "" : "es");
	char *amount;

	if (summary->sum_verb)
		amount = luge_xasprintf("%s %s call%s of %s%s", summary->sum_verb,
					luge_human_count(summary->summed_calls).text,
					luge_plural(summary->summed_calls), processes,
					summary->has_earlier_runs ? ", earlier runs included" : "");
	else
		amount = luge_xasprintf("recorded %s%s event%s from %zu thread%s of %s",
					summary->overwritten_events ? "the latest " : "",
					luge_human_count(summary->events).text,
					luge_plural(summary->events), summary->threads,
					luge_plural(summary->threads), processes);
	free(processes);
	return amount;
}

/* The user's own command, with the flag that lowers the cost. The text is to be freed. */
static char *fix_for(const struct luge_outcome *outcome, const struct luge_run_summary *summary)
{
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);

	fputs(summary->sampling.period_ns ? "luge record " LUGE_BUDGET_ADVICE
					  : "luge record --clock sampled",
	      out);
	for (char **word = outcome->flags; *word; word++) {
		bool is_replaced = !summary->sampling.period_ns && word < outcome->arguments;

		if (is_replaced && !strcmp(*word, "--clock") && word + 1 < outcome->arguments)
			word++;
		else if (!is_replaced || strncmp(*word, "--clock=", strlen("--clock=")) != 0)
			luge_put_shell_word(out, *word);
	}
	return luge_composer_close(&composer);
}

/* Frees the clause, which may be NULL. */
static void put_clause(FILE *out, char *clause)
{
	if (clause)
		fprintf(out, "; %s", clause);
	free(clause);
}

static void put_recorded(FILE *out, const struct luge_run_summary *summary)
{
	char *amount = describe_amount(summary);

	fputs(amount, out);
	if (summary->runs)
		fprintf(out, " in %s run%s", luge_human_count(summary->runs).text,
			luge_plural(summary->runs));
	fprintf(out, " (%s)", luge_human_size(summary->bytes).text);
	if (summary->snapshots)
		fprintf(out, ", and %zu snapshot%s", summary->snapshots,
			luge_plural(summary->snapshots));
	if (summary->lost_events)
		fprintf(out, ", and lost %s", luge_human_count(summary->lost_events).text);
	put_clause(out, luge_sampling_text(&summary->sampling));
	put_clause(out, luge_starvation_text(&summary->sampling));
	if (summary->has_budget)
		fprintf(out, "; the budget muted %s function%s",
			luge_human_count(summary->muted_functions).text,
			luge_plural(summary->muted_functions));
	free(amount);
}

/* The tracer's share lacks the pauses, which only a walk would find. */
static void say_what_was_recorded(const struct luge_outcome *outcome,
				  const struct luge_run_summary *summary)
{
	int status = outcome->child.wait_status;
	double share =
		luge_distortion_of_run(&summary->overhead, summary->sampling.period_ns).share;
	bool is_costly = share > 0 && !summary->has_budget;
	/* After a crash, what ran matters more than how long it took. */
	bool advises_fix = is_costly && !WIFSIGNALED(status);
	char *next = advises_fix ? fix_for(outcome, summary) : traces_operand(outcome, summary);
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);
	char *line;

	if (advises_fix)
		fputs("warning: the tracer's cost may distort the ranking; ", out);
	put_recorded(out, summary);
	if (is_costly)
		fprintf(out, "; tracing took %u%% of the run or more, which %s would limit",
			10 * LUGE_MIN((unsigned)(10 * share), 9U), LUGE_BUDGET_ADVICE);
	if (WIFSIGNALED(status))
		fprintf(out, "; the program died of signal %d (%s)", WTERMSIG(status),
			strsignal(WTERMSIG(status)));
	if (advises_fix)
		fprintf(out, "; for truer times, next: %s", next);
	else
		fprintf(out, "; next: luge %s %s",
			WIFSIGNALED(status) && !summary->sum_verb ? "replay --last 20" : "report",
			next);
	line = luge_composer_close(&composer);
	luge_say("%s", line);
	free(line);
	free(next);
}

void luge_outcome_run(struct luge_outcome *outcome, const char *folder, const char *output,
		      struct luge_run_summary *summary)
{
	free(outcome->pattern);
	outcome->pattern = luge_folder_pattern(folder, output);
	setenv("LUGE_OUTPUT", outcome->pattern, 1);
	luge_outcome_begin(outcome);
	outcome->child = luge_child_run(outcome->program, outcome->arguments);
	luge_run_summarise(outcome, summary);
	/* A signal can kill the program after its exit handlers have recorded an ending. */
	if (summary->own_path && !summary->own_is_summed &&
	    (!summary->own_has_ending || WIFSIGNALED(outcome->child.wait_status)))
		note_ending(summary->own_path, outcome->child.wait_status);
	luge_map_release(&outcome->summed_files);
}

void luge_outcome_attach(struct luge_outcome *outcome, const char *folder, const char *output,
			 uint64_t duration_ns, struct luge_run_summary *summary)
{
	outcome->pattern = luge_folder_pattern(folder, output);
	luge_outcome_begin(outcome);
	luge_attachment_record(outcome->attachment, outcome->pattern, duration_ns);
	luge_run_summarise(outcome, summary);
	luge_map_release(&outcome->summed_files);
}

void luge_outcome_report(struct luge_outcome *outcome, struct luge_run_summary *summary)
{
	luge_sampling_check_min_time(luge_sampling_resolution_ns(&summary->sampling),
				     summary->min_ns);
	if (summary->events)
		say_what_was_recorded(outcome, summary);
	else
		explain_no_events(summary, outcome);
	free(outcome->pattern);
	free(summary->warning);
	free(summary->own_path);
}
