/* Building and taking apart byte strings. Errors are sticky, so one check at the end is enough. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/allocator.h"

enum {
	LUGE_VARINT_MAX_BYTES = 10
};

/* A growing byte string. Zero it and set the allocator to begin. */
struct luge_bytes {
	struct luge_allocator *allocator;
	uint8_t *data;
	size_t size;
	size_t capacity;
	bool failed; /* memory ran out, so the content is incomplete */
};

/* Appends room for `size` bytes and returns it, or NULL. */
void *luge_bytes_extend(struct luge_bytes *bytes, size_t size);
void luge_bytes_put(struct luge_bytes *bytes, const void *data, size_t size);
/* Appends the text with its terminator. */
void luge_bytes_put_text(struct luge_bytes *bytes, const char *text);
void luge_bytes_put_varint(struct luge_bytes *bytes, uint64_t value);
void luge_bytes_release(struct luge_bytes *bytes);

/* Writes seven bits a byte, low bits first, and returns the end. */
static inline uint8_t *luge_varint_write(uint8_t *out, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		*out++ = (uint8_t)(value | 0x80);
	*out++ = (uint8_t)value;
	return out;
}

/* The unread part of an untrusted byte string. */
struct luge_input {
	const uint8_t *data;
	size_t size;
	bool failed; /* a read went past the end */
};

/* Consumes `size` bytes and returns them, or NULL. */
const void *luge_input_take(struct luge_input *input, size_t size);
/* Consumes `size` bytes into `out`, which is zeroed on failure. */
void luge_input_copy(struct luge_input *input, void *out, size_t size);
/* Consumes a terminated text. Returns "" on failure. */
const char *luge_input_text(struct luge_input *input);
/* Returns 0 on failure. */
uint64_t luge_input_varint(struct luge_input *input);

/* FNV-1a. Pass the previous result as the seed to hash several pieces, and 0 for the first. */
uint64_t luge_hash_bytes(uint64_t seed, const void *data, size_t size);
