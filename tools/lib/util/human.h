/* Figures for people to read. The text lives until the end of the caller's expression. */
#pragma once

#include <stdint.h>

struct luge_figure {
	char text[32];
};

/* Three significant digits: "950 ns", "1.25 ms". */
struct luge_figure luge_human_duration(uint64_t ns);
/* "512 B", "1.25 MiB". */
struct luge_figure luge_human_size(uint64_t bytes);
/* "1,234,567". */
struct luge_figure luge_human_count(uint64_t count);

/* "2026-12-25 08:10:49", in UTC. */
struct luge_figure luge_human_date(uint64_t unix_ns);

/* "" for one, and "s" for any other count. */
const char *luge_plural(uint64_t count);
