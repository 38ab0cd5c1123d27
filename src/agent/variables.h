/* The settings, from the environment as it was when the agent started. */
#pragma once

#include "options/settings.h"

/* Copies the variables, before the program can change them. */
void luge_variables_capture(void);

/* Interprets them. Returns false, after saying why, if the program must run untraced. */
bool luge_variables_parse(struct luge_settings *settings);

/* Adds each to the facts. Returns false if there was no memory for all. */
bool luge_variables_add_to_facts(void);
