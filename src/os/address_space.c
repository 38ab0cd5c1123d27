#include "os/address_space.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "base/macros.h"
#include "os/memory.h"
#include "os/system.h"

/* Thresholds for each priority, as divisors of the limit: 8 means an eighth. */
static const struct {
	unsigned most_taken; /* the most that the agent maps, at all priorities together */
	unsigned least_free; /* the least that must remain free afterwards */
} shares[] = {
	[LUGE_PRIORITY_ESSENTIAL] = {4, 64},
	[LUGE_PRIORITY_THREAD] = {8, 16},
	[LUGE_PRIORITY_GROWTH] = {16, 8},
};

static const struct {
	int resource;
	unsigned field; /* the field of /proc/self/statm that counts against the limit */
} limits[] = {{RLIMIT_AS, 0}, {RLIMIT_DATA, 5}};

static atomic_size_t taken_bytes;
static size_t page_bytes;

void luge_address_space_init(size_t system_page_bytes)
{
	page_bytes = system_page_bytes;
}

/* Returns 0 if /proc is unavailable. Probing with a mapping could make the program's own fail. */
static uint64_t used_bytes(unsigned field)
{
	int fd = luge_file_open("/proc/thread-self/statm", O_RDONLY);
	uint64_t pages = 0;
	char text[128];
	long length;

	if (fd < 0)
		return 0;
	length = LUGE_SYSCALL(read, fd, text, sizeof(text));
	luge_file_close(fd);
	for (long i = 0, spaces = 0; i < length; i++) {
		// NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): read() set it
		if (text[i] == ' ')
			spaces++;
		else if (spaces == (long)field)
			pages = 10 * pages + (unsigned)(text[i] - '0');
	}
	return pages * page_bytes;
}

static bool fits(size_t bytes, size_t total_bytes, enum luge_priority priority)
{
	for (size_t i = 0; i < LUGE_COUNT_OF(limits); i++) {
		uint64_t limit = luge_soft_limit(limits[i].resource);

		if (limit == RLIM64_INFINITY)
			continue;
		if (total_bytes > limit / shares[priority].most_taken ||
		    used_bytes(limits[i].field) + bytes >
			    limit - limit / shares[priority].least_free)
			return false;
	}
	return true;
}

bool luge_address_space_take(size_t bytes, enum luge_priority priority)
{
	/* Add to taken_bytes before checking, so that two threads cannot take the same room. */
	if (fits(bytes, atomic_fetch_add(&taken_bytes, bytes) + bytes, priority))
		return true;
	luge_address_space_give_back(bytes);
	return false;
}

void luge_address_space_give_back(size_t bytes)
{
	atomic_fetch_sub(&taken_bytes, bytes);
}

void *luge_address_space_map(size_t bytes, enum luge_priority priority)
{
	void *pages;

	if (!luge_address_space_take(bytes, priority))
		return NULL;
	pages = luge_memory_map(bytes);
	if (!pages)
		luge_address_space_give_back(bytes);
	return pages;
}

void luge_address_space_unmap(const void *address, size_t bytes)
{
	luge_memory_unmap(address, bytes);
	luge_address_space_give_back(bytes);
}
