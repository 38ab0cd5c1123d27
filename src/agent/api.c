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
#include "trampolines/events.h"

/* The callback's context is where it puts its result. */
static int run(luge_callback *callback)
{
	int result = 0;

	if (!luge_process_is_active())
		return -ENOSYS;
	return luge_slow_path_enter(callback, &result) ? result : -EBUSY;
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

static void do_start(void *result)
{
	*(int *)result = set_recording(true);
}

static void do_stop(void *result)
{
	*(int *)result = set_recording(false);
}

static void do_snapshot(void *context)
{
	int *result = context;

	if (!luge_config.mode->snapshot)
		*result = -ENOTSUP;
	else if (luge_current_phase() != LUGE_PHASE_OPEN)
		*result = -ECANCELED;
	else
		*result = luge_config.mode->snapshot();
}

static int start(void)
{
	return run(do_start);
}

static int stop(void)
{
	return run(do_stop);
}

static int snapshot(void)
{
	return run(do_snapshot);
}

static void mark(const char *text)
{
	if (text && luge_process_is_active() && luge_process_is_recording() &&
	    luge_config.ring_bytes)
		luge_events_record_mark(text, strnlen(text, LUGE_MARK_MAX_BYTES));
}

LUGE_EXPORT extern const struct luge_api luge_api;
const struct luge_api luge_api = {sizeof(luge_api), start, stop, snapshot, mark};
