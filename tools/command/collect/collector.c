/*
 * One loop, which waits nowhere but in poll(). A client goes through the stages in their order, and
 * at each it costs at most two descriptors.
 */
#include "command/collect/collector.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/collect/admission.h"
#include "command/collect/listener.h"
#include "command/collect/save.h"
#include "lib/live/liveness.h"
#include "lib/trace/tracefile.h"
#include "lib/util/files.h"
#include "lib/util/human.h"
#include "lib/util/now.h"
#include "os/kernel.h"

#define HELLO_TIMEOUT_NS (2 * LUGE_NS_PER_SECOND)

enum {
	/* Locks are polled, since no event tells of one being released, as it is by exec. */
	TICK_MS = 100,
	TICK_NS = TICK_MS * 1000000,
	CLIENTS_PER_PROCESS = 64,
	DESCRIPTORS_PER_CLIENT = 2,
	SPARE_DESCRIPTORS = 16,
	SAVERS_MAX = 4,
	ACCEPTS_PER_ROUND = 64,
	REFUSALS_TOLD = 10,
};

enum client_stage {
	GREETING,
	RECORDING,
	DUE,
	SAVING,
	DONE,
};

struct client {
	enum client_stage stage;
	int awaited; /* the socket while GREETING, a pidfd while RECORDING; or -1 */
	uint64_t deadline_ns;
	struct luge_save save;
	pid_t saver;
};

/* The fixed entries of the poll array. Those of the clients follow. */
enum {
	POLL_SIGNALS,
	POLL_LISTENER,
	POLL_CLIENTS,
};

struct collector {
	struct luge_collection collection;
	struct luge_listener listener;
	int signals;
	LUGE_ARRAY(struct client) clients; /* the oldest first */
	LUGE_ARRAY(struct pollfd) polled;
	uint64_t next_tick_ns;
	uint64_t refusals;
	bool is_accept_failing; /* so the listener is left alone until the next tick */
	bool is_stopping;
	bool has_lost_trace;
};

static size_t count_at(const struct collector *collector, enum client_stage stage)
{
	size_t count = 0;

	for (size_t i = 0; i < collector->clients.count; i++)
		count += collector->clients.items[i].stage == stage;
	return count;
}

static void advance(struct client *client, enum client_stage stage)
{
	if (client->awaited >= 0)
		close(client->awaited);
	if (stage == DONE && client->save.object >= 0)
		close(client->save.object);
	client->awaited = -1;
	client->stage = stage;
}

static void refuse(struct collector *collector, struct client *client, enum luge_admission status)
{
	luge_admission_answer(client->awaited, status, 0);
	if (++collector->refusals <= REFUSALS_TOLD)
		luge_say("refused process %d: %s", client->save.publisher,
			 luge_refusal_text(status));
	advance(client, DONE);
}

/*
 * Polling the lock is not enough: a forked child that keeps its parent's mappings also keeps the
 * lock. If the pid has been reused, the publisher has already ended, so waiting for the new owner
 * cannot save too early.
 */
static void watch_publisher(struct client *client)
{
	client->awaited = (int)syscall(SYS_pidfd_open, client->save.publisher, 0);
	if (client->awaited < 0 && errno == ESRCH)
		advance(client, DUE);
}

static void hear(struct collector *collector, struct client *client)
{
	struct luge_offer offer;
	int error = luge_admission_read(client->awaited, &offer);

	if (error == -EAGAIN)
		return;
	if (error) {
		advance(client, DONE);
	} else if (offer.status != LUGE_ADMITTED) {
		refuse(collector, client, offer.status);
	} else {
		client->save.object = offer.object;
		luge_admission_answer(client->awaited, LUGE_ADMITTED, client->save.max_bytes);
		advance(client, offer.is_complete ? DUE : RECORDING);
		if (!offer.is_complete)
			watch_publisher(client);
	}
}

static bool is_full(const struct collector *collector)
{
	return collector->clients.count >= collector->collection.max_clients;
}

static bool has_had_share(const struct collector *collector, pid_t publisher)
{
	size_t count = 0;

	for (size_t i = 0; i < collector->clients.count; i++)
		count += collector->clients.items[i].save.publisher == publisher;
	return publisher && count >= CLIENTS_PER_PROCESS;
}

static void meet(struct collector *collector, int socket)
{
	struct ucred peer = {0};
	socklen_t peer_bytes = sizeof(peer);
	struct client client = {.awaited = socket,
				.deadline_ns = luge_now_ns(CLOCK_MONOTONIC) + HELLO_TIMEOUT_NS,
				.save = {.object = -1,
					 .folder = collector->collection.folder,
					 .max_bytes = collector->collection.max_bytes}};

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes);
	client.save.publisher = peer.pid;
	if (is_full(collector))
		refuse(collector, &client, LUGE_REFUSED_FULL);
	else if (has_had_share(collector, peer.pid))
		refuse(collector, &client, LUGE_REFUSED_SHARE);
	else
		hear(collector, &client);
	if (client.stage != DONE)
		*LUGE_PUSH(&collector->clients) = client;
}

/* If a client is about to leave, new connections wait in the listen queue and are not refused. */
static bool can_accept(const struct collector *collector)
{
	return !collector->is_accept_failing &&
	       (!is_full(collector) || (!collector->is_stopping && !count_at(collector, DUE) &&
					!count_at(collector, SAVING)));
}

/* Returns false once no connection waits. */
static bool accept_some(struct collector *collector)
{
	for (unsigned i = 0; i < ACCEPTS_PER_ROUND && can_accept(collector); i++) {
		int socket =
			accept4(collector->listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (socket < 0) {
			collector->is_accept_failing = errno != EAGAIN;
			return false;
		}
		meet(collector, socket);
	}
	return true;
}

static void tick(struct collector *collector)
{
	uint64_t now_ns = luge_now_ns(CLOCK_MONOTONIC);

	if (now_ns < collector->next_tick_ns && !collector->is_stopping)
		return;
	collector->next_tick_ns = now_ns + TICK_NS;
	collector->is_accept_failing = false;
	for (size_t i = 0; i < collector->clients.count; i++) {
		struct client *client = &collector->clients.items[i];

		/* Read before checking the deadline: the collector may be the one that is late. */
		if (client->stage == GREETING)
			hear(collector, client);
		if (client->stage == GREETING &&
		    (now_ns >= client->deadline_ns || collector->is_stopping))
			refuse(collector, client, LUGE_REFUSED_HELLO);
		if (client->stage != RECORDING)
			continue;
		if (!luge_tracefile_is_live(client->save.object)) {
			advance(client, DUE);
		} else if (collector->is_stopping) {
			client->save.is_running = true;
			advance(client, DUE);
		}
	}
}

/* If fork() fails, the next round tries again. */
static void start_saves(struct collector *collector)
{
	size_t savers = count_at(collector, SAVING);

	for (size_t i = 0; i < collector->clients.count && savers < SAVERS_MAX; i++) {
		struct client *client = &collector->clients.items[i];

		if (client->stage != DUE)
			continue;
		client->saver = fork();
		if (client->saver < 0)
			return;
		if (!client->saver) {
			close(collector->listener.fd);
			luge_save_run(&client->save);
		}
		advance(client, SAVING);
		savers++;
	}
}

static void conclude_saves(struct collector *collector)
{
	for (size_t i = 0; i < collector->clients.count; i++) {
		struct client *client = &collector->clients.items[i];
		int status;

		if (client->stage != SAVING || waitpid(client->saver, &status, WNOHANG) <= 0)
			continue;
		collector->has_lost_trace |=
			!luge_save_conclude(&client->save, client->saver, status);
		advance(client, DONE);
	}
}

static void forget_done(struct collector *collector)
{
	size_t kept = 0;

	for (size_t i = 0; i < collector->clients.count; i++) {
		if (collector->clients.items[i].stage != DONE)
			collector->clients.items[kept++] = collector->clients.items[i];
	}
	collector->clients.count = kept;
}

static void read_signals(struct collector *collector)
{
	struct signalfd_siginfo signal;

	while (read(collector->signals, &signal, sizeof(signal)) == sizeof(signal)) {
		if (signal.ssi_signo == SIGCHLD || collector->is_stopping)
			continue;
		collector->is_stopping = true;
		luge_listener_withdraw(&collector->listener);
	}
}

static void poll_for(struct collector *collector, int fd)
{
	*LUGE_PUSH(&collector->polled) = (struct pollfd){.fd = fd, .events = POLLIN};
}

static void await_events(struct collector *collector)
{
	bool is_idle = !collector->clients.count && !collector->is_accept_failing;

	collector->polled.count = 0;
	poll_for(collector, collector->signals);
	poll_for(collector, can_accept(collector) ? collector->listener.fd : -1);
	for (size_t i = 0; i < collector->clients.count; i++)
		poll_for(collector, collector->clients.items[i].awaited);
	poll(collector->polled.items, collector->polled.count,
	     is_idle && !collector->is_stopping ? -1 : TICK_MS);
	for (size_t i = 0; i < collector->clients.count; i++) {
		struct client *client = &collector->clients.items[i];

		if (!collector->polled.items[POLL_CLIENTS + i].revents)
			continue;
		if (client->stage == GREETING)
			hear(collector, client);
		else
			advance(client, DUE);
	}
}

/* Savers inherit the mask, so a signal to the whole group does not cut them short. */
static int catch_signals(void)
{
	struct sigaction hangup;
	sigset_t caught;
	int fd;

	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&caught);
	sigaddset(&caught, SIGCHLD);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	/* Not under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	sigprocmask(SIG_BLOCK, &caught, NULL);
	fd = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
	if (fd < 0)
		luge_fail(LUGE_EXIT_FAILURE, "cannot wait for signals: %s; raise ulimit -n",
			  luge_error_text(-errno));
	return fd;
}

/* Raises the limit on descriptors, and lowers the limit on clients to fit it. */
static void fit_descriptors(struct luge_collection *collection)
{
	uint64_t limit = luge_descriptors_take_all();
	uint64_t most = (limit - LUGE_MIN(limit, SPARE_DESCRIPTORS)) / DESCRIPTORS_PER_CLIENT;

	if (!most)
		luge_fail(LUGE_EXIT_FAILURE, "there are too few descriptors; raise ulimit -n");
	if (most >= collection->max_clients)
		return;
	collection->max_clients = most;
	luge_say("there are descriptors for only %s clients at once; raise ulimit -n",
		 luge_human_count(most).text);
}

bool luge_collect(const struct luge_collection *collection)
{
	struct collector collector = {.collection = *collection, .signals = catch_signals()};
	bool has_queue;

	fit_descriptors(&collector.collection);
	luge_listener_open(&collector.listener, collection->socket_path);
	luge_say("collecting into %s; run programs with LUGE_OUTPUT=unix:%s", collection->folder,
		 collection->socket_path);
	/* Processes that gave up waiting for an answer have left their traces in the queue. */
	do {
		await_events(&collector);
		read_signals(&collector);
		conclude_saves(&collector);
		tick(&collector);
		forget_done(&collector);
		has_queue = accept_some(&collector);
		start_saves(&collector);
	} while (!collector.is_stopping || has_queue || collector.clients.count);

	if (collector.refusals > REFUSALS_TOLD)
		luge_say("refused %s connections in all",
			 luge_human_count(collector.refusals).text);
	close(collector.listener.fd);
	close(collector.signals);
	free(collector.clients.items);
	free(collector.polled.items);
	return !collector.has_lost_trace;
}
