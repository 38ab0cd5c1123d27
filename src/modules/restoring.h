/* Giving a module the code that it had, when an attached agent leaves. Neither takes a lock. */
#pragma once

#include "modules/module.h"

/* Switches every sled off, and records nothing. Returns false if one has to stay on. */
bool luge_restoring_switch_off(struct luge_module *module, const struct luge_image *image);

/* Then takes the agent's code out of their bodies, once no thread can be inside one. */
void luge_restoring_clear_bodies(struct luge_module *module, const struct luge_image *image);
