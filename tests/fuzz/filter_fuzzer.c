/* The first line is a symbol. The rest is read as a filter file, and as a list of patterns. */
#include <errno.h>

#include "fuzz.h"
#include "options/filter_file.h"

static void select_by_file(const char *symbol, struct luge_span content)
{
	struct luge_problem problem;
	struct luge_name_filter filter;

	luge_name_filter_init(&filter, &luge_libc_allocator);
	if (luge_name_filter_parse_file(&filter, "the-file", content, &problem) < 0)
		REQUIRE(strstr(problem.text, "the-file"));
	else
		REQUIRE(luge_name_filter_selects(
				&filter,
				&(struct luge_candidate){.symbol = symbol,
							 .module_path = "/lib/module.so"}) ||
			filter.count);
	luge_name_filter_release(&filter);
}

static bool select_by_list(const char *symbol, enum luge_verdict verdict, const char *list,
			   size_t *count)
{
	struct luge_name_filter filter;
	bool selected;
	int error;

	luge_name_filter_init(&filter, &luge_libc_allocator);
	error = luge_name_filter_add_list(&filter, verdict, list);
	REQUIRE(!error || error == -E2BIG);
	selected = luge_name_filter_selects(
		&filter,
		&(struct luge_candidate){.symbol = symbol, .module_path = "/lib/module.so"});
	*count = filter.count;
	luge_name_filter_release(&filter);
	return selected;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *symbol = text_of(data, size);
	size_t symbol_length = strcspn(symbol, "\n");
	size_t rest = LUGE_MIN(symbol_length + 1, size);
	bool kept_by_only, kept_by_skip;
	size_t count;

	symbol[symbol_length] = '\0';
	select_by_file(symbol, (struct luge_span){(const char *)data + rest, size - rest});
	kept_by_only = select_by_list(symbol, LUGE_FILTER_ONLY, symbol + rest, &count);
	kept_by_skip = select_by_list(symbol, LUGE_FILTER_SKIP, symbol + rest, &count);
	REQUIRE(count ? kept_by_only != kept_by_skip : kept_by_only && kept_by_skip);
	free(symbol);
	return 0;
}
