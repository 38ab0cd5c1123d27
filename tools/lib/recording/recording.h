/*
 * Any number of traces read as one, with their functions merged by module and name. Reading changes
 * no trace, but it adds to `functions`, which only one thread may use.
 */
#pragma once

#include "lib/recording/sampling.h"
#include "lib/symbols/sources.h"
#include "lib/trace/tracefile.h"
#include "options/name_filter.h"

struct luge_selection;

struct luge_named_function {
	char *name;  /* in LUGE_NAME_FULL, or MODULE+0xADDRESS */
	char *label; /* see luge_function_label() */
	/* As in the binary; the same as the name when stripped. Its block holds `identity` too. */
	char *symbol;
	bool has_aliases; /* see names/aliases.h */
	struct luge_span identity;
	const char *module; /* the file name */
	const char *module_path;
	/* Where it was first met; `origin` is NULL if that chunk is lost. */
	const struct luge_tracefile_module *origin;
	const struct luge_libcall *libcall; /* NULL for a function that has sleds */
	uint64_t address;
	uint32_t namesakes; /* tells static functions of one name apart */
	uint32_t original;  /* the id that stands for the function in the trace */
	uint64_t build;  /* 0, unless it has no symbol: an address means nothing in another build */
	bool is_partial; /* it was unpatched or muted for a time; known once a read has begun */
	bool was_muted;  /* likewise */
	LUGE_ARRAY(uint32_t) muted_callees; /* likewise; indexes, of those that it calls itself */
	bool has_clone;                     /* among the ids that have been met */
	bool is_timed; /* its calls read the clock in every sampled trace that has it */
};

/* The module of every library call. Whichever library served it is not recorded. */
#define LUGE_LIBCALL_MODULE "[library]"

/* In place of an index in `functions`. */
#define LUGE_NO_FUNCTION UINT32_MAX

struct luge_recording {
	LUGE_ARRAY(struct luge_tracefile) traces; /* by start time */
	uint64_t start_unix_ns;                   /* the earliest; a read's times count from here */
	LUGE_ARRAY(struct luge_problem) skipped;  /* why files in its folders were left out */
	/* Only those met so far: a read adds each function as it first comes across it. */
	LUGE_ARRAY(struct luge_named_function) functions;
	struct luge_map function_numbers;      /* from a hash to the index plus one */
	struct luge_sampling_summary sampling; /* see luge_recording_note_sampling() */
	/* Where else to look for binaries, or NULL. Set it before the first read. */
	const struct luge_symbol_files *symbol_files;
	struct luge_sources *sources; /* what has been read of them */
	bool lacks_sources;           /* there was no memory for them */
	/*
	 * Set it before the first read to take Rust's namesakes as one function. The instances of a
	 * generic can differ only by hashes, and so cannot be paired between two builds.
	 */
	bool merges_hashed_namesakes;
};

void luge_recording_release(struct luge_recording *recording);

/* Returns -ENOMEM if a name or a source line is missing for lack of memory, and otherwise 0. */
int luge_recording_error(const struct luge_recording *recording);

/*
 * Finds out all but the name of one trace's function id, without adding it to `functions`. Any
 * thread may call it. Returns 0, with a symbol to free, or -ENOMEM.
 */
int luge_recording_identify(struct luge_recording *recording, const struct luge_tracefile *trace,
			    uint32_t id, struct luge_named_function *function);

/* Its name, with whatever tells it from its namesakes, once luge_labels_assign() has run. */
static inline const char *luge_function_label(const struct luge_named_function *function)
{
	return function->label ? function->label : function->name;
}

/* As luge_name_filter_selects(). It looks the function's source up if the filter needs that. */
bool luge_function_is_selected(struct luge_recording *recording, struct luge_name_filter *filter,
			       const struct luge_named_function *function);

/* It is the same for ids that are merged into one function. */
uint64_t luge_function_hash(const struct luge_named_function *function);

/* The index in `functions` for one trace's function id, or LUGE_NO_FUNCTION when out of memory. */
uint32_t luge_recording_function(struct luge_recording *recording,
				 const struct luge_tracefile *trace, uint32_t id);

/* Finds a function of another recording among those met so far. Returns false if it is not. */
bool luge_recording_find(const struct luge_recording *recording,
			 const struct luge_named_function *function, uint32_t *index);

/*
 * The same, but it adds a copy of one that is not there, which still points to the other's module.
 * Returns the index, or LUGE_NO_FUNCTION when out of memory.
 */
uint32_t luge_recording_adopt(struct luge_recording *recording,
			      const struct luge_named_function *function);

/*
 * Marks the functions that were unpatched or muted in the selected processes, adding any not yet
 * met. Returns 0 or -ENOMEM.
 */
int luge_recording_mark_partial(struct luge_recording *recording,
				const struct luge_selection *selection);

/*
 * Sums up the sampling of the selected processes, and marks their timed functions, adding any not
 * yet met. Call it once. Returns 0 or -ENOMEM.
 */
int luge_recording_note_sampling(struct luge_recording *recording,
				 const struct luge_selection *selection);

/* Whether its calls' durations and total are sampled. A mix of clocks counts as sampled. */
static inline bool luge_function_is_sampled(const struct luge_recording *recording,
					    const struct luge_named_function *function)
{
	return recording->sampling.period_ns && !function->is_timed;
}

uint64_t luge_recording_lost_events(const struct luge_recording *recording);

/* The time from the recording's start to that of one of its traces. */
uint64_t luge_recording_start_of(const struct luge_recording *recording,
				 const struct luge_tracefile *trace);

/*
 * Where a function of the recording is defined, according to a file with the build id of the module
 * where it was first met. The text lasts as long as the recording.
 */
struct luge_source luge_function_source(struct luge_recording *recording, uint32_t function);

/* Whether that file shows calls of it that are inlined, and so are missing from its figures. */
enum luge_inlined luge_function_inlined(struct luge_recording *recording, uint32_t function);

/*
 * From the same file as luge_function_source(). Returns NULL if its DWARF says too little, or if
 * the trace is of another build. The result lasts as long as the recording.
 */
const struct luge_prototype *luge_function_prototype(struct luge_recording *recording,
						     const struct luge_tracefile *trace,
						     uint32_t function);

/*
 * The static variable that covers an address of the trace's process, from a file as for
 * luge_function_source(), and the address's offset in it. Returns NULL if none is known.
 */
const struct luge_variable *luge_recording_variable(struct luge_recording *recording,
						    const struct luge_tracefile *trace,
						    uint64_t address, uint64_t *offset);
