#include "options/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"

#define FILE_MAX_BYTES (64 * LUGE_MIB)

static struct luge_input provided;

void luge_whole_files_provide(struct luge_input files)
{
	provided = files;
}

static bool read_provided(const char *path, struct luge_bytes *content)
{
	for (struct luge_input rest = provided; rest.size && !rest.failed;) {
		bool is_wanted = !strcmp(luge_input_text(&rest), path);
		size_t bytes = (size_t)luge_input_varint(&rest);
		const void *data = luge_input_take(&rest, bytes);

		if (is_wanted && data) {
			luge_bytes_put(content, data, bytes);
			return true;
		}
	}
	return false;
}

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
	int fd, error;

	if (read_provided(path, content))
		return content->failed ? -ENOMEM : 0;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	error = fd < 0 ? -errno : read_all(fd, content);
	if (fd >= 0)
		close(fd);
	return error;
}
