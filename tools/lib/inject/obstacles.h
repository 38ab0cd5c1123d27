/* The reasons not to attach. Each function exits at the first that it finds. */
#pragma once

#include "lib/inject/objects.h"

/* Opens the process, and keeps any other luge from attaching until it is closed. */
void luge_obstacles_open(struct luge_process *process, pid_t pid);
void luge_obstacles_check_threads(const struct luge_process *process, bool ignores_seccomp);
void luge_obstacles_check_objects(const struct luge_process *process,
				  const struct luge_objects *objects);

/* Explains why the kernel has refused, with this errno value, to let luge trace the thread. */
_Noreturn void luge_obstacles_explain_denial(const struct luge_process *process, pid_t tid,
					     int error);
