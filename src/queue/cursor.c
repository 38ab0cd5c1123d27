#include "queue/cursor.h"

LUGE_THREAD_LOCAL struct luge_cursor luge_cursor;
struct luge_hot_state luge_hot_state;
