#include "features/xray_api/handlers.h"

#include <errno.h>

#include "features/xray_api/call.h"
#include "features/xray_api/start.h"
#include "modules/loading.h"
#include "patch/decode.h"
#include "record/process.h"
#include "trampolines/table.h"

/* What the sleds are set up for. It changes under the registry's lock. */
static _Atomic enum {
	WITHOUT_HANDLERS,
	WITH_HANDLERS,
	UNSETTLED,
} sleds_are;

struct pass {
	bool holds;
	int error;
};

void luge_xray_notice_callback(void *context)
{
	const struct luge_xray_notice *notice = context;
	int saved_errno = errno;
	struct luge_user_event event = {0};

	if (luge_sled_is_user_event(notice->sled_kind))
		event = luge_decode_user_event(notice->registers);
	switch (notice->handler_kind) {
	case LUGE_XRAY_ARGUMENT_HANDLER:
		((luge_xray_argument_handler *)notice->handler)(
			notice->id, notice->sled_kind, luge_decode_argument(notice->registers, 0));
		break;
	case LUGE_XRAY_CUSTOM_HANDLER:
		((luge_xray_custom_handler *)notice->handler)((void *)event.address, event.bytes);
		break;
	case LUGE_XRAY_TYPED_HANDLER:
		((luge_xray_typed_handler *)notice->handler)(
			(size_t)event.type, (const void *)event.address, event.bytes);
		break;
	default:
		((luge_xray_call_handler *)notice->handler)(notice->id, notice->sled_kind);
	}
	errno = saved_errno;
}

bool luge_xray_has_handlers(void)
{
	for (size_t kind = 0; kind < LUGE_XRAY_HANDLER_KINDS; kind++) {
		if (luge_xray_handlers[kind])
			return true;
	}
	return false;
}

static void hold(struct luge_xray_object *object, const struct luge_image *image, void *context)
{
	struct luge_functions *table = &object->module->table;
	struct pass *pass = context;
	bool changes = false;
	int error;

	for (size_t i = 0; i < table->count; i++) {
		bool is_held = pass->holds && object->is_patched[i];

		changes |= is_held || table->functions[i].is_held;
		table->functions[i].is_held = is_held;
	}
	if (!changes)
		return;
	error = luge_xray_object_index_sleds(object, image);
	error = error ? error : luge_module_hold(object->module, image);
	pass->error = error ? error : pass->error;
}

/* A fast trampoline would record a sled that is only held, so none may be while those are in. */
int luge_xray_handlers_apply(void)
{
	/* First, so that a thread which sets a handler after it is read here sees this. */
	unsigned before = atomic_exchange(&sleds_are, UNSETTLED);
	struct pass pass = {.holds = luge_xray_has_handlers()};

	if (pass.holds && before != WITH_HANDLERS) {
		luge_observer = &luge_xray_observer;
		pass.error = luge_trampoline_table_set_general(true);
	}
	if (!pass.error)
		luge_xray_objects_each_started(hold, &pass);
	if (!pass.error && !pass.holds && before != WITHOUT_HANDLERS)
		pass.error = luge_trampoline_table_set_general(false);
	if (!pass.error)
		sleds_are = pass.holds ? WITH_HANDLERS : WITHOUT_HANDLERS;
	return pass.error;
}

int luge_xray_handlers_apply_to(struct luge_xray_object *object, const struct luge_image *image)
{
	struct pass pass = {.holds = true};

	if (sleds_are != WITH_HANDLERS)
		return luge_xray_has_handlers() ? luge_xray_handlers_apply() : 0;
	hold(object, image, &pass);
	return pass.error;
}

static int apply(void *context)
{
	(void)context;
	return luge_xray_handlers_apply();
}

bool luge_xray_handler_set(enum luge_xray_handler_kind kind, luge_xray_handler *handler)
{
	if (!luge_xray_is_postponed() && !luge_process_is_active())
		return false;
	luge_xray_handlers[kind] = handler;
	/* While the agent waits nothing is patched, and the first patch applies the handlers. */
	return luge_xray_is_postponed() ||
	       sleds_are == (luge_xray_has_handlers() ? WITH_HANDLERS : WITHOUT_HANDLERS) ||
	       luge_xray_call(apply, NULL) == LUGE_XRAY_SUCCESS;
}

#define HANDLER_API(name, type, kind)                                             \
	API(int, set_##name, type(*handler))                                      \
	{                                                                         \
		return luge_xray_handler_set(kind, (luge_xray_handler *)handler); \
	}                                                                         \
	API(int, remove_##name, void)                                             \
	{                                                                         \
		return luge_xray_handler_set(kind, NULL);                         \
	}

HANDLER_API(handler, luge_xray_call_handler, LUGE_XRAY_CALL_HANDLER)
HANDLER_API(handler_arg1, luge_xray_argument_handler, LUGE_XRAY_ARGUMENT_HANDLER)
HANDLER_API(customevent_handler, luge_xray_custom_handler, LUGE_XRAY_CUSTOM_HANDLER)
HANDLER_API(typedevent_handler, luge_xray_typed_handler, LUGE_XRAY_TYPED_HANDLER)
