#include "options/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/macros.h"

#define FILE_MAX_BYTES (64 * LUGE_MIB)

static int read_all(int fd, struct luge_bytes *content)
{
	char piece[1024];

	for (;;) {
		ssize_t got = read(fd, piece, sizeof(piece));

		if (got <= 0)
			return got < 0 ? -errno : 0;
		luge_bytes_put(content, piece, (size_t)got);
		if (content->failed || content->size > FILE_MAX_BYTES)
			return content->failed ? -ENOMEM : -EFBIG;
	}
}

int luge_whole_file_read(const char *path, struct luge_bytes *content)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int error = fd < 0 ? -errno : read_all(fd, content);

	if (fd >= 0)
		close(fd);
	return error;
}
