#include "lib/live/mapped.h"

#include <sys/stat.h>

#include "lib/util/files.h"
#include "os/memory.h"

int luge_view_open(struct luge_view *view, int fd, const struct luge_mapped_record *record,
		   bool is_live)
{
	uint64_t start = luge_align_down(record->state_offset, luge_page_bytes());
	uint64_t end = record->state_offset + LUGE_STATE_BYTES + record->content_bytes;
	struct stat status;

	*view = (struct luge_view){.fd = fd, .record = *record};
	/* Touching a page past the end would be fatal. */
	if (!is_live || fstat(fd, &status) < 0 || (uint64_t)status.st_size < end)
		return 0;
	view->mapping_bytes = (size_t)(end - start);
	return luge_memory_view(fd, start, view->mapping_bytes, false, &view->mapping);
}

void luge_view_close(struct luge_view *view)
{
	if (view->mapping)
		luge_memory_unmap(view->mapping, view->mapping_bytes);
}

size_t luge_view_read(const struct luge_view *view, uint64_t offset, uint64_t *words, size_t count)
{
	const _Atomic uint64_t *shared = view->mapping;

	if (!shared)
		return luge_read_at(view->fd, view->record.state_offset + offset, words,
				    count * sizeof(*words)) /
		       sizeof(*words);
	shared += (view->record.state_offset % luge_page_bytes() + offset) / sizeof(*words);
	for (size_t i = 0; i < count; i++)
		words[i] = atomic_load_explicit(&shared[i], memory_order_acquire);
	return count;
}

bool luge_loader_view(struct luge_loader *loader, const struct luge_mapped_record *record,
		      struct luge_view *view)
{
	int error = luge_view_open(view, loader->chunks.fd, record, loader->trace->is_live);

	if (error)
		luge_tracefile_warn(
			loader->trace,
			"calls are left out: a part of the file cannot be mapped (%s); read it once the process has ended",
			luge_error_text(error));
	return !error;
}
