/*
 * XRay's options, and when the recording starts. A trace has one mode, so the agent waits for a
 * program that is going to choose that through the log API.
 */
#pragma once

#include "options/xray_options.h"
#include "record/feature.h"

/* The feature's hooks. */
int luge_xray_propose_settings(const struct luge_proposal *proposal, struct luge_problem *problem);
int luge_xray_configure(const struct luge_settings *settings, struct luge_needs *needs,
			struct luge_problem *problem);

/* From the variables and __xray_default_options(). Constant once the agent has met any sleds. */
const struct luge_xray_options *luge_xray_start_options(void);

bool luge_xray_is_postponed(void);

/* These three are for the program's calls, outside the agent. */

/* Notes the built-in mode that the program has selected, by its name, which must last. */
void luge_xray_choose_mode(const char *mode);
/*
 * Gives the options of that mode with a configuration on top, and then does as luge_xray_wake().
 * Returns 0, or -EINVAL with a problem. One thread at a time may call it.
 */
int luge_xray_configure_mode(struct luge_span config, struct luge_xray_options *options,
			     struct luge_problem *problem);
/* Starts the agent, if it has been waiting. */
void luge_xray_wake(void);
