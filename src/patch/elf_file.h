/* What only an object's section headers can tell: where its sled map and all its symbols are. */
#pragma once

#include "elf/symbols.h"

/* Everything points into the file's bytes. */
struct luge_elf_file {
	struct luge_image image;
	bool has_sections;
	bool is_bolted;              /* rewritten by LLVM's post-link optimiser */
	bool has_narrow_event_types; /* before LLVM 17, an event's type had 16 bits */
	struct luge_range sled_map;
	struct luge_symbols symbols; /* empty in a stripped file */
};

/*
 * The bytes are aligned for any type, untrusted, and not changed. Returns 0, -ENOEXEC for bytes
 * that are not an executable or a library, or -ENOTSUP for one of another architecture.
 */
int luge_elf_file_parse(struct luge_elf_file *file, const void *bytes, size_t size);
