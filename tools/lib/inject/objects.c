#include "lib/inject/objects.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "elf/lookup.h"
#include "os/memory.h"
#include "patch/functions.h"

enum {
	SEGMENTS_MAX = 64,
	LINKS_MAX = 100000,
	COPY_MAX_BYTES = 1 << 30,
};

struct headers {
	ElfW(Ehdr) file;
	ElfW(Phdr) segments[SEGMENTS_MAX];
};

static size_t segments_bytes(const struct headers *headers)
{
	return headers->file.e_phnum * sizeof(*headers->segments);
}

static bool read_headers(const struct luge_process *process, uint64_t low, struct headers *headers)
{
	return luge_process_read(process, low, &headers->file, sizeof(headers->file)) &&
	       !memcmp(headers->file.e_ident, ELFMAG, SELFMAG) &&
	       headers->file.e_ident[EI_CLASS] == ELFCLASS64 &&
	       headers->file.e_phnum <= SEGMENTS_MAX &&
	       luge_process_read(process, low + headers->file.e_phoff, headers->segments,
				 segments_bytes(headers));
}

/* Returns false for a file that is only mapped, and not loaded. */
static bool place(struct luge_object *object, const struct luge_process *process,
		  const struct headers *headers)
{
	bool has_code = false;

	for (size_t i = 0; i < headers->file.e_phnum; i++) {
		const ElfW(Phdr) *segment = &headers->segments[i];
		const struct luge_region *region;

		if (segment->p_type != PT_LOAD)
			continue;
		if (!object->high)
			object->load_bias =
				object->low - luge_align_down(segment->p_vaddr, luge_page_bytes());
		object->high = object->load_bias + segment->p_vaddr + segment->p_memsz;
		region = luge_process_region(process, object->load_bias + segment->p_vaddr);
		has_code |= segment->p_flags & PF_X && region && region->is_executable;
	}
	return has_code && object->high > object->low;
}

/* Takes the path over. */
static bool try_file(struct luge_object *object, const struct headers *headers, char *path)
{
	size_t bytes = 0;
	const void *mapped = luge_memory_map_file(path, &bytes);

	if (mapped && !luge_elf_file_parse(&object->file, mapped, bytes) &&
	    !memcmp(mapped, &headers->file, sizeof(headers->file)) &&
	    !memcmp(object->file.image.segments, headers->segments, segments_bytes(headers))) {
		object->path = path;
		return true;
	}
	if (mapped)
		luge_memory_unmap(mapped, bytes);
	free(path);
	return false;
}

/* The loader has added the bias to the addresses in the dynamic section. */
static void unrelocate(const struct luge_object *object, uint8_t *entries, size_t bytes)
{
	ElfW(Dyn) entry;

	for (size_t at = 0; at + sizeof(entry) <= bytes; at += sizeof(entry)) {
		memcpy(&entry, entries + at, sizeof(entry));
		if (entry.d_un.d_ptr >= object->low && entry.d_un.d_ptr < object->high)
			entry.d_un.d_ptr -= object->load_bias;
		memcpy(entries + at, &entry, sizeof(entry));
	}
}

/* For a library that an upgrade has replaced: as much of its file as was loaded. */
static bool copy_from_memory(struct luge_object *object, const struct luge_process *process,
			     const struct headers *headers)
{
	uint64_t bytes = sizeof(headers->file);
	ElfW(Ehdr) header = headers->file;
	uint8_t *copy;

	for (size_t i = 0; i < header.e_phnum; i++) {
		const ElfW(Phdr) *segment = &headers->segments[i];

		if (segment->p_offset > COPY_MAX_BYTES || segment->p_filesz > COPY_MAX_BYTES)
			return false;
		bytes = LUGE_MAX(bytes, segment->p_offset + segment->p_filesz);
	}
	copy = luge_check_alloc(luge_memory_map(bytes));
	for (size_t i = 0; i < header.e_phnum; i++) {
		const ElfW(Phdr) *segment = &headers->segments[i];

		if (segment->p_type == PT_LOAD)
			luge_process_read(process, object->load_bias + segment->p_vaddr,
					  copy + segment->p_offset, segment->p_filesz);
		if (segment->p_type == PT_DYNAMIC)
			unrelocate(object, copy + segment->p_offset, segment->p_filesz);
	}
	header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
	memcpy(copy, &header, sizeof(header));
	if (!luge_elf_file_parse(&object->file, copy, bytes))
		return true;
	luge_memory_unmap(copy, bytes);
	return false;
}

static bool open_file(struct luge_object *object, const struct luge_process *process,
		      const struct luge_region *region, const struct headers *headers)
{
	return try_file(object, headers, luge_xstrdup(region->name)) ||
	       try_file(object, headers,
			luge_xasprintf("/proc/%d/root%s", process->pid, region->name)) ||
	       try_file(object, headers, luge_xasprintf("/proc/%d/exe", process->pid)) ||
	       try_file(object, headers,
			luge_xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->pid,
				       region->low, region->high)) ||
	       copy_from_memory(object, process, headers);
}

static bool is_named(const struct luge_object *object, const char *soname)
{
	struct luge_span names = luge_dynamic_symbols_of(&object->file.image).names;
	uint64_t offset = luge_image_dynamic_value(&object->file.image, DT_SONAME);

	return offset < names.length && names.length - offset > strlen(soname) &&
	       !memcmp(names.text + offset, soname, strlen(soname) + 1);
}

static enum luge_object_role role_of(const struct luge_object *object)
{
	if (is_named(object, "libc.so.6") || is_named(object, "libpthread.so.0") ||
	    is_named(object, "libdl.so.2"))
		return LUGE_OBJECT_LIBC;
	if (is_named(object, "ld-linux-x86-64.so.2"))
		return LUGE_OBJECT_LOADER;
	if (is_named(object, "linux-vdso.so.1"))
		return LUGE_OBJECT_KERNEL;
	if (is_named(object, "libluge.so"))
		return LUGE_OBJECT_AGENT;
	return luge_object_symbol(object, "calloc") ? LUGE_OBJECT_ALLOCATOR : LUGE_OBJECT_PROGRAM;
}

static void add(struct luge_objects *objects, const struct luge_process *process,
		const struct luge_region *region)
{
	struct luge_object object = {.low = region->low, .is_apart = true};
	struct headers headers;

	/* Reading a device's memory can have effects. */
	if (region->offset || (!region->inode && strcmp(region->name, "[vdso]") != 0) ||
	    (!strncmp(region->name, "/dev/", strlen("/dev/")) &&
	     strncmp(region->name, "/dev/shm/", strlen("/dev/shm/")) != 0) ||
	    !*region->name || luge_objects_at(objects, region->low) ||
	    !read_headers(process, region->low, &headers) || !place(&object, process, &headers) ||
	    !open_file(&object, process, region, &headers))
		return;
	object.role = role_of(&object);
	*LUGE_PUSH(&objects->all) = object;
}

/* The list may change meanwhile, but not its start, which has the executable and the C library. */
static void follow_loaders_list(struct luge_objects *objects, const struct luge_process *process)
{
	const struct luge_object *loader = luge_objects_with_role(objects, LUGE_OBJECT_LOADER);
	struct r_debug debug;
	struct link_map link;

	if (!loader || !luge_process_read(process, luge_object_symbol(loader, "_r_debug"), &debug,
					  sizeof(debug)))
		return;
	link.l_next = debug.r_map;
	for (size_t i = 0; i < LINKS_MAX && link.l_next &&
			   luge_process_read(process, (uintptr_t)link.l_next, &link, sizeof(link));
	     i++) {
		struct luge_object *object =
			(struct luge_object *)luge_objects_at(objects, (uintptr_t)link.l_ld);

		if (object)
			object->is_apart = false;
		if (object && !i) {
			objects->executable = object;
			object->role = LUGE_OBJECT_PROGRAM;
		}
	}
}

void luge_objects_read(struct luge_objects *objects, struct luge_process *process)
{
	*objects = (struct luge_objects){0};
	luge_process_read_regions(process);
	for (size_t i = 0; i < process->regions.count; i++)
		add(objects, process, &process->regions.items[i]);
	follow_loaders_list(objects, process);
}

void luge_objects_release(struct luge_objects *objects)
{
	for (size_t i = 0; i < objects->all.count; i++) {
		const struct luge_object *object = &objects->all.items[i];

		luge_memory_unmap(object->file.image.file, object->file.image.file_bytes);
		free(object->path);
	}
	free(objects->all.items);
}

const struct luge_object *luge_objects_at(const struct luge_objects *objects, uint64_t address)
{
	for (size_t i = 0; i < objects->all.count; i++) {
		if (address >= objects->all.items[i].low && address < objects->all.items[i].high)
			return &objects->all.items[i];
	}
	return NULL;
}

const struct luge_object *luge_objects_with_role(const struct luge_objects *objects,
						 enum luge_object_role role)
{
	for (size_t i = 0; i < objects->all.count; i++) {
		if (objects->all.items[i].role == role)
			return &objects->all.items[i];
	}
	return NULL;
}

/* The functions that luge calls have one definition under all their versions. */
uint64_t luge_object_symbol(const struct luge_object *object, const char *name)
{
	struct luge_lookup lookup = luge_lookup_of(&object->file.image);
	size_t place_in_table = 0;
	ElfW(Sym) symbol;

	return luge_lookup_next(&lookup, luge_lookup_hash(name), &place_in_table, &symbol)
		       ? object->load_bias + symbol.st_value
		       : 0;
}

uint64_t luge_objects_libc_symbol(const struct luge_objects *objects, const char *name)
{
	uint64_t address = 0;

	for (size_t i = 0; i < objects->all.count && !address; i++) {
		const struct luge_object *object = &objects->all.items[i];

		if (object->role == LUGE_OBJECT_LIBC && !object->is_apart)
			address = luge_object_symbol(object, name);
	}
	return address;
}

bool luge_object_has_sleds(const struct luge_object *object)
{
	struct luge_functions table;
	bool has_sleds;

	if (object->file.has_sections || object->is_apart)
		return object->file.sled_map.bytes && !object->is_apart;
	luge_check_memory(luge_functions_read(&table, &luge_libc_allocator, &object->file.image,
					      &object->file));
	has_sleds = table.count;
	luge_functions_release(&table);
	return has_sleds;
}
