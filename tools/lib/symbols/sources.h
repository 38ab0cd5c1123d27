/*
 * What the binaries add to a recording: source lines, prototypes, and the names of variables and
 * of stripped functions. Lookups fill caches, so only one thread at a time may make them.
 */
#pragma once

#include "lib/symbols/inlining.h"
#include "lib/symbols/prototype.h"
#include "lib/symbols/variables.h"

struct luge_sources;

/* `extra` may be NULL, and otherwise must outlive the result. Returns NULL when out of memory. */
struct luge_sources *luge_sources_create(const struct luge_symbol_files *extra);

/*
 * Returns -ENOMEM once a lookup has run out of memory, and otherwise 0, as it does for NULL. That
 * lookup and all later ones find nothing, and earlier results stay valid. This does not cover
 * libdw's own pools: libdw ends the process if it cannot grow one.
 */
int luge_sources_error(const struct luge_sources *sources);

/* These do the work of luge_function_source(), luge_function_inlined() and
 * luge_function_prototype(). */
struct luge_source luge_sources_find(struct luge_sources *sources,
				     const struct luge_tracefile_module *origin, uint64_t address);
enum luge_inlined luge_sources_inlined(struct luge_sources *sources,
				       const struct luge_tracefile_module *origin,
				       const char *symbol, uint64_t address);
const struct luge_prototype *luge_sources_prototype(struct luge_sources *sources,
						    const struct luge_tracefile *trace,
						    uint32_t function,
						    const struct luge_tracefile_module *origin,
						    const char *symbol, uint64_t address);

/*
 * If its module was stripped, gives a function the symbols and the kin that it would have had
 * otherwise, where a file of that build tells them. The symbol lasts until the release.
 */
void luge_sources_name(struct luge_sources *sources, const struct luge_tracefile *trace,
		       const struct luge_tracefile_module *module, uint32_t id,
		       struct luge_tracefile_function *function);

/* The module's variable that covers a link-time address, or NULL. It lasts until the release. */
const struct luge_variable *luge_sources_variable(struct luge_sources *sources,
						  const struct luge_tracefile_module *module,
						  uint64_t address);

/* Tells builds apart: by their id, or for want of one by the addresses of all their functions. */
uint64_t luge_sources_build(struct luge_sources *sources, const struct luge_tracefile *trace,
			    const struct luge_tracefile_module *module);

void luge_sources_release(struct luge_sources *sources);
