#include "features/libcalls/sites.h"

#include "elf/sections.h"

void luge_sites_add(struct luge_site_search *search, uint8_t *field, uintptr_t slot)
{
	struct luge_site site = {field, luge_libcall_import_at(search->imports, slot)};

	if (site.import)
		luge_bytes_put(&search->found, &site, sizeof(site));
}

struct luge_addresses luge_sites_code_at(const struct luge_image *image, struct luge_range range)
{
	uintptr_t low = (uintptr_t)luge_image_bytes(image, range.address, range.bytes, PF_X);

	return (struct luge_addresses){low, low ? low + range.bytes : 0};
}

static bool is_plt(const struct luge_sections *sections, const ElfW(Shdr) * section)
{
	return section->sh_flags & SHF_EXECINSTR &&
	       (luge_section_is_named(sections, section, ".plt") ||
		luge_section_is_named(sections, section, ".plt.sec") ||
		luge_section_is_named(sections, section, ".plt.got"));
}

/* Returns whether the file's sections showed where the PLT is. */
static bool scan_plt(struct luge_site_search *search, const struct luge_elf_file *file)
{
	struct luge_sections sections =
		luge_sections_of(&file->image, (const void *)file->image.file);
	bool has_plt = false;

	for (size_t i = 1; i < sections.count; i++) {
		ElfW(Shdr) section = luge_section_at(&sections, i);
		struct luge_range range = {section.sh_addr, section.sh_size};

		if (is_plt(&sections, &section)) {
			luge_sites_scan_plt(search, luge_sites_code_at(search->image, range));
			has_plt = true;
		}
	}
	return has_plt;
}

static bool is_found(const struct luge_site *sites, size_t count, const uint8_t *field)
{
	for (size_t i = 0; i < count; i++) {
		if (sites[i].field == field)
			return true;
	}
	return false;
}

/* The first `plt_count` sites are the PLT's, which the scan of all the code may have found again.
 */
static void drop_repeats(struct luge_bytes *found, size_t plt_count)
{
	struct luge_site *sites = (void *)found->data;
	size_t kept = plt_count;

	for (size_t i = plt_count; i < found->size / sizeof(*sites); i++) {
		if (!is_found(sites, plt_count, sites[i].field))
			sites[kept++] = sites[i];
	}
	found->size = kept * sizeof(*sites);
}

void luge_sites_find(struct luge_site_search *search, const struct luge_elf_file *file)
{
	const struct luge_image *image = search->image;
	size_t plt_count;

	/* Most objects need no more, and the rest of their code stays on the disk. */
	if (file && scan_plt(search, file) && search->imports->are_only_for_plt)
		return;
	plt_count = search->found.size / sizeof(struct luge_site);
	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		struct luge_range range = {segment->p_vaddr, segment->p_filesz};

		if (segment->p_type == PT_LOAD)
			luge_sites_scan_code(search, luge_sites_code_at(image, range));
	}
	drop_repeats(&search->found, plt_count);
}
