/* The loaded objects, and which of them have been looked at. Callers are inside the agent. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "modules/module.h"
#include "record/registry_lock.h"

/*
 * Called under the lock for each object that has sleds, before it is patched. Returns whether the
 * process is active; if not, the object is left alone.
 */
typedef bool luge_activator(const char *executable, const struct luge_image *image);

void luge_registry_init(luge_activator *activator);

/* Patches the objects that have been loaded since the last call. */
void luge_registry_scan(void);

/* If the process is not active, has the next scan ask the activator again. */
void luge_registry_reconsider(void);

/* If code being made writable up to `end` means that LLVM's runtime wants a module, gives it up. */
void luge_registry_yield_to_llvm(uintptr_t end);

typedef void luge_module_visitor(struct luge_module *module, const char *path,
				 const struct luge_image *image, void *context);

/* Visits the instrumented objects that are loaded. The caller holds the lock. */
void luge_registry_each_module(luge_module_visitor *visitor, void *context);

/*
 * Returns once the loader's list is free, which in a forked child may be never. The helper waits
 * for that with no lock held, rather than later with this one, which fork() needs.
 */
void luge_registry_await_loader(void);

/*
 * Switches all sleds off, and has the features undo their patches. Returns false if any stays. The
 * caller holds the lock. A forked child `is_alone`, and must not wait for the loader's.
 */
bool luge_registry_restore_code(bool is_alone);

/* Warns of the patterns that have matched nothing. */
void luge_registry_report_unmatched(void);
