/* What include/luge.h calls. */
#include <errno.h>
#include <luge.h>
#include <string.h>

#include "features/control/control.h"
#include "modules/registry.h"
#include "queue/cursor.h"
#include "record/config.h"
#include "record/process.h"
#include "record/recorder.h"
#include "writers/snapshot.h"

struct call {
	const char *text;
	size_t length;
	int result;
};

static int run(luge_callback *callback, struct call call)
{
	if (!luge_process_is_active())
		return -ENOSYS;
	return luge_slow_path_enter(callback, &call) ? call.result : -EBUSY;
}

static int set_recording(bool recording)
{
	int result;

	if (!luge_registry_lock_patiently())
		return -EBUSY;
	result = luge_control_set_recording(recording);
	luge_registry_unlock();
	return result;
}

static void start_job(struct luge_scratch *scratch, void *call)
{
	(void)scratch;
	((struct call *)call)->result = set_recording(true);
}

static void stop_job(struct luge_scratch *scratch, void *call)
{
	(void)scratch;
	((struct call *)call)->result = set_recording(false);
}

static void snapshot_job(struct luge_scratch *scratch, void *context)
{
	struct call *call = context;

	if (luge_config.settings.mode != LUGE_MODE_RING)
		call->result = -ENOTSUP;
	else if (luge_current_phase() != LUGE_PHASE_OPEN)
		call->result = -ECANCELED;
	else
		call->result = luge_snapshot_write_now(scratch);
}

static void mark_job(struct luge_scratch *scratch, void *context)
{
	const struct call *call = context;

	if (luge_current_phase() != LUGE_PHASE_OPEN)
		return;
	luge_recorder_attach(scratch);
	luge_recorder_annotate(
		scratch, luge_slot_make_annotation(LUGE_SLOT_MARK, (uint32_t)call->length, 0, 0, 0),
		call->text);
}

static int start(void)
{
	return run(start_job, (struct call){0});
}

static int stop(void)
{
	return run(stop_job, (struct call){0});
}

static int snapshot(void)
{
	return run(snapshot_job, (struct call){0});
}

static void mark(const char *text)
{
	if (text && luge_config.is_recording)
		run(mark_job,
		    (struct call){.text = text, .length = strnlen(text, LUGE_MARK_MAX_BYTES)});
}

LUGE_EXPORT extern const struct luge_api luge_api;
const struct luge_api luge_api = {sizeof(luge_api), start, stop, snapshot, mark};
