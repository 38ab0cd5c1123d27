#include "command/symbol_problems.h"

#include "lib/util/fail.h"

void luge_symbol_problems_print(const struct luge_symbol_files *files,
				const struct luge_sources *sources)
{
	for (size_t i = 0; i < files->files.count; i++) {
		const struct luge_symbol_file *file = &files->files.items[i];
		const char *reason = luge_symbol_file_mismatch(file);

		if (reason)
			luge_say("warning: --symbols %s matches no module: %s", file->path, reason);
	}
	if (luge_sources_error(sources) < 0)
		luge_fail_out_of_memory();
}

const char *luge_flag_symbols(const struct luge_flag *flag, const char *text)
{
	return luge_symbol_files_add(flag->target, text) < 0 ? "a file or folder that can be read"
							     : NULL;
}
