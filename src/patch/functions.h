/* An object's instrumented functions, with their names and sleds. */
#pragma once

#include "base/allocator.h"
#include "format/layout.h"
#include "names/stand_in.h"
#include "options/name_filter.h"
#include "patch/elf_file.h"
#include "patch/sled_map.h"

#define LUGE_BOLT_MESSAGE \
	"%s was rewritten by BOLT, which drops the sleds of each function that it moves, so those cannot be recorded; trace the binary that BOLT was given"

/*
 * A function is stuck if one of its sleds could not be switched, because something else had changed
 * it. Its other sleds are then kept in the same state, since an entry without its exits would give
 * a call a false end.
 */
enum luge_stuck {
	LUGE_NOT_STUCK,
	LUGE_STUCK_ON,
	LUGE_STUCK_OFF, /* takes precedence if sleds are stuck both ways */
};

/* What the features want of a function. Its other sleds keep the fast trampolines. */
enum luge_interest {
	/* Sleds of these kinds call the features' before_event and after_event. */
	LUGE_INTEREST_ENTRY = 1 << 0,
	LUGE_INTEREST_EXIT = 1 << 1,
	LUGE_INTEREST_TAIL = 1 << 2,
	LUGE_INTEREST_CALLS = 1 << 3, /* only that its calls are recorded */
};

struct luge_function {
	uint64_t address; /* at link time */
	/* NULL when stripped. It points into the file or the image, or to a list in `aliases`. */
	const char *symbol;
	uint16_t unit; /* see LUGE_FUNCTION_UNIT_SHIFT */
	uint8_t binding;
	uint8_t interest;         /* enum luge_interest */
	uint8_t written_interest; /* as it was when the bodies of its sleds were written */
	uint8_t disabled_by; /* enum luge_disabled_by: why it is unpatched for now, though it is
				selected */
	uint8_t recorded_disabled_by; /* `disabled_by` as last recorded in the trace */
	uint8_t flags;                /* enum luge_function_flags */
	uint8_t stuck;                /* enum luge_stuck */
	bool is_held;                 /* the observer wants its sleds on: see observer.h */
};

struct luge_sled {
	uint64_t address;           /* at link time */
	uint32_t function;          /* an index */
	uint8_t kind;               /* enum luge_sled_kind */
	uint8_t state;              /* enum luge_sled_state, when the table was read */
	bool is_written : 1;        /* its body is the agent's */
	bool is_held : 1;           /* it is patched for the observer */
	bool is_listed_as_exit : 1; /* the map says so, even if it is a tail sled */
	bool is_on;                 /* it is patched to be recorded */
};

/* Both arrays are in the map's order. */
struct luge_functions {
	struct luge_allocator *allocator;
	struct luge_range map;
	struct luge_function *functions;
	size_t count;
	size_t capacity;
	struct luge_sled *sleds;
	size_t sled_count;
	size_t sled_capacity;
	struct luge_bytes aliases; /* the symbols of the functions that have several */
	uint32_t unexpected_sleds; /* including map entries that could not be read */
	uint32_t foreign_sleds;
	bool has_moved_code; /* BOLT has moved functions, or in a stripped file may have */
	bool has_narrow_event_types;
};

/*
 * Reads the map of `image`. `file` is the same build's file, or NULL if it is not at hand.
 * Returns 0 or -ENOMEM; release the table in either case.
 */
int luge_functions_read(struct luge_functions *table, struct luge_allocator *allocator,
			const struct luge_image *image, const struct luge_elf_file *file);
void luge_functions_release(struct luge_functions *table);

/* Names the functions anew, as from a debug file. Returns 0 or -ENOMEM. */
int luge_functions_rename(struct luge_functions *table, const struct luge_symbols *symbols);

/* With no source. A stripped function has its stand-in name, which is kept in `stand_in`. */
struct luge_candidate luge_function_candidate(const struct luge_function *function,
					      const char *module_path,
					      struct luge_stand_in *stand_in);
bool luge_function_matches(const struct luge_function *function, struct luge_name_filter *filter,
			   const char *module_path);

/* Sets LUGE_FUNCTION_SELECTED where the filter says so, and clears it elsewhere. */
void luge_functions_select(struct luge_functions *table, struct luge_name_filter *filter,
			   const char *module_path);
