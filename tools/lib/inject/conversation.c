#include "lib/inject/conversation.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "format/attach.h"
#include "lib/launch/agent.h"
#include "lib/util/files.h"
#include "lib/util/human.h"
#include "options/output_path.h"
#include "options/settings.h"
#include "options/whole_file.h"
#include "os/memory.h"
#include "os/socket.h"
#include "sinks/file_sink.h"

enum {
	CHECK_MS = 200,
};

enum arrival {
	ARRIVAL_END, /* the agent has closed its end, or the process has ended */
	ARRIVAL_TEXT,
	ARRIVAL_PACKET,
	ARRIVAL_SIGNAL,
	ARRIVAL_NOTHING,
};

/* Whatever the process sends is untrusted. A text is in the packet's `text`. */
struct message {
	struct luge_attach_packet packet;
	int passed;
};

/* `signals` is a signalfd, or -1. */
static enum arrival receive(const struct luge_conversation *conversation, int signals,
			    struct message *message)
{
	struct pollfd watched[] = {{conversation->socket, POLLIN, 0},
				   {conversation->process->handle, POLLIN, 0},
				   {signals, POLLIN, 0}};
	struct luge_attach_packet *packet = &message->packet;
	ssize_t got;

	*message = (struct message){.passed = -1};
	if (poll(watched, LUGE_COUNT_OF(watched), CHECK_MS) <= 0)
		return ARRIVAL_NOTHING;
	if (watched[2].revents)
		return ARRIVAL_SIGNAL;
	got = luge_socket_receive(conversation->socket, packet, sizeof(*packet) - 1,
				  &message->passed);
	/* That error only says that the agent has left packets unread. Its own are still to come.
	 */
	if (got == -ECONNRESET)
		return ARRIVAL_NOTHING;
	if (got <= 0)
		return ARRIVAL_END;
	if ((uint8_t)packet->kind < ' ')
		return ARRIVAL_PACKET;
	memmove(packet->text, packet, LUGE_MIN((size_t)got, sizeof(packet->text) - 1));
	packet->text[LUGE_MIN((size_t)got, sizeof(packet->text) - 1)] = '\0';
	packet->text[strcspn(packet->text, "\n")] = '\0';
	return ARRIVAL_TEXT;
}

static void say_for_agent(const char *line)
{
	struct luge_span text = luge_span_of(line);

	luge_span_skip(&text, "luge: ");
	luge_say("%s", text.text);
}

static void check_reply(const struct luge_conversation *conversation, enum arrival arrival,
			const struct luge_attach_packet *packet)
{
	if (arrival == ARRIVAL_END) {
		luge_process_check_alive(conversation->process);
		luge_process_refuse(conversation->process,
				    "it has closed the agent's socket, or is ending; try again");
	}
	if (arrival != ARRIVAL_PACKET)
		return;
	if (packet->version != LUGE_ATTACH_VERSION)
		luge_process_refuse(
			conversation->process,
			"it has the agent of another version of luge; use that version, or restart it");
	if (packet->kind == LUGE_ATTACH_REFUSED)
		luge_process_refuse(conversation->process, "%s", packet->text);
}

/*
 * Returns false, with the loader's error as the packet's text, if the library cannot be loaded. It
 * is global so that objects which the program loads later find the agent, which patches them.
 */
static bool load(const struct luge_conversation *conversation, const char *name, int flags,
		 struct message *reply)
{
	struct luge_stub_request request = {RTLD_NOW | RTLD_GLOBAL | flags, LUGE_ATTACH_ENTRY, ""};
	enum arrival arrival;

	snprintf(request.library, sizeof(request.library), "%s", name);
	luge_socket_send(conversation->socket, &request, sizeof(request), -1);
	do
		arrival = receive(conversation, -1, reply);
	while (arrival == ARRIVAL_NOTHING);
	check_reply(conversation, arrival, &reply->packet);
	return arrival == ARRIVAL_PACKET;
}

static bool is_visible_to(const struct luge_process *process, const char *path)
{
	char *inside = luge_xasprintf("/proc/%d/root%s", process->pid, path);
	struct luge_file_identity identity;
	bool is_visible = !luge_file_identify(AT_FDCWD, path, &identity) &&
			  luge_file_is(AT_FDCWD, inside, &identity);

	free(inside);
	return is_visible;
}

/* The name has two slashes so that no later dlopen() of the program's is taken for this library. */
static bool load_copy(const struct luge_conversation *conversation, const char *path,
		      struct luge_stub_link link, struct message *reply)
{
	char name[sizeof("/proc/thread-self/fd//2147483647")];
	size_t bytes = 0;
	const void *content = luge_memory_map_file(path, &bytes);
	int error = content ? link.file : -EACCES;

	if (error >= 0)
		error = luge_file_write(link.file, content, bytes, 0);
	if (error)
		luge_process_refuse(
			conversation->process,
			"%s cannot be copied into it (%s); make that file readable to it, at the same path",
			path, strerror(-error));
	luge_memory_unmap(content, bytes);
	snprintf(name, sizeof(name), "/proc/thread-self/fd//%d", link.file_number);
	return load(conversation, name, 0, reply);
}

bool luge_conversation_open(struct luge_conversation *conversation,
			    const struct luge_process *process, struct luge_stub_link link)
{
	char *path = luge_agent_path();
	struct message reply;

	*conversation = (struct luge_conversation){process, link.socket};
	if (!load(conversation, "libluge.so", RTLD_NOLOAD, &reply) &&
	    !(is_visible_to(process, path) && load(conversation, path, 0, &reply)) &&
	    !load_copy(conversation, path, link, &reply))
		luge_process_refuse(
			process,
			"it cannot load the agent (%.300s); it needs /proc mounted, a glibc no older than the one that luge was built for, and 128 bytes of static TLS (glibc.rtld.optional_static_tls)",
			reply.packet.text);
	if (link.file >= 0)
		close(link.file);
	free(path);
	return reply.packet.number;
}

static void send_file(const struct luge_conversation *conversation, enum luge_attach_kind kind,
		      uint64_t number, const char *text, int fd)
{
	struct luge_attach_packet packet = {kind, LUGE_ATTACH_VERSION, number, ""};

	snprintf(packet.text, sizeof(packet.text), "%s", text);
	luge_socket_send(conversation->socket, &packet, sizeof(packet) - 1, fd);
}

static void put_named_file(struct luge_bytes *settings, const char *variable)
{
	struct luge_bytes content = {.allocator = &luge_libc_allocator};
	const char *path = getenv(variable);
	int error = path && *path ? luge_whole_file_read(path, &content) : 0;

	if (error)
		luge_fail(LUGE_EXIT_FAILURE, "cannot read %s: %s; check %s", path, strerror(-error),
			  variable);
	if (path && *path) {
		luge_bytes_put_text(settings, path);
		luge_bytes_put_varint(settings, content.size);
		luge_bytes_put(settings, content.data, content.size);
	}
	luge_bytes_release(&content);
}

static void send_settings(const struct luge_conversation *conversation)
{
	struct luge_bytes settings = {.allocator = &luge_libc_allocator};
	int fd = memfd_create("luge-settings", MFD_CLOEXEC), error = fd < 0 ? -errno : 0;

	for (char **entry = environ; *entry; entry++) {
		if (luge_settings_owns(*entry))
			luge_bytes_put_text(&settings, *entry);
	}
	luge_bytes_put_text(&settings, "");
	put_named_file(&settings, "LUGE_FILTER_FILE");
	put_named_file(&settings, "LUGE_RESOLVED");
	if (!error)
		error = luge_file_write(fd, luge_check_bytes(&settings), settings.size, 0);
	if (error)
		luge_fail(LUGE_EXIT_FAILURE, "cannot pass on the settings: %s; raise luge's limits",
			  strerror(-error));
	send_file(conversation, LUGE_ATTACH_SETTINGS, settings.size, "", fd);
	luge_bytes_release(&settings);
	close(fd);
}

static void send_start(struct luge_conversation *conversation, uint64_t duration_ns)
{
	struct message reply;
	enum arrival arrival;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		luge_fail(LUGE_EXIT_FAILURE, "cannot make a socket: %s; raise luge's limits",
			  strerror(errno));
	send_file(conversation, LUGE_ATTACH_START, duration_ns, "", ends[1]);
	close(ends[1]);
	/* The agent closes the first socket as it takes the second. */
	while ((arrival = receive(conversation, -1, &reply)) != ARRIVAL_END)
		check_reply(conversation, arrival, &reply.packet);
	close(conversation->socket);
	conversation->socket = ends[0];
}

static void save_snapshot(const char *trace_path, const struct message *message)
{
	char *path =
		luge_xasprintf("%.*s.snapshot-%u.luge", (int)luge_output_stem_length(trace_path),
			       trace_path, (unsigned)message->packet.number);
	struct luge_bytes content = {.allocator = &luge_libc_allocator};
	struct luge_file_sink file;
	struct stat status;
	size_t bytes = !fstat(message->passed, &status) && S_ISREG(status.st_mode)
			       ? (size_t)status.st_size
			       : 0;
	void *copy = luge_bytes_extend(&content, bytes);
	int error = strlen(path) >= PATH_MAX ? -ENAMETOOLONG : 0;

	if (!copy || luge_read_at(message->passed, 0, copy, bytes) != bytes)
		error = -ENOMEM;
	if (!error)
		error = luge_file_sink_create(&file,
					      &(struct luge_file_plan){path, false, copy, bytes});
	if (error)
		luge_say("warning: cannot write the snapshot %s: %s; make room for it", path,
			 strerror(-error));
	else
		file.sink.ops->close(&file.sink, false);
	luge_bytes_release(&content);
	free(path);
}

/* A script's background job has SIGINT ignored, and is still stopped by it. Under nohup, SIGHUP is
 * not caught. */
static int catch_signals(sigset_t *caught)
{
	struct sigaction hangup;

	sigemptyset(caught);
	sigaddset(caught, SIGINT);
	sigaddset(caught, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(caught, SIGHUP);
	sigprocmask(SIG_BLOCK, caught, NULL);
	return signalfd(-1, caught, SFD_CLOEXEC);
}

/* Once the program's last thread has left, the agent's would keep the process alive. */
static bool has_only_agent_left(const struct luge_process *process)
{
	bool is_left = luge_thread_status(process->pid, process->pid).state == 'Z';
	luge_thread_ids threads = is_left ? luge_process_threads(process) : (luge_thread_ids){0};

	for (size_t i = 0; i < threads.count && is_left; i++) {
		struct luge_thread_status thread =
			luge_thread_status(process->pid, threads.items[i]);

		is_left = thread.state == 'Z' || luge_thread_is_luges(&thread) ||
			  !strcmp(thread.name, "luge");
	}
	free(threads.items);
	return is_left;
}

static void announce(const struct luge_process *process, uint64_t duration_ns)
{
	if (duration_ns)
		luge_say("recording process %d for %s", process->pid,
			 luge_human_duration(duration_ns).text);
	else
		luge_say("recording process %d until Ctrl-C", process->pid);
}

/* The first signal has the agent detach. A second ends luge, and the agent goes on detaching. */
static void follow(struct luge_conversation *conversation, const char *path, uint64_t duration_ns)
{
	bool has_started = false;
	struct message message;
	enum arrival arrival;
	sigset_t caught;
	int signals = catch_signals(&caught);

	do {
		arrival = receive(conversation, signals, &message);
		if (!has_started)
			check_reply(conversation, arrival, &message.packet);
		if (arrival == ARRIVAL_TEXT) {
			say_for_agent(message.packet.text);
		} else if (arrival == ARRIVAL_SIGNAL) {
			sigwaitinfo(&caught, NULL);
			sigprocmask(SIG_UNBLOCK, &caught, NULL);
			shutdown(conversation->socket, SHUT_WR);
		} else if (arrival == ARRIVAL_NOTHING &&
			   has_only_agent_left(conversation->process)) {
			shutdown(conversation->socket, SHUT_WR);
		} else if (message.packet.kind == LUGE_ATTACH_STARTED) {
			announce(conversation->process, duration_ns);
			has_started = true;
		} else if (message.packet.kind == LUGE_ATTACH_SNAPSHOT) {
			save_snapshot(path, &message);
		}
		if (message.passed >= 0)
			close(message.passed);
	} while (arrival != ARRIVAL_END);
	close(signals);
}

static char unwritten_path[PATH_MAX];

static void remove_if_empty(void)
{
	struct stat status;

	if (!lstat(unwritten_path, &status) && S_ISREG(status.st_mode) && !status.st_size)
		unlink(unwritten_path);
}

void luge_conversation_record(struct luge_conversation *conversation, const char *path,
			      uint64_t duration_ns)
{
	struct luge_file_sink trace;
	int error;

	send_settings(conversation);
	error = luge_file_sink_create(&trace,
				      &(struct luge_file_plan){.path = path, .make_folders = true});
	if (error)
		luge_fail(LUGE_EXIT_FAILURE, "cannot create %s: %s; choose another folder with -o",
			  path, strerror(-error));
	memcpy(unwritten_path, trace.path, sizeof(unwritten_path));
	atexit(remove_if_empty);
	send_file(conversation, LUGE_ATTACH_TRACE, 0, trace.path, trace.fd);
	trace.sink.ops->close(&trace.sink, false);
	send_start(conversation, duration_ns);
	follow(conversation, trace.path, duration_ns);
	close(conversation->socket);
}
