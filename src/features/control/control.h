/* Starting, stopping and filtering a running process. Callers are in a job, and hold no lock. */
#pragma once

#include <stdbool.h>

/* Returns 0, or a negative errno value if some code could not be changed. */
int luge_control_set_recording(bool recording);

/* Answers the request in the control block, if there is one. */
void luge_control_serve(void);

/* Starts recording, but not the functions that the program holds. It needs the registry's lock. */
int luge_control_resume(void);
