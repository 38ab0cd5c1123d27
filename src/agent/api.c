/* What include/luge.h calls. */
#include <errno.h>
#include <luge.h>
#include <string.h>

#include "modules/registry.h"
#include "modules/repatch.h"
#include "queue/cursor.h"
#include "record/config.h"
#include "record/mode.h"
#include "record/process.h"
#include "record/recorder.h"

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
	result = luge_repatch_set_recording(recording);
	luge_registry_unlock();
	return result;
}

static void do_start(void *call)
{
	((struct call *)call)->result = set_recording(true);
}

static void do_stop(void *call)
{
	((struct call *)call)->result = set_recording(false);
}

static void do_snapshot(void *context)
{
	struct call *call = context;

	if (!luge_config.mode->snapshot)
		call->result = -ENOTSUP;
	else if (luge_current_phase() != LUGE_PHASE_OPEN)
		call->result = -ECANCELED;
	else
		call->result = luge_config.mode->snapshot();
}

static void do_mark(void *context)
{
	const struct call *call = context;

	luge_recorder_attach();
	luge_recorder_annotate(
		luge_slot_make_annotation(LUGE_SLOT_MARK, (uint32_t)call->length, 0, 0, 0),
		call->text);
}

static int start(void)
{
	return run(do_start, (struct call){0});
}

static int stop(void)
{
	return run(do_stop, (struct call){0});
}

static int snapshot(void)
{
	return run(do_snapshot, (struct call){0});
}

static void mark(const char *text)
{
	if (text && luge_process_is_recording())
		run(do_mark,
		    (struct call){.text = text, .length = strnlen(text, LUGE_MARK_MAX_BYTES)});
}

LUGE_EXPORT extern const struct luge_api luge_api;
const struct luge_api luge_api = {sizeof(luge_api), start, stop, snapshot, mark};
