#include "command/report/bins.h"

/* One of 2^bits parts of a power of two. */
static struct luge_bin bin_of(uint64_t ns, unsigned bits)
{
	uint64_t power = UINT64_C(1) << (63 - __builtin_clzll(ns | 1));
	uint64_t width = LUGE_MAX(power >> bits, 1);
	uint64_t first = luge_align_down(ns, width);

	return (struct luge_bin){.first_ns = first, .last_ns = first + width - 1};
}

struct binning {
	const struct luge_histogram *histogram;
	unsigned bits;
	uint64_t resolution_ns;
};

/* The bin of the calls that are too short to resolve ends where a bucket does. */
static struct luge_bin first_bin(const struct binning *binning)
{
	if (binning->histogram->min >= binning->resolution_ns)
		return bin_of(binning->histogram->min, binning->bits);
	return (struct luge_bin){
		.last_ns = bin_of(binning->resolution_ns - 1, LUGE_HISTOGRAM_ROW_BITS).last_ns};
}

static struct luge_bin next_bin(const struct binning *binning, struct luge_bin bin)
{
	return (struct luge_bin){.first_ns = bin.last_ns + 1,
				 .last_ns = bin_of(bin.last_ns + 1, binning->bits).last_ns};
}

static uint64_t count_bins(const struct binning *binning)
{
	uint64_t count = 1;

	for (struct luge_bin bin = first_bin(binning); bin.last_ns < binning->histogram->max;
	     count++)
		bin = next_bin(binning, bin);
	return count;
}

luge_bins luge_bins_of(const struct luge_histogram *histogram, uint64_t resolution_ns,
		       uint64_t max_bins)
{
	struct binning binning = {histogram, LUGE_HISTOGRAM_ROW_BITS, resolution_ns};
	uint64_t count, calls_before = 0;
	luge_bins bins = {0};

	if (!histogram->count)
		return bins;
	while ((count = count_bins(&binning)) > max_bins && binning.bits)
		binning.bits--;
	for (struct luge_bin bin = first_bin(&binning); bins.count < count;
	     bin = next_bin(&binning, bin)) {
		bin.calls = luge_histogram_count_up_to(histogram, bin.last_ns) - calls_before;
		calls_before += bin.calls;
		*LUGE_PUSH(&bins) = bin;
	}
	return bins;
}
