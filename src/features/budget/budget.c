/*
 * LUGE_BUDGET: keeps the cost of tracing under a share of the program's own processor time.
 *
 * The program earns credit as it runs, and tracing spends it. So a burst of calls is recorded
 * whole, and functions are muted only once the credit is gone. A probe patches muted functions
 * again, at the price of all the credit: those that are still too costly are muted again within a
 * buffer or two.
 */
#include "clock/clock.h"
#include "features/budget/policy.h"
#include "modules/loading.h"
#include "modules/patching.h"
#include "modules/registry.h"
#include "queue/cursor.h"
#include "record/feature.h"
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
};

/* The helper's alone. Times are in ticks. */
static struct {
	double second;
	double credit;
	uint64_t updated_at;
	uint64_t updated_processor_ns;
	uint64_t updated_helper_ns;
	uint64_t next_due;
	/* Since the window began. */
	double processor_time;
	double charges;
	double events;
} account;

/* The helper's too, and a forked child inherits them. */
static bool has_muted;
static bool modules_are_stale; /* their `disabled_by` may differ from the usages' `due_at` */

static double share(void)
{
	return (double)luge_config.settings.budget_ppm / 1e6;
}

static double credit_for(double seconds)
{
	return share() * EARNING_PART * seconds * account.second;
}

static void open_account(bool is_child)
{
	(void)is_child;
	if (!luge_usage_init())
		modules_are_stale = has_muted;
	account.second = (double)luge_clock_ticks_in(LUGE_NS_PER_SECOND);
	account.credit = credit_for(FIRST_CREDIT_SECONDS);
	account.updated_at = luge_clock_ticks();
	account.updated_processor_ns = luge_clock_processor_ns();
	account.updated_helper_ns = 0;
	account.processor_time = account.charges = account.events = 0;
}

/* Returns the ticks by which a clock has advanced, and notes its reading. */
static double advance(uint64_t *updated_ns, uint64_t ns)
{
	uint64_t passed_ns = ns - *updated_ns;

	*updated_ns = ns;
	return (double)passed_ns * account.second / 1e9;
}

static void update_account(uint64_t now)
{
	double used = advance(&account.updated_processor_ns, luge_clock_processor_ns());
	double events = (double)luge_usage_take_events();
	double charges = (double)luge_usage_take_charges() +
			 advance(&account.updated_helper_ns, luge_clock_thread_ns());
	double cost = events * luge_config.event_ticks + charges;
	double worked = LUGE_MAX(used - cost, (double)(now - account.updated_at) * LEAST_LOAD);
	double most = credit_for(MOST_CREDIT_SECONDS);

	account.credit += credit_for(worked / account.second) - cost;
	/* A debt that protected functions run up must not outlast them for long. */
	account.credit = LUGE_MAX(LUGE_MIN(account.credit, most), -most);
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
		.share = share() * TARGET_PART,
		.most_time =
			(uint64_t)(account.processor_time + STALENESS_SECONDS * account.second),
		.is_protected = is_protected,
	};
}

/* Only the helper changes `due_at`, so the usages are locked only to keep the array in place. */
static bool copy_muting(struct luge_module *module)
{
	struct luge_window window = luge_usage_open();
	bool has_changed = false;

	for (size_t i = 0; i < module->table.count; i++) {
		struct luge_function *function = &module->table.functions[i];
		size_t id = module->first_function + i;
		bool is_muted = id < window.usage_count && window.usages[id].due_at;

		if (is_muted != !!(function->disabled_by & LUGE_DISABLED_BY_MUTING)) {
			function->disabled_by ^= LUGE_DISABLED_BY_MUTING;
			has_changed = true;
		}
	}
	luge_usage_close(false);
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

static void decide(uint64_t now, bool probes)
{
	struct luge_policy policy = make_policy(now);
	struct luge_window window = luge_usage_open();
	size_t changes = 0;

	if (probes) {
		changes = luge_policy_probe(&policy, &window, &account.next_due);
		account.credit = changes ? 0 : account.credit;
	} else if (account.credit < 0) {
		changes = luge_policy_mute(&policy, &window);
		/* The next probe finds out when the first is due. */
		account.next_due = changes ? now : account.next_due;
	}
	/* Before the usages are unlocked, so that a child that keeps them has these too. */
	has_muted |= changes > 0;
	modules_are_stale |= changes > 0;
	luge_usage_close(true);
	account.processor_time = account.charges = account.events = 0;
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
	    !luge_usage_is_ready() && !modules_are_stale)
		return account.next_due ? POLL_NS : 0;
	update_account(now);
	probes = account.next_due && account.next_due <= now &&
		 account.credit >= credit_for(MOST_CREDIT_SECONDS / 2);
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
	if (!luge_config.helper_drains && luge_usage_is_ready())
		luge_helper_notify();
	luge_usage_charge(luge_clock_ticks() - begin_ticks);
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	(void)problem;
	needs->helper |= settings->budget_ppm > 0;
	return settings->budget_ppm > 0;
}

const struct luge_feature luge_budget_feature = {
	.configure = configure,
	.on_trace = open_account,
	.on_pause = charge_pause,
	.on_buffer = luge_usage_feed,
	.on_helper_wake = serve,
	.lost_without_helper = "budget",
};
