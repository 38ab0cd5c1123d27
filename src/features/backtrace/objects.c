#include "features/backtrace/objects.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/map.h"
#include "clock/clock.h"
#include "features/backtrace/finder.h"
#include "features/backtrace/port.h"
#include "features/backtrace/walk.h"
#include "os/heap.h"
#include "record/workspace.h"
#include "trace/metadata.h"
#include "trace/trace.h"

static struct luge_heap heap;
static struct luge_map described_builds;

/* A stripped copy has the same build id, and two small libraries can have the same segments. */
static uint64_t key_of(const struct luge_image *image, const struct luge_symbols *symbols)
{
	uint64_t key = luge_hash_bytes(luge_image_fingerprint(image), &symbols->count,
				       sizeof(symbols->count));

	if (luge_image_build_id(image).length)
		return key;
	key = luge_hash_bytes(key, symbols->entries, symbols->count * sizeof(ElfW(Sym)));
	return luge_hash_bytes(key, symbols->names, symbols->names_bytes);
}

static void add_symbols(const struct luge_symbols *symbols, uint64_t build_key,
			struct luge_packer *packer)
{
	struct luge_symbols_record record = {build_key};
	struct luge_bytes names = {.allocator = &heap.allocator};

	for (size_t i = 0; i < symbols->count; i++) {
		struct luge_symbol symbol;

		if (luge_symbols_function(symbols, i, &symbol) && symbol.bytes) {
			luge_bytes_put_varint(&names, luge_port_code_address(symbol.address));
			luge_bytes_put_varint(&names, symbol.bytes);
			luge_bytes_put(&names, symbol.name,
				       strnlen(symbol.name, LUGE_NAME_MAX_BYTES));
			luge_bytes_put_text(&names, "");
		}
		if (names.size >= LUGE_NAMES_CHUNK_BYTES ||
		    (names.size && i + 1 == symbols->count)) {
			if (!luge_metadata_add_names(LUGE_CHUNK_SYMBOLS, &record, sizeof(record),
						     &names, packer))
				break;
			names.size = 0;
		}
	}
	luge_bytes_release(&names);
}

static void describe(const char *path, const struct luge_image *image,
		     const struct luge_symbols *symbols, struct luge_packer *packer)
{
	struct luge_span build_id = luge_image_build_id(image);
	struct luge_range code = luge_image_code(image);
	struct luge_object_record record = {
		.ticks = luge_clock_ticks(),
		.load_bias = image->load_bias,
		.address = (uintptr_t)luge_image_code_at(image, code.address),
		.bytes = code.bytes,
		.build_key = key_of(image, symbols),
		.build_id_bytes = (uint32_t)LUGE_MIN(build_id.length, sizeof(record.build_id)),
	};
	uint32_t *loads = luge_map_insert(&described_builds, record.build_key);

	if (!loads || !luge_finder_add(image)) {
		luge_trace_stop(LUGE_STOP_MEMORY, 0);
		return;
	}
	memcpy(record.build_id, build_id.text, record.build_id_bytes);
	luge_metadata_add(LUGE_CHUNK_OBJECT, &record, sizeof(record), path, strlen(path) + 1);
	if (!(*loads)++)
		add_symbols(symbols, record.build_key, packer);
}

/* The registry skips the vDSO, but it appears in a backtrace when a signal interrupts it. */
static void describe_vdso(struct luge_packer *packer)
{
	uintptr_t start = getauxval(AT_SYSINFO_EHDR);
	struct luge_symbols symbols;
	struct luge_image image;

	if (!start)
		return;
	image = luge_finder_image(start);
	symbols = luge_symbols_dynamic(&image);
	describe("[vdso]", &image, &symbols, packer);
}

void luge_objects_describe(const char *path, const struct luge_image *image,
			   const struct luge_elf_file *file)
{
	struct luge_symbols symbols =
		file && file->symbols.count ? file->symbols : luge_symbols_dynamic(image);

	if (!described_builds.allocator) {
		described_builds.allocator = luge_heap_init(&heap);
		describe_vdso(luge_scratch()->packer);
	}
	luge_walk_forget_rules();
	describe(path, image, &symbols, luge_scratch()->packer);
}
