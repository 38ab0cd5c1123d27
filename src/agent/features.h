#pragma once

#include "base/bytes.h"
#include "record/config.h"

/* Call once, first. `resume` is for a feature that has put the start off. */
void luge_features_init(void (*resume)(void));

/* Asks each feature of the table, and returns as its propose_settings does. */
int luge_features_propose_settings(struct luge_input variables, struct luge_bytes *settings,
				   struct luge_problem *problem);

/*
 * Configures each feature of the table, and fills in the config's `features` and `needs`. Returns
 * 0, or a negative errno value with a problem.
 */
int luge_features_configure(struct luge_config *config, struct luge_problem *problem);
