/* An ELF object seen by link-time address, whether it is loaded or only a file. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

struct luge_image {
	const ElfW(Phdr) * segments;
	size_t segment_count;
	/* For a loaded object: its run-time addresses minus its link-time addresses. */
	uintptr_t load_bias;
	/* For a file: its bytes, which are untrusted. NULL for a loaded object. */
	const uint8_t *file;
	size_t file_bytes;
};

struct luge_range {
	uint64_t address;
	uint64_t bytes;
};

struct luge_image luge_image_of_loaded(const struct dl_phdr_info *info);
/* The loaded object that has this address, or an image with no segments. It takes a loader's lock.
 */
struct luge_image luge_image_at(const void *address);

/* The bytes at an address; NULL unless one readable segment with these PF_ flags has them all. */
const uint8_t *luge_image_bytes(const struct luge_image *image, uint64_t address, uint64_t bytes,
				unsigned flags);

/* Copies those bytes, if there are any. */
bool luge_image_read(const struct luge_image *image, uint64_t address, void *out, size_t bytes);

/* Whether a range of offsets is inside the file. The image must be a file. */
static inline bool luge_image_file_contains(const struct luge_image *image, uint64_t offset,
					    uint64_t bytes)
{
	return offset <= image->file_bytes && bytes <= image->file_bytes - offset;
}

/* The code at a link-time address. The image must be a loaded object. */
static inline uint8_t *luge_image_code_at(const struct luge_image *image, uint64_t address)
{
	return (uint8_t *)(uintptr_t)(image->load_bias + address);
}

/* Whether a loaded object has the byte at this run-time address, from its file. */
static inline bool luge_image_contains(const struct luge_image *image, const void *address)
{
	return luge_image_bytes(image, (uintptr_t)address - image->load_bias, 1, 0);
}

/* Empty when the object has none. */
struct luge_span luge_image_build_id(const struct luge_image *image);

/* From the start of the first executable segment to the end of the last. */
struct luge_range luge_image_code(const struct luge_image *image);

const ElfW(Phdr) * luge_image_segment(const struct luge_image *image, unsigned type);

/* A hash of the program headers and build id. It is equal for a file and its loaded image. */
uint64_t luge_image_fingerprint(const struct luge_image *image);

/* Finds an entry of the dynamic section that holds an address. Returns 0 if there is none. */
uint64_t luge_image_dynamic_address(const struct luge_image *image, int tag);
/* As luge_image_dynamic_address(), for an entry whose value is a number. */
uint64_t luge_image_dynamic_value(const struct luge_image *image, int tag);
