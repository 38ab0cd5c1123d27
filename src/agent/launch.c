#include "agent/launch.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <string.h>
#include <unistd.h>

#include "agent/environment.h"
#include "os/memory.h"
#include "os/system.h"
#include "os/task.h"
#include "os/threading.h"
#include "record/facts.h"
#include "record/helper.h"
#include "record/process.h"
#include "record/registry_lock.h"
#include "trace/metadata.h"

/* A larger environment is mapped. A vfork child leaves that mapping behind in its parent. */
#define STACK_MAX_BYTES (4 * LUGE_KIB)

struct miss {
	const char *path;
	const char *obstacle;
};

static atomic_bool has_warned;

void luge_launch_init(void)
{
	luge_environment_init();
	luge_executable_init();
}

static void write_warning(void *context)
{
	const struct miss *miss = context;

	luge_metadata_warn(
		"the child %.200s runs untraced, as later ones may: its environment lacks the agent's variables, which cannot be added because %s; have the program pass on LD_PRELOAD and the LUGE_ variables",
		*miss->path ? miss->path : "of fexecve()", miss->obstacle);
}

static void warn(const char *path, const char *obstacle)
{
	struct luge_agent_section section;

	if (!luge_process_is_active() || atomic_exchange(&has_warned, true) ||
	    !luge_agent_enter(&section))
		return;
	if (luge_registry_lock_patiently()) {
		luge_slow_path_run(write_warning, &(struct miss){path, obstacle});
		luge_registry_unlock();
	}
	luge_agent_leave(&section);
}

/* What keeps the agent out of a program that could have been preloaded; or NULL. */
static const char *obstacle_for(enum luge_executable_kind kind)
{
	const char *agent = luge_environment_agent_path();

	if (kind == LUGE_EXECUTABLE_UNREADABLE)
		return "its file cannot be read";
	if (kind == LUGE_EXECUTABLE_OTHER_LOADER)
		return "it is for another architecture or C library";
	if (!luge_facts_root_is_unchanged())
		return "the root folder has changed";
	if (agent[strcspn(agent, ": ")])
		return "the agent's path has a space or a colon";
	return LUGE_SYSCALL(faccessat, AT_FDCWD, agent, R_OK) < 0 ? "the agent cannot be read"
								  : NULL;
}

static int start_carrying(const struct luge_launch *launch, char *const *environment, size_t bytes)
{
	void *memory = bytes > STACK_MAX_BYTES ? luge_memory_map(bytes) : alloca(bytes);
	int error =
		memory ? launch->start(launch, luge_environment_carry(environment, memory)) : E2BIG;

	if (memory && bytes > STACK_MAX_BYTES)
		luge_memory_unmap(memory, bytes);
	if (error != E2BIG)
		return error;
	warn(launch->executable.path, "there is no room for them");
	return launch->start(launch, environment);
}

int luge_launch(const struct luge_launch *launch, char *const *environment)
{
	size_t bytes = luge_environment_carry_bytes(environment);
	enum luge_executable_kind kind =
		bytes ? luge_executable_examine(&launch->executable) : LUGE_EXECUTABLE_NO_PRELOAD;
	int error;

	if (kind != LUGE_EXECUTABLE_NO_PRELOAD && kind != LUGE_EXECUTABLE_MISSING) {
		const char *obstacle = obstacle_for(kind);

		if (!obstacle)
			return start_carrying(launch, environment, bytes);
		warn(launch->executable.path, obstacle);
	}
	error = launch->start(launch, environment);
	/* posix_spawn() can change the directory first. */
	if (!error && kind == LUGE_EXECUTABLE_MISSING)
		warn(launch->executable.path, "its path is relative to another folder");
	return error;
}

static bool is_only_thread(void)
{
	return luge_is_single_threaded() || luge_task_count() == 1U + luge_helper_is_running();
}

struct luge_shell_launch luge_launch_before_shell(void)
{
	static const struct luge_executable executable = {AT_FDCWD, _PATH_BSHELL, false};
	struct luge_shell_launch shell = {environ, NULL, luge_environment_carry_bytes(environ)};
	enum luge_executable_kind kind =
		shell.bytes ? luge_executable_examine(&executable) : LUGE_EXECUTABLE_NO_PRELOAD;
	const char *obstacle;
	void *memory;

	if (kind == LUGE_EXECUTABLE_NO_PRELOAD || kind == LUGE_EXECUTABLE_MISSING)
		return shell;
	obstacle = is_only_thread() ? obstacle_for(kind)
				    : "other threads would see them during system() or popen()";
	/* Not on the stack: a signal handler may leave system() by longjmp. */
	memory = obstacle ? NULL : luge_memory_map(shell.bytes);
	if (memory)
		environ = shell.carried = luge_environment_carry(shell.given, memory);
	else
		warn(executable.path, obstacle ? obstacle : "there is no room for them");
	return shell;
}

void luge_launch_after_shell(const struct luge_shell_launch *shell)
{
	/* If a signal handler has called setenv(), its array points into this memory. */
	if (shell->carried && environ == shell->carried) {
		environ = shell->given;
		luge_memory_unmap(shell->carried, shell->bytes);
	}
}
