/* Pages. Those that return a pointer give NULL on failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t luge_page_bytes(void);

/* Private, zeroed, and paid for only where touched. */
void *luge_memory_map(size_t bytes);
/* The same, exactly at the address, or not at all if something is there. */
void *luge_memory_map_at(uintptr_t address, size_t bytes);
/* The same, in place of what is there, with no moment at which the range is unmapped. */
void *luge_memory_replace(void *address, size_t bytes);
/* Zeroed, and the same memory in this process and in those that it forks. */
void *luge_memory_map_inherited(size_t bytes);
void *luge_memory_remap(void *address, size_t old_bytes, size_t new_bytes);
void luge_memory_unmap(const void *address, size_t bytes);

/*
 * Shares part of a file, in place of what is at *address, or anywhere if that is NULL. Returns 0 or
 * a negative errno value.
 */
int luge_memory_map_shared(int fd, uint64_t offset, size_t bytes, void **address);
/* The same anywhere, for a file of another process. */
int luge_memory_view(int fd, uint64_t offset, size_t bytes, bool is_writable, void **address);
/* A whole regular file, read-only. */
const void *luge_memory_map_file(const char *path, size_t *bytes);

/* These three return 0 or a negative errno value. */

/*
 * Maps more of the object that is shared at `known`, from `distance` bytes past that page. It needs
 * no descriptor, and for a moment the address space of the distance too.
 */
int luge_memory_alias(void *known, uint64_t distance, size_t bytes, void **address);
/* Moves a mapping, in place of what is at the destination. */
int luge_memory_move(void *address, size_t bytes, void *destination);
/* Gives the pages of a range storage, so that a store to them cannot raise SIGBUS. */
int luge_memory_populate(void *address, size_t bytes);

/* Frees the storage behind the whole pages of a shared mapping, if the file system can. */
void luge_memory_discard(void *address, size_t bytes);

/* `protection` is made of PROT_ flags. Returns 0 or a negative errno value. */
int luge_memory_protect(uintptr_t address, size_t bytes, int protection);

/* Takes changed code to where instructions are fetched from. All of it must be readable. */
void luge_memory_flush_code(uint8_t *low, uint8_t *high);
/* While there is one thread this is quick, and it spares the next function a wait of milliseconds.
 */
void luge_memory_prepare_to_publish(void);
/* Returns once no thread of the process can run what flushed code held before. */
void luge_memory_publish_code(void);

/* Zeroes the pages, and has the kernel zero them again in every child. Some kernels will not. */
void luge_memory_wipe_on_fork(void *address, size_t bytes);
