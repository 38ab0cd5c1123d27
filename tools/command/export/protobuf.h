/* Appends protocol buffer fields to a byte string. Each of these exits when memory runs out. */
#pragma once

#include <stdio.h>

#include "lib/util/array.h"

/* An empty message. Free it with luge_bytes_release(). */
#define LUGE_PROTO_EMPTY ((struct luge_bytes){.allocator = &luge_libc_allocator})

void luge_proto_number(struct luge_bytes *message, unsigned field, uint64_t value);
void luge_proto_fixed64(struct luge_bytes *message, unsigned field, uint64_t value);
/* Any text: it is written as luge_visible() gives it, which is valid UTF-8. */
void luge_proto_text(struct luge_bytes *message, unsigned field, const char *text);

/*
 * What is appended between these is the field's content: the fields of a nested message, or packed
 * numbers from luge_bytes_put_varint(). Pass the result of the first to the second. They nest.
 */
size_t luge_proto_open(struct luge_bytes *message, unsigned field);
void luge_proto_close(struct luge_bytes *message, size_t opened);

/* Writes the message out and empties it. No field may be open. */
void luge_proto_flush(struct luge_bytes *message, FILE *out);
