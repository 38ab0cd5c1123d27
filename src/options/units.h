/* Quantities as people type them: any letter case, spaces around and before the unit, fractions. */
#pragma once

#include <stdint.h>

#include "base/text.h"

/* Each returns 0, or -EINVAL for text that is malformed, negative or too large. */

/* "4096", "64k", "1.5 MiB". Units are powers of 1024. */
int luge_parse_size(struct luge_span text, uint64_t *bytes);
/* "5us", "1.5 ms", "2min". Only zero may come without a unit. */
int luge_parse_duration(struct luge_span text, uint64_t *ns);
/* "10%", "2.5 %", in parts per million. Only zero may come without the sign. */
int luge_parse_percent(struct luge_span text, uint64_t *ppm);
/* A whole number. */
int luge_parse_count(struct luge_span text, uint64_t *count);
/* The index of a keyword in "one|two|three". */
int luge_parse_choice(struct luge_span text, const char *keywords, unsigned *index);

#define LUGE_SWITCH_CHOICES "on|off"
/* Also 1/0, true/false and yes/no. */
int luge_parse_switch(struct luge_span text, bool *value);
