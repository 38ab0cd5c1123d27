#include "lib/analysis/scatter.h"

#include <stdlib.h>

#include "calls/buckets.h"

enum {
	MAX_COLUMNS = 1024,
	MAX_CELLS = 16 * 1024,
	/* A histogram has 64 buckets to a power of two, and so this leaves 8 rows. */
	BUCKETS_PER_ROW = 8,
	ROWS = LUGE_HISTOGRAM_BUCKETS / BUCKETS_PER_ROW,
};

/* The columns in use are consecutive, and few enough to differ in their remainders. */
static uint64_t key_of(const struct luge_scatter *scatter, struct luge_scatter_cell cell)
{
	return (cell.start_ns >> scatter->column_bits) % MAX_COLUMNS * ROWS +
	       luge_histogram_bucket(cell.duration_ns) / BUCKETS_PER_ROW;
}

static int put(struct luge_scatter *scatter, struct luge_scatter_cell more)
{
	uint32_t *number = luge_map_insert(&scatter->numbers, key_of(scatter, more));
	struct luge_scatter_cell *cell;

	if (!number)
		return -ENOMEM;
	if (!*number) {
		if (LUGE_APPEND(&scatter->cells, more) < 0)
			return -ENOMEM;
		*number = (uint32_t)scatter->cells.count;
		return 0;
	}
	cell = &scatter->cells.items[*number - 1];
	more.calls += cell->calls;
	cell->calls = more.calls;
	if (more.duration_ns > cell->duration_ns ||
	    (more.duration_ns == cell->duration_ns && more.start_ns < cell->start_ns))
		*cell = more;
	return 0;
}

/* It works in place, since no cell moves to a later index. */
static int widen_columns(struct luge_scatter *scatter, unsigned bits)
{
	size_t count = scatter->cells.count;
	int error = 0;

	luge_map_release(&scatter->numbers);
	scatter->numbers = (struct luge_map){.allocator = &luge_libc_allocator};
	scatter->column_bits = bits;
	scatter->cells.count = 0;
	for (size_t i = 0; i < count && !error; i++)
		error = put(scatter, scatter->cells.items[i]);
	return error;
}

/* Makes the columns reach these times, and at least this wide. */
static int cover(struct luge_scatter *scatter, uint64_t first_ns, uint64_t last_ns, unsigned bits)
{
	bool is_empty = !scatter->cells.count;

	scatter->first_ns = is_empty ? first_ns : LUGE_MIN(scatter->first_ns, first_ns);
	scatter->last_ns = LUGE_MAX(scatter->last_ns, last_ns);
	bits = LUGE_MAX(bits, scatter->column_bits);
	while ((scatter->last_ns >> bits) - (scatter->first_ns >> bits) >= MAX_COLUMNS)
		bits++;
	return is_empty || bits > scatter->column_bits ? widen_columns(scatter, bits) : 0;
}

static int add_cell(struct luge_scatter *scatter, struct luge_scatter_cell cell)
{
	int error = put(scatter, cell);

	while (!error && scatter->cells.count > MAX_CELLS)
		error = widen_columns(scatter, scatter->column_bits + 1);
	return error;
}

int luge_scatter_add(struct luge_scatter *scatter, uint64_t start_ns, uint64_t duration_ns)
{
	int error = cover(scatter, start_ns, start_ns, 0);

	return error ? error
		     : add_cell(scatter, (struct luge_scatter_cell){start_ns, duration_ns, 1});
}

int luge_scatter_merge(struct luge_scatter *scatter, const struct luge_scatter *other)
{
	int error = other->cells.count
			    ? cover(scatter, other->first_ns, other->last_ns, other->column_bits)
			    : 0;

	for (size_t i = 0; i < other->cells.count && !error; i++)
		error = add_cell(scatter, other->cells.items[i]);
	return error;
}

static int by_start(const void *left, const void *right)
{
	const struct luge_scatter_cell *a = left, *b = right;

	if (a->start_ns != b->start_ns)
		return a->start_ns < b->start_ns ? -1 : 1;
	return (a->duration_ns > b->duration_ns) - (a->duration_ns < b->duration_ns);
}

void luge_scatter_sort(struct luge_scatter *scatter)
{
	if (scatter->cells.count)
		qsort(scatter->cells.items, scatter->cells.count, sizeof(*scatter->cells.items),
		      by_start);
}

void luge_scatter_release(struct luge_scatter *scatter)
{
	free(scatter->cells.items);
	luge_map_release(&scatter->numbers);
	*scatter = (struct luge_scatter){0};
}
