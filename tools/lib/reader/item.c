#include "lib/reader/item.h"

const char *luge_end_name(enum luge_end end)
{
	static const char *const names[] = {
		[LUGE_END_RETURN] = "return", [LUGE_END_TAIL] = "tail",
		[LUGE_END_TAIL_OUT] = "tail", [LUGE_END_UNWOUND] = "unwound",
		[LUGE_END_OPEN] = "open",     [LUGE_END_CUT] = "cut",
	};

	return names[end];
}

const char *luge_stack_kind_name(enum luge_stack_kind kind)
{
	static const char *const names[] = {
		[LUGE_STACK_THREAD] = "thread",
		[LUGE_STACK_SIGNAL] = "signal",
		[LUGE_STACK_COROUTINE] = "coroutine",
		[LUGE_STACK_INFERRED] = "coroutine",
	};

	return names[kind];
}
