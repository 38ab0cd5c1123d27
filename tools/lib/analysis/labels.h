/*
 * Names for people to read, no two alike. Functions of one name stay apart, since a deleting
 * destructor calls the complete one and would be counted twice, and static functions of one name
 * are unrelated. Each gets a qualifier, as in "Shape::~Shape() [deleting]" or "init [parse.c:12]".
 */
#pragma once

#include "lib/recording/recording.h"

/* By the recording's index, and ended by NULL. Call it after the walk. */
char **luge_labels_make(struct luge_recording *recording);
void luge_labels_free(char **labels);

/* "parse.c:12" as a string to free, or NULL if it is not known. */
char *luge_label_source(struct luge_recording *recording, uint32_t function);
