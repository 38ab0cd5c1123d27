#include "command/reading.h"

#include <sched.h>

#include "lib/trace/damage.h"
#include "lib/util/alloc.h"

static void show_progress(void *context, uint64_t done, uint64_t total)
{
	struct luge_progress *progress = context;

	if (!progress->total)
		luge_progress_begin(progress, total);
	if (done < total) {
		luge_progress_set(progress, done);
		return;
	}
	luge_progress_end(progress);
	progress->total = 0;
}

void luge_reading_init(struct luge_reading *reading, struct luge_recording *recording,
		       struct luge_selection *selection, struct luge_progress *progress)
{
	cpu_set_t cores;

	*reading = (struct luge_reading){
		.recording = recording,
		.selection = selection,
		/* That fails only on a machine with more cores than the set holds. */
		.jobs = sched_getaffinity(0, sizeof(cores), &cores) ? CPU_SETSIZE
								    : CPU_COUNT(&cores),
		.progress = show_progress,
		.context = progress,
	};
}

static struct luge_tracefile *owned(const struct luge_reading *reading,
				    const struct luge_tracefile *trace)
{
	return &reading->recording->traces.items[trace - reading->recording->traces.items];
}

void luge_reading_check(struct luge_reading *reading, int error)
{
	const struct luge_findings *findings = &reading->findings;

	luge_check_memory(error);
	for (size_t i = 0; i < findings->damage.count; i++) {
		const struct luge_damage *damage = &findings->damage.items[i];

		luge_check_memory(luge_tracefile_add_damage(owned(reading, damage->trace), damage));
	}
	for (size_t i = 0; i < findings->threads.count; i++) {
		const struct luge_thread_findings *found = &findings->threads.items[i];

		if (found->is_too_deep)
			luge_tracefile_warn(owned(reading, found->trace),
					    "thread %u has more open calls than luge can follow",
					    found->thread->tid);
	}
}

uint32_t luge_function_index(struct luge_recording *recording, const struct luge_tracefile *trace,
			     uint32_t id)
{
	uint32_t index = luge_recording_function(recording, trace, id);

	if (index == LUGE_NO_FUNCTION)
		luge_fail_out_of_memory();
	return index;
}
