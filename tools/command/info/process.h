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

/* tables.c: each table is for a document to take. */
struct luge_table luge_info_list_threads(const struct luge_session *session,
					 const struct luge_tracefile *trace);
struct luge_table luge_info_list_modules(const struct luge_tracefile *trace);
struct luge_table luge_info_list_partial(struct luge_recording *recording,
					 const struct luge_tracefile *trace, size_t limit);
/* A row for each selected process. The session must last until it has been rendered. */
struct luge_table luge_info_list_processes(struct luge_session *session);
void luge_info_add_object(struct luge_session *session, const struct luge_tracefile *trace,
			  struct luge_document *document);

/* text.c */
void luge_info_add_text(struct luge_session *session, const struct luge_tracefile *trace,
			struct luge_document *document);
