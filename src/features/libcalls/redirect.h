/*
 * Sends an object's library calls to stubs. Its sites are moved to a shadow of its GOT: read-only
 * pages near it, which have a stub's address where the GOT has the function's.
 *
 * Callers hold the registry's lock.
 */
#pragma once

#include "patch/elf_file.h"

void luge_redirect_init(void);

/*
 * The caller is in a dl_iterate_phdr() callback. `file` may be NULL. If any code has changed,
 * *changed is set to four bytes of it. Returns 0; or with no code changed, -ENOSPC if the stubs
 * have run out, -ENOMEM, or the reason why the code cannot be made writable.
 */
int luge_redirect_object(const struct luge_image *image, const struct luge_elf_file *file,
			 const uint8_t **changed);

/* Frees the shadow and the stubs of the unloaded object that had these program headers. */
void luge_redirect_release(const void *segments);

/* The feature's restore_object. */
int luge_redirect_restore(const struct luge_image *image);
