/* Files and resource limits, through raw system calls. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "base/bytes.h"
#include "os/syscall.h"

/* Identifies a file, whatever name or descriptor it is reached by. */
struct luge_file_identity {
	dev_t device;
	ino_t inode;
};

/* The soft limit of an RLIMIT_ resource. */
uint64_t luge_soft_limit(int resource);

/* Those that return int give 0, or a descriptor, or a negative errno value. */

/* Adds O_CLOEXEC and O_NOCTTY. A new file is private to its owner. */
int luge_file_open(const char *path, int flags);
void luge_file_close(int fd);
/* Tries to move a descriptor to a high number: programs may count on the lowest free one. */
int luge_file_move_high(int fd);
/*
 * For a file that the agent can do without: moves it to one of `most` numbers just below those, and
 * to fewer under a low limit. It closes `fd` in any case.
 */
int luge_file_move_aside(int fd, unsigned most);
/* As lstat() on the path, or as fstat() on the descriptor if the path is empty. */
int luge_file_status(int fd, const char *path, struct stat *status);
int luge_file_identify(int fd, const char *path, struct luge_file_identity *identity);
bool luge_file_is(int fd, const char *path, const struct luge_file_identity *identity);

/* Reads as much of a small file as fits, and terminates it. Returns the length, or -errno. */
ssize_t luge_file_read(const char *path, char *text, size_t capacity);

/*
 * Writes everything, at the offset or, if that is negative, at the file's position. Signals must
 * be blocked. A SIGPIPE or SIGXFSZ that the write raises is consumed.
 */
int luge_file_write(int fd, const void *data, size_t bytes, int64_t offset);

/* Returns how many bytes there were, or -errno. */
ssize_t luge_file_read_at(int fd, void *data, size_t bytes, uint64_t offset);
/* Both consume a SIGXFSZ that they raise. luge_file_allocate() allocates storage for a range. */
int luge_file_allocate(int fd, uint64_t offset, uint64_t bytes);
int luge_file_resize(int fd, uint64_t bytes);
int luge_file_write_zeros(int fd, uint64_t start, uint64_t end);

/* `command` is F_SETLK or F_OFD_SETLK, and `type` is F_RDLCK, F_WRLCK or F_UNLCK. */
int luge_file_lock_byte(int fd, int command, int type, uint64_t offset);
