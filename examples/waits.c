/*
 * A pretend server whose requests are quick, but for five that are slow for five different reasons.
 * It keeps a journal in a temporary file of the current folder.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
	QUICK_REQUESTS = 200, /* before each slow one */
	SLOW_MS = 60,
	BATCH_THREADS = 5,
};

enum request {
	UPDATE,
	REPORT,
	RETRY,
	FETCH,
	SEARCH,
};

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long rows, checksum;
static sem_t has_begun;
static int backend[2];
static atomic_bool is_batch_over;

static double milliseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void hash_rows(int processor_ms)
{
	double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + processor_ms;

	do {
		for (unsigned long i = 0; i < 100000; i++)
			checksum = checksum * 31 + i;
	} while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < end);
}

static void update_row(void)
{
	pthread_mutex_lock(&table);
	rows++;
	pthread_mutex_unlock(&table);
	checksum++;
}

static void back_off(void)
{
	usleep(SLOW_MS * 1000);
}

/* The compiler turns this call of read() into a jump. */
ssize_t read_reply(char *reply)
{
	return read(backend[0], reply, 1);
}

static void handle_request(enum request request)
{
	char reply;

	if (request == REPORT)
		hash_rows(SLOW_MS);
	else if (request == RETRY)
		back_off();
	else if (request == FETCH && read_reply(&reply) != 1)
		err(1, "cannot read the reply");
	else if (request == SEARCH)
		hash_rows(SLOW_MS / BATCH_THREADS);
	update_row();
	checksum++;
}

static void checkpoint(int journal)
{
	double end = milliseconds(CLOCK_MONOTONIC) + SLOW_MS;

	pthread_mutex_lock(&table);
	sem_post(&has_begun);
	do {
		if (pwrite(journal, "row", 3, 0) < 0 || fsync(journal) < 0)
			err(1, "cannot write the journal");
	} while (milliseconds(CLOCK_MONOTONIC) < end);
	pthread_mutex_unlock(&table);
}

static void *run_writer(void *unused)
{
	char path[] = "journal-XXXXXX";
	int journal = mkstemp(path);

	if (journal < 0 || unlink(path) < 0)
		err(1, "cannot make a journal in the current folder");
	pthread_setname_np(pthread_self(), "writer");
	checkpoint(journal);
	close(journal);
	return unused;
}

static void *run_backend(void *unused)
{
	pthread_setname_np(pthread_self(), "backend");
	sem_post(&has_begun);
	usleep(SLOW_MS * 1000);
	if (write(backend[1], "!", 1) < 0)
		err(1, "cannot reply");
	return unused;
}

static void *run_batch(void *unused)
{
	pthread_setname_np(pthread_self(), "batch");
	sem_post(&has_begun);
	while (!is_batch_over)
		hash_rows(1);
	return unused;
}

/* Serves quick requests, and then one more while so many threads of a kind are at work. */
static void serve(enum request last, void *(*run)(void *), int thread_count)
{
	pthread_t threads[BATCH_THREADS];

	for (int i = 0; i < QUICK_REQUESTS; i++)
		handle_request(UPDATE);
	is_batch_over = 0;
	for (int i = 0; i < thread_count; i++) {
		if (pthread_create(&threads[i], NULL, run, NULL))
			errx(1, "cannot start a thread");
		sem_wait(&has_begun);
	}
	handle_request(last);
	is_batch_over = 1;
	for (int i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
}

/* The threads that it starts from now on share its core. */
static void stay_on_this_core(void)
{
	cpu_set_t cores;

	CPU_ZERO(&cores);
	CPU_SET(sched_getcpu(), &cores);
	if (sched_setaffinity(0, sizeof(cores), &cores) < 0)
		err(1, "cannot choose a core");
}

int main(void)
{
	if (pipe(backend) < 0 || sem_init(&has_begun, 0, 0) < 0)
		err(1, "cannot start");
	serve(REPORT, NULL, 0);
	serve(UPDATE, run_writer, 1);
	serve(RETRY, NULL, 0);
	serve(FETCH, run_backend, 1);
	stay_on_this_core();
	serve(SEARCH, run_batch, BATCH_THREADS);
	return 0;
}
