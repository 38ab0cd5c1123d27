/* The patching part of LLVM's xray_interface.h. It switches both the recording and the handlers. */
#include "features/xray_api/patching.h"

#include <errno.h>

#include "features/xray_api/call.h"
#include "features/xray_api/handlers.h"
#include "features/xray_api/objects.h"
#include "features/xray_api/start.h"
#include "modules/patching.h"
#include "modules/registry.h"
#include "modules/repatch.h"
#include "modules/selected.h"
#include "record/process.h"

struct request {
	int32_t object;
	int32_t function;
	bool is_whole_object;
	bool patches;
	uintptr_t answer;
	int error;
};

/* Recording is off only because a mode has been finalised. Under the registry's lock. */
static bool is_suspended;

int luge_xray_suspend_recording(void)
{
	if (!luge_process_is_recording())
		return 0;
	is_suspended = true;
	return luge_repatch_set_recording(false);
}

int luge_xray_resume_recording(void)
{
	if (!is_suspended)
		return 0;
	is_suspended = false;
	return luge_repatch_resume();
}

static enum luge_xray_patch_status run(luge_xray_work *work, struct request *request)
{
	luge_xray_wake();
	return luge_xray_call(work, request);
}

/* Gives 0 if there is no answer. */
static uintptr_t ask(luge_xray_work *work, struct request request)
{
	run(work, &request);
	return request.answer;
}

static void mark_object(struct luge_xray_object *object, const struct luge_image *image,
			void *context)
{
	const struct request *request = context;

	(void)image;
	memset(object->is_patched, request->patches, object->module->table.count);
}

/* Sleds that are recorded can be held and let go without a write, so recording is the outer one. */
static int switch_all(void *context)
{
	struct request *request = context;
	int error = request->patches ? luge_repatch_set_recording(true) : 0, hold_error;

	is_suspended = false;
	luge_xray_objects_each_started(mark_object, request);
	hold_error = luge_xray_handlers_apply();
	if (!request->patches)
		error = luge_repatch_set_recording(false);
	return hold_error ? hold_error : error;
}

static void set_disabled(struct luge_function *function, bool is_disabled)
{
	function->disabled_by &= (uint8_t)~LUGE_DISABLED_BY_PROGRAM;
	function->disabled_by |= is_disabled ? LUGE_DISABLED_BY_PROGRAM : 0;
}

static void disable_module(struct luge_module *module, const char *path,
			   const struct luge_image *image, void *context)
{
	(void)path;
	(void)image;
	(void)context;
	for (size_t i = 0; i < module->table.count; i++)
		set_disabled(&module->table.functions[i], true);
}

static void check_function(struct luge_xray_object *object, const struct luge_image *image,
			   void *context)
{
	struct request *request = context;
	int64_t index = luge_xray_function_index(object, request->function);

	if (index >= 0)
		request->answer = (uintptr_t)luge_image_code_at(
			image, object->module->table.functions[index].address);
}

static void switch_in_object(struct luge_xray_object *object, const struct luge_image *image,
			     void *context)
{
	struct request *request = context;
	struct luge_functions *table = &object->module->table;
	size_t first = 0, end = table->count;
	int hold_error;

	if (!request->is_whole_object) {
		first = (size_t)luge_xray_function_index(object, request->function);
		end = first + 1;
	}
	for (size_t i = first; i < end; i++) {
		object->is_patched[i] = request->patches;
		set_disabled(&table->functions[i], !request->patches);
	}
	hold_error = luge_xray_handlers_apply_to(object, image);
	request->error = luge_patching_refresh(object->module, image);
	request->error = hold_error ? hold_error : request->error;
}

static int find_function(void *context)
{
	struct request *request = context;

	return luge_xray_object_visit(request->object, check_function, request) ? 0 : -ENOENT;
}

static int switch_some(void *context)
{
	struct request *request = context;
	bool starts = request->patches && !luge_process_is_recording() && !is_suspended;

	if (find_function(request) < 0 || (!request->is_whole_object && !request->answer))
		return -ENOENT;
	luge_islands_vary_tails();
	/* All else is to stay unpatched when recording starts. */
	if (starts) {
		luge_selected.disables_new_modules = true;
		luge_registry_each_module(disable_module, NULL);
	}
	luge_xray_object_visit(request->object, switch_in_object, request);
	if (request->error || !(starts || luge_process_is_recording()))
		return request->error;
	return luge_repatch_resume();
}

static void read_function_count(struct luge_xray_object *object, const struct luge_image *image,
				void *request)
{
	(void)image;
	((struct request *)request)->answer = luge_xray_function_count(object);
}

static int count_functions(void *context)
{
	struct request *request = context;

	return luge_xray_object_visit(request->object, read_function_count, request) ? 0 : -ENOENT;
}

static int count_objects(void *request)
{
	luge_xray_objects_each(NULL, NULL);
	((struct request *)request)->answer = luge_xray_object_count;
	return 0;
}

static enum luge_xray_patch_status switch_function(int32_t function, int32_t object, bool patches)
{
	return run(switch_some, &(struct request){object, function, .patches = patches});
}

static enum luge_xray_patch_status switch_object(int32_t object, bool patches)
{
	return run(switch_some,
		   &(struct request){object, .is_whole_object = true, .patches = patches});
}

API(int32_t, pack_id, int32_t function, int32_t object)
{
	return (int32_t)luge_xray_pack((uint32_t)object, (uint32_t)function);
}

API(int32_t, unpack_function_id, int32_t id)
{
	return (int32_t)luge_xray_function_in((uint32_t)id);
}

API(int32_t, unpack_object_id, int32_t id)
{
	return (int32_t)luge_xray_object_in((uint32_t)id);
}

API(enum luge_xray_patch_status, patch, void)
{
	return run(switch_all, &(struct request){.patches = true});
}

API(enum luge_xray_patch_status, unpatch, void)
{
	return run(switch_all, &(struct request){.patches = false});
}

API(enum luge_xray_patch_status, patch_object, int32_t object)
{
	return switch_object(object, true);
}

API(enum luge_xray_patch_status, unpatch_object, int32_t object)
{
	return switch_object(object, false);
}

API(enum luge_xray_patch_status, patch_function_in_object, int32_t function, int32_t object)
{
	return switch_function(function, object, true);
}

API(enum luge_xray_patch_status, unpatch_function_in_object, int32_t function, int32_t object)
{
	return switch_function(function, object, false);
}

API(enum luge_xray_patch_status, patch_function, int32_t id)
{
	return switch_function(__xray_unpack_function_id(id), __xray_unpack_object_id(id), true);
}

API(enum luge_xray_patch_status, unpatch_function, int32_t id)
{
	return switch_function(__xray_unpack_function_id(id), __xray_unpack_object_id(id), false);
}

API(uintptr_t, function_address_in_object, int32_t function, int32_t object)
{
	return ask(find_function, (struct request){.object = object, .function = function});
}

API(uintptr_t, function_address, int32_t id)
{
	return __xray_function_address_in_object(__xray_unpack_function_id(id),
						 __xray_unpack_object_id(id));
}

API(size_t, max_function_id_in_object, int32_t object)
{
	return ask(count_functions, (struct request){.object = object});
}

API(size_t, max_function_id, void)
{
	return __xray_max_function_id_in_object(0);
}

API(size_t, num_objects, void)
{
	return ask(count_objects, (struct request){0});
}
