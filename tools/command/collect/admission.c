#include "command/collect/admission.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/util/alloc.h"
#include "lib/util/fail.h"
#include "lib/util/files.h"
#include "os/socket.h"
#include "os/system.h"

/*
 * Check the seals first: only a memory object has them, and a call on any other file could block.
 */
static bool is_sealed_memory(int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct statfs system;

	return seals >= 0 && (seals & F_SEAL_SHRINK) && !fstatfs(fd, &system) &&
	       system.f_type == TMPFS_MAGIC;
}

/*
 * The passed descriptor shares the client's live lock, so keeping it would keep the trace live for
 * ever.
 */
static int reopen(int passed)
{
	char *path = luge_descriptor_path(passed);
	int fd = luge_file_open(path, O_RDONLY | O_NONBLOCK);

	free(path);
	return fd;
}

static struct luge_offer judge(const struct luge_hello *hello, size_t bytes, int passed)
{
	struct luge_offer offer = {.object = -1, .is_complete = hello->is_complete};

	if (bytes != sizeof(*hello) ||
	    memcmp(hello->magic, LUGE_PUBLISHING_MAGIC, sizeof(hello->magic)) != 0)
		offer.status = LUGE_REFUSED_HELLO;
	else if (hello->version != LUGE_PUBLISHING_VERSION)
		offer.status = LUGE_REFUSED_VERSION;
	else if (is_sealed_memory(passed))
		offer.object = reopen(passed);
	if (offer.status == LUGE_ADMITTED && offer.object < 0)
		offer.status = LUGE_REFUSED_OBJECT;
	return offer;
}

int luge_admission_read(int socket, struct luge_offer *offer)
{
	struct luge_hello hello = {0};
	int passed;
	ssize_t got = luge_socket_receive(socket, &hello, sizeof(hello), &passed);

	if (got > 0)
		*offer = judge(&hello, (size_t)got, passed);
	if (passed >= 0)
		close(passed);
	if (got > 0)
		return 0;
	return got == -EAGAIN ? -EAGAIN : -ENOTCONN;
}

void luge_admission_answer(int socket, enum luge_admission status, uint64_t max_bytes)
{
	struct luge_welcome welcome = {.status = status, .max_bytes = max_bytes};

	luge_socket_send(socket, &welcome, sizeof(welcome), -1);
}
