/* Visits the selected calls of a recording, in bounded memory. */
#pragma once

#include "lib/recording/recording.h"
#include "lib/recording/selection.h"
#include "lib/walk/visitor.h"

/* A trace's call filter applies before the selection. Every walk gives the same calls. */
struct luge_walk_totals luge_walk(struct luge_recording *recording,
				  struct luge_selection *selection, struct luge_visitor *visitor);
