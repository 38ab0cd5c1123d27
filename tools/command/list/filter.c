#include "command/list/filter.h"

#include <stdlib.h>
#include <string.h>

#include "command/filter_output.h"
#include "lib/util/composer.h"
#include "lib/util/human.h"
#include "lib/write/output.h"

static bool is_listed(const struct luge_debug_view *view, size_t index, enum luge_verdict verdict)
{
	return !(view->named.functions[index].flags & LUGE_FUNCTION_SELECTED) ==
	       (verdict == LUGE_FILTER_SKIP);
}

/* Makes a pattern of each listed symbol, in order, and marks those that match other functions too.
 */
static void find_ambiguous(struct luge_name_filter *symbols, const struct luge_binary *binary,
			   const struct luge_debug_view *view, enum luge_verdict verdict,
			   size_t *pattern_of)
{
	const struct luge_function *functions = binary->functions.functions;

	for (size_t i = 0; i < binary->functions.count; i++) {
		pattern_of[i] = symbols->count;
		if (functions[i].symbol && is_listed(view, i, verdict))
			luge_name_filter_add(symbols, verdict, luge_span_of(functions[i].symbol));
	}
	for (size_t i = 0; i < binary->functions.count; i++) {
		if (!is_listed(view, i, verdict))
			luge_function_matches(&functions[i], symbols, view->path);
	}
}

static const char *soname_of(const struct luge_image *image)
{
	struct luge_symbols symbols = luge_symbols_dynamic(image);
	uint64_t offset = luge_image_dynamic_value(image, DT_SONAME);

	return offset && offset < symbols.names_bytes && !symbols.names[symbols.names_bytes - 1]
		       ? symbols.names + offset
		       : NULL;
}

/* A program runs under its real name, and a library under that of a link to it. */
static char *module_glob(const struct luge_binary *binary, const char *path)
{
	const char *soname = soname_of(&binary->file.image), *given = luge_base_name(path);
	char *real = realpath(path, NULL);
	const char *others[] = {real ? luge_base_name(real) : given, soname ? soname : given};
	bool is_choice = strcmp(others[0], given) != 0 || strcmp(others[1], given) != 0;
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);

	fputs(is_choice ? "{" : "", out);
	luge_filter_output_literal(out, given);
	for (size_t i = 0; is_choice && i < LUGE_COUNT_OF(others); i++) {
		fputc(',', out);
		luge_filter_output_literal(out, others[i]);
	}
	fputs(is_choice ? "}" : "", out);
	free(real);
	return luge_composer_close(&composer);
}

void luge_list_write_filter(const char *path, const struct luge_binary *binary,
			    const struct luge_debug_view *view, enum luge_verdict verdict)
{
	size_t *pattern_of = luge_xcalloc(binary->functions.count, sizeof(*pattern_of)), count = 0;
	FILE *out = luge_filter_output_open(path, NULL, "A selection by luge list", verdict);
	struct luge_bytes name = {.allocator = &luge_libc_allocator};
	char *module = module_glob(binary, view->path);
	struct luge_name_filter symbols;

	luge_name_filter_init(&symbols, &luge_libc_allocator);
	find_ambiguous(&symbols, binary, view, verdict, pattern_of);
	for (size_t i = 0; i < binary->functions.count; i++) {
		const struct luge_function *function = &binary->functions.functions[i];
		unsigned long long address = function->address;
		struct luge_stand_in stand_in;

		if (!is_listed(view, i, verdict))
			continue;
		count++;
		luge_filter_output_begin(
			out,
			luge_name_of(luge_debug_view_candidate(view, i, &stand_in).symbol,
				     LUGE_NAME_FULL, &name)
				.text,
			NULL);
		if (function->symbol)
			luge_filter_output_literal(out, function->symbol);
		else
			fprintf(out, "%s+%#llx", module, address);
		if (function->symbol && pattern_of[i] < symbols.count &&
		    symbols.patterns[pattern_of[i]].matched)
			fprintf(out, " [%#llx]", address);
		fputc('\n', out);
	}
	luge_output_commit_all();
	luge_say("the filter %s %s function%s; give it to the agent as LUGE_FILTER_FILE",
		 verdict == LUGE_FILTER_ONLY ? "selects" : "skips", luge_human_count(count).text,
		 luge_plural(count));
	luge_name_filter_release(&symbols);
	luge_bytes_release(&name);
	free(module);
	free(pattern_of);
}
