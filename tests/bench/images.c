/*
 * A real C program: the stb libraries (Debian's libstb-dev) write a picture as PNG and as JPEG,
 * read each back and resize it, all in memory.
 * Usage: images [ROUNDS]. Prints a hash that depends only on ROUNDS. Build with stb.c and -lm.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

enum {
	SIDE = 192,
	THUMBNAIL_SIDE = 80,
	CHANNELS = 3,
	PICTURE_BYTES = SIDE * SIDE * CHANNELS,
	JPEG_QUALITY = 85,
};

struct file {
	unsigned char bytes[2 * PICTURE_BYTES];
	int size;
};

static void require(int is_true, const char *step)
{
	if (!is_true) {
		fprintf(stderr, "images: cannot %s\n", step);
		exit(1);
	}
}

static void append(void *context, void *bytes, int size)
{
	struct file *file = context;

	require(size <= (int)sizeof(file->bytes) - file->size, "hold the file");
	memcpy(file->bytes + file->size, bytes, (size_t)size);
	file->size += size;
}

/* Gradients with a little noise, so that the compressors have both matches and misses. */
static void paint(unsigned char *picture, unsigned seed)
{
	for (unsigned i = 0; i < PICTURE_BYTES; i++) {
		unsigned x = i / CHANNELS % SIDE, y = i / CHANNELS / SIDE;

		seed = seed * 1664525U + 1013904223U;
		picture[i] = (unsigned char)(x * (i % CHANNELS) + (x / 16 ^ y) + (seed >> 30));
	}
}

/* Empties the file. */
static unsigned hash_thumbnail(struct file *file, unsigned hash)
{
	static unsigned char thumbnail[THUMBNAIL_SIDE * THUMBNAIL_SIDE * CHANNELS];
	int width, height;
	unsigned char *picture =
		stbi_load_from_memory(file->bytes, file->size, &width, &height, NULL, CHANNELS);

	require(picture != NULL, "read the picture back");
	require(stbir_resize_uint8(picture, width, height, 0, thumbnail, THUMBNAIL_SIDE,
				   THUMBNAIL_SIDE, 0, CHANNELS),
		"resize");
	stbi_image_free(picture);
	file->size = 0;
	for (size_t i = 0; i < sizeof(thumbnail); i++)
		hash = hash * 31 + thumbnail[i];
	return hash;
}

int main(int argc, char **argv)
{
	static unsigned char picture[PICTURE_BYTES];
	static struct file file;
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 10;
	unsigned hash = 0;

	for (long round = 0; round < rounds; round++) {
		paint(picture, (unsigned)round);
		require(stbi_write_png_to_func(append, &file, SIDE, SIDE, CHANNELS, picture, 0),
			"write a PNG");
		hash = hash_thumbnail(&file, hash);
		require(stbi_write_jpg_to_func(append, &file, SIDE, SIDE, CHANNELS, picture,
					       JPEG_QUALITY),
			"write a JPEG");
		hash = hash_thumbnail(&file, hash);
	}
	printf("%08x\n", hash);
	return 0;
}
