#include "features/xray_api/default_options.h"

#include <string.h>

#include "features/xray_api/abi.h"
#include "modules/object_file.h"

typedef const char *options_function(void);

/* Because the agent has this, a program that is linked with it exports its own, which comes first.
 */
API(__attribute__((weak)) const char *, default_options, void)
{
	return "";
}

/* A program that was not linked with the agent has it only in its symbol table. LLVM's is weak. */
static options_function *find_unexported(const struct luge_image *executable)
{
	static const char name[] = "__xray_default_options";
	options_function *function = NULL;
	struct luge_symbol symbol;
	struct luge_elf_file file;
	bool may_have_it;

	if (!luge_object_file_open(&file, "", luge_image_fingerprint(executable)))
		return NULL;
	may_have_it = file.symbols.count &&
		      memmem(file.symbols.names, file.symbols.names_bytes, name, sizeof(name));
	for (size_t i = 0; may_have_it && i < file.symbols.count && !function; i++) {
		if (luge_symbols_function(&file.symbols, i, &symbol) &&
		    symbol.binding != STB_WEAK && !strcmp(symbol.name, name) &&
		    luge_image_bytes(executable, symbol.address, 1, PF_X))
			function = (options_function *)(uintptr_t)luge_image_code_at(
				executable, symbol.address);
	}
	luge_object_file_close(&file);
	return function;
}

const char *luge_xray_default_options(const struct luge_image *executable)
{
	const char *options = __xray_default_options();
	options_function *unexported = options && *options ? NULL : find_unexported(executable);

	options = unexported ? unexported() : options;
	return options ? options : "";
}
