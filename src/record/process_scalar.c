#include "record/process.h"

void luge_slow_path_run(luge_callback *callback, void *context)
{
	struct luge_slow_work work = {callback, context};

	luge_run_on_agent_stack(luge_slow_path_callback, &work);
}

bool luge_slow_path_enter(luge_callback *callback, void *context)
{
	struct luge_agent_section section;

	if (!luge_agent_enter(&section))
		return false;
	luge_slow_path_run(callback, context);
	luge_agent_leave(&section);
	return true;
}
