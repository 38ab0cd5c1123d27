/* What `luge slowest` found, and the ways to show it. */
#pragma once

#include "command/sampling.h"
#include "command/session.h"
#include "command/target.h"
#include "command/trigger.h"
#include "lib/analysis/slowest.h"
#include "lib/analysis/values.h"

struct luge_slowest_result {
	struct luge_session session;
	struct luge_operands traces;
	struct luge_target target;
	struct luge_slowest slowest;
	struct luge_missed missed;
	/* Set by luge_slowest_result_drop_unresolved(). */
	size_t unresolved_count;
	bool has_unresolved_typical;
};

const struct luge_named_function *
luge_slowest_result_function(const struct luge_slowest_result *result, uint32_t index);
/* To release. */
struct luge_values luge_slowest_result_values(struct luge_slowest_result *result,
					      const struct luge_slow_call *slow);
/* For the slowest call. Returns NULL if there is none, and otherwise a string to free. */
char *luge_slowest_result_replay_hint(const struct luge_slowest_result *result);

/* The typical call to compare it with, which can be one of no calls. */
const struct luge_typical *luge_slow_call_baseline(const struct luge_slow_call *slow);
/* Nothing says for how much of its time a call on a coroutine was parked, and did not run. */
static inline bool luge_slow_call_can_be_parked(const struct luge_slow_call *slow)
{
	return slow->call.stack_kind == LUGE_STACK_COROUTINE;
}

uint64_t luge_slow_call_excess_ns(const struct luge_slow_call *slow);
/* A triggering call can have begun before the oldest slot that its ring kept. */
bool luge_slow_call_is_partly_covered(const struct luge_slow_call *slow);
uint64_t luge_slow_call_start_ns(const struct luge_slow_call *slow);
/* The call must have a trigger. */
uint64_t luge_slow_call_covered_ns(const struct luge_slow_call *slow);

/* muting.c: why the slowest call may be missing, as a text to free; or NULL if none can be. */
char *luge_slowest_result_doubt(struct luge_slowest_result *result);

/* resolution.c: what the sampled clock can say of the calls. */
/* Takes the calls that samples ranked by chance off the list. */
void luge_slowest_result_drop_unresolved(struct luge_slowest_result *result);
/* What was too short to resolve, and the remedy. Returns NULL if nothing was, or a text to free. */
char *luge_slowest_result_shortfall(const struct luge_slowest_result *result);
/* Of the call's duration; 0 if that is exact. */
uint64_t luge_slowest_result_uncertainty_ns(const struct luge_slowest_result *result,
					    const struct luge_slow_call *slow);
/* For the duration of this call or a typical one, or for the difference. */
bool luge_slowest_result_resolves(const struct luge_slowest_result *result,
				  const struct luge_slow_call *slow, uint64_t ns);
/* Removes the causes that a few samples could have made, with their parts. */
void luge_slowest_result_keep_resolved(const struct luge_slowest_result *result,
				       const struct luge_slow_call *slow, luge_causes *causes);

/* tables.c. The result must last until the document has been rendered. */
struct luge_table luge_slowest_result_list_causes(const struct luge_slowest_result *result,
						  const struct luge_slow_call *slow);
void luge_slowest_result_add_path(const struct luge_slowest_result *result,
				  struct luge_document *document, const char *key,
				  const luge_call_path *path);
/* What JSON and CSV have. */
void luge_slowest_result_add_data(struct luge_slowest_result *result,
				  struct luge_document *document);

/* text.c, likewise. */
void luge_slowest_result_add_text(struct luge_slowest_result *result,
				  struct luge_document *document);
/* Begins a line of a call's description. */
void luge_slowest_add_label(struct luge_document *document, const char *label);
/* The name is shortened to one of so many equal shares of a line. */
void luge_slowest_result_append_name(const struct luge_slowest_result *result,
				     struct luge_document *document, uint32_t function,
				     size_t shares);

/* explanation_text.c and explanation_data.c. */
void luge_slowest_result_add_reason_lines(struct luge_slowest_result *result,
					  const struct luge_slow_call *slow,
					  struct luge_document *document);
void luge_slowest_result_add_reason_fields(struct luge_slowest_result *result,
					   const struct luge_slow_call *slow,
					   struct luge_document *document);

/* notes.c: the texts of a call and of its callees, and the marks that were made during it. */
/* To release. */
struct luge_values luge_slowest_result_callee_values(struct luge_slowest_result *result,
						     const struct luge_slow_call *slow,
						     const struct luge_noted_callee *callee);
/* How long after the call began. */
uint64_t luge_slow_call_offset_ns(const struct luge_slow_call *slow, uint64_t at_ns);
void luge_slowest_result_add_note_lines(struct luge_slowest_result *result,
					const struct luge_slow_call *slow,
					struct luge_document *document);
void luge_slowest_result_add_note_fields(struct luge_slowest_result *result,
					 const struct luge_slow_call *slow,
					 struct luge_document *document);
