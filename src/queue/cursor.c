#include "queue/cursor.h"

LUGE_THREAD_LOCAL struct luge_cursor luge_cursor;
struct luge_gate luge_gate;
