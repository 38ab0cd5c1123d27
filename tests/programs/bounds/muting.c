/*
 * Unpatches and patches one function as many times as the argument says, while another thread
 * sleeps, having made one call of that function and one of another.
 */
#include <luge.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "check.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): XRay's API
__attribute__((weak)) int __xray_patch_function(int32_t id);
__attribute__((weak)) int __xray_unpatch_function(int32_t id);
__attribute__((weak)) uintptr_t __xray_function_address(int32_t id);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static pthread_barrier_t both;

TRACED void steady(void)
{
	KEEP();
}

TRACED void switched(void)
{
	KEEP();
}

TRACED void *sleeper(void *argument)
{
	steady();
	switched();
	pthread_barrier_wait(&both);
	pause();
	return argument;
}

UNTRACED int main(int count, char **words)
{
	pthread_t thread;
	int32_t id = 1;

	while (__xray_function_address(id) != (uintptr_t)switched)
		id++;
	pthread_barrier_init(&both, NULL, 2);
	CHECK(!pthread_create(&thread, NULL, sleeper, NULL));
	pthread_barrier_wait(&both);
	for (long i = atol(words[1]); i > 0; i--) {
		CHECK(__xray_unpatch_function(id) == 1);
		switched();
		CHECK(__xray_patch_function(id) == 1);
		switched();
	}
	luge_snapshot();
	puts("ok");
	return 0;
}
