/* Plain statistics of small samples. A sample has at least one value. */
#pragma once

#include <stddef.h>

double luge_mean(const double *values, size_t count);

/* The sum of the squares of their distances from their mean. */
double luge_squares(const double *values, size_t count);

/* It sorts the values. */
double luge_median(double *values, size_t count);

/* The chance that Student's t, with at least one degree of freedom, is above `t`. */
double luge_student_tail(double t, size_t degrees);
