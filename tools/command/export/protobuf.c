#include "command/export/protobuf.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/composer.h"
#include "lib/util/escape.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_SIZED = 2,
};

static void put_tag(struct luge_bytes *message, unsigned field, enum wire_type type)
{
	luge_bytes_put_varint(message, (uint64_t)field << 3 | type);
}

static void need_whole(const struct luge_bytes *message)
{
	if (message->failed)
		luge_fail_out_of_memory();
}

void luge_proto_number(struct luge_bytes *message, unsigned field, uint64_t value)
{
	put_tag(message, field, WIRE_VARINT);
	luge_bytes_put_varint(message, value);
}

void luge_proto_fixed64(struct luge_bytes *message, unsigned field, uint64_t value)
{
	value = htole64(value);
	put_tag(message, field, WIRE_FIXED64);
	luge_bytes_put(message, &value, sizeof(value));
}

void luge_proto_text(struct luge_bytes *message, unsigned field, const char *text)
{
	char *visible = luge_visible(text);
	size_t opened = luge_proto_open(message, field);

	luge_bytes_put(message, visible, strlen(visible));
	luge_proto_close(message, opened);
	free(visible);
}

/* It leaves one byte for the size, which is enough for most fields. */
size_t luge_proto_open(struct luge_bytes *message, unsigned field)
{
	put_tag(message, field, WIRE_SIZED);
	luge_bytes_put_varint(message, 0);
	return message->size;
}

void luge_proto_close(struct luge_bytes *message, size_t opened)
{
	size_t content_bytes = message->size - opened;
	uint8_t size[LUGE_VARINT_MAX_BYTES];
	size_t extra_bytes = (size_t)(luge_varint_write(size, content_bytes) - size) - 1;

	need_whole(message);
	if (extra_bytes) {
		luge_check_alloc(luge_bytes_extend(message, extra_bytes));
		memmove(message->data + opened + extra_bytes, message->data + opened,
			content_bytes);
	}
	memcpy(message->data + opened - 1, size, extra_bytes + 1);
}

void luge_proto_flush(struct luge_bytes *message, FILE *out)
{
	need_whole(message);
	if (message->size)
		fwrite(message->data, 1, message->size, out);
	message->size = 0;
}
