#include "calls/dormant.h"

#include "base/macros.h"

/* The limits of the fields of a slot that describes a row. */
enum {
	UNIT_BYTES = 8,
	GAP_UNITS_LIMIT = LUGE_STACK_ROW_FLAG,
	COUNT_SHIFT = 40,
	COUNT_LIMIT = 1 << (64 - COUNT_SHIFT),
};

struct luge_stack_row {
	struct luge_interval range; /* from its first stack to its last */
	uint32_t stack_units;
	uint32_t gap_units; /* between two stacks */
	TAILQ_ENTRY(luge_stack_row) link;
};

static struct luge_stack_row *row_of(struct luge_interval *range)
{
	return range ? LUGE_CONTAINER_OF(range, struct luge_stack_row, range) : NULL;
}

static uint64_t stack_bytes(const struct luge_stack_row *row)
{
	return (uint64_t)row->stack_units * UNIT_BYTES;
}

static uint64_t gap_bytes(const struct luge_stack_row *row)
{
	return (uint64_t)row->gap_units * UNIT_BYTES;
}

static uint64_t stride(const struct luge_stack_row *row)
{
	return stack_bytes(row) + gap_bytes(row);
}

static uint64_t stack_count(const struct luge_stack_row *row)
{
	return (row->range.high - row->range.low + gap_bytes(row)) / stride(row);
}

static void remove_row(struct luge_dormant *dormant, struct luge_stack_row *row)
{
	luge_intervals_remove(&dormant->root, &row->range);
	TAILQ_REMOVE(&dormant->rows, row, link);
	dormant->count--;
	dormant->changed_count = LUGE_MIN(dormant->changed_count, dormant->count);
	luge_release(dormant->allocator, row, sizeof(*row));
}

/* Adds the stacks of the pattern from number `first` up to `end`, which overlap no row. */
static void keep(struct luge_dormant *dormant, const struct luge_stack_row *pattern, uint64_t first,
		 uint64_t end)
{
	struct luge_stack_row *row =
		first < end ? luge_allocate(dormant->allocator, sizeof(*row)) : NULL;

	if (!row)
		return;
	*row = *pattern;
	row->range.low = pattern->range.low + first * stride(row);
	row->range.high = pattern->range.low + end * stride(row) - gap_bytes(row);
	luge_intervals_insert(&dormant->root, &row->range);
	TAILQ_INSERT_HEAD(&dormant->rows, row, link);
	dormant->count++;
	dormant->changed_count++;
}

/* Removes the stacks that overlap the range, splitting rows where needed. */
static void clear(struct luge_dormant *dormant, uint64_t low, uint64_t high)
{
	struct luge_stack_row *row;

	while ((row = row_of(luge_intervals_search(dormant->root, low).above)) &&
	       row->range.low < high) {
		struct luge_stack_row old = *row;

		remove_row(dormant, row);
		if (low > old.range.low)
			keep(dormant, &old, 0,
			     (low - old.range.low + gap_bytes(&old)) / stride(&old));
		keep(dormant, &old, (high - old.range.low + stride(&old) - 1) / stride(&old),
		     stack_count(&old));
	}
}

static bool allows_gap(const struct luge_stack_row *row, uint64_t gap)
{
	return stack_count(row) == 1 || gap_bytes(row) == gap;
}

/* Merges a neighbour into the row if their stacks are evenly spaced. Returns true if it did. */
static bool absorb(struct luge_dormant *dormant, struct luge_stack_row *row,
		   struct luge_stack_row *neighbour)
{
	uint64_t gap;

	if (!neighbour || neighbour->stack_units != row->stack_units)
		return false;
	gap = LUGE_MAX(row->range.low, neighbour->range.low) -
	      LUGE_MIN(row->range.high, neighbour->range.high);
	if (gap % UNIT_BYTES || gap / UNIT_BYTES >= GAP_UNITS_LIMIT || !allows_gap(row, gap) ||
	    !allows_gap(neighbour, gap) || stack_count(row) + stack_count(neighbour) >= COUNT_LIMIT)
		return false;
	row->gap_units = (uint32_t)(gap / UNIT_BYTES);
	row->range.low = LUGE_MIN(row->range.low, neighbour->range.low);
	row->range.high = LUGE_MAX(row->range.high, neighbour->range.high);
	remove_row(dormant, neighbour);
	return true;
}

/* Adds a row that overlaps no other, and merges it with every neighbour that fits. */
static void join(struct luge_dormant *dormant, struct luge_stack_row *row)
{
	struct luge_neighbours neighbours;

	do
		neighbours = luge_intervals_search(dormant->root, row->range.low);
	while (absorb(dormant, row, row_of(neighbours.below)) ||
	       absorb(dormant, row, row_of(neighbours.above)));
	keep(dormant, row, 0, stack_count(row));
}

/* What is left of a row that was split may now fit its other neighbour. */
static void join_again(struct luge_dormant *dormant, struct luge_stack_row *kept)
{
	struct luge_stack_row row;

	if (!kept)
		return;
	row = *kept;
	remove_row(dormant, kept);
	join(dormant, &row);
}

static void add(struct luge_dormant *dormant, struct luge_stack_row row)
{
	clear(dormant, row.range.low, row.range.high);
	join(dormant, &row);
	join_again(dormant, row_of(luge_intervals_search(dormant->root, row.range.low).below));
	join_again(dormant, row_of(luge_intervals_search(dormant->root, row.range.high).above));
	while (dormant->count > LUGE_DORMANT_ROWS_MAX)
		remove_row(dormant, TAILQ_LAST(&dormant->rows, luge_stack_rows));
}

void luge_dormant_add(struct luge_dormant *dormant, uint64_t low, uint64_t high)
{
	uint32_t units = (uint32_t)((high - low) / UNIT_BYTES);
	struct luge_interval known;

	if (luge_dormant_find(dormant, low, &known) && known.low == low && known.high == high)
		return;
	if (units)
		add(dormant, (struct luge_stack_row){.range = {.low = low, .high = high},
						     .stack_units = units});
}

void luge_dormant_add_row(struct luge_dormant *dormant, const struct luge_slot *slot)
{
	struct luge_stack_row row = {
		.range.low = slot->value & LUGE_SP_MASK,
		.stack_units = (uint32_t)(luge_slot_stack_bytes(slot) / UNIT_BYTES),
		.gap_units = luge_slot_function(slot) % GAP_UNITS_LIMIT,
	};
	uint64_t count = slot->value >> COUNT_SHIFT;

	row.range.high = row.range.low + count * stride(&row) - gap_bytes(&row);
	if (count && row.stack_units && row.range.high <= LUGE_SP_MASK)
		add(dormant, row);
}

bool luge_dormant_find(const struct luge_dormant *dormant, uint64_t address,
		       struct luge_interval *bounds)
{
	const struct luge_stack_row *row =
		row_of(luge_intervals_search(dormant->root, address).above);

	if (!row || address < row->range.low)
		return false;
	bounds->low = address - (address - row->range.low) % stride(row);
	bounds->high = bounds->low + stack_bytes(row);
	return address < bounds->high;
}

struct luge_slot *luge_dormant_describe(const struct luge_dormant *dormant, size_t count,
					struct luge_slot *slots)
{
	const struct luge_stack_row *row = TAILQ_FIRST(&dormant->rows);

	for (size_t i = count; i--; row = TAILQ_NEXT(row, link))
		slots[i] = (struct luge_slot){
			.value = stack_count(row) << COUNT_SHIFT | row->range.low,
			.tag = (uint64_t)row->stack_units << 32 |
			       luge_slot_word(LUGE_SLOT_STACK,
					      LUGE_STACK_ROW_FLAG | row->gap_units)};
	return slots + count;
}

void luge_dormant_init(struct luge_dormant *dormant, struct luge_allocator *allocator)
{
	*dormant = (struct luge_dormant){.allocator = allocator};
	TAILQ_INIT(&dormant->rows);
}

void luge_dormant_release(struct luge_dormant *dormant)
{
	while (dormant->root)
		remove_row(dormant, row_of(dormant->root));
}
