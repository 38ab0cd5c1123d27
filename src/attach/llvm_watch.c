#include "attach/llvm_watch.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "agent/hooks.h"
#include "elf/llvm_runtime.h"
#include "os/imports.h"
#include "os/memory.h"
#include "record/door.h"

static struct luge_image executable;
static void *original;

/* A thread may call this long after it has read the import, so it needs no variable. */
static int watch_protection(void *address, size_t bytes, int protection)
{
	int error;

	if (luge_door_enter()) {
		luge_before_mprotect(address, bytes, protection);
		luge_door_leave();
	}
	error = luge_memory_protect((uintptr_t)address, bytes, protection);
	if (error)
		errno = -error;
	return error ? -1 : 0;
}

static void *take_over(const char *name, void *current, void *context)
{
	(void)context;
	if (strcmp(name, "mprotect") != 0 || (original && current != original))
		return current;
	original = current;
	return watch_protection;
}

static void *give_back(const char *name, void *current, void *context)
{
	(void)name;
	(void)context;
	return current == watch_protection ? original : current;
}

void luge_llvm_watch_begin(void)
{
	if (!luge_llvm_runtime_is_linked())
		return;
	executable = luge_image_at((const void *)getauxval(AT_ENTRY));
	luge_imports_rebind(&executable, take_over, NULL);
}

void luge_llvm_watch_end(void)
{
	if (original)
		luge_imports_rebind(&executable, give_back, NULL);
}
