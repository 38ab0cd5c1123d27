#include "lib/launch/debug_view.h"

#include "lib/util/fail.h"

/* Its names stay the binary's own, unless that is stripped and a debug file has them. */
static void name_functions(struct luge_debug_view *view, const struct luge_binary *binary)
{
	struct luge_symbols symbols = luge_debug_files_symbols(&view->files);
	struct luge_functions *named = &view->named;

	*named = (struct luge_functions){.allocator = &luge_libc_allocator,
					 .count = binary->functions.count};
	luge_check_memory(luge_reserve(named->allocator, (void *)&named->functions,
				       &named->capacity, named->count + 1,
				       sizeof(*named->functions)));
	for (size_t i = 0; i < named->count; i++)
		named->functions[i] = binary->functions.functions[i];
	if (!binary->file.symbols.count && symbols.count)
		luge_check_memory(luge_functions_rename(named, &symbols));
}

void luge_debug_view_open(struct luge_debug_view *view, const struct luge_binary *binary,
			  const char *path, const struct luge_symbol_files *extra,
			  bool wants_sources)
{
	struct luge_span id = luge_image_build_id(&binary->file.image);

	*view = (struct luge_debug_view){.path = path};
	if (wants_sources || !binary->file.symbols.count)
		luge_check_memory(luge_debug_files_find(
			extra,
			(struct luge_build_id){id.text,
					       LUGE_MIN(id.length, LUGE_BUILD_ID_MAX_BYTES)},
			path, &view->files));
	name_functions(view, binary);
	if (wants_sources && view->files.dwarf)
		luge_check_memory(luge_lines_open(view->files.dwarf, extra, &view->lines));
}

void luge_debug_view_close(struct luge_debug_view *view)
{
	luge_lines_close(view->lines);
	luge_functions_release(&view->named);
	elf_end(view->files.dwarf);
	elf_end(view->files.symbols);
}

struct luge_candidate luge_debug_view_candidate(const struct luge_debug_view *view, size_t index,
						struct luge_stand_in *stand_in)
{
	struct luge_candidate candidate =
		luge_function_candidate(&view->named.functions[index], view->path, stand_in);
	struct luge_source source = {0};

	if (view->lines)
		luge_check_memory(luge_lines_find(view->lines, candidate.address, &source));
	candidate.file = source.file;
	candidate.line = source.line;
	return candidate;
}
