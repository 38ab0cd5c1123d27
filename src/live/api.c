/* What include/luge.h calls. */
#include <errno.h>
#include <luge.h>
#include <string.h>
#include <time.h>

#include "clock/clock.h"
#include "config.h"
#include "live/control.h"
#include "live/snapshot.h"
#include "modules/registry.h"
#include "process.h"
#include "queue/cursor.h"
#include "threads/recorder.h"

enum {
	MAX_NAPS = 500,
};

struct call {
	const char *text;
	size_t length;
	uint64_t ticks;
	int result;
};

static int run(luge_job *job, struct call call)
{
	struct luge_guest guest;

	if (!luge_process_is_active())
		return -ENOSYS;
	if (!luge_guest_enter(&guest))
		return -EBUSY;
	call.ticks = luge_clock_ticks();
	luge_process_pause(job, &call);
	luge_guest_leave(&guest);
	return call.result;
}

/*
 * A signal handler may have interrupted what the lock's holder is waiting for, so it gives up in
 * time.
 */
static int set_recording(bool recording)
{
	static const struct timespec nap = {.tv_nsec = 1000000};
	int result;

	for (int naps = 0; !luge_registry_try_lock(); naps++) {
		if (naps == MAX_NAPS)
			return -EBUSY;
		LUGE_SYSCALL(nanosleep, &nap, NULL);
	}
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
	else if (luge_gate_state() != LUGE_GATE_OPEN)
		call->result = -ECANCELED;
	else
		call->result = luge_snapshot_write_now(scratch);
}

static void mark_job(struct luge_scratch *scratch, void *context)
{
	const struct call *call = context;

	if (luge_gate_state() != LUGE_GATE_OPEN)
		return;
	luge_recorder_attach(scratch);
	luge_recorder_mark(scratch, call->text, call->length, call->ticks);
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
