#include "queue/cursor.h"

LUGE_THREAD_LOCAL struct luge_cursor luge_cursor = {.watched_sp = UINTPTR_MAX};
struct luge_hot_state luge_hot_state;
uint64_t luge_longest_plain_step = UINT64_MAX;
