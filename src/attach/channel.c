#include "attach/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "base/macros.h"
#include "os/socket.h"

/* How soon a wait notices that the program has closed the descriptor. */
#define CHECK_NS UINT64_C(100000000)
/* The command takes this long for its next packet only if it is gone, and that cannot be seen. */
#define PATIENCE_NS (120 * LUGE_NS_PER_SECOND)

static bool is_open(const struct luge_channel *channel)
{
	return luge_file_is(channel->fd, "", &channel->identity);
}

/* Messages are written to it too, and must not hold the program up if the command is stopped. */
struct luge_channel luge_channel_open(int fd)
{
	struct luge_channel channel = {.fd = luge_file_move_high(fd)};

	LUGE_SYSCALL(fcntl, channel.fd, F_SETFL, O_NONBLOCK);
	luge_file_identify(channel.fd, "", &channel.identity);
	return channel;
}

void luge_channel_drop(const struct luge_channel *channel)
{
	if (is_open(channel))
		luge_file_close(channel->fd);
}

void luge_channel_close(const struct luge_channel *channel)
{
	if (is_open(channel))
		LUGE_SYSCALL(shutdown, channel->fd, SHUT_RDWR);
	luge_channel_drop(channel);
}

static int send_packet(const struct luge_channel *channel, struct luge_attach_packet *packet,
		       int passed)
{
	size_t bytes = offsetof(struct luge_attach_packet, text) + strlen(packet->text) + 1;
	ssize_t sent;

	packet->version = LUGE_ATTACH_VERSION;
	sent = is_open(channel) ? luge_socket_send(channel->fd, packet, bytes, passed) : -EBADF;
	return sent < 0 ? (int)sent : 0;
}

int luge_channel_send(const struct luge_channel *channel, enum luge_attach_kind kind,
		      uint64_t number, int passed)
{
	return send_packet(channel, &(struct luge_attach_packet){.kind = kind, .number = number},
			   passed);
}

void luge_channel_refuse(const struct luge_channel *channel, const char *reason)
{
	struct luge_attach_packet packet = {.kind = LUGE_ATTACH_REFUSED};

	snprintf(packet.text, sizeof(packet.text), "%s", reason);
	send_packet(channel, &packet, -1);
}

/* The agent's own clock is not ready before it has started. */
static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * LUGE_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

bool luge_channel_await(const struct luge_channel *channel, uint64_t ns)
{
	uint64_t start_ns = now_ns();

	for (uint64_t waited_ns = 0; waited_ns < ns; waited_ns = now_ns() - start_ns) {
		struct timespec timeout = {.tv_nsec = (long)LUGE_MIN(ns - waited_ns, CHECK_NS)};
		struct pollfd watched = {.fd = channel->fd, .events = POLLIN};

		if (!is_open(channel) || LUGE_SYSCALL(ppoll, &watched, 1, &timeout, NULL, 0) > 0)
			return true;
	}
	return false;
}

int luge_channel_receive(const struct luge_channel *channel, enum luge_attach_kind kind,
			 struct luge_attach_packet *packet)
{
	int passed = -1;

	memset(packet, 0, sizeof(*packet));
	if (luge_channel_await(channel, PATIENCE_NS) && is_open(channel))
		luge_socket_receive(channel->fd, packet, sizeof(*packet) - 1, &passed);
	if (passed < 0)
		return -1;
	if (packet->kind == kind)
		return luge_file_move_high(passed);
	luge_file_close(passed);
	return -1;
}
