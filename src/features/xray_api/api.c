/*
 * The patching part of LLVM's xray_interface.h, for programs that lack its runtime. An executable
 * that has that runtime uses its own definitions.
 */
#include <errno.h>

#include "features/xray_api/objects.h"
#include "modules/patching.h"
#include "modules/registry.h"
#include "modules/repatch.h"
#include "modules/selected.h"
#include "record/process.h"

enum status {
	NOT_INITIALIZED,
	SUCCESS,
	ONGOING,
	FAILED,
};

enum {
	FUNCTION_BITS = 24,
};

struct request {
	/* Returns 0 or a negative errno value. */
	int (*perform)(struct request *request);
	int32_t object;
	int32_t function;
	bool is_whole_object;
	bool patches;
	const void *sled_map;
	uintptr_t answer;
	int error;
};

static void perform_with_lock(void *context)
{
	struct request *request = context;

	request->error = -EBUSY;
	if (luge_registry_lock_patiently()) {
		request->error = request->perform(request);
		luge_registry_unlock();
	}
}

static enum status run(struct request *request)
{
	if (!luge_process_is_active())
		return NOT_INITIALIZED;
	if (!luge_slow_path_enter(perform_with_lock, request) || request->error == -EBUSY)
		return ONGOING;
	/* A recording that has had to stop must not change what the program does. */
	return request->error && request->error != -ECANCELED ? FAILED : SUCCESS;
}

/* Gives 0 if there is no answer. */
static uintptr_t ask(struct request request)
{
	run(&request);
	return request.answer;
}

static int switch_all(struct request *request)
{
	return luge_repatch_set_recording(request->patches);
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

static void check_function(const struct luge_xray_object *object, void *context)
{
	struct request *request = context;
	const struct luge_function *function = luge_xray_object_function(object, request->function);

	if (function)
		request->answer = (uintptr_t)luge_image_code_at(object->image, function->address);
}

static void switch_in_object(const struct luge_xray_object *object, void *context)
{
	struct request *request = context;
	struct luge_functions *table = &object->module->table;

	for (size_t i = 0; request->is_whole_object && i < table->count; i++)
		set_disabled(&table->functions[i], !request->patches);
	if (!request->is_whole_object)
		set_disabled(luge_xray_object_function(object, request->function),
			     !request->patches);
	request->error = luge_patching_refresh(object->module, object->image);
}

static int find_function(struct request *request)
{
	return luge_xray_object_visit(request->object, check_function, request) ? 0 : -ENOENT;
}

static int switch_some(struct request *request)
{
	if (find_function(request) < 0 || (!request->is_whole_object && !request->answer))
		return -ENOENT;
	if (!luge_process_is_recording() && !request->patches)
		return 0;
	luge_islands_vary_tails();
	/* All else is to stay unpatched when recording starts. */
	if (!luge_process_is_recording()) {
		luge_selected.disables_new_modules = true;
		luge_registry_each_module(disable_module, NULL);
	}
	luge_xray_object_visit(request->object, switch_in_object, request);
	return request->error ? request->error : luge_repatch_resume();
}

static void read_function_count(const struct luge_xray_object *object, void *request)
{
	((struct request *)request)->answer = object->function_count;
}

static int count_functions(struct request *request)
{
	return luge_xray_object_visit(request->object, read_function_count, request) ? 0 : -ENOENT;
}

static int count_objects(struct request *request)
{
	request->answer = luge_xray_object_count();
	return 0;
}

static int register_object(struct request *request)
{
	luge_xray_object_register(request->sled_map);
	return 0;
}

static enum status switch_function(int32_t function, int32_t object, bool patches)
{
	return run(&(struct request){switch_some, object, function, .patches = patches});
}

static enum status switch_object(int32_t object, bool patches)
{
	return run(&(struct request){switch_some, object, .is_whole_object = true,
				     .patches = patches});
}

#define API(type, name, ...)                         \
	LUGE_EXPORT type __xray_##name(__VA_ARGS__); \
	type __xray_##name(__VA_ARGS__)

API(int32_t, pack_id, int32_t function, int32_t object)
{
	return (int32_t)((uint32_t)object << FUNCTION_BITS |
			 (uint32_t)function % (1U << FUNCTION_BITS));
}

API(int32_t, unpack_function_id, int32_t id)
{
	return (int32_t)((uint32_t)id % (1U << FUNCTION_BITS));
}

API(int32_t, unpack_object_id, int32_t id)
{
	return (int32_t)((uint32_t)id >> FUNCTION_BITS);
}

API(enum status, patch, void)
{
	return run(&(struct request){switch_all, .patches = true});
}

API(enum status, unpatch, void)
{
	return run(&(struct request){switch_all, .patches = false});
}

API(enum status, patch_object, int32_t object)
{
	return switch_object(object, true);
}

API(enum status, unpatch_object, int32_t object)
{
	return switch_object(object, false);
}

API(enum status, patch_function_in_object, int32_t function, int32_t object)
{
	return switch_function(function, object, true);
}

API(enum status, unpatch_function_in_object, int32_t function, int32_t object)
{
	return switch_function(function, object, false);
}

API(enum status, patch_function, int32_t id)
{
	return switch_function(__xray_unpack_function_id(id), __xray_unpack_object_id(id), true);
}

API(enum status, unpatch_function, int32_t id)
{
	return switch_function(__xray_unpack_function_id(id), __xray_unpack_object_id(id), false);
}

API(uintptr_t, function_address_in_object, int32_t function, int32_t object)
{
	return ask((struct request){find_function, object, .function = function});
}

API(uintptr_t, function_address, int32_t id)
{
	return __xray_function_address_in_object(__xray_unpack_function_id(id),
						 __xray_unpack_object_id(id));
}

API(size_t, max_function_id_in_object, int32_t object)
{
	return ask((struct request){count_functions, .object = object});
}

API(size_t, max_function_id, void)
{
	return __xray_max_function_id_in_object(0);
}

API(size_t, num_objects, void)
{
	return ask((struct request){.perform = count_objects});
}

/* A library built with -fxray-shared calls this as it starts. The agent has patched it by then. */
API(int32_t, register_dso, const void *sled_map)
{
	run(&(struct request){register_object, .sled_map = sled_map});
	/* "Not registered", after which the library does not deregister either. */
	return -1;
}

API(bool, deregister_dso, void)
{
	return true;
}
