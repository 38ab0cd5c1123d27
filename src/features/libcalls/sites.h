/* A site is an instruction that reads an import's slot, only to call the function or jump to it. */
#pragma once

#include "base/bytes.h"
#include "features/libcalls/imports.h"
#include "patch/elf_file.h"
#include "patch/nearby.h"

struct luge_site {
	uint8_t *field; /* the four bytes of the instruction that say where the slot is */
	const struct luge_import *import;
};

struct luge_site_search {
	const struct luge_image *image;
	const struct luge_imports *imports;
	struct luge_bytes found; /* an array of struct luge_site */
};

/* Finds the sites of an object whose sleds are not patched yet. `file` may be NULL. */
void luge_sites_find(struct luge_site_search *search, const struct luge_elf_file *file);

/* Adds a site, if the slot is an import's. */
void luge_sites_add(struct luge_site_search *search, uint8_t *field, uintptr_t slot);

/* The run-time addresses of a range. They are both 0 unless all of it is code that can be read. */
struct luge_addresses luge_sites_code_at(const struct luge_image *image, struct luge_range range);

/* Each architecture defines the rest. */

/* These add the sites in a PLT section, and in a segment that may have any code and some data. */
void luge_sites_scan_plt(struct luge_site_search *search, struct luge_addresses section);
void luge_sites_scan_code(struct luge_site_search *search, struct luge_addresses segment);

/* The site can be moved under a running thread only by a multiple of this power of two. */
uintptr_t luge_site_step_bytes(const struct luge_site *site);

/* Makes the site read the word at this distance from its slot, with one store. */
void luge_site_move(const struct luge_site *site, intptr_t distance);
