/* Names the return addresses of backtraces. */
#pragma once

#include "lib/recording/recording.h"

enum {
	LUGE_PLACE_BYTES = 1024
};

/* What is known of a return address. The texts are untrusted, and last as long as the trace. */
struct luge_place {
	const struct luge_object_record *object; /* NULL if it is in none */
	const char *path;                        /* likewise */
	const char *symbol;                      /* NULL if none covers it; not demangled */
	uint64_t address;                        /* at link time, if it is in an object */
	uint64_t offset;                         /* from the symbol */
};

/* `at_ns` is a time of the recording: dlclose() frees addresses for other objects. */
struct luge_place luge_place_find(const struct luge_recording *recording,
				  const struct luge_tracefile *trace, uint64_t address,
				  uint64_t at_ns);

/*
 * Writes "symbol+0x1f (libfoo.so)", or "libfoo.so+0x1234" without a symbol, or the bare address
 * outside any object. Long names are cut. Returns `text`, which can have control characters.
 */
const char *luge_place_text(const struct luge_place *place, char text[LUGE_PLACE_BYTES]);
