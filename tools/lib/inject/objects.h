/* The executable and libraries that another process has loaded. */
#pragma once

#include "lib/inject/process.h"
#include "patch/elf_file.h"

enum luge_object_role {
	LUGE_OBJECT_PROGRAM, /* any other */
	LUGE_OBJECT_LIBC,    /* or libpthread or libdl, which were apart before glibc 2.34 */
	LUGE_OBJECT_LOADER,
	LUGE_OBJECT_KERNEL,
	LUGE_OBJECT_ALLOCATOR, /* a library that replaces malloc */
	LUGE_OBJECT_AGENT,
};

struct luge_object {
	uint64_t low;
	uint64_t high;
	uint64_t load_bias;
	char *path; /* it opens the file from here; NULL if the file is a copy of its memory */
	struct luge_elf_file file;
	enum luge_object_role role;
	bool is_apart; /* in another of the loader's namespaces, or not in its list yet */
};

struct luge_objects {
	LUGE_ARRAY(struct luge_object) all;
	const struct luge_object *executable; /* NULL unless glibc's loader has listed it */
};

/* It reads the process's regions anew. */
void luge_objects_read(struct luge_objects *objects, struct luge_process *process);
void luge_objects_release(struct luge_objects *objects);

/* These two return NULL if there is none. */
const struct luge_object *luge_objects_at(const struct luge_objects *objects, uint64_t address);
const struct luge_object *luge_objects_with_role(const struct luge_objects *objects,
						 enum luge_object_role role);

/* These two return the run-time address of an exported symbol, or 0. */
uint64_t luge_object_symbol(const struct luge_object *object, const char *name);
uint64_t luge_objects_libc_symbol(const struct luge_objects *objects, const char *name);

bool luge_object_has_sleds(const struct luge_object *object);
