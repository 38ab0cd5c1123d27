/* Making a module's sleds what its table and the settings ask for. Callers are as in loading.h. */
#pragma once

#include "modules/module.h"

/* Why a selected function is unpatched for now. */
enum luge_disabled_by {
	LUGE_DISABLED_BY_PROGRAM = 1 << 0,
	LUGE_DISABLED_BY_MUTING = 1 << 1,
	/* Only in recorded_disabled_by: the function is LUGE_STUCK_OFF. */
	LUGE_DISABLED_BY_STUCK_SLED = 1 << 2,
	/* Only in recorded_disabled_by: an earlier load of the module may have had any. */
	LUGE_DISABLED_BY_UNKNOWN = 1 << 7,
};

/* How many sleds the filters and the mode call for. */
uint32_t luge_patching_count(const struct luge_functions *table);

/*
 * Patches and unpatches to match the selection, each function's `disabled_by`, and whether
 * recording is on, and records changes of `disabled_by` in the trace. It warns of a sled that
 * something else has changed, and tries it again at the next call. Returns 0 or a negative errno
 * value.
 */
int luge_patching_refresh(struct luge_module *module, const struct luge_image *image);
/* The same for a module that is new or has been yielded, where the caller has opened the guard. */
void luge_patching_write(struct luge_module *module, const struct luge_image *image);

/* Writes the bodies that the sleds to be recorded or held still lack. The guard is open. */
void luge_patching_write_bodies(struct luge_module *module, const struct luge_image *image);

/* Gives the event sleds the compiler's bodies back. They are off, and no thread is inside one. */
void luge_patching_restore_events(struct luge_module *module, const struct luge_image *image);

/* A body is stale if its function's interest has changed since it was written. */
bool luge_patching_has_stale_bodies(const struct luge_module *module);
/* Those of sleds that are off are written anew before they are next switched on. */
void luge_patching_forget_stale_bodies(struct luge_module *module);
