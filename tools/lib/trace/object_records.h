/* Parses the chunks that list loaded objects and their symbols. */
#pragma once

#include "lib/trace/loader.h"

/* Each takes in the payload of a chunk, and returns what luge_loader_parse() does. */
int luge_objects_parse(struct luge_loader *loader, struct luge_input *input);
int luge_objects_parse_symbols(struct luge_loader *loader, struct luge_input *input);

/* Once the trace is calibrated. */
void luge_objects_make_even(struct luge_tracefile *trace);
