#include "queue/cursor.h"

#include "base/lasting.h"

LUGE_THREAD_LOCAL struct luge_cursor luge_cursor = {.watched_sp = UINTPTR_MAX};
struct luge_hot_state luge_hot_state;
_Atomic uint32_t luge_detach_count;
LUGE_LASTING(luge_detach_count);
uint64_t luge_longest_plain_step = UINT64_MAX;
