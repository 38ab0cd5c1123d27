/* What `luge info` says about one process. */
#pragma once

#include "command/session.h"

const char *luge_info_clock_name(const struct luge_tracefile *trace);
bool luge_info_was_replaced(const struct luge_recording *recording,
			    const struct luge_tracefile *trace);
bool luge_info_has_duration(const struct luge_tracefile *trace);
uint64_t luge_info_count_paths(const struct luge_profile *profile);
const char *luge_info_trigger_function(struct luge_recording *recording,
				       const struct luge_tracefile *trace);

/* tables.c: each table is the caller's to release. */
struct luge_table luge_info_list_threads(const struct luge_session *session,
					 const struct luge_tracefile *trace);
struct luge_table luge_info_list_modules(const struct luge_tracefile *trace);
struct luge_table luge_info_list_partial(struct luge_recording *recording,
					 const struct luge_tracefile *trace, size_t limit);
/* An empty table, for luge_info_add_process() to add rows to. */
struct luge_table luge_info_no_processes(void);
void luge_info_add_process(struct luge_table *table, const struct luge_recording *recording,
			   const struct luge_tracefile *trace);
void luge_info_print_json(struct luge_session *session, const struct luge_tracefile *trace,
			  struct luge_json *json);

/* text.c */
void luge_info_print_text(struct luge_session *session, const struct luge_tracefile *trace);
