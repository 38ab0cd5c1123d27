#include "sinks/memory_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "os/memory.h"
#include "os/signals.h"

#ifndef MFD_NOEXEC_SEAL
#define MFD_NOEXEC_SEAL 8U
#endif

/* Writes go through a window of this size, which bounds what they add to the resident size. */
#define WINDOW_BYTES LUGE_MIB

static struct luge_memory_sink *memory_of(struct luge_sink *sink)
{
	return LUGE_CONTAINER_OF(sink, struct luge_memory_sink, sink);
}

int luge_memory_sink_descriptor(const struct luge_memory_sink *memory)
{
	return luge_file_is(memory->fd, "", &memory->identity) ? memory->fd : -EBADF;
}

static int fail(struct luge_memory_sink *memory, enum luge_stop_cause cause, int error)
{
	memory->sink.failure = cause;
	return error;
}

/* Maps part of the object, from the nearest mapping below it. */
static int map_alias(const struct luge_memory_sink *memory, uint64_t offset, size_t bytes,
		     void **address)
{
	if (memory->window && memory->window_offset <= offset)
		return luge_memory_alias(memory->window, offset - memory->window_offset, bytes,
					 address);
	return luge_memory_alias(memory->origin, offset, bytes, address);
}

static int slide_window(struct luge_memory_sink *memory, uint64_t offset)
{
	char *previous = memory->window;
	void *next;
	int error;

	if (previous && memory->window_offset == offset)
		return 0;
	error = map_alias(memory, offset, WINDOW_BYTES, &next);
	if (error)
		return error;
	/* Set this first, so that a forked child never unmaps an old window's address. */
	memory->window = next;
	memory->window_offset = offset;
	if (previous)
		luge_memory_unmap(previous, WINDOW_BYTES);
	return 0;
}

static int write_through_window(struct luge_memory_sink *memory, uint64_t offset, const char *data,
				size_t bytes)
{
	while (bytes) {
		size_t within = (size_t)(offset % WINDOW_BYTES);
		size_t part = LUGE_MIN(bytes, WINDOW_BYTES - within);
		int error = slide_window(memory, offset - within);

		if (!error)
			error = luge_memory_populate(memory->window + within, part);
		if (error)
			return error;
		memcpy(memory->window + within, data, part);
		offset += part;
		data += part;
		bytes -= part;
	}
	return 0;
}

static int map_without_descriptor(struct luge_memory_sink *memory, uint64_t offset, size_t bytes,
				  void **address)
{
	void *pages;
	int error = map_alias(memory, offset, bytes, &pages);

	if (error)
		return error;
	error = luge_memory_populate(pages, bytes);
	if (!error && *address)
		error = luge_memory_move(pages, bytes, *address);
	if (error)
		luge_memory_unmap(pages, bytes);
	else if (!*address)
		*address = pages;
	return error;
}

static int map_descriptor(int fd, uint64_t offset, size_t bytes, void **address)
{
	int error = luge_file_allocate(fd, offset, bytes);

	return error ? error : luge_memory_map_shared(fd, offset, bytes, address);
}

/*
 * Older kernels and emulators cannot alias or populate, so use the descriptor. It is the second
 * choice because another thread can close and reuse it at any moment.
 */
static int fall_back(struct luge_memory_sink *memory, int error)
{
	int fd = luge_memory_sink_descriptor(memory);

	if (fd < 0)
		return fail(memory, error == -ENOMEM ? LUGE_STOP_MEMORY : LUGE_STOP_OBJECT_CLOSED,
			    error);
	return fd;
}

static int check_outcome(struct luge_memory_sink *memory, int error)
{
	if (!error)
		return 0;
	return fail(memory, error == -EFBIG ? LUGE_STOP_FILE_SIZE_LIMIT : LUGE_STOP_MEMORY, error);
}

static int write_object(struct luge_sink *sink, uint64_t offset, const void *data, size_t bytes)
{
	struct luge_memory_sink *memory = memory_of(sink);
	int error, fd;

	if (offset + bytes > memory->size_bytes)
		return fail(memory, memory->cause_when_full, -EFBIG);
	error = write_through_window(memory, offset, data, bytes);
	if (!error)
		return 0;
	fd = fall_back(memory, error);
	return fd < 0 ? fd
		      : check_outcome(memory, luge_file_write(fd, data, bytes, (int64_t)offset));
}

static int map_object(struct luge_sink *sink, uint64_t offset, size_t bytes, void **address)
{
	struct luge_memory_sink *memory = memory_of(sink);
	int error, fd;

	if (offset + bytes > memory->size_bytes)
		return fail(memory, memory->cause_when_full, -EFBIG);
	error = map_without_descriptor(memory, offset, bytes, address);
	if (!error)
		return 0;
	fd = fall_back(memory, error);
	return fd < 0 ? fd : check_outcome(memory, map_descriptor(fd, offset, bytes, address));
}

/* Nothing to do: a memory object has no name to reopen it by. */
static void retain_object(struct luge_sink *sink)
{
	(void)sink;
}

/* There is nothing to discard: a collector saves no object that lacks a header. */
static void close_object(struct luge_sink *sink, bool discard)
{
	struct luge_memory_sink *memory = memory_of(sink);
	char *origin = memory->origin, *window = memory->window;

	(void)discard;
	memory->origin = memory->window = NULL;
	if (origin)
		luge_memory_unmap(origin, luge_page_bytes());
	if (window)
		luge_memory_unmap(window, WINDOW_BYTES);
	if (luge_memory_sink_descriptor(memory) >= 0)
		luge_file_close(memory->fd);
	memory->fd = -1;
}

static const struct luge_sink_ops memory_ops = {
	.write = write_object,
	.map = map_object,
	.retain = retain_object,
	.close = close_object,
};

static int create_object(const char *name)
{
	unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
	/* A hardened kernel requires MFD_NOEXEC_SEAL, and kernels before 6.3 reject it. */
	long fd = LUGE_SYSCALL(memfd_create, name, flags | MFD_NOEXEC_SEAL);

	return (int)(fd == -EINVAL ? LUGE_SYSCALL(memfd_create, name, flags) : fd);
}

int luge_memory_sink_create(struct luge_memory_sink *memory, const char *name)
{
	int fd, error;

	*memory = (struct luge_memory_sink){.sink = {.ops = &memory_ops, .name = memory->name},
					    .fd = -1};
	snprintf(memory->name, sizeof(memory->name), "%s", name);
	fd = create_object(memory->name);
	if (fd < 0)
		return fd;
	memory->fd = luge_file_move_high(fd);
	error = luge_file_identify(memory->fd, "", &memory->identity);
	if (!error)
		error = (int)LUGE_SYSCALL(fcntl, memory->fd, F_ADD_SEALS,
					  F_SEAL_SHRINK | F_SEAL_SEAL);
	if (!error)
		error = luge_file_lock_byte(memory->fd, F_OFD_SETLK, F_WRLCK, LUGE_BYTE_LIVE);
	if (!error)
		error = luge_memory_map_shared(memory->fd, 0, luge_page_bytes(), &memory->origin);
	if (error)
		close_object(&memory->sink, true);
	return error;
}

int luge_memory_sink_set_size(struct luge_memory_sink *memory, uint64_t bytes,
			      enum luge_stop_cause cause)
{
	uint64_t limit = luge_soft_limit(RLIMIT_FSIZE);
	int fd = luge_memory_sink_descriptor(memory);

	if (fd < 0)
		return fd;
	memory->cause_when_full = limit < bytes ? LUGE_STOP_FILE_SIZE_LIMIT : cause;
	memory->size_bytes = LUGE_MIN(LUGE_MIN(limit, bytes), (uint64_t)INT64_MAX);
	return luge_file_resize(fd, memory->size_bytes);
}
