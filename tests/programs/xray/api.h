/* XRay's API for C. All is weak, so that a program also links with no runtime, for a preload. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define WEAK __attribute__((weak))

enum {
	SUCCESS = 1,
	FAILED = 3,
};

struct impl {
	int (*init)(size_t, size_t, void *, size_t);
	int (*finalize)(void);
	void (*handler)(int32_t, int);
	int (*flush)(void);
};

struct buffer {
	const void *data;
	size_t bytes;
};

WEAK int __xray_patch(void), __xray_unpatch(void);
WEAK int __xray_patch_function(int), __xray_unpatch_function(int);
WEAK int __xray_patch_object(int), __xray_unpatch_object(int);
WEAK int __xray_patch_function_in_object(int, int), __xray_pack_id(int, int);
WEAK size_t __xray_max_function_id(void), __xray_max_function_id_in_object(int);
WEAK size_t __xray_num_objects(void);
WEAK uintptr_t __xray_function_address(int);

WEAK int __xray_set_handler(void (*)(int32_t, int)), __xray_remove_handler(void);
WEAK int __xray_set_handler_arg1(void (*)(int32_t, int, uint64_t));
WEAK int __xray_remove_handler_arg1(void);
WEAK int __xray_set_customevent_handler(void (*)(void *, size_t));
WEAK int __xray_remove_customevent_handler(void);
WEAK int __xray_set_typedevent_handler(void (*)(size_t, const void *, size_t));
WEAK int __xray_remove_typedevent_handler(void);
WEAK uint16_t __xray_register_event_type(const char *);
__asm__(".weak __xray_CustomEvent, __xray_TypedEvent");

WEAK int __xray_log_register_mode(const char *, struct impl), __xray_log_select_mode(const char *);
WEAK const char *__xray_log_get_current_mode(void);
WEAK void __xray_set_log_impl(struct impl), __xray_remove_log_impl(void);
WEAK int __xray_log_init(size_t, size_t, void *, size_t);
WEAK int __xray_log_init_mode(const char *, const char *);
WEAK int __xray_log_init_mode_bin(const char *, const char *, size_t);
WEAK int __xray_log_finalize(void), __xray_log_flushLog(void);
WEAK void __xray_log_set_buffer_iterator(struct buffer (*)(struct buffer));
WEAK void __xray_log_remove_buffer_iterator(void);
WEAK int __xray_log_process_buffers(void (*)(const char *, struct buffer));

/* Prints a call and its result, for comparison between runtimes. */
#define SHOW(call) printf("%s = %d\n", #call, (int)(call))

/* The id of one of the executable's functions, or 0. */
__attribute__((xray_never_instrument)) static inline int id_of(void (*function)(void))
{
	for (int id = 1; id <= (int)__xray_max_function_id(); id++) {
		if (__xray_function_address(id) == (uintptr_t)function)
			return id;
	}
	return 0;
}
