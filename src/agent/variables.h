/* The settings, from the environment as it was when the agent started. */
#pragma once

#include "base/bytes.h"
#include "options/settings.h"

/* Copies the variables, before the program can change them. */
void luge_variables_capture(void);
/* In place of that: copies these terminated entries, up to an empty one. */
void luge_variables_give(struct luge_input given);

/*
 * Interprets them, with those that the features add. Returns 0; -EINVAL, after saying why the
 * program must run untraced; or -EAGAIN if a feature has put the start off.
 */
int luge_variables_parse(struct luge_settings *settings);

/* Adds each to the facts. Returns false if there was no memory for all. */
bool luge_variables_add_to_facts(void);
