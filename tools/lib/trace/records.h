/* Parses each type of chunk into the trace. */
#pragma once

#include "lib/trace/loader.h"

/*
 * Takes in one sound chunk, of any type. Returns 0, -EBADMSG if its content makes no sense,
 * -ENOMEM, or -EFBIG past LUGE_ALL_NAMES_MAX_BYTES.
 */
int luge_loader_parse(struct luge_loader *loader, uint64_t offset, const struct luge_chunk *chunk);
