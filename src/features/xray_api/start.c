#include "features/xray_api/start.h"

#include <errno.h>
#include <sys/auxv.h>

#include "elf/llvm_runtime.h"
#include "elf/relocations.h"
#include "features/xray_api/default_options.h"
#include "os/heap.h"
#include "record/section.h"

/* All but the atomics is set at the first proposal. */
static struct luge_heap heap;
static struct luge_bytes entries; /* with the default options; none if LLVM's runtime has them */
static struct luge_xray_options start_options;
static void (*resume)(void);
static bool was_postponed;
static bool has_own_logging;

static atomic_bool is_postponed;
static atomic_bool is_awake;
static const char *_Atomic chosen_mode;
static const struct luge_bytes *_Atomic configured_entries; /* while it waits for the agent */

static struct luge_input input_of(const struct luge_bytes *bytes)
{
	return (struct luge_input){.data = bytes->data, .size = bytes->size};
}

static bool has_xray_variables(struct luge_input input)
{
	while (input.size) {
		if (luge_xray_options_own(luge_input_text(&input)))
			return true;
	}
	return false;
}

static int check(const struct luge_bytes *checked, struct luge_xray_options *options,
		 struct luge_problem *problem)
{
	if (checked->failed)
		return luge_problem_set(problem, "there is no memory for XRay's options");
	return luge_xray_options_read(input_of(checked), options, problem);
}

/* Where the user has asked luge for a recording, it does not wait for the program. */
static bool should_postpone(const struct luge_image *executable, struct luge_input variables)
{
	return !start_options.patches_at_load && !luge_xray_options_are_overruled(variables) &&
	       (luge_relocations_import(executable, "__xray_log_select_mode") ||
		luge_relocations_import(executable, "__xray_log_init"));
}

static int begin(const struct luge_proposal *proposal, struct luge_problem *problem)
{
	struct luge_image executable = luge_image_at((const void *)getauxval(AT_ENTRY));
	const char *defaults = luge_xray_default_options(&executable);
	struct luge_problem cause;

	resume = proposal->resume;
	entries.allocator = luge_heap_init(&heap);
	/* In a program that has LLVM's runtime, the options are meant for that. */
	if ((*defaults || has_xray_variables(proposal->variables)) && luge_llvm_runtime_is_linked())
		return 0;
	luge_xray_options_add_defaults(&entries, proposal->variables, defaults);
	if (check(&entries, &start_options, &cause) < 0)
		return luge_problem_set(problem, "%s%s", cause.text,
					*defaults ? ", also in __xray_default_options()" : "");
	has_own_logging = luge_relocations_import(&executable, "__xray_set_") ||
			  luge_relocations_import(&executable, "__xray_log_register_mode");
	is_postponed = was_postponed = should_postpone(&executable, proposal->variables);
	return 0;
}

int luge_xray_propose_settings(const struct luge_proposal *proposal, struct luge_problem *problem)
{
	struct luge_bytes chosen = {.allocator = &heap.allocator};
	const struct luge_bytes *configured;
	int error = resume ? 0 : begin(proposal, problem);

	if (error || (is_postponed && !is_awake))
		return error ? error : -EAGAIN;
	configured = configured_entries;
	luge_xray_options_add_choice(&chosen, input_of(configured ? configured : &entries),
				     chosen_mode, luge_span_of(""));
	error = luge_xray_options_translate(input_of(&chosen), proposal->settings, problem);
	proposal->settings->failed |= chosen.failed;
	luge_bytes_release(&chosen);
	return error;
}

int luge_xray_configure(const struct luge_settings *settings, struct luge_needs *needs,
			struct luge_problem *problem)
{
	(void)settings;
	(void)problem;
	needs->late_start |= was_postponed;
	needs->sleds |= has_own_logging;
	return 1;
}

const struct luge_xray_options *luge_xray_start_options(void)
{
	return &start_options;
}

bool luge_xray_is_postponed(void)
{
	return is_postponed;
}

void luge_xray_choose_mode(const char *mode)
{
	chosen_mode = mode;
}

void luge_xray_wake(void)
{
	if (!is_postponed || luge_agent_is_entered())
		return;
	is_awake = true;
	resume();
	is_postponed = false;
}

int luge_xray_configure_mode(struct luge_span config, struct luge_xray_options *options,
			     struct luge_problem *problem)
{
	static struct luge_heap own_heap;
	static struct luge_bytes configured;
	int error;

	if (!configured.allocator)
		configured.allocator = luge_heap_init(&own_heap);
	configured.size = 0;
	luge_xray_options_add_choice(&configured, input_of(&entries), chosen_mode, config);
	error = check(&configured, options, problem);
	if (error)
		return error;
	configured_entries = &configured;
	luge_xray_wake();
	configured_entries = NULL;
	return 0;
}
