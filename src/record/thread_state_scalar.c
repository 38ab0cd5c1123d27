#include "record/thread_state.h"

LUGE_THREAD_LOCAL struct luge_agent_section *luge_section;
LUGE_THREAD_LOCAL uintptr_t luge_variables_distance;
LUGE_PER_THREAD struct luge_stack_bounds luge_thread_stack;
