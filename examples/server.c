/*
 * A pretend server to trace. Its workers parse requests, look up prices in libcache.so and render
 * replies. A few requests take far longer than the rest. Every run makes the same calls.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cache.h"

enum {
	WORKERS = 3,
	REQUESTS_PER_WORKER = 2000,
	ITEMS = 200,
	TEXT_BYTES = 64,
};

struct worker {
	pthread_t thread;
	unsigned number;
	struct cache *cache;
	size_t sent_bytes;
};

static void receive_request(char request[TEXT_BYTES], unsigned sequence)
{
	snprintf(request, TEXT_BYTES, "GET /items/%u", sequence * 7919 % ITEMS);
}

static uint32_t parse_request(const char *request)
{
	return (uint32_t)strtoul(strrchr(request, '/') + 1, NULL, 10);
}

static size_t render_reply(char reply[TEXT_BYTES], uint32_t item, uint32_t price)
{
	return (size_t)snprintf(reply, TEXT_BYTES, "{\"item\": %u, \"price\": %u}", item, price);
}

static void handle_request(struct worker *worker, const char *request)
{
	char reply[TEXT_BYTES];
	uint32_t item = parse_request(request);
	uint32_t price = cache_lookup(worker->cache, item);

	worker->sent_bytes += render_reply(reply, item, price);
}

static void *run_worker(void *argument)
{
	struct worker *worker = argument;
	char name[16];

	snprintf(name, sizeof(name), "worker-%u", worker->number);
	pthread_setname_np(pthread_self(), name);
	for (unsigned i = 0; i < REQUESTS_PER_WORKER; i++) {
		char request[TEXT_BYTES];

		receive_request(request, i * WORKERS + worker->number);
		handle_request(worker, request);
	}
	return NULL;
}

int main(void)
{
	static struct worker workers[WORKERS];
	size_t sent_bytes = 0;

	for (unsigned i = 0; i < WORKERS; i++) {
		struct worker *worker = &workers[i];

		*worker = (struct worker){.number = i + 1, .cache = cache_create()};
		if (!worker->cache || pthread_create(&worker->thread, NULL, run_worker, worker)) {
			fputs("server: cannot start a worker\n", stderr);
			return EXIT_FAILURE;
		}
	}
	for (unsigned i = 0; i < WORKERS; i++) {
		pthread_join(workers[i].thread, NULL);
		cache_destroy(workers[i].cache);
		sent_bytes += workers[i].sent_bytes;
	}
	printf("served %d requests, %zu bytes\n", WORKERS * REQUESTS_PER_WORKER, sent_bytes);
	return EXIT_SUCCESS;
}
