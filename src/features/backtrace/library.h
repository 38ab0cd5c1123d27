/* libunwind, loaded in its own link-map namespace, with its pipe and signal mask calls disabled. */
#pragma once

#include "base/text.h"
#include "features/backtrace/port.h"

struct luge_libunwind {
	__typeof__(unw_create_addr_space) *create_space;
	__typeof__(unw_set_caching_policy) *set_caching;
	__typeof__(unw_flush_cache) *flush_cache;
	__typeof__(unw_init_remote) *begin;
	__typeof__(unw_step) *step;
	__typeof__(unw_get_reg) *get_register;
	__typeof__(unw_set_reg) *set_register;
	__typeof__(unw_is_signal_frame) *is_signal_frame;
	/* It is exported for libunwind's own ptrace and core dump libraries, and has no header. */
	int (*search_table)(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			    unw_proc_info_t *procedure, int needs_rules, void *context);
};

/* Call inside the agent. Returns 0, or -EINVAL with a problem. */
int luge_libunwind_load(struct luge_libunwind *library, struct luge_problem *problem);
