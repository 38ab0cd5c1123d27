/* What makes two recordings unfit to compare: calls that one lacks, and the other would have. */
#pragma once

#include "command/diff/side.h"

/* Sentences, each to be freed. */
typedef LUGE_ARRAY(char *) luge_sentences;

/* Call it once both sides have been read. Each sentence has the cause and the remedy. */
luge_sentences luge_obstacles_find(struct luge_compared_side sides[LUGE_SIDE_COUNT],
				   const struct luge_selection *selection);
