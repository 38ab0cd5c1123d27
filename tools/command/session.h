/*
 * What all the commands that read traces have in common: the selection, and the loaded recording.
 */
#pragma once

#include "command/flags.h"
#include "command/reading.h"
#include "lib/analysis/flat_profile.h"
#include "lib/import/maps.h"
#include "lib/load/search.h"
#include "lib/reader/walk.h"
#include "lib/render/render.h"
#include "lib/symbols/debug_files.h"

/* It must not be moved. */
struct luge_session {
	struct luge_selection selection;
	struct luge_symbol_files symbol_files;
	struct luge_xray_maps xray_maps;
	struct luge_recording recording;
	struct luge_reading reading; /* of the selection in the recording */
	struct luge_progress progress;
	/* Of the selected processes, in every recording that was loaded. */
	bool has_overwritten_events;
	enum luge_data_level level; /* the lowest among them */
	bool has_times_somewhere;
	bool lacks_waits; /* some of them cannot tell running from waiting */
	uint64_t off_ns;
	uint64_t resolution_ns;   /* of the coarsest sampling; 0 if all times are exact */
	uint64_t recorded_min_ns; /* the least LUGE_MIN_TIME of a sampled trace, or 0 */
	bool has_stated_data_warnings;
};

#define LUGE_TRACE_HELP                                                                              \
	"TRACE is any number of .luge files or folders of them; the default is " LUGE_DEFAULT_FOLDER \
	"."

/* The entry for a flag table; `format` is an unsigned that gets an enum luge_format. */
#define LUGE_FORMAT_FLAG(format)                                                          \
	{"format",         0,     LUGE_FORMAT_CHOICES, "how to print it (default: text)", \
	 luge_flag_choice, format}

/* The entries for a command whose figures can be of another time, or include library calls. */
#define LUGE_TIME_FLAG(session)                         \
	{"time",                                        \
	 0,                                             \
	 LUGE_TIME_CHOICES,                             \
	 "which time the figures hold (default: wall)", \
	 luge_flag_choice,                              \
	 &(session)->selection.time}
#define LUGE_LIBCALLS_FLAG(session)                                \
	{"libcalls",                                               \
	 0,                                                        \
	 NULL,                                                     \
	 "show library calls apart from their callers' self time", \
	 luge_flag_switch,                                         \
	 &(session)->selection.has_libcalls}

/* Parses the command's own flags, which may be NULL, and the selection flags. */
struct luge_operands luge_session_parse(struct luge_session *session,
					const struct luge_command *command, int argc, char **argv,
					const struct luge_flag *flags);

/* Loads traces into the session's recording, or says why not and exits. */
void luge_session_load(struct luge_session *session, struct luge_operands traces);

/* Exits unless all the selected traces have this level of data. `what` is the command or flag. */
void luge_session_require(const struct luge_session *session, enum luge_data_level level,
			  const char *what);

static inline bool luge_session_has_times(const struct luge_session *session)
{
	return session->level > LUGE_DATA_COUNTS;
}

/* Both read all that is selected, or exit. */
void luge_session_walk(struct luge_session *session, struct luge_visitor *visitor);
void luge_session_profile(struct luge_session *session, struct luge_flat_profile *profile);

/* Of the latest read. */
static inline const struct luge_totals *luge_session_totals(const struct luge_session *session)
{
	return &session->reading.findings.totals;
}

/* The fields that say what a read's times leave out. */
void luge_totals_add_fields(const struct luge_totals *totals, bool has_times,
			    struct luge_document *document);

/* The fields that the JSON of every command begins with. */
void luge_session_add_fields(const struct luge_session *session, struct luge_document *document);

/*
 * Renders the document on standard output, and releases it. Text ends with the data warnings, which
 * luge_session_finish() otherwise puts on standard error.
 */
void luge_session_print(struct luge_session *session, struct luge_document *document,
			enum luge_format format);

/* Says what a read's figures lack, if a profile was full. */
void luge_session_warn_of_unplaced(const struct luge_session *session,
				   const struct luge_totals *totals);

/* For a trace that was read only in part: any of its functions may have been called in the rest. */
void luge_session_match_unread(struct luge_session *session, const struct luge_tracefile *trace);

/* Whether the pattern is the name of a library call, and those are left out. */
bool luge_session_hides(const struct luge_session *session, const struct luge_pattern *pattern);

/* Warns of what the traces lack and of selections that matched nothing, and frees everything. */
void luge_session_finish(struct luge_session *session);
