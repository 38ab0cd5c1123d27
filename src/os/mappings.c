#include "os/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/macros.h"
#include "os/system.h"

struct reader {
	int fd;
	size_t next;
	size_t size;
	char text[1024];
};

/* Returns '\0' at the end. */
static char take(struct reader *reader)
{
	if (reader->next == reader->size) {
		long got = LUGE_SYSCALL(read, reader->fd, reader->text, sizeof(reader->text));

		if (got <= 0)
			return '\0';
		reader->next = 0;
		reader->size = (size_t)got;
	}
	return reader->text[reader->next++];
}

/* Also consumes the character after the number. */
static uintptr_t take_hex(struct reader *reader)
{
	uintptr_t value = 0;

	for (char c = take(reader); c >= '0'; c = take(reader))
		value = value << 4 | (uintptr_t)(c >= 'a' ? c - 'a' + 10 : c - '0');
	return value;
}

/* A line begins "7f00-7f80 r-xp ". */
static bool take_mapping(struct reader *reader, struct luge_mapping *mapping)
{
	char c;

	mapping->low = take_hex(reader);
	mapping->high = take_hex(reader);
	mapping->protection = take(reader) == 'r' ? PROT_READ : 0;
	mapping->protection |= take(reader) == 'w' ? PROT_WRITE : 0;
	mapping->protection |= take(reader) == 'x' ? PROT_EXEC : 0;
	do
		c = take(reader);
	while (c && c != '\n');
	return c;
}

int luge_mappings_list(uintptr_t low, uintptr_t high, struct luge_mapping *mappings,
		       size_t capacity)
{
	/* /proc/self/maps is empty once the main thread has exited. */
	struct reader reader = {.fd = luge_file_open("/proc/thread-self/maps", O_RDONLY)};
	struct luge_mapping mapping;
	size_t count = 0;

	if (reader.fd < 0)
		return reader.fd;
	while (take_mapping(&reader, &mapping) && mapping.low < high) {
		mapping.low = LUGE_MAX(mapping.low, low);
		mapping.high = LUGE_MIN(mapping.high, high);
		if (mapping.low < mapping.high && count++ < capacity)
			mappings[count - 1] = mapping;
	}
	luge_file_close(reader.fd);
	return count <= capacity ? (int)count : -E2BIG;
}
