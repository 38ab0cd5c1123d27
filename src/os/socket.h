/* Local stream sockets that carry descriptors. Nothing here blocks, or raises a signal. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* These return a descriptor, a count of bytes, or a negative errno value. */

/* The path may be longer than a socket address. -EAGAIN means that the listener's queue is full. */
int luge_socket_connect(const char *path);

/* Also sends the descriptor `passed`, unless it is negative. */
ssize_t luge_socket_send(int socket, const void *data, size_t bytes, int passed);

/* Sets *passed to the descriptor received, or to -1 unless there was exactly one. */
ssize_t luge_socket_receive(int socket, void *data, size_t bytes, int *passed);
