/* Mapping and protecting pages. Functions that return a pointer return NULL on failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t luge_page_bytes(void);

/* Maps private, zeroed pages, which take memory only once they are touched. */
void *luge_memory_map(size_t bytes);
/* As luge_memory_map(), exactly at the address. It fails if the range is in use. */
void *luge_memory_map_at(uintptr_t address, size_t bytes);
/* As luge_memory_map(), but atomically replaces what is at the address. */
void *luge_memory_replace(void *address, size_t bytes);
/* Maps zeroed pages that are shared with forked children. */
void *luge_memory_map_inherited(size_t bytes);
void *luge_memory_remap(void *address, size_t old_bytes, size_t new_bytes);
void luge_memory_unmap(const void *address, size_t bytes);

/*
 * Shares part of a file, in place of what is at *address, or anywhere if that is NULL. Returns 0 or
 * a negative errno value.
 */
int luge_memory_map_shared(int fd, uint64_t offset, size_t bytes, void **address);
/* Maps part of another process's file, shared, at any address. */
int luge_memory_view(int fd, uint64_t offset, size_t bytes, bool is_writable, void **address);
/* A whole regular file, read-only. */
const void *luge_memory_map_file(const char *path, size_t *bytes);

/* These three return 0 or a negative errno value. */

/*
 * Maps more of the shared object that is mapped at `known`, from `distance` bytes past that page.
 * It needs no descriptor, but briefly takes `distance` extra bytes of address space.
 */
int luge_memory_alias(void *known, uint64_t distance, size_t bytes, void **address);
/* Moves a mapping, in place of what is at the destination. */
int luge_memory_move(void *address, size_t bytes, void *destination);
/* Allocates storage for a range's pages, so that a store to them cannot raise SIGBUS. */
int luge_memory_populate(void *address, size_t bytes);
/* Writes to an aligned word without changing it. Returns -EFAULT where a store would fault. */
int luge_memory_touch(const void *word);

/* Frees the storage behind the whole pages of a shared mapping, if the file system can. */
void luge_memory_discard(void *address, size_t bytes);
/* Takes whole pages of a shared mapping out of the resident set. The file keeps their content. */
void luge_memory_drop(void *address, size_t bytes);

/* `protection` is made of PROT_ flags. Returns 0 or a negative errno value. */
int luge_memory_protect(uintptr_t address, size_t bytes, int protection);

/* Flushes modified code to the instruction cache. The whole range must be readable. */
void luge_memory_flush_code(uint8_t *low, uint8_t *high);
/*
 * Registers for membarrier(). That is quick while the process has one thread, and saves
 * luge_memory_publish_code() a wait of milliseconds.
 */
void luge_memory_prepare_to_publish(void);
/* Returns once no thread of the process can still run the old instructions of flushed code. */
void luge_memory_publish_code(void);

/* Zeroes the pages, and asks the kernel to zero them in every child. Not all kernels do. */
void luge_memory_wipe_on_fork(void *address, size_t bytes);
