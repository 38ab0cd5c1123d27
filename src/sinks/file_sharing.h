/* What processes need to share a file sink. Each returns 0 or a negative errno value. */
#pragma once

#include "sinks/file_sink.h"

/*
 * Waits until no other process is appending, and gives up with -ETIMEDOUT after a few seconds,
 * since the holder may have been stopped. The lock is the process's, so no child inherits it.
 */
int luge_shared_file_lock(struct luge_file_sink *file);
/* Does nothing unless the lock is held. */
void luge_shared_file_unlock(struct luge_file_sink *file);

/* The rest need the lock. */

/* Bytes of the buffer that lie past the end of the file are left unchanged. */
int luge_shared_file_read(struct luge_file_sink *file, uint64_t offset, void *data, size_t bytes);
int luge_shared_file_size(struct luge_file_sink *file, uint64_t *bytes);
/* Zeroes as much of the range as the file has. */
int luge_shared_file_clear(struct luge_file_sink *file, uint64_t start, uint64_t end);
/* Locks a byte until the descriptor and, except on overlayfs, the mappings made by it are gone. */
int luge_shared_file_lease(struct luge_file_sink *file, uint64_t offset);
