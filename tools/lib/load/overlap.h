/* A ring and its snapshots hold some of the same slots. Joined, they give each of them once. */
#pragma once

#include "lib/recording/recording.h"

/*
 * Gives each thread that is in several files its pieces, in the latest of those files. The files
 * of a process must be adjacent and in order, and must not move afterwards. Returns 0 or -ENOMEM.
 */
int luge_join_overlaps(struct luge_recording *recording);
