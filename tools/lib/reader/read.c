/*
 * The caller's thread has the main reader, and joins the parts in order. Other threads read parts
 * ahead of it, and so does the caller's while it waits for the next.
 */
#include "lib/reader/read.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "lib/reader/part.h"

enum {
	/* Beyond one for each thread, this many parts may wait to be joined. That bounds memory. */
	SPARE_PARTS = 2,
	/* Each part keeps a file open, and the rest of the process needs descriptors too. */
	DESCRIPTORS_PER_THREAD = 4,
};

struct task {
	struct luge_part part; /* its reader's alone from when it is taken until it is done */
	bool is_done;
};

struct team {
	const struct luge_reading *reading;
	struct luge_analysis *analysis;
	struct luge_catalog catalog;
	struct luge_plan plan;
	struct luge_reader *reader;
	struct task *tasks;  /* one for each part */
	size_t thread_count; /* with the caller's */

	pthread_mutex_t lock; /* guards the rest, and each task's `is_done` */
	pthread_cond_t changed;
	size_t taken_count;
	size_t joined_count;
	bool is_over;
};

/* The lock is held, but not while it reads. Returns false if no part may be begun now. */
static bool read_a_part(struct team *team)
{
	struct task *task = &team->tasks[team->taken_count];

	if (team->taken_count == team->plan.parts.count ||
	    team->taken_count >= team->joined_count + team->thread_count + SPARE_PARTS)
		return false;
	team->taken_count++;
	pthread_mutex_unlock(&team->lock);
	luge_part_read(&task->part, &team->catalog, team->analysis);
	pthread_mutex_lock(&team->lock);
	task->is_done = true;
	pthread_cond_broadcast(&team->changed);
	return true;
}

static void *work(void *argument)
{
	struct team *team = argument;

	pthread_mutex_lock(&team->lock);
	while (!team->is_over && team->taken_count < team->plan.parts.count) {
		if (!read_a_part(team))
			pthread_cond_wait(&team->changed, &team->lock);
	}
	pthread_mutex_unlock(&team->lock);
	return NULL;
}

/* Returns once no other thread has the next part. It has then been read, if it `is_needed`. */
static void await_part(struct team *team, bool is_needed)
{
	struct task *task = &team->tasks[team->joined_count];

	pthread_mutex_lock(&team->lock);
	if (!is_needed && team->taken_count == team->joined_count) {
		team->taken_count++;
		task->is_done = true;
	}
	while (!task->is_done) {
		if (!is_needed || !read_a_part(team))
			pthread_cond_wait(&team->changed, &team->lock);
	}
	pthread_mutex_unlock(&team->lock);
}

static void tell_progress(const struct team *team, bool is_done)
{
	uint64_t total = team->plan.slot_count + 1;

	if (team->reading->progress)
		team->reading->progress(
			team->reading->context,
			is_done ? total : LUGE_MIN(team->reader->output.slots_read, total - 1),
			total);
}

static int read_to(struct team *team, struct luge_halt halt)
{
	uint64_t told_slots = UINT64_MAX;
	struct luge_batch batch;
	int status;

	team->reader->halt = halt;
	while ((status = luge_reader_next(team->reader, &batch)) > 0) {
		status = batch.count ? team->analysis->ops->add(team->analysis, batch) : 0;
		if (status < 0)
			break;
		if (told_slots != team->reader->output.slots_read)
			tell_progress(team, false);
		told_slots = team->reader->output.slots_read;
	}
	return status;
}

static int join_next_part(struct team *team)
{
	struct luge_part *part = &team->tasks[team->joined_count].part;
	const struct luge_part_plan *plan = &team->plan.parts.items[team->joined_count];
	int error = read_to(team, (struct luge_halt){plan->stretch, plan->first_slot});
	bool is_next = !error && luge_part_is_next(plan, team->reader);

	await_part(team, is_next);
	if (is_next)
		error = luge_part_join(part, team->reader, team->analysis);
	luge_part_release(part);
	tell_progress(team, false);
	pthread_mutex_lock(&team->lock);
	team->joined_count++;
	pthread_cond_broadcast(&team->changed);
	pthread_mutex_unlock(&team->lock);
	return error;
}

/* Returns how many it could start. Signals are left to the caller's thread. */
static size_t start_workers(struct team *team, pthread_t *workers)
{
	sigset_t all, before;
	size_t count = 0;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (count + 1 < team->thread_count && !pthread_create(&workers[count], NULL, work, team))
		count++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return count;
}

static size_t thread_count_for(uint64_t jobs, size_t part_count)
{
	struct rlimit descriptors;

	if (!getrlimit(RLIMIT_NOFILE, &descriptors))
		jobs = LUGE_MIN(jobs, descriptors.rlim_cur / DESCRIPTORS_PER_THREAD);
	return (size_t)LUGE_MAX(LUGE_MIN(jobs, part_count), 1);
}

static int read_parts(struct team *team)
{
	size_t part_count = team->plan.parts.count, worker_count;
	pthread_t *workers;
	int error = 0;

	team->thread_count = thread_count_for(team->reading->jobs, part_count);
	team->tasks = calloc(part_count + 1, sizeof(*team->tasks));
	workers = team->tasks ? calloc(team->thread_count, sizeof(*workers)) : NULL;
	if (!workers)
		return -ENOMEM;
	for (size_t i = 0; i < part_count; i++)
		team->tasks[i].part.plan = &team->plan.parts.items[i];
	worker_count = start_workers(team, workers);
	while (!error && team->joined_count < part_count)
		error = join_next_part(team);

	pthread_mutex_lock(&team->lock);
	team->is_over = true;
	pthread_cond_broadcast(&team->changed);
	pthread_mutex_unlock(&team->lock);
	while (worker_count)
		pthread_join(workers[--worker_count], NULL);
	for (size_t i = team->joined_count; i < part_count; i++)
		luge_part_release(&team->tasks[i].part);
	free(workers);
	return error;
}

static int read_stretches(struct team *team, const luge_stretches *stretches)
{
	int error =
		luge_plan_make(team->reading, stretches, !team->analysis->ops->merge, &team->plan);

	if (!error)
		error = luge_reader_open(&team->catalog, &team->reader);
	if (error)
		return error;
	luge_reader_seek(team->reader, stretches->items, stretches->count);
	error = read_parts(team);
	if (!error)
		error = read_to(team, (struct luge_halt){.stretch = team->reader->end});
	tell_progress(team, true);
	return error;
}

int luge_read(struct luge_reading *reading, const struct luge_query *query,
	      const luge_stretches *stretches, struct luge_analysis *analysis)
{
	struct team team = {.reading = reading,
			    .analysis = analysis,
			    .lock = PTHREAD_MUTEX_INITIALIZER,
			    .changed = PTHREAD_COND_INITIALIZER};
	luge_stretches all = {0};
	int error = luge_catalog_open(&team.catalog, reading->recording, reading->selection, query);

	luge_findings_release(&reading->findings);
	if (!error && !stretches)
		error = luge_stretches_of(reading->recording, reading->selection, &all);
	if (!error)
		error = read_stretches(&team, stretches ? stretches : &all);
	if (!error)
		error = luge_findings_add(&reading->findings, luge_reader_findings(team.reader));
	luge_reader_close(team.reader);
	luge_catalog_close(&team.catalog);
	pthread_cond_destroy(&team.changed);
	pthread_mutex_destroy(&team.lock);
	free(team.plan.parts.items);
	free(team.tasks);
	free(all.items);
	return error ? error : luge_recording_error(reading->recording);
}
