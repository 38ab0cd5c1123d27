#include "features/xray_api/call.h"

#include <errno.h>

#include "record/process.h"
#include "record/registry_lock.h"

struct call {
	luge_xray_work *work;
	void *context;
	int error;
};

static void work_with_lock(void *context)
{
	struct call *call = context;

	if (luge_registry_lock_patiently()) {
		call->error = call->work(call->context);
		luge_registry_unlock();
	}
}

enum luge_xray_patch_status luge_xray_call(luge_xray_work *work, void *context)
{
	struct call call = {work, context, -EBUSY};

	if (!luge_process_is_active())
		return LUGE_XRAY_NOT_INITIALIZED;
	if (!luge_slow_path_enter(work_with_lock, &call) || call.error == -EBUSY)
		return LUGE_XRAY_ONGOING;
	/* A recording that has had to stop must not change what the program does. */
	return call.error && call.error != -ECANCELED ? LUGE_XRAY_FAILED : LUGE_XRAY_SUCCESS;
}
