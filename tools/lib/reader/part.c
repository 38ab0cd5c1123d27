#include "lib/reader/part.h"

#include <stdlib.h>

#include "lib/reader/thread.h"

static int add_batch(struct luge_analysis *analysis, struct luge_batch batch)
{
	return analysis && batch.count ? analysis->ops->add(analysis, batch) : 0;
}

/* Gives the items that were made outside luge_reader_next(). */
static int add_output(struct luge_analysis *analysis, struct luge_reader *reader)
{
	struct luge_batch batch;
	int error = luge_reader_batch(reader, &batch);

	return error ? error : add_batch(analysis, batch);
}

/* Reads up to the halt. A NULL analysis drops the items. */
static bool read_on(struct luge_reader *reader, struct luge_analysis *analysis)
{
	struct luge_batch batch;
	int status;

	while ((status = luge_reader_next(reader, &batch)) > 0) {
		if (add_batch(analysis, batch) < 0)
			return false;
	}
	return !status;
}

static bool read_middle(struct luge_part *part)
{
	const struct luge_part_plan *plan = part->plan;
	struct luge_reader *reader = part->reader;
	struct luge_batch batch;

	part->stretch = *plan->stretch;
	part->stretch.first_slot = plan->first_slot - 1;
	part->stretch.is_dated = false;
	luge_reader_seek(reader, &part->stretch, 1);
	reader->stays_in_thread = true;
	reader->halt = (struct luge_halt){&part->stretch, plan->first_slot};
	/* With no checkpoint nearby, getting to the part would cost more than reading it. */
	if (luge_reader_next(reader, &batch) <= 0 ||
	    plan->first_slot - reader->runs.sequence > plan->end_slot - plan->first_slot ||
	    !read_on(reader, NULL) || !luge_walker_is_settled(&reader->walker))
		return false;
	luge_walker_give_thread(&reader->walker, LUGE_ITEM_THREAD_RESUME, part->stretch.thread);
	part->splice = luge_walker_inherit(&reader->walker, reader->runs.sequence);
	reader->halt.slot = plan->end_slot;
	return !add_output(part->result, reader) && read_on(reader, part->result) &&
	       luge_walker_is_settled(&reader->walker);
}

static int fork_result(struct luge_part *part, const struct luge_analysis *whole)
{
	const struct luge_analysis_ops *ops = whole->ops;

	part->result = calloc(1, ops->fork_bytes);
	if (!part->result)
		return -ENOMEM;
	part->result->ops = ops;
	return ops->init ? ops->init(part->result, whole) : 0;
}

/* Other parts may have held the last descriptors, so the main reader is to try for itself. */
static bool failed_to_open(const struct luge_reader *reader)
{
	const luge_damages *damage = &reader->output.findings.damage;

	for (size_t i = 0; i < damage->count; i++) {
		if (damage->items[i].error)
			return true;
	}
	return false;
}

static bool read_whole(struct luge_part *part)
{
	luge_reader_seek(part->reader, part->plan->stretch, part->plan->whole_count);
	return read_on(part->reader, part->result);
}

void luge_part_read(struct luge_part *part, struct luge_catalog *catalog,
		    const struct luge_analysis *whole)
{
	if ((whole->ops->merge && fork_result(part, whole) < 0) ||
	    luge_reader_open(catalog, &part->reader) < 0)
		return;
	part->reader->is_part = part->reader->infos.has_own_numbers = true;
	if (!part->result)
		part->reader->infos.scope = LUGE_SCOPE_NONE;
	part->is_usable = (part->plan->whole_count ? read_whole(part) : read_middle(part)) &&
			  !failed_to_open(part->reader);
}

bool luge_part_is_next(const struct luge_part_plan *plan, const struct luge_reader *reader)
{
	if (reader->stretch != plan->stretch)
		return false;
	return plan->whole_count ? reader->stage == LUGE_READER_BETWEEN
				 : reader->stage == LUGE_READER_ALONE &&
					   luge_walker_is_settled(&reader->walker);
}

/* Numbering the functions in the order in which the part met them keeps the order of the trace. */
static int merge(struct luge_part *part, struct luge_analysis *whole)
{
	const struct luge_function_infos *infos = &part->reader->infos;
	uint32_t *functions = calloc(infos->origins.count + 1, sizeof(*functions));
	int error = functions ? 0 : -ENOMEM;

	for (size_t i = 0; i < infos->origins.count && !error; i++) {
		struct luge_catalog_entry entry = {0};

		error = luge_catalog_number(infos->catalog, infos->origins.items[i].trace,
					    infos->origins.items[i].id, &entry);
		functions[i] = entry.function;
	}
	if (!error && part->result)
		error = whole->ops->merge(whole, part->result, functions);
	free(functions);
	return error;
}

int luge_part_join(struct luge_part *part, struct luge_reader *reader, struct luge_analysis *whole)
{
	struct luge_reader *other = part->reader;
	struct luge_runs_place place;
	int error;

	if (!part->is_usable ||
	    (!part->plan->whole_count &&
	     part->splice.fingerprint !=
		     luge_walker_fingerprint(&reader->walker, reader->runs.sequence)))
		return 0;
	error = merge(part, whole);
	if (!error)
		error = luge_findings_add(&reader->output.findings, &other->output.findings);
	reader->output.slots_read += other->output.slots_read;
	reader->stretch += part->plan->whole_count;
	if (part->plan->whole_count)
		luge_catalog_forget_before(reader->infos.catalog, reader->stretch[-1].trace);
	if (error || part->plan->whole_count)
		return error;
	place = luge_runs_tell(&other->runs);
	luge_runs_return(&reader->runs, &place);
	luge_walker_take_over(&reader->walker, &other->walker, &part->splice);
	return add_output(whole, reader);
}

void luge_part_release(struct luge_part *part)
{
	luge_reader_close(part->reader);
	if (part->result && part->result->ops->release)
		part->result->ops->release(part->result);
	free(part->result);
	*part = (struct luge_part){.plan = part->plan};
}
