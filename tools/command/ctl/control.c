#include "command/ctl/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/live/liveness.h"
#include "lib/trace/tracefile.h"
#include "lib/util/fail.h"
#include "lib/util/human.h"
#include "lib/util/now.h"
#include "os/memory.h"

enum {
	/* Neither a death nor a freed lock wakes a futex, so both are polled for. */
	LIFE_CHECK_NS = 50000000,
	RETRY_NS = 1000000,
	/* A new process has a trace a moment before it has a thread to answer. */
	START_UP_NS = 500000000,
};

struct control_client {
	const struct luge_live_file *file;
	struct luge_control *control;
	uint64_t began_ns;
	uint64_t timeout_ns;
};

static uint64_t waited_ns(const struct control_client *client)
{
	return luge_now_ns(CLOCK_MONOTONIC) - client->began_ns;
}

static void pause_briefly(void)
{
	nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
}

static void require_life(const struct control_client *client)
{
	if (!luge_tracefile_is_live(client->file->fd))
		luge_fail(LUGE_EXIT_FAILURE,
			  "process %u ended before it answered; luge report reads what it recorded",
			  client->file->pid);
}

static void await_server(const struct control_client *client)
{
	while (!atomic_load(&client->control->is_served)) {
		require_life(client);
		if (waited_ns(client) >= LUGE_MIN(client->timeout_ns, START_UP_NS))
			luge_fail(
				LUGE_EXIT_FAILURE,
				"process %u does not accept control; start it with LUGE_CONTROL=on or LUGE_START=off",
				client->file->pid);
		pause_briefly();
	}
}

/* Waits for the lock that serialises clients. The kernel frees it if a client dies. */
static void await_turn(const struct control_client *client)
{
	struct flock lock = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = LUGE_BYTE_CONTROL, .l_len = 1};

	while (fcntl(client->file->fd, F_OFD_SETLK, &lock) < 0) {
		if (errno != EAGAIN && errno != EACCES)
			luge_fail(
				LUGE_EXIT_FAILURE,
				"cannot lock the trace: %s; set LUGE_OUTPUT to a local file system",
				luge_error_text(-errno));
		require_life(client);
		if (waited_ns(client) >= client->timeout_ns)
			luge_fail(
				LUGE_EXIT_FAILURE,
				"another luge ctl has held process %u for %s; let it finish, or raise --timeout",
				client->file->pid, luge_human_duration(client->timeout_ns).text);
		pause_briefly();
	}
}

/*
 * Returns once no request is pending. It wakes the agent for an earlier client's request too, since
 * that client may have died before doing so. The load of `completed` acquires the answer. `outcome`
 * is for the message on a timeout.
 */
static void await_completion(const struct control_client *client, const char *outcome)
{
	struct luge_control *control = client->control;
	uint32_t requested = atomic_load(&control->requested);
	uint32_t completed;

	while ((completed = atomic_load(&control->completed)) != requested) {
		atomic_fetch_add(&control->doorbell, 1);
		syscall(SYS_futex, &control->doorbell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
		syscall(SYS_futex, &control->completed, FUTEX_WAIT, completed,
			&(struct timespec){.tv_nsec = LIFE_CHECK_NS}, NULL, 0);
		/* An answer counts even if the process has ended since. */
		if (atomic_load(&control->completed) == requested)
			return;
		require_life(client);
		if (waited_ns(client) >= client->timeout_ns)
			luge_fail(
				LUGE_EXIT_FAILURE,
				"process %u did not answer in %s, and %s; if a signal or a debugger has stopped it, let it continue, or else raise --timeout",
				client->file->pid, luge_human_duration(client->timeout_ns).text,
				outcome);
	}
}

/*
 * The increment of `requested` releases the request, so a client that dies before it has no effect.
 */
static void post(struct luge_control *control, enum luge_request request, const char *globs)
{
	control->request = request;
	snprintf(control->text, sizeof(control->text), "%s", globs);
	atomic_fetch_add(&control->requested, 1);
}

static void take_snapshot_counts(struct luge_answer *answer, const struct luge_header *header)
{
	answer->snapshots_written = header->snapshots_written;
	answer->missed.held_back = header->snapshots_held_back;
	answer->missed.replaced = header->missed.replaced;
	answer->missed.worst_ns = luge_missed_ns(header->missed.worst);
}

void luge_control_ask(const struct luge_live_file *file, enum luge_request request,
		      const char *globs, uint64_t timeout_ns, struct luge_answer *answer)
{
	static const char unchanged[] = "nothing was changed";
	struct control_client client = {
		.file = file, .began_ns = luge_now_ns(CLOCK_MONOTONIC), .timeout_ns = timeout_ns};
	void *header;
	int error = luge_memory_view(file->fd, 0, LUGE_HEADER_BYTES, true, &header);

	if (error)
		luge_fail(LUGE_EXIT_FAILURE,
			  "cannot map the trace: %s; set LUGE_OUTPUT to a local file system",
			  luge_error_text(error));
	client.control = &((struct luge_header *)header)->control;
	await_server(&client);
	await_turn(&client);
	await_completion(&client, unchanged);
	/*
	 * A request cannot be withdrawn, so first check with a harmless one that the process
	 * answers.
	 */
	post(client.control, LUGE_REQUEST_STATUS, "");
	await_completion(&client, unchanged);
	if (request != LUGE_REQUEST_STATUS) {
		post(client.control, request, globs);
		await_completion(&client, "may still make the change");
	}
	*answer = (struct luge_answer){.failed = client.control->failed,
				       .is_recording = client.control->is_recording,
				       .functions_selected = client.control->functions_selected,
				       .functions_loaded = client.control->functions_loaded};
	memcpy(answer->text, client.control->text, sizeof(client.control->text));
	take_snapshot_counts(answer, header);
	luge_memory_unmap(header, LUGE_HEADER_BYTES);
}
