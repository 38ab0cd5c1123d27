/* For a page: sketches of each slow call, of the threads behind its waits, and of a typical call.
 */
#pragma once

#include "command/page/page.h"
#include "command/slowest/result.h"

/* Reads those calls again, and adds the part "timelines" with as much detail as fits. */
void luge_timelines_add(struct luge_page *page, struct luge_slowest_result *result,
			const struct luge_query *wanted, size_t max_bytes);
