#include "elf/llvm_runtime.h"

#include <gnu/libc-version.h>
#include <string.h>

#include "elf/image.h"

/* LLVM's runtime exports nothing and may be stripped, so it is detected by an option's name. */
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

/* Stops at the agent or at libc, whichever is first. The result is positive for libc. */
static int find_first_of_two(struct dl_phdr_info *info, size_t size, void *context)
{
	struct luge_image image = luge_image_of_loaded(info);

	(void)size;
	(void)context;
	if (luge_image_bytes(&image, (uintptr_t)rare_option - image.load_bias, 1, 0))
		return -1;
	return !!luge_image_bytes(&image, (uintptr_t)gnu_get_libc_version() - image.load_bias, 1,
				  0);
}

bool luge_llvm_runtime_goes_unseen(void)
{
	return dl_iterate_phdr(find_first_of_two, NULL) > 0 && luge_llvm_runtime_is_linked();
}
