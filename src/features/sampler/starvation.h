/* Keeps the header's account of the samples, so that a reader can say how fine they were. */
#pragma once

#include <stdint.h>

/* For the helper: a sample came this long after the one before. */
void luge_starvation_note_sample(uint64_t ticks);

/* For any thread: the program ran on between these times, and no sample was taken. */
void luge_starvation_note_gap(uint64_t from_ticks, uint64_t to_ticks);

void luge_starvation_after_fork_child(void);
