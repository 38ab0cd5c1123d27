#include "record/facts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"
#include "options/output_path.h"
#include "os/heap.h"
#include "os/system.h"

#define COMMAND_LINE_MAX_BYTES (64 * LUGE_KIB)

static struct luge_heap heap;
static char folder[PATH_MAX];
static struct utsname machine;
static struct luge_file_identity root;
static struct luge_facts facts = {.folder = folder, .host = machine.nodename};

static void capture_variable(struct luge_span name)
{
	for (char **entry = environ; *entry; entry++) {
		if (!strncmp(*entry, name.text, name.length) && (*entry)[name.length] == '=')
			luge_bytes_put_text(&facts.variables, *entry);
	}
}

void luge_facts_capture(const char *pattern)
{
	facts.pairs.allocator = facts.variables.allocator = luge_heap_init(&heap);
	for (struct luge_span name; pattern && (name = luge_output_next_variable(&pattern)).length;)
		capture_variable(name);
	facts.pairs.failed = facts.variables.failed;
	if (LUGE_SYSCALL(getcwd, folder, sizeof(folder)) < 0 || folder[0] != '/')
		memcpy(folder, ".", sizeof("."));
	luge_file_identify(AT_FDCWD, "/", &root);
}

void luge_facts_add(const char *key, const char *value)
{
	luge_bytes_put_text(&facts.pairs, key);
	luge_bytes_put_text(&facts.pairs, value);
}

static void add_command_line(void)
{
	char *text = luge_allocate(&heap.allocator, COMMAND_LINE_MAX_BYTES);
	ssize_t length =
		text ? luge_file_read("/proc/self/cmdline", text, COMMAND_LINE_MAX_BYTES) : 0;

	if (length <= 0)
		luge_facts_add("argument", program_invocation_name);
	for (ssize_t at = 0; at < length; at += (ssize_t)strlen(text + at) + 1)
		luge_facts_add("argument", text + at);
	luge_release(&heap.allocator, text, COMMAND_LINE_MAX_BYTES);
}

void luge_facts_gather(const char *executable)
{
	LUGE_SYSCALL(uname, &machine);
	facts.program = luge_base_name(executable);
	luge_facts_add("version", LUGE_VERSION);
	luge_facts_add("host", machine.nodename);
	luge_facts_add("machine", machine.machine);
	luge_facts_add("executable", executable);
	add_command_line();
}

const struct luge_facts *luge_facts(void)
{
	return &facts;
}

bool luge_facts_root_is_unchanged(void)
{
	return luge_file_is(AT_FDCWD, "/", &root);
}
