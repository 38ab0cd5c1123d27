#include "patch/sled_map.h"

#include <string.h>

enum {
	/* From this version on, each address is relative to the field that holds it. */
	RELATIVE_VERSION = 2,
};

/* The section has no alignment, so entries are copied out. */
struct stored_entry {
	uintptr_t sled;
	uintptr_t function;
	uint8_t kind;
	uint8_t always_instrument;
	uint8_t version;
	uint8_t zeros[2 * sizeof(void *) - 3];
};

_Static_assert(sizeof(struct stored_entry) == LUGE_SLED_ENTRY_BYTES, "the compiler's layout");

bool luge_sled_map_read(const struct luge_image *image, uint64_t address,
			struct luge_sled_entry *entry)
{
	const uint8_t *bytes = luge_image_bytes(image, address, LUGE_SLED_ENTRY_BYTES, 0);
	struct stored_entry stored;

	if (!bytes)
		return false;
	memcpy(&stored, bytes, sizeof(stored));
	if (stored.version > RELATIVE_VERSION || stored.kind > LUGE_SLED_TYPED_EVENT)
		return false;
	if (stored.version == RELATIVE_VERSION) {
		stored.sled += (uintptr_t)address + offsetof(struct stored_entry, sled);
		stored.function += (uintptr_t)address + offsetof(struct stored_entry, function);
	} else {
		stored.sled -= image->load_bias;
		stored.function -= image->load_bias;
	}
	*entry = (struct luge_sled_entry){stored.sled, stored.function, stored.kind, NULL};
	entry->code = luge_image_bytes(image, entry->sled, luge_sled_size(entry->kind), PF_X);
	return entry->code && luge_image_bytes(image, entry->function, 1, PF_X);
}

static bool is_entry(const struct luge_image *image, uint64_t address, const uint8_t *bytes)
{
	static const struct stored_entry blank;
	struct luge_sled_entry entry;

	return bytes[offsetof(struct stored_entry, version)] == RELATIVE_VERSION &&
	       bytes[offsetof(struct stored_entry, always_instrument)] <= 1 &&
	       !memcmp(bytes + offsetof(struct stored_entry, zeros), blank.zeros,
		       sizeof(blank.zeros)) &&
	       luge_sled_map_read(image, address, &entry);
}

/* Data could pass for an entry by chance, but would not also point at a sled. */
static bool points_at_sled(const struct luge_image *image, uint64_t address)
{
	struct luge_sled_entry entry;

	return luge_sled_map_read(image, address, &entry) && !luge_sled_is_user_event(entry.kind) &&
	       luge_sled_inspect(entry.code, entry.kind) != LUGE_SLED_UNEXPECTED;
}

static void search_segment(const struct luge_image *image, const ElfW(Phdr) * segment,
			   struct luge_range *longest)
{
	const uint8_t *bytes = luge_image_bytes(image, segment->p_vaddr, segment->p_filesz, 0);
	uint64_t offset = 0;

	while (bytes && offset + LUGE_SLED_ENTRY_BYTES <= segment->p_filesz) {
		struct luge_range run = {segment->p_vaddr + offset, 0};
		bool confirmed = false;

		while (offset + LUGE_SLED_ENTRY_BYTES <= segment->p_filesz &&
		       is_entry(image, segment->p_vaddr + offset, bytes + offset)) {
			confirmed = confirmed || points_at_sled(image, segment->p_vaddr + offset);
			offset += LUGE_SLED_ENTRY_BYTES;
			run.bytes += LUGE_SLED_ENTRY_BYTES;
		}
		if (confirmed && run.bytes > longest->bytes)
			*longest = run;
		offset += !run.bytes;
	}
}

struct luge_range luge_sled_map_search(const struct luge_image *image)
{
	struct luge_range longest = {0};

	for (size_t i = 0; i < image->segment_count; i++) {
		if (image->segments[i].p_type == PT_LOAD)
			search_segment(image, &image->segments[i], &longest);
	}
	return longest;
}
