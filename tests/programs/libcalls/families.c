/* One or more calls of each family. It prints what the trace must have of its main thread. */
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

#include "libcalls/libcalls.h"

static const struct timespec moment = {.tv_nsec = 1000}, past = {0};

TRACED static void files(void)
{
	char text[8] = "abcde";
	struct iovec piece = {text, 2};
	int file = open("scratch", O_RDWR | O_CREAT, 0600);

	CHECK(file >= 0 && write(file, text, 5) == 5 && writev(file, &piece, 1) == 2);
	EXPECT("write %d = 5\ncall writev %d = 2", file, file);
	CHECK(pread(file, text, 8, 3) == 4 && !memcmp(text, "deab", 4));
	EXPECT("pread %d = 4", file);
	CHECK(!fsync(file) && !fdatasync(file));
	EXPECT("fsync %d = 0\ncall fdatasync %d = 0", file, file);
	CHECK(read(-1, text, 1) == -1 && errno == EBADF);
	EXPECT("read -1 = %d", -EBADF);
	errno = EDOM;
	CHECK(read(file, text, 1) == 0 && errno == EDOM);
	EXPECT("read %d = 0", file);
}

TRACED static void sockets(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	int ends[2], epoll = epoll_create1(0);
	struct sockaddr_storage address;
	socklen_t length = sizeof(address);
	struct pollfd polled;
	char text[8];

	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, ends[1], &event));
	CHECK(recv(ends[1], text, 1, MSG_DONTWAIT) == -1 && errno == EAGAIN);
	EXPECT("recv %d = %d", ends[1], -EAGAIN);
	CHECK(send(ends[0], "abc", 3, 0) == 3);
	EXPECT("send %d = 3", ends[0]);
	polled = (struct pollfd){.fd = ends[1], .events = POLLIN};
	CHECK(poll(&polled, 1, -1) == 1 && epoll_wait(epoll, &event, 1, -1) == 1);
	EXPECT("poll = 1\ncall epoll_wait %d = 1", epoll);
	/* All six arguments matter. */
	CHECK(recvfrom(ends[1], text, 8, 0, (struct sockaddr *)&address, &length) == 3);
	CHECK(length < sizeof(address));
	EXPECT("recvfrom %d = 3", ends[1]);
	CHECK(accept(ends[0], NULL, NULL) == -1 && errno == EINVAL);
	EXPECT("accept %d = %d", ends[0], -EINVAL);
}

TRACED static void sleeps(void)
{
	CHECK(!usleep(1) && !nanosleep(&moment, NULL) && !sleep(0));
	EXPECT("usleep = 0\ncall nanosleep = 0\ncall sleep = 0");
	CHECK(clock_nanosleep(CLOCK_THREAD_CPUTIME_ID, 0, &moment, NULL) == EINVAL);
	EXPECT("clock_nanosleep = %d", -EINVAL);
}

UNTRACED static void *idle(void *nothing)
{
	return nothing;
}

TRACED static void threads(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
	pthread_barrier_t barrier;
	pthread_t thread;
	sem_t semaphore;

	CHECK(!pthread_mutex_lock(&mutex));
	CHECK(pthread_cond_timedwait(&condition, &mutex, &past) == ETIMEDOUT);
	EXPECT("pthread_cond_timedwait %ld = %d", ADDRESS(&condition), -ETIMEDOUT);
	CHECK(!sem_init(&semaphore, 0, 1) && !sem_wait(&semaphore));
	EXPECT("sem_wait %ld = 0", ADDRESS(&semaphore));
	CHECK(!pthread_barrier_init(&barrier, NULL, 1));
	CHECK(pthread_barrier_wait(&barrier) != 0);
	EXPECT("pthread_barrier_wait %ld = %d", ADDRESS(&barrier), PTHREAD_BARRIER_SERIAL_THREAD);
	CHECK(!pthread_create(&thread, NULL, idle, NULL) && !pthread_join(thread, NULL));
	EXPECT("pthread_join %ld = 0", ADDRESS(thread));
}

TRACED static void processes(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(7);
	CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
	EXPECT("waitpid %d = %d", child, child);
	CHECK(waitpid(-1, &status, 0) == -1);
	EXPECT("waitpid -1 = %d", -ECHILD);
}

TRACED static void futexes(void)
{
	int word = 0;

	CHECK(syscall(SYS_getpid) == getpid());
	CHECK(syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1) == 0);
	CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL) == -1 && errno == EAGAIN);
	EXPECT("syscall %ld = %d", ADDRESS(&word), -EAGAIN);
	/* The seventh argument decides between these two. */
	CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, &past, NULL, 1) == -1);
	EXPECT("syscall %ld = %d", ADDRESS(&word), -ETIMEDOUT);
	CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, &past, NULL, 0) == -1);
	EXPECT("syscall %ld = %d", ADDRESS(&word), -EINVAL);
}

/* Without a PLT, the compiler keeps the function's address in a register. */
TRACED static void loops(void)
{
	static volatile int rounds = 3;

	for (int round = 0; round < rounds; round++) {
		CHECK(!usleep(0) && !usleep(0) && !usleep(0));
		EXPECT("usleep = 0\ncall usleep = 0\ncall usleep = 0");
	}
}

TRACED static void all(void)
{
	files();
	sockets();
	sleeps();
	threads();
	processes();
	futexes();
	loops();
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* Those that do not block. */
TRACED static void others(void)
{
	void *volatile block = malloc(24);
	int numbers[] = {2, 1};

	EXPECT("malloc 24 = %ld", ADDRESS(block));
	EXPECT("free %ld", ADDRESS(block));
	free(block);
	qsort(numbers, 2, sizeof(*numbers), compare);
	CHECK(numbers[0] == 1);
	EXPECT("qsort %ld", ADDRESS(numbers));
	CHECK(!usleep(0));
}

SCENES(SCENE(all), SCENE(others))
