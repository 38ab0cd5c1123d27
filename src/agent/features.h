#pragma once

#include "record/config.h"

/*
 * Configures each feature of the table, and fills in the config's `features` and `needs`. Returns
 * 0, or a negative errno value with a problem.
 */
int luge_features_configure(struct luge_config *config, struct luge_problem *problem);
