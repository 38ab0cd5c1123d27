#include "base/bytes.h"

#include <string.h>

void *luge_bytes_extend(struct luge_bytes *bytes, size_t size)
{
	/* Reserve one spare byte, so that `data` is not NULL even for an empty string. */
	if (bytes->failed || luge_reserve(bytes->allocator, (void *)&bytes->data, &bytes->capacity,
					  bytes->size + size + 1, 1) < 0) {
		bytes->failed = true;
		return NULL;
	}
	bytes->size += size;
	return bytes->data + bytes->size - size;
}

void luge_bytes_put(struct luge_bytes *bytes, const void *data, size_t size)
{
	void *room = luge_bytes_extend(bytes, size);

	if (room && size)
		memcpy(room, data, size);
}

void luge_bytes_put_text(struct luge_bytes *bytes, const char *text)
{
	luge_bytes_put(bytes, text, strlen(text) + 1);
}

void luge_bytes_put_varint(struct luge_bytes *bytes, uint64_t value)
{
	uint8_t encoded[LUGE_VARINT_MAX_BYTES];

	luge_bytes_put(bytes, encoded, (size_t)(luge_varint_write(encoded, value) - encoded));
}

void luge_bytes_release(struct luge_bytes *bytes)
{
	luge_release(bytes->allocator, bytes->data, bytes->capacity);
	*bytes = (struct luge_bytes){.allocator = bytes->allocator};
}

const void *luge_input_take(struct luge_input *input, size_t size)
{
	if (input->failed || size > input->size) {
		input->failed = true;
		return NULL;
	}
	input->data += size;
	input->size -= size;
	return input->data - size;
}

void luge_input_copy(struct luge_input *input, void *out, size_t size)
{
	const void *data = luge_input_take(input, size);

	if (data)
		memcpy(out, data, size);
	else
		memset(out, 0, size);
}

const char *luge_input_text(struct luge_input *input)
{
	const char *text =
		luge_input_take(input, strnlen((const char *)input->data, input->size) + 1);

	return text ? text : "";
}

uint64_t luge_input_varint(struct luge_input *input)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		const uint8_t *byte = luge_input_take(input, 1);

		if (!byte)
			break;
		value |= (uint64_t)(*byte & 0x7f) << shift;
		if (*byte < 0x80)
			return value;
	}
	input->failed = true;
	return 0;
}

uint64_t luge_hash_bytes(uint64_t seed, const void *data, size_t size)
{
	uint64_t hash = seed ^ UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
	return hash;
}
