#include "lib/process/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/trace/chunks.h"

static struct luge_process_record read_process(int fd)
{
	struct luge_bytes payload = {.allocator = &luge_libc_allocator};
	struct luge_process_record process = {0};
	struct luge_chunk chunk;

	if (!luge_chunk_read(fd, LUGE_HEADER_BYTES, &chunk, &payload) &&
	    chunk.type == LUGE_CHUNK_PROCESS && payload.size >= sizeof(process))
		memcpy(&process, payload.data, sizeof(process));
	luge_bytes_release(&payload);
	return process;
}

int luge_live_file_open(struct luge_live_file *file, const char *path, int access)
{
	struct luge_process_record process;
	struct luge_header header;
	struct stat status;
	int fd;

	/* Merely opening a device can have effects. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return -EBADMSG;
	fd = open(path, access | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	*file = (struct luge_live_file){.fd = fd};
	if (fd < 0)
		return -errno;
	if (!luge_header_read(fd, &header)) {
		close(fd);
		return -EBADMSG;
	}
	process = read_process(fd);
	file->pid = process.pid;
	file->mode = process.mode;
	file->is_summed = header.flags & LUGE_HEADER_SUMMED;
	file->summed_processes = header.processes;
	file->ending = header.ending;
	file->major = header.major;
	return 0;
}
