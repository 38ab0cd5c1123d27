/* The agent's end of the socket to the command, in a program that may close any descriptor. */
#pragma once

#include "format/attach.h"
#include "os/system.h"

struct luge_channel {
	int fd;
	struct luge_file_identity identity;
};

/* Takes the descriptor over. */
struct luge_channel luge_channel_open(int fd);
/* Closes this process's copy, and leaves the socket to any other that has one. */
void luge_channel_drop(const struct luge_channel *channel);
/* Closes it for all. */
void luge_channel_close(const struct luge_channel *channel);

/* Neither blocks. `passed` is a descriptor, or -1. Returns 0 or a negative errno value. */
int luge_channel_send(const struct luge_channel *channel, enum luge_attach_kind kind,
		      uint64_t number, int passed);
void luge_channel_refuse(const struct luge_channel *channel, const char *reason);

/*
 * Waits at most so long for a packet, or for the command to go. Returns false if neither has
 * happened.
 */
bool luge_channel_await(const struct luge_channel *channel, uint64_t ns);

/* Returns the descriptor that comes with a packet of this kind; or -1, if anything else comes. */
int luge_channel_receive(const struct luge_channel *channel, enum luge_attach_kind kind,
			 struct luge_attach_packet *packet);
