#include "lib/import/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/util/files.h"

#define PROFILE_MAGIC UINT64_C(0x7872617970726f66)

enum {
	LIKELY_VERSION_MAX = 15,
	/* Small enough that reading the buffers of an FDR log out of order wastes little. */
	WINDOW_BYTES = 16 * 1024,
};

static bool is_profile(const struct luge_xray_header *header)
{
	return luge_xray_field((const uint8_t *)header, sizeof(uint64_t)) == PROFILE_MAGIC;
}

static bool is_likely_rate(uint64_t ticks_per_second)
{
	return ticks_per_second >= LUGE_NS_PER_SECOND / 1000 &&
	       ticks_per_second <= LUGE_NS_PER_SECOND * 100;
}

bool luge_xray_is_log(const char *path, bool is_named)
{
	struct luge_xray_header header = {.type = UINT16_MAX};
	struct stat status;
	int fd;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return false;
	luge_read_at(fd, 0, &header, sizeof(header));
	close(fd);
	if (is_profile(&header))
		return true;
	return header.version && header.version <= LIKELY_VERSION_MAX &&
	       header.type <= LUGE_XRAY_LOG_FDR &&
	       (is_named || is_likely_rate(header.ticks_per_second) ||
		strstr(luge_base_name(path), "xray"));
}

static int check_header(const struct luge_xray_header *header, size_t bytes, const char *path,
			struct luge_problem *problem)
{
	unsigned version =
		header->type == LUGE_XRAY_LOG_FDR ? LUGE_XRAY_FDR_VERSION : LUGE_XRAY_BASIC_VERSION;

	if (is_profile(header))
		return luge_problem_set(
			problem,
			"%s is from XRay's profiling mode, and luge reads only basic and FDR logs; record again with luge record --mode profile",
			path);
	if (header->version != version)
		return luge_problem_set(
			problem,
			"%s is an XRay %s log of version %u, and luge reads only version %u; use the llvm-xray that came with its compiler",
			path, header->type == LUGE_XRAY_LOG_FDR ? "FDR" : "basic", header->version,
			version);
	if (bytes < sizeof(*header))
		return luge_problem_set(
			problem, "%s is an XRay log that is cut inside its header; copy it again",
			path);
	return 0;
}

int luge_xray_log_open(struct luge_xray_log *log, const char *path, struct luge_problem *problem)
{
	struct luge_xray_header header = {0};
	struct stat status;
	size_t bytes;

	*log = (struct luge_xray_log){.window = luge_xcalloc(WINDOW_BYTES, 1),
				      .warnings.allocator = &luge_libc_allocator};
	log->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (log->fd < 0 || fstat(log->fd, &status) < 0)
		return luge_problem_set(problem,
					"cannot open %s: %s; leave it in place while luge reads",
					path, luge_error_text(-errno));
	bytes = luge_read_at(log->fd, 0, &header, sizeof(header));
	log->is_fdr = header.type == LUGE_XRAY_LOG_FDR;
	log->has_whole_extents = header.spare == LUGE_XRAY_WHOLE_EXTENTS;
	log->ticks_per_second = header.ticks_per_second;
	log->file_bytes = (uint64_t)status.st_size;
	log->modified_unix_ns = (uint64_t)status.st_mtim.tv_sec * LUGE_NS_PER_SECOND +
				(uint64_t)status.st_mtim.tv_nsec;
	return check_header(&header, bytes, path, problem);
}

void luge_xray_log_close(struct luge_xray_log *log)
{
	if (log->fd >= 0)
		close(log->fd);
	free(log->window);
	luge_bytes_release(&log->warnings);
}

static bool window_contains(const struct luge_xray_log *log, uint64_t offset, size_t bytes)
{
	return offset >= log->window_offset &&
	       offset + bytes <= log->window_offset + log->window_bytes;
}

const uint8_t *luge_xray_log_at(struct luge_xray_log *log, uint64_t offset, size_t bytes)
{
	if (offset + bytes > log->file_bytes)
		return NULL;
	if (!window_contains(log, offset, bytes)) {
		log->window_offset = offset;
		log->window_bytes = luge_read_at(log->fd, offset, log->window, WINDOW_BYTES);
	}
	if (window_contains(log, offset, bytes))
		return log->window + (offset - log->window_offset);
	log->is_cut = true;
	return NULL;
}

void luge_xray_log_skip_damage(struct luge_xray_log *log, uint64_t begin, uint64_t end)
{
	if (!log->damaged_bytes || begin < log->first_damage)
		log->first_damage = begin;
	log->damaged_bytes += end - begin;
}

void luge_xray_log_warn(struct luge_xray_log *log, const char *format, ...)
{
	struct luge_problem warning;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(warning.text, sizeof(warning.text), format, arguments);
	va_end(arguments);
	luge_bytes_put_text(&log->warnings, warning.text);
	luge_check_bytes(&log->warnings);
}
