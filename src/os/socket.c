#include "os/socket.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "os/system.h"

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static int connect_to(int socket, const char *path)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	size_t length = strlen(path);
	int handle = -1;
	int error;

	if (length < sizeof(address.sun_path)) {
		memcpy(address.sun_path, path, length + 1);
	} else {
		handle = luge_file_open(path, O_PATH);
		if (handle < 0)
			return handle;
		/* /proc/self/fd is empty once the main thread has exited. */
		snprintf(address.sun_path, sizeof(address.sun_path), "/proc/thread-self/fd/%d",
			 handle);
	}
	error = (int)LUGE_SYSCALL(connect, socket, &address, sizeof(address));
	if (handle >= 0)
		luge_file_close(handle);
	return error;
}

int luge_socket_connect(const char *path)
{
	int fd = (int)LUGE_SYSCALL(socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int error;

	if (fd < 0)
		return fd;
	error = connect_to(fd, path);
	if (error)
		luge_file_close(fd);
	return error ? error : fd;
}

ssize_t luge_socket_send(int socket, const void *data, size_t bytes, int passed)
{
	struct iovec content = {(void *)data, bytes};
	struct msghdr message = {.msg_iov = &content, .msg_iovlen = 1};
	union rights rights = {.bytes = {0}};

	if (passed >= 0) {
		rights.header.cmsg_len = CMSG_LEN(sizeof(passed));
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(rights.bytes + CMSG_LEN(0), &passed, sizeof(passed));
		message.msg_control = &rights;
		message.msg_controllen = sizeof(rights);
	}
	return LUGE_SYSCALL(sendmsg, socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t luge_socket_receive(int socket, void *data, size_t bytes, int *passed)
{
	struct iovec content = {data, bytes};
	union rights rights = {.bytes = {0}};
	/* With no padding, there is room for one descriptor. The kernel closes any others. */
	struct msghdr message = {.msg_iov = &content,
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = CMSG_LEN(sizeof(*passed))};
	ssize_t got = LUGE_SYSCALL(recvmsg, socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	*passed = -1;
	if (rights.header.cmsg_level != SOL_SOCKET || rights.header.cmsg_type != SCM_RIGHTS)
		return got;
	memcpy(passed, rights.bytes + CMSG_LEN(0), sizeof(*passed));
	if (message.msg_flags & MSG_CTRUNC) {
		luge_file_close(*passed);
		*passed = -1;
	}
	return got;
}
