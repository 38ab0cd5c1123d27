/* What the binaries add to a recording: source lines, signatures, and the names of stripped
 * functions. */
#pragma once

#include "lib/recording/recording.h"
#include "lib/symbols/lines.h"
#include "lib/symbols/signature.h"

/*
 * Where a function of the recording is defined, according to a file with the build id of the module
 * where it was first met. The text lasts as long as the recording.
 */
struct luge_source luge_function_source(struct luge_recording *recording, uint32_t function);

/*
 * From the same file. Returns NULL if that says too little, or if the trace is of another build.
 * The result lasts as long as the recording.
 */
const struct luge_signature *luge_function_signature(struct luge_recording *recording,
						     const struct luge_trace *trace,
						     uint32_t function);

/*
 * If its module was stripped, gives a function the symbol and namesakes that it would have had
 * otherwise, where a file of that build tells them. The symbol lasts as long as the recording.
 */
void luge_sources_name(struct luge_recording *recording, const struct luge_trace *trace,
		       const struct luge_trace_module *module,
		       struct luge_trace_function *function);

/* Tells builds apart: by their id, or for want of one by the addresses of all their functions. */
uint64_t luge_sources_build(struct luge_recording *recording, const struct luge_trace *trace,
			    const struct luge_trace_module *module);

void luge_sources_release(struct luge_sources *sources);
