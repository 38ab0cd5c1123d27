/* What only an object's section headers can tell: where its sled map and all its symbols are. */
#pragma once

#include "elf/symbols.h"

/*
 * What luge-sleds notes in gcc's code, as terminated texts. One that is not empty has the symbol of
 * a function that got no sleds, a tab, and the reason. An empty one stands for typed events.
 */
#define LUGE_GCC_SECTION ".luge.gcc"

/* Everything points into the file's bytes. */
struct luge_elf_file {
	struct luge_image image;
	bool has_sections;
	bool is_bolted;              /* rewritten by LLVM's post-link optimiser */
	bool has_narrow_event_types; /* before LLVM 17, an event's type had 16 bits */
	struct luge_range sled_map;
	struct luge_symbols symbols; /* empty in a stripped file */
	struct luge_span gcc_notes;  /* LUGE_GCC_SECTION */
};

/*
 * The bytes are aligned for any type, untrusted, and not changed. Returns 0, -ENOEXEC for bytes
 * that are not an executable or a library, or -ENOTSUP for one of another architecture.
 */
int luge_elf_file_parse(struct luge_elf_file *file, const void *bytes, size_t size);
