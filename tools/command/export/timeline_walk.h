/* Reads a recording, and gives it to a timeline as events on tracks. */
#pragma once

#include "command/export/timeline.h"

void luge_timeline_walk(struct luge_timeline *timeline, struct luge_session *session);
