/*
 * The agent's side of `luge record -p`: see format/attach.h. It all runs on the thread that loaded
 * the agent, which ends when the agent has detached.
 */
#include <dlfcn.h>
#include <string.h>

#include "agent/agent.h"
#include "attach/channel.h"
#include "attach/detach.h"
#include "attach/fork_guard.h"
#include "attach/llvm_watch.h"
#include "attach/renewal.h"
#include "base/lasting.h"
#include "modules/registry.h"
#include "modules/repatch.h"
#include "options/whole_file.h"
#include "os/memory.h"
#include "os/task.h"
#include "record/config.h"
#include "record/destination.h"
#include "record/door.h"
#include "record/process.h"

#define OUT_OF_MEMORY "it is out of memory; raise its limit (prlimit --as)"
#define TURN_CHECK_NS 2000000

struct request {
	int settings_file;
	int trace_file;
	int socket;
	struct luge_attach_packet settings;
	struct luge_attach_packet trace;
	struct luge_attach_packet start;
};

/* The process in which some thread is serving a command, or 0. A forked child has no such one. */
static _Atomic uint32_t serving_pid;
LUGE_LASTING(serving_pid);
static bool has_started;
LUGE_LASTING(has_started);

static bool is_renewing;
LUGE_LASTING(is_renewing);

static struct luge_channel channel;

/* A debugger would open that path for itself, and could wait for ever on a pipe of its own. */
static void rename_if_in_memory(void)
{
	static const char name[] = "libluge.so", prefix[] = "/proc/thread-self/";
	Dl_info agent;

	if (dladdr(&channel, &agent) && !strncmp(agent.dli_fname, prefix, strlen(prefix)))
		memcpy((char *)agent.dli_fname, name, sizeof(name));
}

static int pass_on_snapshot(int fd, uint32_t number)
{
	return luge_channel_send(&channel, LUGE_ATTACH_SNAPSHOT, number, fd);
}

/* Returns the variables, and has the files that they name stand in for those of the process. */
static struct luge_input read_settings(const struct request *request)
{
	size_t bytes = (size_t)request->settings.number;
	uint8_t *content = luge_memory_map(bytes);
	struct luge_input rest = {.data = content, .size = bytes};

	if (!content ||
	    luge_file_read_at(request->settings_file, content, bytes, 0) != (ssize_t)bytes)
		return (struct luge_input){.failed = true};
	while (*luge_input_text(&rest))
		;
	luge_whole_files_provide(rest);
	return (struct luge_input){content, bytes - rest.size, rest.failed};
}

static void switch_on(void *context)
{
	(void)context;
	luge_repatch_set_recording(true);
}

static void close_given(int *fd)
{
	if (*fd >= 0)
		luge_file_close(*fd);
	*fd = -1;
}

/* All that comes before any code is patched. Returns why it cannot be done, or NULL. */
static const char *start(struct request *request, const struct luge_channel *own)
{
	struct luge_input variables;
	bool is_new;

	is_renewing = true;
	is_new = has_started ? luge_renew() : luge_renewal_init();
	is_renewing = false;
	if (!is_new)
		return has_started
			       ? "some of its sleds are still on from an earlier recording; remove any breakpoint on them, or restart it"
			       : OUT_OF_MEMORY;
	has_started = true;
	channel = *own;
	variables = read_settings(request);
	close_given(&request->settings_file);
	if (variables.failed) {
		luge_detach();
		return OUT_OF_MEMORY;
	}
	luge_destination_give((struct luge_given_destination){
		&request->trace_file, request->trace.text, pass_on_snapshot});
	luge_agent_start_attached(variables, channel.fd);
	luge_llvm_watch_begin();
	return NULL;
}

/* Returns why it could not record, or NULL. */
static const char *record(struct request *request, const struct luge_channel *own)
{
	const char *obstacle;

	luge_fork_guard_begin();
	obstacle = start(request, own);
	luge_fork_guard_end();
	if (obstacle)
		return obstacle;
	luge_detach_prepare(own);
	luge_door_open();
	luge_fork_guard_await_forks();
	luge_agent_scan();
	if (luge_process_is_active()) {
		luge_agent_start_helper();
		/* Threads are running, so the trace says that recording is off until every sled is
		 * on. */
		if (luge_config.settings.start)
			luge_slow_path_enter(switch_on, NULL);
		luge_channel_send(own, LUGE_ATTACH_STARTED, 0, -1);
		luge_channel_await(own, request->start.number ? request->start.number : UINT64_MAX);
		luge_agent_call(luge_registry_report_unmatched);
	} else {
		obstacle = "its agent could not start; see any message above, or add --log debug";
	}
	luge_detach();
	return obstacle;
}

/* Returns why the agent cannot be started anew, or NULL. */
static const char *prepare(void)
{
	if (!has_started && luge_door_is_open())
		return "it was started with the agent; use luge ctl, luge snapshot or luge top on it";
	if (has_started && (is_renewing || !luge_detach_is_done()))
		return "it was forked at a moment when the agent could not follow, while luge was attached to its parent; restart it";
	if (has_started)
		luge_renewal_withdraw_handlers();
	rename_if_in_memory();
	return NULL;
}

static const char *serve(struct luge_channel *own)
{
	struct request request = {.trace_file = -1, .socket = -1};
	const char *obstacle = prepare();

	if (obstacle)
		return obstacle;
	luge_channel_send(own, LUGE_ATTACH_READY, has_started, -1);
	request.settings_file = luge_channel_receive(own, LUGE_ATTACH_SETTINGS, &request.settings);
	if (request.settings_file >= 0)
		request.trace_file = luge_channel_receive(own, LUGE_ATTACH_TRACE, &request.trace);
	if (request.trace_file >= 0)
		request.socket = luge_channel_receive(own, LUGE_ATTACH_START, &request.start);
	if (request.socket >= 0) {
		luge_channel_close(own);
		*own = luge_channel_open(request.socket);
		obstacle = record(&request, own);
	} else {
		obstacle = "it has too few free descriptors; raise its limit (prlimit --nofile)";
	}
	close_given(&request.settings_file);
	close_given(&request.trace_file);
	return obstacle;
}

/* The thread of a command that was killed may still be detaching. Returns false if this one's is.
 */
static bool await_turn(const struct luge_channel *own)
{
	while (atomic_exchange(&serving_pid, luge_task_pid()) == luge_task_pid()) {
		if (luge_channel_await(own, TURN_CHECK_NS))
			return false;
	}
	return true;
}

/* It is the rest of a thread's start routine, which has all signals blocked. */
LUGE_EXPORT void *luge_attach(int socket);

void *luge_attach(int socket)
{
	struct luge_channel own = luge_channel_open(socket);
	bool has_turn = await_turn(&own);
	const char *obstacle = has_turn ? serve(&own) : NULL;

	if (obstacle)
		luge_channel_refuse(&own, obstacle);
	luge_channel_close(&own);
	if (has_turn)
		serving_pid = 0;
	return NULL;
}
