/* Holds the memory objects that processes publish, and saves each when its process is gone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct luge_collection {
	const char *socket_path;
	const char *folder; /* it exists */
	uint64_t max_bytes; /* of one object */
	uint64_t max_clients;
};

/* Runs until SIGINT, SIGTERM or SIGHUP, and saves what it holds. Returns false if a save failed. */
bool luge_collect(const struct luge_collection *collection);
