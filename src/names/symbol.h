/* What compilers and linkers add to a function's symbol. */
#pragma once

#include <stdint.h>

#include "base/text.h"

/* Each says that less of the function is there than the one before does. */
enum luge_clone {
	LUGE_NO_CLONE,
	LUGE_CLONE_WHOLE, /* a copy for some callers: .constprop, .isra, .specialized */
	LUGE_CLONE_PART,  /* .part: the rest after a beginning that may be inlined */
	LUGE_CLONE_COLD,  /* .cold: code that seldom runs, which is no call of the function */
};

struct luge_symbol_parts {
	struct luge_span stem; /* the symbol without its suffixes */
	enum luge_clone clone;
	/* A hash of the suffixes that tell static namesakes apart, as .llvm.N does; or 0. */
	uint64_t uniquifier;
};

struct luge_symbol_parts luge_symbol_split(const char *symbol);

/* A stem of Rust's older mangling without the hash at its end. Any other stays as it is. */
struct luge_span luge_symbol_without_hash(struct luge_span stem);
