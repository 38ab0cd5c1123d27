#include "lib/symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "lib/util/folders.h"
#include "patch/elf_file.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

struct debug_search {
	struct luge_build_id id;
	struct luge_debug_files found;
	LUGE_ARRAY(char *) paths; /* to try, in order */
	int error;                /* from adding a path */
};

struct luge_build_id luge_module_build_id(const struct luge_tracefile_module *module)
{
	return (struct luge_build_id){module->record.build_id, module->record.build_id_bytes};
}

uint64_t luge_build_key(struct luge_build_id id)
{
	/* A trace keeps only the start of a very long id. */
	return id.size ? luge_hash_bytes(0, id.bytes, LUGE_MIN(id.size, LUGE_BUILD_ID_MAX_BYTES))
		       : 0;
}

struct luge_build_hex luge_build_hex(struct luge_build_id id)
{
	const uint8_t *bytes = id.bytes;
	struct luge_build_hex hex = {""};

	for (size_t i = 0; i < LUGE_MIN(id.size, LUGE_BUILD_ID_MAX_BYTES); i++)
		snprintf(hex.text + 2 * i, 3, "%02x", bytes[i]);
	return hex;
}

/* Merely opening a device can have effects. The files of /proc that block have no size. */
static bool is_safe_to_read(const struct stat *status)
{
	return S_ISREG(status->st_mode) && status->st_size > EI_NIDENT;
}

/* The result holds no descriptor, since a recording can have thousands of modules. */
static Elf *open_elf(const char *path)
{
	struct stat status;
	Elf *elf = NULL;
	int fd;

	if (stat(path, &status) < 0 || !is_safe_to_read(&status))
		return NULL;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	if (!fstat(fd, &status) && is_safe_to_read(&status))
		elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) < 0)) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

static struct luge_build_id build_id_of(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return (struct luge_build_id){bytes, size > 0 ? (size_t)size : 0};
}

static int add_file(void *context, const struct luge_folder_entry *entry)
{
	struct luge_symbol_files *files = context;
	Elf *elf = open_elf(entry->path);
	struct luge_symbol_file file = {.build = luge_build_key(build_id_of(elf)),
					.is_named = entry->is_root};

	elf_end(elf);
	if (entry->error == -ENOMEM)
		return -ENOMEM;
	if (!file.build && !file.is_named)
		return 0;
	file.path = strdup(entry->path);
	if (!file.path || LUGE_APPEND(&files->files, file) < 0) {
		free(file.path);
		return -ENOMEM;
	}
	return 0;
}

int luge_symbol_files_add(struct luge_symbol_files *files, const char *path)
{
	if (access(path, R_OK) < 0)
		return -errno;
	/* Links to files count, as in a .build-id folder. Links to folders could lead anywhere. */
	return luge_folder_walk(path,
				&(struct luge_folder_visitor){.visit = add_file, .context = files});
}

void luge_symbol_files_match(struct luge_symbol_files *files, const struct luge_tracefile *trace)
{
	for (size_t m = 0; m < trace->modules.count; m++) {
		uint64_t build = luge_build_key(luge_module_build_id(&trace->modules.items[m]));

		for (size_t i = 0; build && i < files->files.count; i++)
			files->files.items[i].matched |= files->files.items[i].build == build;
	}
}

const char *luge_symbol_file_mismatch(const struct luge_symbol_file *file)
{
	if (!file->is_named || file->matched)
		return NULL;
	return file->build ? "it is another build; luge info lists the build ids"
			   : "it is not an ELF file with a build id; link with -Wl,--build-id";
}

void luge_symbol_files_release(struct luge_symbol_files *files)
{
	for (size_t i = 0; i < files->files.count; i++)
		free(files->files.items[i].path);
	free(files->files.items);
}

static bool has_section(Elf *elf, const char *wanted)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return false;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name);

		if (name && header.sh_type != SHT_NOBITS && !strcmp(name, wanted))
			return true;
	}
	return false;
}

LUGE_PRINTF(2, 3) static void add_path(struct debug_search *search, const char *format, ...)
{
	va_list arguments;
	char *path;

	va_start(arguments, format);
	if (vasprintf(&path, format, arguments) < 0)
		path = NULL;
	va_end(arguments);
	if (!path || LUGE_APPEND(&search->paths, path) < 0) {
		free(path);
		search->error = -ENOMEM;
	}
}

/* The places where gdb looks. A binary may have been started through a symbolic link. */
static void add_link_paths(struct debug_search *search, const char *path, const char *link)
{
	char *real = realpath(path, NULL);
	int folder;

	if (!real) {
		if (errno == ENOMEM)
			search->error = -ENOMEM;
		return;
	}
	folder = (int)(luge_base_name(real) - real);
	add_path(search, "%.*s%s", folder, real, link);
	add_path(search, "%.*s.debug/%s", folder, real, link);
	add_path(search, SYSTEM_FOLDER "%.*s%s", folder, real, link);
	free(real);
}

static void add_system_path(struct debug_search *search)
{
	struct luge_build_hex hex = luge_build_hex(search->id);

	add_path(search, SYSTEM_FOLDER "/.build-id/%.2s/%s.debug", hex.text, hex.text + 2);
}

static void try_path(struct debug_search *search, const char *path, bool follows_link)
{
	Elf *elf = open_elf(path);
	struct luge_build_id id = build_id_of(elf);
	GElf_Word checksum; /* the build id is a better test, and costs no pass over the file */

	if (id.bytes && LUGE_MIN(id.size, LUGE_BUILD_ID_MAX_BYTES) == search->id.size &&
	    !memcmp(id.bytes, search->id.bytes, search->id.size)) {
		const char *link = follows_link ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL;

		/* Given an open Elf, elf_begin() adds a reference to it. */
		if (!search->found.symbols && has_section(elf, ".symtab"))
			search->found.symbols = elf_begin(-1, ELF_C_READ_MMAP, elf);
		if (!search->found.dwarf &&
		    (has_section(elf, ".debug_line") || has_section(elf, ".zdebug_line")))
			search->found.dwarf = elf_begin(-1, ELF_C_READ_MMAP, elf);
		if (link)
			add_link_paths(search, path, link);
	}
	elf_end(elf);
}

int luge_debug_files_find(const struct luge_symbol_files *extra, struct luge_build_id id,
			  const char *path, struct luge_debug_files *found)
{
	struct debug_search search = {.id = {id.bytes, LUGE_MIN(id.size, LUGE_BUILD_ID_MAX_BYTES)}};
	uint64_t build = luge_build_key(id);
	size_t unlinked;

	*found = (struct luge_debug_files){0};
	if (!id.size)
		return 0;
	for (size_t i = 0; extra && i < extra->files.count; i++) {
		if (extra->files.items[i].build == build)
			add_path(&search, "%s", extra->files.items[i].path);
	}
	add_path(&search, "%s", path);
	add_system_path(&search);
	unlinked = search.paths.count;
	for (size_t i = 0; i < search.paths.count; i++) {
		if (!search.found.symbols || !search.found.dwarf)
			try_path(&search, search.paths.items[i], i < unlinked);
		free(search.paths.items[i]);
	}
	free((void *)search.paths.items);
	if (search.error) {
		elf_end(search.found.symbols);
		elf_end(search.found.dwarf);
		return search.error;
	}
	*found = search.found;
	return 0;
}

struct luge_symbols luge_debug_files_symbols(const struct luge_debug_files *files)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(files->symbols, &size);
	struct luge_elf_file file;

	return bytes && !luge_elf_file_parse(&file, bytes, size) ? file.symbols
								 : (struct luge_symbols){0};
}
