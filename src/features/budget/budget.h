/* LUGE_BUDGET: keeps the cost of tracing under a share of the program's own processor time. */
#pragma once

/* For each new trace. Callers are inside a job. */
void luge_budget_init(void);

/* For the helper, whenever it is awake. Returns how soon it must be again, in ns; 0 for never. */
long luge_budget_serve(void);
