#include "elf/llvm_runtime.h"

#include <string.h>

#include "elf/image.h"

/* The runtime exports nothing and may be stripped, but it has the name of each of its options. */
static const char rare_option[] = "xray_fdr_log_grace_period_us";

static int search_executable(struct dl_phdr_info *info, size_t size, void *found)
{
	struct luge_image image = luge_image_of_loaded(info);

	(void)size;
	for (size_t i = 0; i < image.segment_count; i++) {
		const ElfW(Phdr) *segment = &image.segments[i];
		const uint8_t *bytes =
			luge_image_bytes(&image, segment->p_vaddr, segment->p_filesz, 0);

		if (bytes && segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
		    memmem(bytes, segment->p_filesz, rare_option, sizeof(rare_option)))
			*(bool *)found = true;
	}
	/* The executable is the first object. */
	return 1;
}

bool luge_llvm_runtime_is_linked(void)
{
	bool found = false;

	dl_iterate_phdr(search_executable, &found);
	return found;
}
