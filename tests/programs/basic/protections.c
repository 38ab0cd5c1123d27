/* Prints the permissions of its own mappings, and how many threads it has. */
#include <string.h>
#include <sys/stat.h>

#include "check.h"

int main(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	struct stat tasks;
	char line[4096];

	CHECK(maps && !stat("/proc/self/task", &tasks));
	while (fgets(line, sizeof(line), maps)) {
		const char *permissions = strchr(line, ' ') + 1;

		CHECK(strncmp(permissions, "rwx", 3) != 0);
		if (strstr(line, "/protections\n"))
			printf("%.4s ", permissions);
	}
	fclose(maps);
	printf("\n%d\n", (int)tasks.st_nlink - 2);
}
