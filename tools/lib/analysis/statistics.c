#include "lib/analysis/statistics.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* It is summed from the first value, so that equal values have exactly that mean. */
double luge_mean(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 1; i < count; i++)
		sum += values[i] - values[0];
	return values[0] + sum / (double)count;
}

double luge_squares(const double *values, size_t count)
{
	double mean = luge_mean(values, count), sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (values[i] - mean) * (values[i] - mean);
	return sum;
}

static int by_value(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double luge_median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* With whole degrees of freedom, the distribution is a finite series in the cosine of this angle.
 */
double luge_student_tail(double t, size_t degrees)
{
	double angle = atan(t / sqrt((double)degrees)), cosine = cos(angle);
	bool is_odd = degrees % 2;
	double term = is_odd ? cosine : 1, sum = 0, within;

	for (size_t power = is_odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	within = is_odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
	return fmax((1 - within) / 2, 0);
}
