#include "lib/util/human.h"

#include <stdio.h>
#include <time.h>

#include "base/macros.h"

static struct luge_figure scale(uint64_t amount, double step, const char *const units[4])
{
	struct luge_figure figure;
	double value = (double)amount;
	int unit = 0;
	int decimals;

	for (; value >= 999.5 && unit < 3; unit++)
		value /= step;
	decimals = unit ? (value < 9.995) + (value < 99.95) : 0;
	snprintf(figure.text, sizeof(figure.text), "%.*f %s", decimals, value, units[unit]);
	return figure;
}

struct luge_figure luge_human_duration(uint64_t ns)
{
	return scale(ns, 1000, (const char *const[]){"ns", "us", "ms", "s"});
}

struct luge_figure luge_human_size(uint64_t bytes)
{
	return scale(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB"});
}

struct luge_figure luge_human_count(uint64_t count)
{
	struct luge_figure figure = {""};
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%llu", (unsigned long long)count);
	char *out = figure.text;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return figure;
}

struct luge_figure luge_human_date(uint64_t unix_ns)
{
	time_t seconds = (time_t)(unix_ns / LUGE_NS_PER_SECOND);
	struct luge_figure figure = {""};
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(figure.text, sizeof(figure.text), "%F %T", &parts);
	return figure;
}

const char *luge_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
