#include "clock/vdso.h"

#include <string.h>
#include <sys/auxv.h>

#include "clock/counter.h"
#include "elf/symbols.h"

luge_clock_function *luge_vdso_clock(void)
{
	uintptr_t base = getauxval(AT_SYSINFO_EHDR);
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)base;
	struct luge_symbols symbols;
	struct luge_image image;

	if (!header)
		return NULL;
	/* The vDSO is linked at address 0. */
	image = (struct luge_image){.segments = (const ElfW(Phdr) *)(base + header->e_phoff),
				    .segment_count = header->e_phnum,
				    .load_bias = base};
	symbols = luge_symbols_dynamic(&image);
	for (size_t i = 0; i < symbols.count; i++) {
		struct luge_symbol symbol;

		if (luge_symbols_function(&symbols, i, &symbol) &&
		    !strcmp(symbol.name, luge_vdso_clock_name))
			return (luge_clock_function *)(base + (uintptr_t)symbol.address);
	}
	return NULL;
}
