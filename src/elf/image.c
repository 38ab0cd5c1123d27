#include "elf/image.h"

#include <string.h>

#include "base/bytes.h"

struct luge_image luge_image_of_loaded(const struct dl_phdr_info *info)
{
	return (struct luge_image){.segments = info->dlpi_phdr,
				   .segment_count = info->dlpi_phnum,
				   .load_bias = info->dlpi_addr};
}

struct search {
	const void *address;
	struct luge_image image;
};

static int stop_at_holder(struct dl_phdr_info *info, size_t size, void *context)
{
	struct search *search = context;

	(void)size;
	search->image = luge_image_of_loaded(info);
	return luge_image_contains(&search->image, search->address);
}

struct luge_image luge_image_at(const void *address)
{
	struct search search = {.address = address};

	return dl_iterate_phdr(stop_at_holder, &search) ? search.image : (struct luge_image){0};
}

const uint8_t *luge_image_bytes(const struct luge_image *image, uint64_t address, uint64_t bytes,
				unsigned flags)
{
	flags |= PF_R;
	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		uint64_t offset = address - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || (segment->p_flags & flags) != flags ||
		    offset > segment->p_filesz || bytes > segment->p_filesz - offset)
			continue;
		if (!image->file)
			return (const uint8_t *)(uintptr_t)(image->load_bias + address);
		if (segment->p_offset > image->file_bytes ||
		    offset + bytes > image->file_bytes - segment->p_offset)
			return NULL;
		return image->file + segment->p_offset + offset;
	}
	return NULL;
}

bool luge_image_read(const struct luge_image *image, uint64_t address, void *out, size_t bytes)
{
	const uint8_t *found = luge_image_bytes(image, address, bytes, 0);

	if (found)
		memcpy(out, found, bytes);
	return found;
}

static struct luge_input segment_content(const struct luge_image *image, const ElfW(Phdr) * segment)
{
	const uint8_t *data =
		segment ? luge_image_bytes(image, segment->p_vaddr, segment->p_filesz, 0) : NULL;

	return (struct luge_input){.data = data, .size = data ? segment->p_filesz : 0};
}

static struct luge_span find_build_id(struct luge_input notes, uint64_t alignment)
{
	while (notes.size && !notes.failed) {
		ElfW(Nhdr) note;
		const char *name;
		const char *content;

		luge_input_copy(&notes, &note, sizeof(note));
		name = luge_input_take(&notes,
				       luge_align_up(sizeof(note) + note.n_namesz, alignment) -
					       sizeof(note));
		content = luge_input_take(&notes, note.n_descsz);
		if (content && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
		    !memcmp(name, "GNU", sizeof("GNU")))
			return (struct luge_span){content, note.n_descsz};
		luge_input_take(&notes, luge_align_up(note.n_descsz, alignment) - note.n_descsz);
	}
	return luge_span_of("");
}

struct luge_span luge_image_build_id(const struct luge_image *image)
{
	struct luge_span id = luge_span_of("");

	for (size_t i = 0; i < image->segment_count && !id.length; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];

		if (segment->p_type == PT_NOTE)
			id = find_build_id(segment_content(image, segment),
					   segment->p_align == 8 ? 8 : 4);
	}
	return id;
}

struct luge_range luge_image_code(const struct luge_image *image)
{
	uint64_t low = UINT64_MAX;
	uint64_t high = 0;

	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
			low = LUGE_MIN(low, segment->p_vaddr);
			high = LUGE_MAX(high, (uint64_t)segment->p_vaddr + segment->p_filesz);
		}
	}
	return low < high ? (struct luge_range){low, high - low} : (struct luge_range){0};
}

const ElfW(Phdr) * luge_image_segment(const struct luge_image *image, unsigned type)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		if (image->segments[i].p_type == type)
			return &image->segments[i];
	}
	return NULL;
}

uint64_t luge_image_fingerprint(const struct luge_image *image)
{
	struct luge_span id = luge_image_build_id(image);
	uint64_t hash = luge_hash_bytes(0, image->segments,
					image->segment_count * sizeof(*image->segments));

	return luge_hash_bytes(hash, id.text, id.length);
}

uint64_t luge_image_dynamic_value(const struct luge_image *image, int tag)
{
	struct luge_input entries = segment_content(image, luge_image_segment(image, PT_DYNAMIC));
	ElfW(Dyn) entry;

	do
		luge_input_copy(&entries, &entry, sizeof(entry));
	while (entry.d_tag != DT_NULL && entry.d_tag != tag);
	return entry.d_tag == tag ? entry.d_un.d_val : 0;
}

uint64_t luge_image_dynamic_address(const struct luge_image *image, int tag)
{
	uint64_t address = luge_image_dynamic_value(image, tag);

	/* The loader relocates these entries in place, unless they are read-only. */
	return address >= image->load_bias ? address - image->load_bias : address;
}
