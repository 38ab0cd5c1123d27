/*
 * Applies one environment entry, and reads its value as each kind of quantity. Then takes the input
 * as a whole environment, and translates XRay's options in it.
 */
#include "format/layout.h"
#include "fuzz.h"
#include "options/output_path.h"
#include "options/settings.h"
#include "options/units.h"
#include "options/xray_options.h"

static void expand_output(const char *pattern)
{
	static const struct luge_output_facts facts = {"/folder", "program", "host", 1, 2};
	char path[PATH_MAX], numbered[PATH_MAX];

	if (luge_output_expand(pattern, &facts, path) < 0)
		return;
	REQUIRE(path[0] == '/');
	if (!luge_output_number(path, 1, numbered))
		REQUIRE(strlen(numbered) == strlen(path) + strlen(".1"));
}

/* A whole number is also a size, and the same one. */
static void read_quantities(struct luge_span text)
{
	uint64_t count, bytes, ns;
	bool is_size = !luge_parse_size(text, &bytes);
	bool is_duration = !luge_parse_duration(text, &ns);

	if (!luge_parse_count(text, &count)) {
		REQUIRE(is_size && bytes == count);
		REQUIRE(is_duration == !count);
	}
}

/* What the translation gives is always a setting that luge accepts. */
static void translate_xray_options(const char *entries, size_t size)
{
	struct luge_bytes out = {.allocator = &luge_libc_allocator};
	struct luge_problem problem = {""};
	struct luge_settings settings;

	luge_settings_init(&settings);
	if (luge_xray_options_translate(
		    (struct luge_input){.data = (const void *)entries, .size = size}, &out,
		    &problem) < 0) {
		REQUIRE(strstr(problem.text, "XRAY_"));
		out.size = 0;
	}
	for (struct luge_input input = {.data = out.data, .size = out.size}; input.size;) {
		const char *entry = luge_input_text(&input);

		REQUIRE(!input.failed && luge_settings_owns(entry));
		/* Any path can be too long. */
		REQUIRE(!luge_settings_apply(&settings, entry, &problem) ||
			strlen(entry) > PATH_MAX / 2);
	}
	luge_bytes_release(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *equals = memchr(data, '=', size);
	char *entry = text_of(data, size);
	struct luge_problem problem = {""};
	struct luge_settings settings;

	luge_settings_init(&settings);
	if (luge_settings_apply(&settings, entry, &problem) < 0)
		REQUIRE(strstr(problem.text, LUGE_VARIABLE_PREFIX));
	REQUIRE(!settings.buffer_bytes || (settings.buffer_bytes >= LUGE_RING_MIN_BYTES &&
					   settings.buffer_bytes <= LUGE_RING_MAX_BYTES));
	expand_output(settings.output);
	if (equals)
		read_quantities((struct luge_span){
			equals + 1, size - (size_t)(equals + 1 - (const char *)data)});
	translate_xray_options(entry, size + 1);
	free(entry);
	return 0;
}
