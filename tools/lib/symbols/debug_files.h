/* Finds the binaries and separate debug files of one build, on this machine only. */
#pragma once

#include <libelf.h>

#include "elf/symbols.h"
#include "lib/trace/tracefile.h"

struct luge_build_id {
	const void *bytes;
	size_t size; /* 0 when there is none, which matches nothing */
};

struct luge_build_hex {
	char text[2 * LUGE_BUILD_ID_MAX_BYTES + 1];
};

struct luge_symbol_file {
	char *path;
	uint64_t build; /* luge_build_key() */
	bool is_named;  /* by the user, rather than found in a folder */
	bool matched;   /* by a module of some trace */
};

/* The places that the user added to the usual ones. Zero it to begin. */
struct luge_symbol_files {
	LUGE_ARRAY(struct luge_symbol_file) files;
};

/* The files of one build. Each is NULL if none was found, and otherwise goes to elf_end(). */
struct luge_debug_files {
	Elf *symbols;
	Elf *dwarf;
};

struct luge_build_id luge_module_build_id(const struct luge_tracefile_module *module);
struct luge_build_hex luge_build_hex(struct luge_build_id id);
/* A hash of the id, and 0 for none. */
uint64_t luge_build_key(struct luge_build_id id);

/* Adds a file, or the files in a folder and its subfolders. Returns 0 or a negative errno value. */
int luge_symbol_files_add(struct luge_symbol_files *files, const char *path);
/* Marks the files that belong to a module of the trace. */
void luge_symbol_files_match(struct luge_symbol_files *files, const struct luge_tracefile *trace);
/* Says why a file that the user named is not marked. Returns NULL for any other file. */
const char *luge_symbol_file_mismatch(const struct luge_symbol_file *file);
void luge_symbol_files_release(struct luge_symbol_files *files);

/*
 * Looks in `extra`, which may be NULL, at `path`, where .gnu_debuglink sections lead, and in the
 * system's folder of debug files. Only a regular file with that very build id is taken, so `path`
 * may be untrusted. Returns 0, or -ENOMEM with nothing found.
 */
int luge_debug_files_find(const struct luge_symbol_files *extra, struct luge_build_id id,
			  const char *path, struct luge_debug_files *found);

/* The table of `symbols`. It is empty if there is no such file, or it is of another architecture.
 */
struct luge_symbols luge_debug_files_symbols(const struct luge_debug_files *files);
