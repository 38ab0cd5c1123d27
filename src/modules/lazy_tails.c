#include "modules/lazy_tails.h"

#include "base/map.h"
#include "elf/lookup.h"
#include "elf/relocations.h"
#include "patch/bindings.h"
#include "patch/decode.h"
#include "patch/tails.h"

/* No PLT entry is longer. */
#define PLT_ENTRY_BYTES 16

struct unbound_slot {
	luge_plt_slot slot;
	const uint8_t *value;
	struct luge_hashed_name name;
};

struct listing {
	uintptr_t owner;
	struct luge_bytes slots; /* an array of struct unbound_slot */
};

static bool is_code_of(const struct luge_image *image, const uint8_t *code, size_t bytes)
{
	return luge_image_bytes(image, (uintptr_t)code - image->load_bias, bytes, PF_X);
}

/* The slots that tail sleds jump through, and that still lead into the object itself. */
static void find_slots(struct luge_map *slots, const struct luge_functions *table,
		       const struct luge_image *image)
{
	for (size_t i = 0; i < table->sled_count; i++) {
		const struct luge_sled *sled = &table->sleds[i];
		const uint8_t *target;
		luge_plt_slot slot;

		if (sled->kind != LUGE_SLED_TAIL || sled->state != LUGE_SLED_IDLE)
			continue;
		target = luge_decode_direct_target(luge_image_code_at(image, sled->address));
		slot = is_code_of(image, target, PLT_ENTRY_BYTES) ? luge_decode_stub(target) : NULL;
		if (slot && luge_image_contains(image, (const void *)slot) &&
		    is_code_of(image, *slot, 1))
			luge_map_insert(slots, (uintptr_t)slot);
	}
}

static void name_slots(struct luge_bytes *named, const struct luge_map *slots,
		       const struct luge_image *image)
{
	struct luge_relocations relocations = luge_relocations_of(image);
	struct luge_relocation relocation;

	while (luge_relocations_next(&relocations, &relocation)) {
		luge_plt_slot slot = (const void *)luge_image_code_at(image, relocation.address);

		if (relocation.type == LUGE_RELOCATION_PLT_SLOT &&
		    luge_map_find(slots, (uintptr_t)slot))
			luge_bytes_put(named,
				       &(struct unbound_slot){slot, *slot,
							      luge_lookup_hash(relocation.name)},
				       sizeof(struct unbound_slot));
	}
}

static int add_definitions(struct dl_phdr_info *info, size_t size, void *context)
{
	const struct listing *listing = context;
	const struct unbound_slot *slots = (const void *)listing->slots.data;
	struct luge_image image = luge_image_of_loaded(info);
	struct luge_lookup lookup = luge_lookup_of(&image);
	ElfW(Sym) symbol;

	(void)size;
	for (size_t i = 0; i < listing->slots.size / sizeof(*slots); i++) {
		for (size_t place = 0; luge_lookup_next(&lookup, slots[i].name, &place, &symbol);) {
			const uint8_t *function =
				ELF32_ST_TYPE(symbol.st_info) == STT_FUNC
					? luge_image_code_at(&image, symbol.st_value)
					: NULL;

			luge_bindings_add(listing->owner, slots[i].slot, slots[i].value, function,
					  luge_tails_is_traced(function));
		}
	}
	return 0;
}

/* Out of memory, some slots go unlisted, and their first calls end at the jump. */
void luge_lazy_tails_list(const struct luge_module *module, const struct luge_image *image)
{
	struct listing listing = {module->code_low, {.allocator = module->table.allocator}};
	struct luge_map slots = {.allocator = module->table.allocator};

	find_slots(&slots, &module->table, image);
	if (slots.count)
		name_slots(&listing.slots, &slots, image);
	/* The list lock is recursive. */
	if (listing.slots.size)
		dl_iterate_phdr(add_definitions, &listing);
	luge_bytes_release(&listing.slots);
	luge_map_release(&slots);
}

void luge_lazy_tails_update(const struct luge_image *image)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			luge_bindings_update(luge_image_code_at(image, segment->p_vaddr),
					     segment->p_filesz, luge_tails_is_traced);
	}
}
