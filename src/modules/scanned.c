#include "modules/scanned.h"

#include <stdatomic.h>
#include <string.h>

#include "base/map.h"

#define MAX_RECEIPTS 4096

struct luge_receipt {
	_Atomic uint64_t key; /* 0 when the entry is free, and set last */
	const uint8_t *_Atomic witness;
	_Atomic uint32_t witness_word;
};

static struct luge_receipt receipts[MAX_RECEIPTS];
static atomic_size_t used;

/* Made of what the loader tells both through a handle and through its list. Never 0. */
static uint64_t key_of(const char *name, uintptr_t dynamic_section)
{
	return luge_hash_bytes(dynamic_section, name, strlen(name)) | 1;
}

bool luge_receipt_exists(const struct link_map *loaded)
{
	uint64_t key = key_of(loaded->l_name, (uintptr_t)loaded->l_ld);

	for (size_t i = 0, count = used; i < count; i++) {
		const uint8_t *witness;

		if (receipts[i].key != key)
			continue;
		witness = receipts[i].witness;
		/* If the entry has changed hands, its witness may be in code that is gone. */
		if (receipts[i].key != key)
			return false;
		return luge_witness_holds((struct luge_witness){witness, receipts[i].witness_word});
	}
	return false;
}

struct luge_receipt *luge_receipt_issue(const char *name, const struct luge_image *image,
					struct luge_witness witness)
{
	const ElfW(Phdr) *dynamic = luge_image_segment(image, PT_DYNAMIC);
	size_t i = 0;

	while (i < used && receipts[i].key)
		i++;
	if (!dynamic || i == MAX_RECEIPTS)
		return NULL;
	luge_receipt_update(&receipts[i], witness);
	receipts[i].key = key_of(name, image->load_bias + dynamic->p_vaddr);
	if (i == used)
		used++;
	return &receipts[i];
}

void luge_receipt_update(struct luge_receipt *receipt, struct luge_witness witness)
{
	if (receipt) {
		receipt->witness_word = witness.word;
		receipt->witness = witness.code;
	}
}

void luge_receipt_cancel(struct luge_receipt *receipt)
{
	if (receipt)
		receipt->key = 0;
}
