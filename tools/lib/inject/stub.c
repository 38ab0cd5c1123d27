#include "lib/inject/stub.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "lib/inject/obstacles.h"
#include "lib/inject/safe_point.h"
#include "os/kernel.h"
#include "os/memory.h"

enum {
	NAP_NS = 200000,
	NAPS_MAX = 100000,
};

extern LUGE_HIDDEN const uint8_t luge_stub_code[], luge_stub_addresses[], luge_stub_end[];

/* In the order of the stub's addresses, which end with the mailbox's. */
static const char *const function_names[] = {
	"__errno_location", "pthread_create", "pthread_detach", "dlopen", "dlsym", "dlerror",
};

/* All zeros until the stub has posted it. */
struct mail {
	int32_t socket;
	int32_t file;
};

struct stub {
	uint64_t address;
	uint64_t mailbox;
	uint8_t *code;
	size_t bytes;
};

static bool is_page_of_another(const struct luge_image *image, const ElfW(Phdr) * own,
			       uint64_t page)
{
	for (const ElfW(Phdr) *other = image->segments;
	     other < image->segments + image->segment_count; other++) {
		if (other != own && other->p_type == PT_LOAD &&
		    other->p_vaddr < page + luge_page_bytes() &&
		    other->p_vaddr + other->p_memsz > page)
			return true;
	}
	return false;
}

/* So many bytes at the end of the last page of a segment with this PF_ flag, if they are unused. */
static uint64_t find_spare_in(const struct luge_object *object, unsigned flag, size_t bytes)
{
	const struct luge_image *image = &object->file.image;

	/* Backwards, since the first of two writable segments is made read-only. */
	for (size_t i = image->segment_count; i--;) {
		const ElfW(Phdr) *segment = &image->segments[i];
		uint64_t end = segment->p_vaddr + segment->p_memsz;
		uint64_t page_end = luge_align_up(end, luge_page_bytes());

		if (segment->p_type != PT_LOAD || !(segment->p_flags & flag))
			continue;
		return page_end - end >= bytes && !is_page_of_another(image, segment,
								      page_end - luge_page_bytes())
			       ? object->load_bias + page_end - bytes
			       : 0;
	}
	return 0;
}

/*
 * The objects that are never unloaded come first, so the place is the same each time, and the stub
 * is only ever overwritten with itself. The loader allocates from the end of its own data.
 */
static uint64_t find_spare(const struct luge_objects *objects, unsigned flag, size_t bytes)
{
	uint64_t lasting = 0, other = 0;

	for (size_t i = 0; i < objects->all.count && !lasting; i++) {
		const struct luge_object *object = &objects->all.items[i];
		bool is_loader = object->role == LUGE_OBJECT_LOADER;

		if (object->is_apart || object->role == LUGE_OBJECT_KERNEL ||
		    object->role == LUGE_OBJECT_AGENT || (is_loader && flag == PF_W))
			continue;
		if (is_loader || object->role == LUGE_OBJECT_LIBC || object == objects->executable)
			lasting = find_spare_in(object, flag, bytes);
		else if (!other)
			other = find_spare_in(object, flag, bytes);
	}
	return lasting ? lasting : other;
}

static struct stub prepare(const struct luge_process *process, const struct luge_objects *objects)
{
	struct stub stub = {.bytes = (uintptr_t)luge_stub_end - (uintptr_t)luge_stub_code};
	uint64_t addresses[LUGE_COUNT_OF(function_names) + 1];

	for (size_t i = 0; i < LUGE_COUNT_OF(function_names); i++) {
		addresses[i] = luge_objects_libc_symbol(objects, function_names[i]);
		if (!addresses[i])
			luge_process_refuse(
				process,
				"it has no %s, which a glibc before 2.34 keeps in a library of its own; link it with -Wl,--no-as-needed -lpthread -ldl",
				function_names[i]);
	}
	stub.address = find_spare(objects, PF_X, stub.bytes);
	stub.mailbox = addresses[LUGE_COUNT_OF(function_names)] =
		find_spare(objects, PF_W, sizeof(struct mail));
	if (!stub.address || !stub.mailbox)
		luge_process_refuse(
			process,
			"none of its objects has %zu spare bytes for the code that loads the agent; " LUGE_RESTART_ADVICE,
			stub.bytes);
	stub.code = memcpy(luge_xcalloc(stub.bytes, 1), luge_stub_code, stub.bytes);
	memcpy(stub.code + ((uintptr_t)luge_stub_addresses - (uintptr_t)luge_stub_code), addresses,
	       sizeof(addresses));
	return stub;
}

/*
 * Nothing that is written before the last step is anything that the program reads. The marks of an
 * interrupted call stay, so the kernel decides, as ever, whether that is made again.
 */
static bool divert(struct luge_stop *stop, const struct stub *stub)
{
	const struct luge_process *process = stop->process;
	uint64_t pc = stop->registers.rip;

	stop->registers.rsp -= LUGE_STUB_RED_ZONE_BYTES + sizeof(pc);
	stop->registers.rip = stub->address + LUGE_STUB_ENTRY;
	return luge_process_write(process, stub->address, stub->code, stub->bytes) &&
	       luge_process_write(process, stub->mailbox, &(struct mail){0}, sizeof(struct mail)) &&
	       luge_process_write(process, stop->registers.rsp, &pc, sizeof(pc)) &&
	       luge_stop_commit(stop);
}

static struct mail await_mail(const struct luge_process *process, const struct stub *stub)
{
	struct mail mail = {0}, earlier = {0};

	/* The kernel may copy it in pieces, so it counts once two readings agree. */
	for (int naps = 0;
	     (!mail.socket && !mail.file) || memcmp(&mail, &earlier, sizeof(mail)) != 0; naps++) {
		if (naps == NAPS_MAX)
			luge_process_refuse(
				process,
				"the thread that was to load the agent has not started; if the process is stopped, continue it, and try again");
		nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
		luge_process_check_alive(process);
		earlier = mail;
		luge_process_read(process, stub->mailbox, &mail, sizeof(mail));
	}
	if (mail.socket == -EMFILE || mail.socket == -ENFILE)
		luge_process_refuse(
			process,
			"it has too few free descriptors; raise its limit (prlimit --nofile)");
	if (mail.socket < 0)
		luge_process_refuse(
			process,
			"it cannot start a thread with a socket (%s); raise its limits on tasks and memory",
			strerror(-mail.socket));
	return mail;
}

static int copy_descriptor(const struct luge_process *process, int number)
{
	int fd = (int)syscall(SYS_pidfd_getfd, process->handle, number, 0), error = errno;

	if (fd < 0) {
		luge_process_check_alive(process);
		luge_obstacles_explain_denial(process, process->pid, error);
	}
	return fd;
}

struct luge_stub_link luge_stub_launch(struct luge_process *process,
				       struct luge_stack_reader *stacks)
{
	struct stub stub = prepare(process, stacks->objects);
	struct luge_stop stop;
	struct mail mail;
	bool is_diverted;

	luge_safe_point_find(&stop, process, stacks);
	is_diverted = divert(&stop, &stub);
	luge_stop_end(&stop);
	free(stub.code);
	if (!is_diverted) {
		luge_process_check_alive(process);
		luge_process_refuse(
			process,
			"its memory cannot be written; try again, or " LUGE_RESTART_ADVICE);
	}
	mail = await_mail(process, &stub);
	return (struct luge_stub_link){
		.socket = copy_descriptor(process, mail.socket),
		.file = mail.file < 0 ? mail.file : copy_descriptor(process, mail.file),
		.file_number = mail.file,
	};
}
