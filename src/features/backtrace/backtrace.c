#include "features/backtrace/backtrace.h"

#include "features/backtrace/walk.h"
#include "patch/decode.h"
#include "record/config.h"
#include "record/process.h"
#include "record/recorder.h"
#include "record/registry_lock.h"
#include "trace/metadata.h"

static atomic_bool has_started;
/* Set last: a thread that sees it also sees all that a walk needs. */
static atomic_bool is_ready;

bool luge_backtrace_is_wanted(void)
{
	return luge_process_is_active() && luge_config.settings.backtrace;
}

static void warn(struct luge_scratch *scratch, void *context)
{
	const struct luge_problem *problem = context;

	(void)scratch;
	luge_metadata_warn("LUGE_BACKTRACE is ignored, and the rest is recorded: %s",
			   problem->text);
}

void luge_backtrace_start(void)
{
	struct luge_problem problem;

	if (!luge_backtrace_is_wanted() || atomic_exchange(&has_started, true))
		return;
	is_ready = !luge_walk_init(&problem);
	if (is_ready)
		return;
	luge_registry_lock();
	luge_slow_path_run(warn, &problem);
	luge_registry_unlock();
}

void luge_backtrace_record(struct luge_scratch *scratch, const struct luge_registers *registers)
{
	uint32_t function = luge_word_function(luge_decode_word(registers));
	uint64_t sp = luge_decode_sp(registers);
	uintptr_t callers[LUGE_CALLERS_MAX];
	size_t count = is_ready ? luge_walk_stack(registers, callers) : 0;

	for (uint32_t i = 0; i < count; i++)
		luge_recorder_put(scratch, luge_slot_make_capture(LUGE_SLOT_CALLER, i, function, sp,
								  callers[i]));
}
