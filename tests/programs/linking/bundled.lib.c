/* A function that zlib also has, with other parameters. */
#include "check.h"

TRACED unsigned crc32(const char *text)
{
	unsigned crc = ~0U;

	for (; *text; text++) {
		crc ^= (unsigned char)*text;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc;
}
