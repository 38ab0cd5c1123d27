/* What the programs about library calls share. */
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>

#include "check.h"

struct scene {
	const char *name;
	void (*play)(void);
};

/* Prints a call that the trace must have next: its name, its arguments, and "=" and its result. */
#define EXPECT(format, ...) printf("call " format "\n", ##__VA_ARGS__)
#define ADDRESS(pointer) ((long)(pointer))

/* Plays the scene that the first argument names. */
#define SCENES(...)                                                               \
	int main(int count, char **arguments)                                     \
	{                                                                         \
		static const struct scene scenes[] = {__VA_ARGS__, {NULL, NULL}}; \
		const struct scene *scene = scenes;                               \
                                                                                  \
		CHECK(count > 1);                                                 \
		while (scene->name && strcmp(scene->name, arguments[1]) != 0)     \
			scene++;                                                  \
		CHECK(scene->name);                                               \
		scene->play();                                                    \
		puts("ok");                                                       \
		return 0;                                                         \
	}
#define SCENE(name) {#name, name}

/* Whether the thread sleeps in the kernel. It makes no call that is recorded by default. */
UNTRACED static inline bool is_asleep(pid_t thread)
{
	char path[64], text[256] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", thread);
	file = fopen(path, "r");
	CHECK(file && fscanf(file, "%255[^\n]", text) == 1);
	fclose(file);
	return strrchr(text, ')')[2] == 'S';
}

UNTRACED static inline void await_sleep(pid_t thread)
{
	while (!is_asleep(thread))
		sched_yield();
}
