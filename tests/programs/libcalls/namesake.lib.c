/* A function with a listed name and other arguments, in a program that never means the real one. */
double wait3(double a, long b, long c, long d, long e, long f, long g, long h, long i, long j);

double wait3(double a, long b, long c, long d, long e, long f, long g, long h, long i, long j)
{
	return a + (double)(b + c + d + e + f + g + h + i + j);
}
