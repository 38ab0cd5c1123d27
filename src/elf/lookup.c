#include "elf/lookup.h"

#include <string.h>

#define BLOOM_WORD_BITS (8 * sizeof(ElfW(Addr)))

struct gnu_hash_header {
	uint32_t bucket_count;
	uint32_t first_symbol;
	uint32_t bloom_words; /* a power of two */
	uint32_t bloom_shift;
};

struct luge_lookup luge_lookup_of(const struct luge_image *image)
{
	struct luge_lookup lookup = {.symbols = luge_dynamic_symbols_of(image)};
	uint64_t table = luge_image_dynamic_address(image, DT_GNU_HASH);
	struct gnu_hash_header header;
	uint64_t bloom_bytes;

	if (!table || !luge_image_read(image, table, &header, sizeof(header)) ||
	    !header.bucket_count || !header.bloom_words) {
		lookup.symbol_count = luge_symbols_dynamic(image).count;
		return lookup;
	}
	bloom_bytes = (uint64_t)header.bloom_words * sizeof(*lookup.bloom);
	lookup.bloom =
		(const void *)luge_image_bytes(image, table + sizeof(header), bloom_bytes, 0);
	lookup.bloom_words = header.bloom_words;
	lookup.bucket_count = header.bucket_count;
	lookup.first_symbol = header.first_symbol;
	lookup.buckets = table + sizeof(header) + bloom_bytes;
	return lookup;
}

struct luge_hashed_name luge_lookup_hash(const char *name)
{
	struct luge_hashed_name hashed = {name, 5381};

	while (*name)
		hashed.hash = 33 * hashed.hash + (uint8_t)*name++;
	return hashed;
}

/* The buckets, and then a word for each symbol from the first. */
static bool read_word(const struct luge_lookup *lookup, uint64_t index, uint32_t *word)
{
	return luge_image_read(lookup->symbols.image, lookup->buckets + index * sizeof(*word), word,
			       sizeof(*word));
}

/* One of the filter's two bits turns most names away. */
static bool may_have(const struct luge_lookup *lookup, uint32_t hash)
{
	return lookup->bloom[hash / BLOOM_WORD_BITS & (lookup->bloom_words - 1)] >>
		       hash % BLOOM_WORD_BITS &
	       1;
}

/* The symbol to try after this one, or the first if it is 0. Returns 0 after the last. */
static size_t next_candidate(const struct luge_lookup *lookup, uint32_t hash, size_t index)
{
	uint32_t word;

	/* An object that has only the older kind of table is rare, so it is searched in full. */
	if (!lookup->bloom)
		return index + 1 < lookup->symbol_count ? index + 1 : 0;
	if (!index)
		return may_have(lookup, hash) &&
				       read_word(lookup, hash % lookup->bucket_count, &word)
			       ? word
			       : 0;
	/* The lowest bit ends a bucket's chain. */
	if (!read_word(lookup, (uint64_t)lookup->bucket_count + index - lookup->first_symbol,
		       &word))
		return 0;
	return word & 1 ? 0 : index + 1;
}

bool luge_lookup_next(const struct luge_lookup *lookup, struct luge_hashed_name name, size_t *place,
		      ElfW(Sym) * symbol)
{
	while ((*place = next_candidate(lookup, name.hash, *place))) {
		const char *found = luge_dynamic_symbol(&lookup->symbols, *place, symbol);

		if (found && symbol->st_shndx != SHN_UNDEF && !strcmp(found, name.text))
			return true;
	}
	return false;
}
