#include "record/build_hash.h"

#include <string.h>
#include <sys/auxv.h>

#include "format/chunk.h"

struct survey {
	size_t objects_left;
	uint64_t build_hash;
};

static size_t objects_at_start;

static int count_object(struct dl_phdr_info *info, size_t size, void *context)
{
	(void)info;
	(void)size;
	(void)context;
	objects_at_start++;
	return 0;
}

void luge_build_hash_init(void)
{
	dl_iterate_phdr(count_object, NULL);
}

uint64_t luge_build_hash_of(const struct luge_image *image)
{
	uint64_t build_hash = luge_image_fingerprint(image);

	if (luge_image_build_id(image).length)
		return build_hash;
	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		const uint8_t *bytes =
			luge_image_bytes(image, segment->p_vaddr, segment->p_filesz, 0);

		if (bytes && segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))
			build_hash = luge_digest(build_hash, bytes, segment->p_filesz);
	}
	return build_hash;
}

/* The kernel's object and the agent are no part of the program. */
static bool is_programs(const struct dl_phdr_info *info, const struct luge_image *image)
{
	return (!info->dlpi_addr || info->dlpi_addr != getauxval(AT_SYSINFO_EHDR)) &&
	       !luge_image_bytes(image, (uintptr_t)is_programs - image->load_bias, 1, PF_X);
}

static int add_object(struct dl_phdr_info *info, size_t size, void *context)
{
	struct luge_image image = luge_image_of_loaded(info);
	struct survey *survey = context;

	(void)size;
	if (is_programs(info, &image))
		survey->build_hash = luge_hash(survey->build_hash, 64) ^ luge_build_hash_of(&image);
	return !--survey->objects_left;
}

uint64_t luge_build_hash_of_run(const struct luge_image *first_instrumented,
				const struct luge_name_filter *filter)
{
	struct survey survey = {objects_at_start, luge_build_hash_of(first_instrumented) +
							  (LUGE_FORMAT_MAJOR << 16) +
							  LUGE_FORMAT_MINOR};

	dl_iterate_phdr(add_object, &survey);
	for (size_t i = 0; i < filter->count; i++) {
		const struct luge_pattern *pattern = &filter->patterns[i];

		survey.build_hash = luge_digest(survey.build_hash + pattern->verdict, pattern->text,
						strlen(pattern->text));
	}
	return survey.build_hash;
}
