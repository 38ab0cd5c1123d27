/* The variables of LLVM's XRay runtime, as luge's own. docs/xray.md has the table. */
#pragma once

#include "base/bytes.h"
#include "base/text.h"

/* Whether an environment entry, "NAME=VALUE", is one of XRay's variables. */
bool luge_xray_options_own(const char *entry);

/*
 * `entries` are terminated environment entries, XRay's and luge's. Appends a "LUGE_NAME=VALUE" to
 * `out` for each option that is set and has a counterpart, unless that is among the entries
 * already. Returns 0, or -EINVAL with a problem.
 */
int luge_xray_options_translate(struct luge_input entries, struct luge_bytes *out,
				struct luge_problem *problem);

/* What the API needs of the options. */
struct luge_xray_options {
	bool patches_at_load;
	bool has_mode;
	unsigned mode; /* the enum luge_mode for XRay's, whatever LUGE_MODE says */
	/* FDR mode's. */
	uint64_t buffer_bytes;
	uint64_t buffer_count;
	uint64_t threshold_ns;
	bool keeps_in_memory;
};

/* Returns as luge_xray_options_translate() does. */
int luge_xray_options_read(struct luge_input entries, struct luge_xray_options *options,
			   struct luge_problem *problem);

/* Whether one of luge's variables asks for a recording, so that XRay's API does not decide that. */
bool luge_xray_options_are_overruled(struct luge_input entries);

/* These two copy the entries to `out`, with more options. */

/* Those that XRAY_OPTIONS overrides. */
void luge_xray_options_add_defaults(struct luge_bytes *out, struct luge_input entries,
				    const char *defaults);
/* A mode by XRay's name, unless that is NULL, and options for it that override its variable's. */
void luge_xray_options_add_choice(struct luge_bytes *out, struct luge_input entries,
				  const char *mode, struct luge_span config);
