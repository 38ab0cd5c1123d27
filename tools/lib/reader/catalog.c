#include "lib/reader/catalog.h"

#include <stdlib.h>

#include "names/symbol.h"

struct luge_catalog_table {
	struct luge_map indexes; /* in `entries`, by id */
	LUGE_ARRAY(struct luge_catalog_entry) entries;
	bool is_forgotten; /* as are all before it */
};

static void empty_table(struct luge_catalog_table *table)
{
	luge_map_release(&table->indexes);
	free(table->entries.items);
	*table = (struct luge_catalog_table){.is_forgotten = true};
}

int luge_catalog_open(struct luge_catalog *catalog, struct luge_recording *recording,
		      struct luge_selection *selection, const struct luge_query *query)
{
	*catalog = (struct luge_catalog){
		.recording = recording,
		.selection = selection,
		.limits = {selection->from_ns, selection->to_ns, selection->min_ns,
			   selection->max_depth, selection->inside.count,
			   selection->functions.count, selection->time},
		.query = *query,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.tables = calloc(recording->traces.count + 1, sizeof(*catalog->tables)),
	};
	return catalog->tables ? luge_recording_mark_partial(recording, selection) : -ENOMEM;
}

void luge_catalog_close(struct luge_catalog *catalog)
{
	for (size_t i = 0; catalog->tables && i < catalog->recording->traces.count; i++)
		empty_table(&catalog->tables[i]);
	free(catalog->tables);
	pthread_mutex_destroy(&catalog->lock);
}

static bool matches(struct luge_catalog *catalog, struct luge_name_filter *filter,
		    const struct luge_named_function *function)
{
	return !filter || luge_function_is_selected(catalog->recording, filter, function);
}

static bool is_wanted(struct luge_catalog *catalog, const struct luge_named_function *function)
{
	return !(function->libcall && catalog->query.wants_no_libcalls) &&
	       matches(catalog, catalog->query.wanted, function);
}

/* The lock is held. Returns NULL when out of memory. */
static struct luge_catalog_entry *look_up(struct luge_catalog *catalog,
					  const struct luge_tracefile *trace, uint32_t id)
{
	struct luge_catalog_table *table =
		&catalog->tables[trace - catalog->recording->traces.items];
	uint32_t *index = luge_map_find(&table->indexes, id);
	struct luge_named_function function;
	enum luge_clone clone;
	bool is_shown = catalog->selection->has_libcalls || !luge_tracefile_libcall(trace, id);

	if (index)
		return &table->entries.items[*index];
	if (LUGE_TRY_RESERVE(&table->entries, table->entries.count + 1) < 0 ||
	    luge_recording_identify(catalog->recording, trace, id, &function) < 0)
		return NULL;
	clone = luge_symbol_split(function.symbol).clone;
	is_shown &= clone != LUGE_CLONE_COLD;
	table->entries.items[table->entries.count] = (struct luge_catalog_entry){
		.original = function.original,
		.is_part = clone == LUGE_CLONE_PART && function.original != id,
		.hash = luge_function_hash(&function),
		.function = LUGE_NO_FUNCTION,
		.is_selected =
			is_shown && matches(catalog, &catalog->selection->functions, &function),
		.is_inside_root =
			is_shown && matches(catalog, &catalog->selection->inside, &function),
		.is_wanted = is_shown && is_wanted(catalog, &function),
	};
	free(function.symbol);
	table->indexes.allocator = &luge_libc_allocator;
	index = luge_map_insert(&table->indexes, id);
	if (!index)
		return NULL;
	*index = (uint32_t)table->entries.count++;
	return &table->entries.items[*index];
}

static int copy_entry(struct luge_catalog *catalog, const struct luge_tracefile *trace, uint32_t id,
		      bool numbers, struct luge_catalog_entry *entry)
{
	struct luge_catalog_entry *known;

	pthread_mutex_lock(&catalog->lock);
	known = look_up(catalog, trace, id);
	if (known && numbers && known->function == LUGE_NO_FUNCTION)
		known->function = luge_recording_function(catalog->recording, trace, id);
	if (known)
		*entry = *known;
	pthread_mutex_unlock(&catalog->lock);
	return !known || (numbers && entry->function == LUGE_NO_FUNCTION) ? -ENOMEM : 0;
}

int luge_catalog_find(struct luge_catalog *catalog, const struct luge_tracefile *trace, uint32_t id,
		      struct luge_catalog_entry *entry)
{
	return copy_entry(catalog, trace, id, false, entry);
}

int luge_catalog_number(struct luge_catalog *catalog, const struct luge_tracefile *trace,
			uint32_t id, struct luge_catalog_entry *entry)
{
	return copy_entry(catalog, trace, id, true, entry);
}

void luge_catalog_forget_before(struct luge_catalog *catalog, const struct luge_tracefile *trace)
{
	pthread_mutex_lock(&catalog->lock);
	for (ptrdiff_t i = trace - catalog->recording->traces.items;
	     i-- && !catalog->tables[i].is_forgotten;)
		empty_table(&catalog->tables[i]);
	pthread_mutex_unlock(&catalog->lock);
}
