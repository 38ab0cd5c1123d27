/*
 * The program's handlers. They get the functions that LLVM's runtime would have patched, whatever
 * luge records. So while one is set, the sleds of those functions are held.
 */
#pragma once

#include "features/xray_api/abi.h"
#include "features/xray_api/objects.h"
#include "patch/observer.h"

enum luge_xray_handler_kind {
	LUGE_XRAY_CALL_HANDLER,
	LUGE_XRAY_ARGUMENT_HANDLER,
	LUGE_XRAY_CUSTOM_HANDLER,
	LUGE_XRAY_TYPED_HANDLER,
	LUGE_XRAY_HANDLER_KINDS,
};

/* It is called as the type in abi.h that its kind has. */
typedef void luge_xray_handler(void);

/* Sets one, or with NULL removes it. Returns whether it is in force. Not inside the agent. */
bool luge_xray_handler_set(enum luge_xray_handler_kind kind, luge_xray_handler *handler);

bool luge_xray_has_handlers(void);

/* These need the agent stack and the registry's lock, and return 0 or a negative errno value. */

/* Brings the sleds of all objects up to date with the handlers, and with `is_patched`. */
int luge_xray_handlers_apply(void);
/* The same for one object, where only its `is_patched` has changed. */
int luge_xray_handlers_apply_to(struct luge_xray_object *object, const struct luge_image *image);

/* Internal: what handlers.c and handlers_scalar.c share. */

extern LUGE_HIDDEN luge_xray_handler *_Atomic luge_xray_handlers[LUGE_XRAY_HANDLER_KINDS];
extern LUGE_HIDDEN const struct luge_observer luge_xray_observer;

struct luge_xray_notice {
	enum luge_xray_handler_kind handler_kind;
	luge_xray_handler *handler;
	int32_t id;
	enum luge_sled_kind sled_kind;
	const struct luge_registers *registers;
};

/* Calls the handler, once the vector state is saved. */
void luge_xray_notice_callback(void *notice);
