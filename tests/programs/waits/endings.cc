// Slow calls that do not end by returning. The argument names the one to make.
#include <csetjmp>
#include <cstring>
#include <ctime>

#include "check.h"

static std::jmp_buf landing;

TRACED void fail(bool jumps)
{
	usleep(50000);
	if (jumps)
		std::longjmp(landing, 1); // NOLINT(cert-err52-cpp)
	throw 1;
}

TRACED void request(bool jumps)
{
	fail(jumps);
	KEEP();
}

TRACED void afterwards()
{
	KEEP();
}

UNTRACED static void untraced(long microseconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do
		clock_gettime(CLOCK_MONOTONIC, &now);
	while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
	       microseconds);
}

TRACED void delegate(long microseconds)
{
	[[clang::musttail]] return untraced(microseconds);
}

int main(int argc, char **argv)
{
	const char *scene = argv[argc - 1];

	try {
		if (!std::strcmp(scene, "delegate")) {
			for (long i = 0; i < 3; i++)
				delegate(i == 1 ? 80000 : 0);
		} else if (!setjmp(landing)) { // NOLINT(cert-err52-cpp)
			request(!std::strcmp(scene, "longjmp"));
		}
	} catch (int) {
		KEEP();
	}
	afterwards();
	return 0;
}
