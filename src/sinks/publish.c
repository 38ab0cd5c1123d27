#include "sinks/publish.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "os/log.h"
#include "os/memory.h"
#include "os/socket.h"
#include "sinks/protocol.h"

enum {
	ANSWER_WAIT_MS = 500,
	PROGRAM_NAME_MAX_BYTES = 128,
};

/* What a process and its forked children know of the collector. */
struct collector_state {
	_Atomic uint64_t max_bytes; /* from its latest answer; 0 before the first */
	_Atomic bool has_stalled;
	_Atomic bool has_failed;
};

static struct collector_state *collector;
static char socket_path[PATH_MAX];

static void share_collector_state(void)
{
	static struct collector_state unshared;

	if (!collector)
		collector = luge_memory_map_inherited(sizeof(*collector));
	if (!collector)
		collector = &unshared;
}

bool luge_publish_is_chosen(void)
{
	return collector;
}

/* Returns 0, -ETIMEDOUT with the hello left in the collector's queue, or another error. */
static int converse(int socket, int object, bool is_complete, struct luge_welcome *welcome)
{
	struct luge_hello hello = {.version = LUGE_PUBLISHING_VERSION, .is_complete = is_complete};
	struct timespec wait = {.tv_nsec = collector->has_stalled ? 0 : ANSWER_WAIT_MS * 1000000};
	struct pollfd answer = {.fd = socket, .events = POLLIN};
	struct luge_file_identity identity;
	ssize_t sent, got = -EBADF;
	int stray = -1;

	memcpy(hello.magic, LUGE_PUBLISHING_MAGIC, sizeof(hello.magic));
	luge_file_identify(socket, "", &identity);
	sent = luge_socket_send(socket, &hello, sizeof(hello), object);
	/* The kernel leaves the time that remains in `wait`. */
	while (sent >= 0 && LUGE_SYSCALL(ppoll, &answer, 1, &wait, NULL, 0) == -EINTR)
		;
	/* Another thread may have closed and reused the descriptor meanwhile. */
	if (luge_file_is(socket, "", &identity)) {
		/* Read even if the hello was not sent: the collector can refuse first. */
		got = luge_socket_receive(socket, welcome, sizeof(*welcome), &stray);
		luge_file_close(socket);
	}
	if (stray >= 0)
		luge_file_close(stray);
	if (got == sizeof(*welcome) && (sent >= 0 || welcome->status != LUGE_ADMITTED))
		return 0;
	if (sent < 0)
		return (int)sent;
	if (got < 0)
		return got == -EAGAIN ? -ETIMEDOUT : (int)got;
	return got ? -EPROTO : -ECONNRESET;
}

static const char *remedy_for(int error)
{
	switch (error) {
	case -EACCES:
		return "let this user write to the socket";
	case -EAGAIN:
		return "the collector's queue is full, so let it continue, or restart it";
	case -EMFILE:
	case -ENFILE:
		return "leave two descriptors free (ulimit -n)";
	case -ENOMEM:
		return "raise the memory limit (ulimit -v)";
	case -ENOSYS:
	case -EPERM:
		return "let the sandbox allow memfd_create and local sockets";
	default:
		return "start luge collect --socket there first";
	}
}

static int explain(int error, struct luge_problem *problem)
{
	luge_problem_set(problem, "%s; %s", luge_error_text(error), remedy_for(error));
	return error;
}

static int hand_over(const struct luge_memory_sink *object, bool is_complete,
		     struct luge_problem *problem)
{
	struct luge_welcome welcome = {0};
	int fd = luge_memory_sink_descriptor(object);
	int socket = fd < 0 ? fd : luge_socket_connect(socket_path);
	int error = socket < 0 ? socket
			       : converse(luge_file_move_high(socket), fd, is_complete, &welcome);

	if (error == -ETIMEDOUT) {
		if (!atomic_exchange(&collector->has_stalled, true))
			luge_log(
				LUGE_LOG_WARN,
				"the collector at %s does not answer; the program runs on, and its trace is saved only if the collector continues",
				socket_path);
	} else if (error) {
		return explain(error, problem);
	} else if (welcome.status != LUGE_ADMITTED) {
		luge_problem_set(problem, "the collector refused: %s",
				 luge_refusal_text(welcome.status));
		return -ECONNREFUSED;
	} else {
		collector->max_bytes = welcome.max_bytes;
	}
	luge_log(LUGE_LOG_INFO, "published {{{dumpfile:luge:%s}}}", object->name);
	return 0;
}

static int set_size(struct luge_memory_sink *object)
{
	uint64_t max_bytes = collector->max_bytes;

	return max_bytes ? luge_memory_sink_set_size(object, max_bytes, LUGE_STOP_COLLECTOR_LIMIT)
			 : luge_memory_sink_set_size(object, LUGE_PUBLISHED_MAX_BYTES,
						     LUGE_STOP_UNANSWERED_LIMIT);
}

static void complain(const char *name, const char *outcome, const struct luge_problem *problem)
{
	if (!atomic_exchange(&collector->has_failed, true))
		luge_log(LUGE_LOG_WARN, "cannot publish %s to %s, so %s: %s", name, socket_path,
			 outcome, problem->text);
}

/* The object's size is set last, because it comes from the collector's answer. */
static int open_growing(struct luge_memory_sink *object, const char *name,
			struct luge_problem *problem)
{
	int error = luge_memory_sink_create(object, name);

	if (error)
		return explain(error, problem);
	error = hand_over(object, false, problem);
	if (!error) {
		error = set_size(object);
		if (error)
			explain(error, problem);
	}
	if (error)
		object->sink.ops->close(&object->sink, true);
	return error;
}

int luge_publish_trace(struct luge_memory_sink *object, const char *pattern,
		       const struct luge_output_facts *facts)
{
	char name[LUGE_OBJECT_NAME_BYTES];
	struct luge_problem problem;
	int error = luge_output_expand(pattern, facts, socket_path);

	share_collector_state();
	snprintf(name, sizeof(name), "%.*s.%u.luge", PROGRAM_NAME_MAX_BYTES, facts->program,
		 facts->pid);
	luge_object_name_clean(name);
	error = error ? explain(error, &problem) : open_growing(object, name, &problem);
	if (error)
		complain(name, "the process runs untraced", &problem);
	return error;
}

int luge_publish_prepare(struct luge_memory_sink *object, const char *name)
{
	int error = luge_memory_sink_create(object, name);

	if (error)
		return error;
	error = set_size(object);
	if (error)
		object->sink.ops->close(&object->sink, true);
	return error;
}

int luge_publish_complete(const struct luge_memory_sink *object)
{
	struct luge_problem problem;
	int error = hand_over(object, true, &problem);

	if (error)
		complain(object->name, "that snapshot is lost", &problem);
	return error;
}
