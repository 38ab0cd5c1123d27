#include "lib/inject/attachment.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "lib/inject/conversation.h"
#include "lib/inject/obstacles.h"
#include "lib/inject/quiet.h"
#include "options/output_path.h"

struct luge_attachment {
	struct luge_process process;
	struct luge_objects objects;
	struct luge_stack_reader stacks;
	struct luge_conversation conversation;
	char *executable;
};

static void read_objects(struct luge_attachment *attachment)
{
	luge_objects_read(&attachment->objects, &attachment->process);
	luge_obstacles_check_objects(&attachment->process, &attachment->objects);
	luge_stack_reader_open(&attachment->stacks, &attachment->objects);
}

static void release_objects(struct luge_attachment *attachment)
{
	luge_stack_reader_close(&attachment->stacks);
	luge_objects_release(&attachment->objects);
}

struct luge_attachment *luge_attachment_open(pid_t pid, bool ignores_seccomp)
{
	/* There is one for a command, and any step may exit. */
	static struct luge_attachment attachment;
	const char *path;

	luge_obstacles_open(&attachment.process, pid);
	luge_obstacles_check_threads(&attachment.process, ignores_seccomp);
	read_objects(&attachment);
	path = attachment.objects.executable->path;
	attachment.executable = path ? luge_xstrdup(path) : luge_xasprintf("/proc/%d/exe", pid);
	return &attachment;
}

void luge_attachment_close(struct luge_attachment *attachment)
{
	release_objects(attachment);
	luge_process_close(&attachment->process);
	free(attachment->executable);
}

const char *luge_attachment_executable(const struct luge_attachment *attachment)
{
	return attachment->executable;
}

/* The file may have been replaced, and then the kernel adds a word to its name. */
static char *name_of(const struct luge_attachment *attachment, const struct luge_object *object)
{
	static const char deleted[] = " (deleted)";
	const struct luge_region *region = luge_process_region(&attachment->process, object->low);
	struct luge_span name = luge_span_of(region ? luge_base_name(region->name) : "program");

	name.length -= luge_span_ends(name, deleted) ? strlen(deleted) : 0;
	return luge_xasprintf("%.*s", LUGE_SPAN_ARGS(name));
}

void luge_attachment_list_modules(const struct luge_attachment *attachment,
				  luge_loaded_files *files)
{
	for (size_t i = 0; i < attachment->objects.all.count; i++) {
		const struct luge_object *object = &attachment->objects.all.items[i];

		if (object->path && luge_object_has_sleds(object))
			*LUGE_PUSH(files) = (struct luge_loaded_file){luge_xstrdup(object->path),
								      name_of(attachment, object)};
	}
}

void luge_attachment_load(struct luge_attachment *attachment)
{
	struct luge_process *process = &attachment->process;
	struct luge_stub_link link = luge_stub_launch(process, &attachment->stacks);

	if (!luge_conversation_open(&attachment->conversation, process, link))
		return;
	/* That recording may have lasted until just now, and the program may have loaded more. */
	release_objects(attachment);
	read_objects(attachment);
	luge_quiet_await(process, &attachment->stacks);
}

/* The pattern's process id, host and variables are those that the user sees. */
void luge_attachment_record(struct luge_attachment *attachment, const char *pattern,
			    uint64_t duration_ns)
{
	struct luge_bytes variables = {.allocator = &luge_libc_allocator};
	char *program = name_of(attachment, attachment->objects.executable), path[PATH_MAX];
	struct utsname machine;
	int error;

	uname(&machine);
	for (char **entry = environ; *entry; entry++)
		luge_bytes_put_text(&variables, *entry);
	error = luge_output_expand(
		pattern,
		&(struct luge_output_facts){
			.folder = "/",
			.program = program,
			.host = machine.nodename,
			.pid = (uint32_t)attachment->process.pid,
			.start_unix_seconds = (uint64_t)time(NULL),
			.variables = {luge_check_bytes(&variables), variables.size, false}},
		path);
	luge_bytes_release(&variables);
	free(program);
	if (error)
		luge_fail(LUGE_EXIT_FAILURE,
			  "the trace's path is too long; choose another folder with -o");
	luge_conversation_record(&attachment->conversation, path, duration_ns);
}
