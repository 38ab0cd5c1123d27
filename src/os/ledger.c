#include "os/ledger.h"

#include <stdatomic.h>

#include "base/lasting.h"

#define CAPACITY (LUGE_LEDGER_BYTES / sizeof(struct entry))

struct entry {
	atomic_bool is_taken;
	bool is_file;
	size_t bytes;
	void *_Atomic address; /* set last, and cleared first */
};

static struct entry *entries;
LUGE_LASTING(entries);
static atomic_size_t used_count; /* no later entry has been taken */

void luge_ledger_open(void *memory)
{
	entries = memory;
}

void *luge_ledger_add(void *address, size_t bytes, bool is_file)
{
	for (size_t i = 0; entries && address && i < CAPACITY; i++) {
		size_t count = used_count;

		if (entries[i].is_taken || atomic_exchange(&entries[i].is_taken, true))
			continue;
		while (count <= i && !atomic_compare_exchange_weak(&used_count, &count, i + 1))
			;
		entries[i].is_file = is_file;
		entries[i].bytes = bytes;
		entries[i].address = address;
		break;
	}
	return address;
}

struct luge_pages luge_ledger_remove(const void *address, size_t bytes)
{
	struct luge_pages removed = {NULL, 0, false};

	for (size_t i = 0; i < used_count; i++) {
		struct luge_pages pages = {entries[i].address, 0, false};
		uintptr_t low = (uintptr_t)pages.address;

		pages.bytes = entries[i].bytes;
		/* Another thread may have given the entry to other pages between the two loads. */
		if (!low || low >= (uintptr_t)address + bytes ||
		    low + pages.bytes <= (uintptr_t)address ||
		    !atomic_compare_exchange_strong(&entries[i].address, &pages.address, NULL))
			continue;
		entries[i].is_taken = false;
		removed = pages;
	}
	return removed;
}

void luge_ledger_each(void (*visit)(struct luge_pages pages))
{
	for (size_t i = 0; i < used_count; i++) {
		void *address = entries[i].address;

		if (address)
			visit((struct luge_pages){address, entries[i].bytes, entries[i].is_file});
	}
}
