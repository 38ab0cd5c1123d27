#include "names/names.h"

#include "names/demangle.h"
#include "names/symbol.h"
#include "names/syntax.h"

static struct luge_span content_of(const struct luge_bytes *bytes)
{
	return (struct luge_span){(const char *)bytes->data, bytes->size};
}

/* The "Type" of "<Type>" and "<Type as Trait>". */
static struct luge_span self_type_of(struct luge_span group)
{
	struct luge_span type = {group.text + 1, 0};
	struct luge_span rest = {type.text, group.length - 1 - luge_span_ends(group, ">")};

	while (rest.length && !luge_span_begins(rest, " as "))
		type.length += luge_name_take_part(&rest).length;
	return type;
}

static void put_without_arguments(struct luge_span rest, struct luge_bytes *out)
{
	while (rest.length) {
		struct luge_span part;

		/* Rust writes "parse::<u32>", and libiberty "operator< <int>". */
		if (luge_span_begins(rest, "::<"))
			luge_span_skip(&rest, "::");
		if (luge_span_begins(rest, " <"))
			luge_span_skip(&rest, " ");
		part = luge_name_take_part(&rest);
		if (part.text[0] != '<' && !luge_span_begins(part, "[abi:"))
			luge_bytes_put(out, part.text, part.length);
	}
}

void luge_name_put_plain(struct luge_span name, struct luge_bytes *out)
{
	if (luge_span_begins(name, "<") && name.length > 1)
		put_without_arguments(self_type_of(luge_name_take_part(&name)), out);
	put_without_arguments(name, out);
}

/* Leaves the stem itself in `out` if that is not mangled. */
static bool demangle_stem(struct luge_span stem, bool has_parameters, struct luge_bytes *out)
{
	struct luge_bytes copy = {.allocator = out->allocator};
	bool is_demangled;

	if (stem.text[stem.length]) {
		luge_bytes_put(&copy, stem.text, stem.length);
		luge_bytes_put_text(&copy, "");
	}
	is_demangled =
		!copy.failed &&
		luge_demangle(copy.data ? (const char *)copy.data : stem.text, has_parameters, out);
	luge_bytes_release(&copy);
	if (!is_demangled) {
		out->size = 0;
		luge_bytes_put(out, stem.text, stem.length);
	}
	return is_demangled;
}

static void make_plain(struct luge_bytes *name)
{
	struct luge_bytes plain = {.allocator = name->allocator};

	luge_name_put_plain(content_of(name), &plain);
	luge_bytes_release(name);
	*name = plain;
}

/* Rust's newer mangling has a hash in each crate's name. Other symbols need no demangling. */
struct luge_span luge_name_of(const char *symbol, enum luge_name_form form,
			      struct luge_bytes *buffer)
{
	struct luge_span stem =
		form == LUGE_NAME_SUFFIXED ? luge_span_of(symbol) : luge_symbol_split(symbol).stem;

	if (form == LUGE_NAME_IDENTITY && !luge_span_begins(stem, "_R"))
		return luge_symbol_without_hash(stem);
	if (symbol[0] != '_' && !symbol[stem.length])
		return stem;
	if (buffer->failed)
		luge_bytes_release(buffer);
	if (demangle_stem(stem, form == LUGE_NAME_FULL || form == LUGE_NAME_SUFFIXED, buffer) &&
	    form == LUGE_NAME_PLAIN)
		make_plain(buffer);
	luge_bytes_put_text(buffer, "");
	if (buffer->failed)
		return luge_span_of(symbol);
	buffer->size--;
	return content_of(buffer);
}
