/*
 * LUGE_BUDGET: keeps the cost of tracing under a share of the program's own processor time.
 *
 * The program earns credit as it runs, and tracing spends it. So a burst of calls is recorded
 * whole, and functions are muted only once the credit is gone. A probe patches muted functions
 * again, at the price of all the credit: those that are still too costly are muted again within a
 * buffer or two.
 */
#include <sys/resource.h>

#include "clock/clock.h"
#include "features/budget/launches.h"
#include "features/budget/policy.h"
#include "features/budget/stalls.h"
#include "modules/loading.h"
#include "modules/patching.h"
#include "modules/registry.h"
#include "queue/cursor.h"
#include "record/feature.h"
#include "record/gaps.h"
#include "record/helper.h"
#include "trace/metadata.h"

/* Parts of the budget. The cost of an event is measured where caches and predictors are warm. */
#define EARNING_PART 0.8
#define TARGET_PART 0.5
/* The credit that a process starts with, and the most that it can save, in time worked for it. */
#define FIRST_CREDIT_SECONDS 0.05
#define MOST_CREDIT_SECONDS 0.2
/* An idle process still earns as if it were this busy, or it would never afford a probe. */
#define LEAST_LOAD 0.1
/* The kernel's count of other threads' time can be this far behind. */
#define STALENESS_SECONDS 0.01
/* The most that work on buffers is taken to add to an event, against the trampoline's cost. */
#define MOST_BUFFER_WORK 2.0

enum {
	POLL_NS = 100000000,
	LEAST_UPDATE_NS = 1000000,
	STALL_NS = 1000000,
	SUSPICION_INTERVAL_NS = 250000000,
	FADE_SECONDS = 10,
};

/* The helper's alone. Times are in ticks. */
static struct {
	double second;
	double credit;
	uint64_t updated_at;
	uint64_t updated_processor_ns;
	uint64_t updated_helper_ns;
	uint64_t updated_children_ns;
	uint64_t next_due;
	uint64_t suspected_at;
	unsigned suspicions; /* lately: each doubles the wait for the next */
	uint64_t faded_at;
	/* Since launches were last judged. */
	uint64_t launches_judged_at;
	double launch_worked;
	/* Since the window began. */
	double processor_time;
	double charges;
	double events;
} account;

/* The helper's too, and a forked child inherits them. */
static bool has_muted;
/* Its children come so fast that they cannot each have a first credit. */
static bool forks_often;
static bool modules_are_stale; /* their `disabled_by` may differ from the usages' `due_at` */

static double share(void)
{
	return (double)luge_config.settings.budget_ppm / 1e6;
}

static double credit_for(double seconds)
{
	return share() * EARNING_PART * seconds * account.second;
}

static bool can_afford_probe(void)
{
	return account.credit >= credit_for(MOST_CREDIT_SECONDS / 2);
}

static void open_account(bool is_child)
{
	uint64_t stall_ticks = luge_clock_ticks_in(STALL_NS);

	if (!luge_usage_init(stall_ticks))
		modules_are_stale = has_muted;
	luge_launches_on_trace(is_child);
	luge_stalls_init(stall_ticks, luge_clock_ticks_in(1000));
	if (!is_child && !luge_config.needs.waits)
		luge_gaps_set_least(stall_ticks);
	account.second = (double)luge_clock_ticks_in(LUGE_NS_PER_SECOND);
	account.credit = forks_often ? 0 : credit_for(FIRST_CREDIT_SECONDS);
	account.updated_at = account.faded_at = account.launches_judged_at = luge_clock_ticks();
	account.updated_processor_ns = luge_clock_processor_ns();
	account.updated_helper_ns = account.updated_children_ns = 0;
	account.launch_worked = 0;
	account.suspicions = 0;
	forks_often = false;
	account.processor_time = account.charges = account.events = 0;
}

/* Returns the ticks by which a clock has advanced, and notes its reading. */
static double advance(uint64_t *updated_ns, uint64_t ns)
{
	uint64_t passed_ns = ns - *updated_ns;

	*updated_ns = ns;
	return (double)passed_ns * account.second / 1e9;
}

/* Of those that have been waited for. It counts only where they are charged for, too. */
static uint64_t children_ns(void)
{
	struct rusage usage = {0};

	getrusage(RUSAGE_CHILDREN, &usage);
	return ((uint64_t)usage.ru_utime.tv_sec + (uint64_t)usage.ru_stime.tv_sec) *
		       LUGE_NS_PER_SECOND +
	       ((uint64_t)usage.ru_utime.tv_usec + (uint64_t)usage.ru_stime.tv_usec) * 1000;
}

/*
 * Sampling the clock costs the same whatever is muted, so it is left out. What remains is the
 * helper's draining, which is taken to cost an event as much as its trampoline does.
 */
static double helper_charge(double ticks, double events)
{
	if (!luge_config.needs.samples)
		return ticks;
	return luge_config.helper_drains ? LUGE_MIN(ticks, events * luge_config.event_ticks) : 0;
}

static void update_account(uint64_t now)
{
	double used = advance(&account.updated_processor_ns, luge_clock_processor_ns());
	double helper = advance(&account.updated_helper_ns, luge_clock_thread_ns());
	double children = advance(&account.updated_children_ns, children_ns());
	double launches = (double)luge_launches_take_child_ticks();
	double events = (double)luge_usage_take_events();
	double pauses = (double)luge_usage_take_charges();
	double charges = pauses + helper_charge(helper, events);
	double events_cost = events * luge_config.event_ticks;
	double cost = events_cost + charges + launches;
	double worked = LUGE_MAX(used - events_cost - pauses - helper +
					 (launches ? children - launches : 0),
				 (double)(now - account.updated_at) * LEAST_LOAD);
	double most = credit_for(MOST_CREDIT_SECONDS);

	account.credit += credit_for(worked / account.second) - cost;
	/* A debt that protected functions run up must not outlast them for long. */
	account.credit = LUGE_MAX(LUGE_MIN(account.credit, most), -most);
	account.launch_worked += worked;
	account.processor_time += used;
	account.charges += charges;
	account.events += events;
	account.updated_at = now;
}

/* Another feature depends on seeing every call of it. */
static bool is_protected(uint32_t function)
{
	return luge_interest_in(function);
}

static struct luge_policy make_policy(uint64_t now)
{
	double trampoline = luge_config.event_ticks;
	double buffer_work = account.charges / LUGE_MAX(account.events, 1);

	return (struct luge_policy){
		.now = now,
		.second = (uint64_t)account.second,
		.event_cost = trampoline + LUGE_MIN(buffer_work, MOST_BUFFER_WORK * trampoline),
		.stamp_cost = trampoline,
		.share = share() * TARGET_PART,
		.most_time =
			(uint64_t)(account.processor_time + STALENESS_SECONDS * account.second),
		.is_protected = is_protected,
	};
}

/* So that a reader can say whose self time the function's has become. */
static void note_callers(struct luge_usage *usage, uint32_t function, struct luge_bytes *calls)
{
	for (; usage->recorded_callers < LUGE_USAGE_CALLERS &&
	       usage->callers[usage->recorded_callers];
	     usage->recorded_callers++)
		luge_bytes_put(calls,
			       &(struct luge_muted_call){usage->callers[usage->recorded_callers],
							 function},
			       sizeof(struct luge_muted_call));
}

/* Only the helper changes `due_at`, so the usages are locked to keep the rest in place. */
static bool copy_muting(struct luge_module *module)
{
	struct luge_bytes calls = {.allocator = module->table.allocator};
	struct luge_window window = luge_usage_open();
	bool has_changed = false;

	for (uint32_t i = 0; i < module->table.count; i++) {
		struct luge_function *function = &module->table.functions[i];
		uint32_t id = module->first_function + i;
		bool is_muted = id < window.usage_count && window.usages[id].due_at;

		if (is_muted == !!(function->disabled_by & LUGE_DISABLED_BY_MUTING))
			continue;
		function->disabled_by ^= LUGE_DISABLED_BY_MUTING;
		has_changed = true;
		if (is_muted) {
			note_callers(&window.usages[id], id, &calls);
			luge_launches_note_muting(id);
		}
	}
	luge_usage_close(false);
	if (calls.size && !calls.failed)
		luge_metadata_add(LUGE_CHUNK_MUTED_CALLS, NULL, 0, calls.data, calls.size);
	luge_bytes_release(&calls);
	return has_changed;
}

static void apply(struct luge_module *module, const char *path, const struct luge_image *image,
		  void *context)
{
	static bool has_warned;
	int error = copy_muting(module) ? luge_patching_refresh(module, image) : 0;

	(void)context;
	if (error && !has_warned)
		luge_metadata_warn(
			"%s: LUGE_BUDGET cannot be kept, because its code cannot be made writable (%s); lift the policy against writable code",
			path, luge_error_text(error));
	has_warned |= error != 0;
}

/* Before the usages are unlocked, so that a child that keeps them has these too. */
static void note_changes(size_t count)
{
	has_muted |= count > 0;
	modules_are_stale |= count > 0;
}

/* The next probe finds out when the first is due. */
static void note_mutings(size_t count, uint64_t now)
{
	note_changes(count);
	account.next_due = count ? now : account.next_due;
}

static void decide(uint64_t now, bool probes)
{
	struct luge_policy policy = make_policy(now);
	struct luge_window window = luge_usage_open();

	if (probes) {
		size_t count = luge_policy_probe(&policy, &window, &account.next_due);

		note_changes(count);
		account.credit = count ? 0 : account.credit;
	} else if (account.credit < 0) {
		note_mutings(luge_policy_mute(&policy, &window), now);
	}
	luge_usage_close(true);
	account.processor_time = account.charges = account.events = 0;
}

/*
 * Mutes a function whose launches alone cost all that the program earns. It also mutes one that
 * many children have muted each for itself, so that the next ones begin without it.
 */
static void judge_launches(uint64_t now)
{
	struct luge_launches *launches = luge_launches_own();
	struct luge_policy policy = make_policy(now);
	double earned = credit_for(account.launch_worked / account.second);

	launches->count = 0;
	forks_often = (double)(now - account.launches_judged_at) < account.second &&
		      account.updated_children_ns;
	luge_usage_open();
	for (size_t i = 0; i < LUGE_COUNT_OF(launches->entries); i++) {
		struct luge_launch_entry *entry = &launches->entries[i];
		bool is_costly =
			(double)atomic_exchange(&entry->ticks, 0) > earned && account.credit < 0;

		if ((is_costly && entry->count >= LUGE_LAUNCHES_LEAST) ||
		    (forks_often && entry->mutings >= LUGE_LAUNCHES_LEAST)) {
			note_mutings(luge_policy_mute_one(&policy, luge_usage_of(entry->function),
							  entry->function),
				     now);
			entry->count = entry->mutings = 0;
		}
	}
	luge_usage_close(false);
	account.launches_judged_at = now;
	account.launch_worked = 0;
}

/*
 * With credit, a stall is followed at once. Without, ever more rarely, down to once in each fade:
 * functions that cannot be afforded are muted again within a few buffers.
 */
static void follow_stalls(uint64_t now)
{
	bool is_due = (now - account.suspected_at) >> account.suspicions >=
		      luge_clock_ticks_in(SUSPICION_INTERVAL_NS);

	if ((double)(now - account.faded_at) > FADE_SECONDS * account.second) {
		luge_stalls_fade();
		account.suspicions -= account.suspicions > 0;
		account.faded_at = now;
	}
	if ((is_due || can_afford_probe()) && luge_stalls_take() && account.next_due) {
		struct luge_policy policy = make_policy(now);
		struct luge_window window = luge_usage_open();

		note_changes(luge_policy_suspect(&policy, &window));
		luge_usage_close(false);
		account.suspected_at = now;
		account.suspicions += is_due;
		account.credit = LUGE_MIN(account.credit, 0);
	}
}

static long serve(void)
{
	unsigned phase = luge_current_phase();
	uint64_t now;
	bool probes;

	/* A child has no trace until its first event, and may never fill a buffer to wake this. */
	if (phase != LUGE_PHASE_OPEN)
		return has_muted && phase != LUGE_PHASE_STOPPED ? POLL_NS : 0;
	/* Read after the phase, or it could be earlier than the opening of a child's account. */
	now = luge_clock_ticks();
	/* The helper can wake far more often than the account is worth its system calls. */
	if (now - account.updated_at < luge_clock_ticks_in(LEAST_UPDATE_NS) &&
	    !luge_usage_is_ready() && !luge_launches_are_ready() && !modules_are_stale)
		return account.next_due ? POLL_NS : 0;
	update_account(now);
	follow_stalls(now);
	if (luge_launches_are_ready())
		judge_launches(now);
	probes = account.next_due && account.next_due <= now && can_afford_probe();
	if (probes || luge_usage_is_ready())
		decide(now, probes);
	if (modules_are_stale) {
		luge_registry_await_loader();
		luge_registry_lock();
		luge_islands_vary_tails();
		luge_registry_each_module(apply, NULL);
		modules_are_stale = false;
		luge_registry_unlock();
	}
	return account.next_due ? POLL_NS : 0;
}

static void charge_pause(uint64_t begin_ticks)
{
	uint64_t ticks = luge_clock_ticks() - begin_ticks;

	if ((!luge_config.helper_drains && luge_usage_is_ready()) || luge_launches_are_ready())
		luge_helper_notify();
	luge_usage_charge(ticks + luge_launches_on_pause());
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	(void)problem;
	needs->helper |= settings->budget_ppm > 0;
	return settings->budget_ppm > 0;
}

static void sample_buffer(const struct luge_thread_record *thread, const struct luge_slot *slots,
			  size_t count, const struct luge_stack *open)
{
	(void)thread;
	luge_usage_feed(slots, count, open);
}

const struct luge_feature luge_budget_feature = {
	.configure = configure,
	.on_trace = open_account,
	.before_fork = luge_launches_before_fork,
	.on_watched_event = luge_launches_see_event,
	.explain_gap = luge_stalls_see_gap,
	.on_thread = luge_launches_on_thread,
	.on_pause = charge_pause,
	.on_buffer = sample_buffer,
	.on_helper_wake = serve,
	.lost_without_helper = "budget",
};
