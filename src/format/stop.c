#include "format/stop.h"

#include "format/layout.h"

static const struct {
	const char *cause;
	const char *remedy;
} explanations[] = {
	[LUGE_STOP_NONE] = {"the cause is not known", "read the trace with a newer luge"},
	[LUGE_STOP_MAX_SIZE] = {"the trace reached LUGE_MAX_SIZE",
				"raise it, or trace less with LUGE_ONLY or LUGE_SKIP"},
	[LUGE_STOP_FILE_SIZE_LIMIT] = {"the trace reached the file size limit (RLIMIT_FSIZE)",
				       "raise it with ulimit -f"},
	[LUGE_STOP_WRITE] = {"the trace could not be written",
			     "make room, or choose another place with LUGE_OUTPUT"},
	[LUGE_STOP_REOPEN] = {"the program closed the trace, and it could not be opened again",
			      "keep its path reachable for the program, with a descriptor free"},
	[LUGE_STOP_MEMORY] = {"the agent has used all the memory that it may",
			      "raise the limit (ulimit -v), or lower LUGE_BUFFER"},
	[LUGE_STOP_COLLECTOR_LIMIT] =
		{"the trace reached the size that the collector allows",
		 "raise luge collect --max-size, or trace less with LUGE_ONLY or LUGE_SKIP"},
	[LUGE_STOP_UNANSWERED_LIMIT] =
		{"the trace reached the size that it may have without a collector's answer",
		 "keep luge collect running while the program starts"},
	[LUGE_STOP_OBJECT_CLOSED] =
		{"the program closed the memory object, and this system cannot fill it without",
		 "run it with no emulator and allow mremap, or set LUGE_OUTPUT to a file"},
	[LUGE_STOP_MAPPING] = {"the file system cannot map the trace into memory",
			       "set LUGE_OUTPUT to a local file system, such as /tmp"},
};

void luge_stop_describe(struct luge_problem *problem, unsigned cause, int error)
{
	if (cause >= LUGE_COUNT_OF(explanations))
		cause = LUGE_STOP_NONE;
	if (error)
		luge_problem_set(problem, "%s (%s); %s", explanations[cause].cause,
				 luge_error_text(error), explanations[cause].remedy);
	else
		luge_problem_set(problem, "%s; %s", explanations[cause].cause,
				 explanations[cause].remedy);
}
