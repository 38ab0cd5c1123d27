/*
 * Profile mode: reads each ring's journal, and replays the slots that the agent had not yet added.
 * The agent commits before it frees a buffer, and a live ring is copied before its journal. So the
 * journal reaches at least to the start of the tail, and its progress says how much further.
 */
#pragma once

#include "lib/trace/loader.h"

/* Fills the trace's `profile`. The rings must be attached, and the trace calibrated. */
void luge_loader_read_profiles(struct luge_loader *loader);
