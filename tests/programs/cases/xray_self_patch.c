// The program drives the stock runtime itself: its handler must see exactly the calls
// made while it was patched in. A tracer may lose the sleds from then on, but must say so.
// clang: it needs LLVM's runtime
// exit: 0
// calls: self_before=100

#include "check.h"

int __xray_set_handler(void (*)(int, int)), __xray_remove_handler(void), __xray_patch(void),
	__xray_unpatch(void);
static volatile long n, entries;

UNTRACED static void handler(int id, int type)
{
	entries += type == 0;
}

TRACED void self_before(void)
{
	n++;
}

TRACED void self_during(void)
{
	n++;
}

TRACED void self_after(void)
{
	n++;
}

int main(void)
{
	for (int i = 0; i < 100; i++)
		self_before();
	CHECK(__xray_set_handler(handler) == 1 && __xray_patch() == 1);
	for (int i = 0; i < 1000; i++)
		self_during();
	CHECK(__xray_unpatch() == 1 && __xray_remove_handler() == 1);
	for (int i = 0; i < 500; i++)
		self_after();
	CHECK(entries == 1000 && n == 1600);
	puts("ok");
}
