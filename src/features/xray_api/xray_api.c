/* LLVM's XRay API, for programs that lack its runtime. One that has it uses its own definitions. */
#include "features/xray_api/buffers.h"
#include "features/xray_api/handlers.h"
#include "features/xray_api/objects.h"
#include "features/xray_api/start.h"
#include "record/door.h"
#include "record/process.h"
#include "record/registry_lock.h"

/* A library that is told so does not deregister either. */
#define NOT_REGISTERED (-1)

static void take_in_objects(void *context)
{
	(void)context;
	luge_registry_lock();
	luge_xray_handlers_apply();
	luge_registry_unlock();
}

/* A new object needs its ids before it runs, if there are handlers or buffers to get them. */
static void after_scan(void)
{
	if (luge_xray_has_handlers() || luge_xray_buffers_are_filling())
		luge_slow_path_run(take_in_objects, NULL);
}

/* A library built with -fxray-shared calls this as it starts. */
API(int32_t, register_dso, const void *sled_map)
{
	struct luge_agent_section section;

	if (!luge_door_enter())
		return NOT_REGISTERED;
	if (luge_agent_enter(&section)) {
		luge_registry_lock();
		luge_xray_object_register(sled_map);
		luge_registry_unlock();
		if (luge_process_is_active())
			after_scan();
		luge_agent_leave(&section);
	}
	luge_door_leave();
	return NOT_REGISTERED;
}

API(bool, deregister_dso, void)
{
	return true;
}

static void on_trace(bool is_child)
{
	(void)is_child;
	luge_xray_buffers_enter_process();
}

static void on_buffer(const struct luge_thread_record *thread, const struct luge_slot *slots,
		      size_t count, const struct luge_stack *open)
{
	(void)open;
	luge_xray_buffers_feed(thread, slots, count);
}

const struct luge_feature luge_xray_api_feature = {
	.propose_settings = luge_xray_propose_settings,
	.configure = luge_xray_configure,
	.on_trace = on_trace,
	.on_unload = luge_xray_object_forget,
	.after_scan = after_scan,
	.on_buffer = on_buffer,
};
