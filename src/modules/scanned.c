#include "modules/scanned.h"

#include <stdatomic.h>
#include <string.h>

#include "base/map.h"

#define MAX_OBJECTS 4096

struct luge_scanned_object {
	_Atomic uint64_t key; /* 0 when the entry is free, and set last */
	const uint8_t *_Atomic canary;
	_Atomic uint32_t canary_word;
};

static struct luge_scanned_object objects[MAX_OBJECTS];
static atomic_size_t used;

/* Made of what the loader tells both through a handle and through its list. Never 0. */
static uint64_t key_of(const char *name, uintptr_t dynamic_section)
{
	return luge_hash_bytes(dynamic_section, name, strlen(name)) | 1;
}

bool luge_scanned_contains(const struct link_map *loaded)
{
	uint64_t key = key_of(loaded->l_name, (uintptr_t)loaded->l_ld);

	for (size_t i = 0, count = used; i < count; i++) {
		const uint8_t *canary;

		if (objects[i].key != key)
			continue;
		canary = objects[i].canary;
		/* If the entry has changed hands, its canary may be in code that is gone. */
		if (objects[i].key != key)
			return false;
		return luge_canary_is_intact((struct luge_canary){canary, objects[i].canary_word});
	}
	return false;
}

struct luge_scanned_object *luge_scanned_add(const char *name, const struct luge_image *image,
					     struct luge_canary canary)
{
	const ElfW(Phdr) *dynamic = luge_image_segment(image, PT_DYNAMIC);
	size_t i = 0;

	while (i < used && objects[i].key)
		i++;
	if (!dynamic || i == MAX_OBJECTS)
		return NULL;
	luge_scanned_update(&objects[i], canary);
	objects[i].key = key_of(name, image->load_bias + dynamic->p_vaddr);
	if (i == used)
		used++;
	return &objects[i];
}

void luge_scanned_update(struct luge_scanned_object *scanned, struct luge_canary canary)
{
	if (scanned) {
		scanned->canary_word = canary.word;
		scanned->canary = canary.code;
	}
}

void luge_scanned_remove(struct luge_scanned_object *scanned)
{
	if (scanned)
		scanned->key = 0;
}
