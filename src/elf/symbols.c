#include "elf/symbols.h"

#include <string.h>

bool luge_symbols_function(const struct luge_symbols *symbols, size_t index,
			   struct luge_symbol *symbol)
{
	ElfW(Sym) entry;

	memcpy(&entry, symbols->entries + index * sizeof(entry), sizeof(entry));
	if (ELF32_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF ||
	    entry.st_name >= symbols->names_bytes || symbols->names[symbols->names_bytes - 1])
		return false;
	*symbol = (struct luge_symbol){.name = symbols->names + entry.st_name,
				       .address = entry.st_value,
				       .bytes = entry.st_size,
				       .binding = ELF32_ST_BIND(entry.st_info)};
	return symbol->name[0];
}

bool luge_symbols_is_file(const struct luge_symbols *symbols, size_t index)
{
	return ELF32_ST_TYPE(symbols->entries[index * sizeof(ElfW(Sym)) +
					      offsetof(ElfW(Sym), st_info)]) == STT_FILE;
}

/* Returns false, with a zero word, past the end of the segment. */
static bool read_word(const struct luge_image *image, uint64_t address, uint32_t *word)
{
	const uint8_t *bytes = luge_image_bytes(image, address, sizeof(*word), 0);

	*word = 0;
	if (bytes)
		memcpy(word, bytes, sizeof(*word));
	return bytes;
}

/* The table does not say how many symbols there are: the last one ends the last chain. */
static size_t count_by_gnu_hash(const struct luge_image *image, uint64_t table)
{
	uint32_t bucket_count, first_symbol, bloom_words, word;
	uint32_t last = 0;
	uint64_t buckets, chains;

	read_word(image, table, &bucket_count);
	read_word(image, table + 4, &first_symbol);
	read_word(image, table + 8, &bloom_words);
	buckets = table + 16 + (uint64_t)bloom_words * sizeof(ElfW(Addr));
	chains = buckets + 4 * (uint64_t)bucket_count;
	for (uint64_t bucket = buckets; bucket < chains && read_word(image, bucket, &word);
	     bucket += 4)
		last = LUGE_MAX(last, word);
	if (last < first_symbol)
		return 0;
	while (read_word(image, chains + 4 * (uint64_t)(last - first_symbol), &word) && !(word & 1))
		last++;
	return (size_t)last + 1;
}

static size_t count_dynamic(const struct luge_image *image)
{
	uint64_t table = luge_image_dynamic_address(image, DT_HASH);
	uint32_t count;

	if (table && read_word(image, table + 4, &count))
		return count;
	table = luge_image_dynamic_address(image, DT_GNU_HASH);
	return table ? count_by_gnu_hash(image, table) : 0;
}

struct luge_symbols luge_symbols_dynamic(const struct luge_image *image)
{
	struct luge_dynamic_symbols table = luge_dynamic_symbols_of(image);
	struct luge_symbols symbols = {
		.count = count_dynamic(image),
		.names = table.names.text,
		.names_bytes = table.names.length,
	};

	symbols.entries = luge_image_bytes(image, table.entries,
					   (uint64_t)symbols.count * sizeof(ElfW(Sym)), 0);
	return symbols.entries && symbols.names ? symbols : (struct luge_symbols){0};
}

struct luge_dynamic_symbols luge_dynamic_symbols_of(const struct luge_image *image)
{
	size_t bytes = (size_t)luge_image_dynamic_value(image, DT_STRSZ);
	const uint8_t *names =
		luge_image_bytes(image, luge_image_dynamic_address(image, DT_STRTAB), bytes, 0);

	return (struct luge_dynamic_symbols){
		.image = image,
		.entries = luge_image_dynamic_address(image, DT_SYMTAB),
		.names = {(const char *)names, names ? bytes : 0},
	};
}

const char *luge_dynamic_symbol(const struct luge_dynamic_symbols *symbols, size_t index,
				ElfW(Sym) * symbol)
{
	if (!luge_image_read(symbols->image, symbols->entries + (uint64_t)index * sizeof(*symbol),
			     symbol, sizeof(*symbol)) ||
	    symbol->st_name >= symbols->names.length)
		return NULL;
	return symbols->names.text + symbol->st_name;
}
