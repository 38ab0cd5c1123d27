/* The collector's socket, which has its name only while it accepts connections. */
#pragma once

#include "os/system.h"

struct luge_listener {
	int fd;
	const char *path;
	struct luge_file_identity identity; /* of the socket file */
};

/* Replaces a socket that nobody listens on. Exits if anything else is at the path. */
void luge_listener_open(struct luge_listener *listener, const char *path);

/* Removes the name, unless another socket has taken it. Connections already made still wait. */
void luge_listener_withdraw(const struct luge_listener *listener);
