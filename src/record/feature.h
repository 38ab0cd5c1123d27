/*
 * An optional feature: a folder of features/, and a line in agent/features.def. The core knows
 * features only through this interface. Every member may be NULL, and a feature with no
 * `configure` is always wanted.
 */
#pragma once

#include "calls/calls.h"
#include "format/wait.h"
#include "options/settings.h"
#include "os/machine.h"
#include "os/switches.h"
#include "patch/elf_file.h"
#include "record/config.h"
#include "record/scratch.h"

struct luge_module;

struct luge_proposal {
	struct luge_input variables; /* the environment's terminated entries, luge's and XRay's */
	struct luge_bytes *settings; /* takes more of luge's */
	void (*resume)(void);        /* tries again to start; call it outside the agent */
};

struct luge_feature {
	/*
	 * On the agent stack, when sleds are first met: adds settings that the user has not given.
	 * Returns 0; -EAGAIN to put the start off, and be asked again; or -EINVAL with a problem.
	 */
	int (*propose_settings)(const struct luge_proposal *proposal, struct luge_problem *problem);

	/*
	 * Reads its settings, once, and adds what it needs of the core. Returns 1 if it is wanted,
	 * 0 if not, or a negative errno value with a problem, and then the program runs untraced.
	 * No later member is called for a feature that is not wanted.
	 */
	int (*configure)(const struct luge_settings *settings, struct luge_needs *needs,
			 struct luge_problem *problem);

	/*
	 * On the agent stack, before a trace's first event. A forked child resets its state here. A
	 * child that never opens a trace does not get this call.
	 */
	void (*on_trace)(bool is_child);

	/* Inside the agent, in a process that has a trace and is about to fork. */
	void (*before_fork)(void);

	/* Inside the agent, which luge is detaching: it closes its files. No thread records. */
	void (*on_detach)(void);

	/* These three run inside the agent, under the registry's lock, and perhaps with no trace.
	 */

	/*
	 * Each loaded object, before any sled of it is patched. `file` may be NULL. Returns four
	 * bytes of code that it has changed, or NULL. If those change back, the same file has been
	 * loaded at the same address, and it is called again. At most one feature has this.
	 */
	const uint8_t *(*patch_object)(const char *name, const struct luge_image *image,
				       const struct luge_elf_file *file);
	/* The object whose image had these segments is no longer at its address. */
	void (*on_object_gone)(const void *segments);
	/*
	 * Undoes patch_object, in an attached agent. It may be called again, and must take no lock.
	 * Returns 0 or a negative errno value.
	 */
	int (*restore_object)(const struct luge_image *image);

	/* These three run under the registry's lock; the first two on the agent stack. */

	/* Each loaded object, with or without sleds. `file` may be NULL. */
	void (*on_object)(const char *path, const struct luge_image *image,
			  const struct luge_elf_file *file);
	/* A module that has its ids and symbols, and is not patched yet. It may add interests. */
	void (*on_module)(struct luge_module *module, const struct luge_image *image);
	void (*on_unload)(const struct luge_module *module);

	/* Inside the agent, after each scan for new objects. No lock is held, so it may dlopen().
	 */
	void (*after_scan)(void);

	/*
	 * Around the recording of an event whose sled some feature has an interest in. `kind` is
	 * LUGE_SLOT_ENTRY, LUGE_SLOT_EXIT, or LUGE_SLOT_TAIL_OUT for any tail call. Both must be
	 * scalar code, and may run inside the agent.
	 */
	void (*before_event)(const struct luge_registers *registers, unsigned kind);
	void (*after_event)(const struct luge_registers *registers, unsigned kind);

	/* After an event of any function that is at or above the cursor's watched_sp. Likewise. */
	void (*on_watched_event)(uint32_t word, uint64_t sp);
	/*
	 * A thread has gone this long without an event: see gaps.h. `word` is that of the event
	 * that ends the gap, or 0 for the agent's own work. It must be scalar code, and may run
	 * inside the agent. At most one feature sets the wait.
	 */
	void (*explain_gap)(uint64_t gap_ticks, uint32_t word, struct luge_wait *wait);

	/* These four run on the agent stack, on a thread that has a ring. */

	void (*on_thread)(void); /* it has just got that ring, perhaps in a forked child */
	void (*on_pause)(uint64_t begin_ticks); /* its pause is about to end */
	void (*on_thread_end)(void);            /* it may still record afterwards */
	/* The agent has blocked, so the pause holds this much time off the processor. */
	void (*on_blocked_pause)(uint64_t off_ns, struct luge_switches switches);

	/* These two run on the agent stack, under a stream's drain lock. */

	/*
	 * Sees each slot as it is tracked, in its thread's order; not those left in a ring. `open`
	 * has the calls that were open before them, and may be NULL.
	 */
	void (*on_buffer)(const struct luge_thread_record *thread, const struct luge_slot *slots,
			  size_t count, const struct luge_stack *open);
	/*
	 * For a mode that writes slots out: feeds them to `calls` as luge_calls_feed() does, and
	 * adds to `kept` those that are to be written. At most one feature has this.
	 */
	int (*filter_buffer)(struct luge_kept_slots *kept, struct luge_calls *calls,
			     const struct luge_slot *slots, size_t count);

	/* These two serve `luge ctl`, on the helper's agent stack and under the registry's lock. */

	/*
	 * Returns 1 if it has carried out the enum luge_request, 0 if that is not its own, or a
	 * negative errno value. With -EINVAL it gives a problem, and has changed nothing.
	 */
	int (*on_request)(uint32_t request, const char *text, struct luge_problem *problem);
	/* Writes its lines of the answer, as snprintf() would. */
	void (*describe)(char *text, size_t capacity);

	/* The helper thread calls these inside the agent, and the second on the agent stack. */

	void (*on_helper_start)(void);
	/* Returns how soon it must be called again: under a second, in ns, or 0 for never. */
	long (*on_helper_wake)(void);
	/* Also called, by the thread that tried to start it, if the helper cannot start. */
	void (*on_helper_end)(void);
	/* What the user goes without if there is no helper, to follow "there is no". */
	const char *lost_without_helper;
};

/* Loops over the wanted features that have this member, in the order of the table. */
#define LUGE_EACH_FEATURE(feature, member)                                               \
	for (const struct luge_feature *const *next_ = luge_config.features, *(feature); \
	     ((feature) = *next_); next_++)                                              \
		if ((feature)->member)
