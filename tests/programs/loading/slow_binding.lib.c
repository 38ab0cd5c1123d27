/* Holds the loader up in the midst of relocating, until overtaking.c lets it go on. */
#include <stdatomic.h>

extern atomic_bool is_binding, may_bind;

static void nothing(void)
{
}

__attribute__((used)) static void (*resolve(void))(void)
{
	is_binding = 1;
	while (!may_bind)
		;
	return nothing;
}

__attribute__((ifunc("resolve"), visibility("hidden"))) void chosen(void);

void call_chosen(void)
{
	chosen();
}
