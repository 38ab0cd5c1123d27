/* The types of LLVM's xray_interface.h and xray_log_interface.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* Begins the definition of an exported function, whose name has LLVM's prefix. */
#define API(type, name, ...)                         \
	LUGE_EXPORT type __xray_##name(__VA_ARGS__); \
	type __xray_##name(__VA_ARGS__)

enum luge_xray_patch_status {
	LUGE_XRAY_NOT_INITIALIZED,
	LUGE_XRAY_SUCCESS,
	LUGE_XRAY_ONGOING,
	LUGE_XRAY_FAILED,
};

enum luge_xray_log_status {
	LUGE_XRAY_LOG_UNINITIALIZED,
	LUGE_XRAY_LOG_INITIALIZING,
	LUGE_XRAY_LOG_INITIALIZED,
	LUGE_XRAY_LOG_FINALIZING,
	LUGE_XRAY_LOG_FINALIZED,
};

enum luge_xray_flush_status {
	LUGE_XRAY_NOT_FLUSHING,
	LUGE_XRAY_FLUSHING,
	LUGE_XRAY_FLUSHED,
};

enum luge_xray_register_status {
	LUGE_XRAY_REGISTERED,
	LUGE_XRAY_DUPLICATE_MODE,
	LUGE_XRAY_MODE_NOT_FOUND,
	LUGE_XRAY_INCOMPLETE_IMPL,
};

/* A handler's `kind` is an enum luge_sled_kind. */
typedef void luge_xray_call_handler(int32_t id, int kind);
typedef void luge_xray_argument_handler(int32_t id, int kind, uint64_t argument);
typedef void luge_xray_custom_handler(void *payload, size_t bytes);
typedef void luge_xray_typed_handler(size_t type, const void *payload, size_t bytes);

/* An implementation of a logging mode. */
struct luge_xray_impl {
	enum luge_xray_log_status (*init)(size_t buffer_bytes, size_t buffer_count, void *config,
					  size_t config_bytes);
	enum luge_xray_log_status (*finalize)(void);
	luge_xray_call_handler *handler;
	enum luge_xray_flush_status (*flush)(void);
};

struct luge_xray_buffer {
	const void *data;
	size_t bytes;
};

/* Gives the buffer after this one. The first follows an empty one, and an empty one the last. */
typedef struct luge_xray_buffer luge_xray_iterator(struct luge_xray_buffer previous);
