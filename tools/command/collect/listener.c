#include "command/collect/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/util/alloc.h"
#include "os/socket.h"

static _Noreturn void fail_to_listen(const char *path, int error)
{
	luge_fail(LUGE_EXIT_FAILURE,
		  "cannot listen on %s: %s; give --socket a path in a folder that you can write",
		  path, luge_error_text(error));
}

static void remove_if_stale(const char *path)
{
	struct stat status;
	int probe;

	if (lstat(path, &status) < 0)
		return;
	if (!S_ISSOCK(status.st_mode))
		luge_fail(LUGE_EXIT_FAILURE,
			  "%s exists and is not a socket; give --socket another path", path);
	probe = luge_socket_connect(path);
	if (probe >= 0 || probe == -EAGAIN)
		luge_fail(LUGE_EXIT_FAILURE,
			  "another process listens on %s; stop it, or give --socket another path",
			  path);
	if (probe != -ECONNREFUSED)
		fail_to_listen(path, probe);
	if (unlink(path) < 0)
		fail_to_listen(path, -errno);
}

static int open_parent(const char *path)
{
	char *parent = luge_xasprintf("%.*s.", (int)(luge_base_name(path) - path), path);
	int fd = luge_file_open(parent, O_PATH | O_DIRECTORY);

	free(parent);
	if (fd < 0)
		fail_to_listen(path, fd);
	return fd;
}

/*
 * The socket is bound under a temporary name, through the folder's descriptor, and then moved. So
 * the path may have any length, and a client that sees it appear can connect.
 */
void luge_listener_open(struct luge_listener *listener, const char *path)
{
	struct sockaddr_un draft = {.sun_family = AF_UNIX};
	unsigned long long unique;
	int folder = open_parent(path);
	int error;

	if (access("/proc/self/fd", X_OK) < 0)
		luge_fail(LUGE_EXIT_FAILURE, "the collector needs /proc; mount it");
	remove_if_stale(path);
	/* Collectors in containers share process ids. */
	if (getrandom(&unique, sizeof(unique), GRND_NONBLOCK) < 0)
		unique = (unsigned long long)getpid();
	snprintf(draft.sun_path, sizeof(draft.sun_path), "/proc/self/fd/%d/.luge-collect-%llx",
		 folder, unique);
	*listener = (struct luge_listener){
		.fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), .path = path};
	if (listener->fd < 0 || bind(listener->fd, (struct sockaddr *)&draft, sizeof(draft)) < 0)
		fail_to_listen(path, -errno);
	error = luge_file_identify(AT_FDCWD, draft.sun_path, &listener->identity);
	if (!error && (listen(listener->fd, SOMAXCONN) < 0 || link(draft.sun_path, path) < 0))
		error = -errno;
	unlink(draft.sun_path);
	close(folder);
	if (error)
		fail_to_listen(path, error);
}

void luge_listener_withdraw(const struct luge_listener *listener)
{
	if (luge_file_is(AT_FDCWD, listener->path, &listener->identity))
		unlink(listener->path);
}
