#include "options/units.h"

#include <errno.h>
#include <string.h>

struct unit {
	const char *name;
	uint64_t scale;
};

struct number {
	uint64_t whole;
	double fraction;
};

static bool starts_with_digit(struct luge_span text)
{
	return text.length && text.text[0] >= '0' && text.text[0] <= '9';
}

static unsigned take_digit(struct luge_span *text)
{
	text->length--;
	return (unsigned)(*text->text++ - '0');
}

/* Consumes a decimal number and the spaces around it. */
static int take_number(struct luge_span *text, struct number *number)
{
	bool has_digits;
	double weight = 1;

	*number = (struct number){0};
	*text = luge_span_trim(*text);
	has_digits = starts_with_digit(*text);
	while (starts_with_digit(*text)) {
		if (__builtin_mul_overflow(number->whole, 10, &number->whole) ||
		    __builtin_add_overflow(number->whole, take_digit(text), &number->whole))
			return -EINVAL;
	}
	if (luge_span_skip(text, ".")) {
		has_digits |= starts_with_digit(*text);
		while (starts_with_digit(*text)) {
			weight /= 10;
			number->fraction += weight * take_digit(text);
		}
	}
	*text = luge_span_trim(*text);
	return has_digits ? 0 : -EINVAL;
}

static int parse(struct luge_span text, const struct unit *units, uint64_t *result)
{
	struct number number;

	if (take_number(&text, &number) < 0)
		return -EINVAL;
	for (const struct unit *unit = units; unit->name; unit++) {
		uint64_t part = (uint64_t)(number.fraction * (double)unit->scale + 0.5);

		if (!luge_span_is(text, unit->name))
			continue;
		if (__builtin_mul_overflow(number.whole, unit->scale, result) ||
		    __builtin_add_overflow(*result, part, result))
			return -EINVAL;
		return 0;
	}
	*result = 0;
	return !text.length && !number.whole && number.fraction == 0 ? 0 : -EINVAL;
}

int luge_parse_size(struct luge_span text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{"", 1},
		{"b", 1},
		{"k", LUGE_KIB},
		{"kb", LUGE_KIB},
		{"kib", LUGE_KIB},
		{"m", LUGE_MIB},
		{"mb", LUGE_MIB},
		{"mib", LUGE_MIB},
		{"g", LUGE_GIB},
		{"gb", LUGE_GIB},
		{"gib", LUGE_GIB},
		{"t", LUGE_GIB << 10},
		{"tb", LUGE_GIB << 10},
		{"tib", LUGE_GIB << 10},
		{NULL, 0},
	};

	return parse(text, units, bytes);
}

int luge_parse_duration(struct luge_span text, uint64_t *ns)
{
	/* The micro sign and the Greek mu look alike, and reports print the first. */
	static const struct unit units[] = {
		{"ns", 1},
		{"us", 1000},
		{"\xc2\xb5s", 1000},
		{"\xce\xbcs", 1000},
		{"ms", 1000000},
		{"s", LUGE_NS_PER_SECOND},
		{"min", 60 * LUGE_NS_PER_SECOND},
		{"h", 3600 * LUGE_NS_PER_SECOND},
		{NULL, 0},
	};

	return parse(text, units, ns);
}

int luge_parse_percent(struct luge_span text, uint64_t *ppm)
{
	static const struct unit units[] = {{"%", 10000}, {NULL, 0}};

	return parse(text, units, ppm);
}

int luge_parse_count(struct luge_span text, uint64_t *count)
{
	struct number number;

	if (take_number(&text, &number) < 0 || text.length || number.fraction != 0)
		return -EINVAL;
	*count = number.whole;
	return 0;
}

int luge_parse_choice(struct luge_span text, const char *keywords, unsigned *index)
{
	for (unsigned i = 0; *keywords; i++) {
		size_t length = strcspn(keywords, "|");
		char word[32] = "";

		memcpy(word, keywords, LUGE_MIN(length, sizeof(word) - 1));
		if (luge_span_is(luge_span_trim(text), word)) {
			*index = i;
			return 0;
		}
		keywords += length + (keywords[length] == '|');
	}
	return -EINVAL;
}

int luge_parse_switch(struct luge_span text, bool *value)
{
	unsigned index;

	if (luge_parse_choice(text, "off|on|0|1|false|true|no|yes", &index) < 0)
		return -EINVAL;
	*value = index % 2;
	return 0;
}
