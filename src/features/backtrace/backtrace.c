#include "features/backtrace/backtrace.h"

#include <errno.h>

#include "features/backtrace/finder.h"
#include "features/backtrace/objects.h"
#include "features/backtrace/walk.h"
#include "modules/name_list.h"
#include "patch/decode.h"
#include "record/feature.h"
#include "record/process.h"
#include "record/recorder.h"
#include "record/registry_lock.h"
#include "trace/metadata.h"

static struct luge_name_list names;
static atomic_bool has_started;
/* Set last: a thread that sees it also sees all that a walk needs. */
static atomic_bool is_ready;

static void warn(void *context)
{
	const struct luge_problem *problem = context;

	luge_metadata_warn("LUGE_BACKTRACE is ignored, and the rest is recorded: %s",
			   problem->text);
}

/* Loads libunwind, once, or says why it cannot. It calls dlmopen(), so no lock may be held. */
static void start(void)
{
	struct luge_problem problem;
	luge_signal_set mask;

	if (atomic_exchange(&has_started, true))
		return;
	/* A thread in setuid() waits for this one, with a lock that the loader needs. */
	mask = luge_signals_leave_to_program(luge_signals_admit_sandbox());
	is_ready = !luge_walk_init(&problem);
	luge_signals_restore(mask);
	if (is_ready)
		return;
	luge_registry_lock();
	luge_slow_path_run(warn, &problem);
	luge_registry_unlock();
}

void luge_backtrace_callback(void *registers)
{
	uint32_t function = luge_word_function(luge_decode_word(registers));
	uint64_t sp = luge_decode_sp(registers);
	uintptr_t callers[LUGE_CALLERS_MAX];
	size_t count;

	luge_recorder_attach();
	count = is_ready ? luge_walk_stack(registers, callers) : 0;
	for (uint32_t i = 0; i < count; i++)
		luge_recorder_put(
			luge_slot_make_capture(LUGE_SLOT_CALLER, i, function, sp, callers[i]));
}

static void mark(struct luge_function *function, uint32_t id)
{
	function->interest |= LUGE_INTEREST_ENTRY;
	luge_id_table_set(&luge_backtrace_ids, id, true);
}

static void mark_functions(struct luge_module *module, const struct luge_image *image)
{
	(void)image;
	luge_name_list_each(&names, module, mark);
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	(void)needs;
	luge_name_list_init(&names, "LUGE_BACKTRACE");
	if (luge_name_list_add_all(&names, settings->backtrace, problem) < 0)
		return -EINVAL;
	return settings->backtrace != NULL;
}

const struct luge_feature luge_backtrace_feature = {
	.configure = configure,
	.on_object = luge_objects_describe,
	.on_object_gone = luge_finder_remove,
	.on_module = mark_functions,
	.after_scan = start,
	.before_event = luge_backtrace_record,
};
