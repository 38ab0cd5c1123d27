/* Prints glibc's version, any error that dlerror() has from before main(), and the mapped files. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>

#include "check.h"

int main(void)
{
	const char *error = dlerror();
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4096];

	CHECK(maps);
	printf("%s\n%s\n", gnu_get_libc_version(), error ? error : "no error");
	while (fgets(line, sizeof(line), maps)) {
		if (strchr(line, '/'))
			fputs(strchr(line, '/'), stdout);
	}
	return fclose(maps);
}
