/*
 * The program earns credit as it runs, and tracing spends it. So a burst of calls is recorded
 * whole, and functions are muted only once the credit is gone. A probe patches muted functions
 * again, at the price of all the credit: those that are still too costly go within a buffer or two.
 */
#include "features/budget/budget.h"

#include "clock/clock.h"
#include "features/budget/policy.h"
#include "features/capture/capture.h"
#include "modules/patching.h"
#include "modules/registry.h"
#include "queue/cursor.h"
#include "record/config.h"
#include "trace/metadata.h"
#include "trampolines/cost.h"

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
static bool holds_are_stale; /* the modules' may differ from what the meter says */

static double share(void)
{
	return (double)luge_config.settings.budget_ppm / 1e6;
}

static double credit_for(double seconds)
{
	return share() * EARNING_PART * seconds * account.second;
}

void luge_budget_init(void)
{
	if (!luge_usage_init())
		holds_are_stale = has_muted;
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
	double cost = events * luge_cost_event_ticks() + charges;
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

static bool is_protected(uint32_t function)
{
	return luge_details_of(function);
}

static struct luge_policy make_policy(uint64_t now)
{
	double trampoline = luge_cost_event_ticks();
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

/* Only the helper changes `due_at`, so this needs the meter only to keep the array in place. */
static bool set_holds(struct luge_module *module)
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
	int error = set_holds(module) ? luge_patching_refresh(module, image) : 0;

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
	/* Before the meter is free, so that a child that keeps its history has these too. */
	has_muted |= changes > 0;
	holds_are_stale |= changes > 0;
	luge_usage_close(true);
	account.processor_time = account.charges = account.events = 0;
}

long luge_budget_serve(void)
{
	unsigned gate = luge_current_phase();
	uint64_t now;
	bool probes;

	if (!luge_config.settings.budget_ppm)
		return 0;
	/* A child has no trace until its first event, and may never fill a buffer to wake this. */
	if (gate != LUGE_PHASE_OPEN)
		return has_muted && gate != LUGE_PHASE_STOPPED ? POLL_NS : 0;
	/* Only now, or it could be earlier than the opening of a child's account. */
	now = luge_clock_ticks();
	update_account(now);
	probes = account.next_due && account.next_due <= now &&
		 account.credit >= credit_for(MOST_CREDIT_SECONDS / 2);
	if (probes || luge_usage_is_ready())
		decide(now, probes);
	if (holds_are_stale) {
		luge_registry_await_loader();
		luge_registry_lock();
		luge_islands_vary_tails();
		luge_registry_each_module(apply, NULL);
		holds_are_stale = false;
		luge_registry_unlock();
	}
	return account.next_due ? POLL_NS : 0;
}
