// Eight __m256d arguments and a __m256d result: the upper halves of ymm0-7 are live.
// flags: -mavx2
// needs: avx2
// arch: x86_64 (only it has AVX)
// exit: 0
// calls: avx_sum8=100000
#include <immintrin.h>
#include <pthread.h>

#include "check.h"

static volatile long n;

TRACED __m256d avx_sum8(__m256d a, __m256d b, __m256d c, __m256d d, __m256d e, __m256d f, __m256d g,
			__m256d h)
{
	n++;
	return a + b + c + d + e + f + g + h;
}

// Runs on the main thread, then on a new one whose first traced call is one of these.
UNTRACED static void *drive(void *arg)
{
	for (long i = 0; i < 50000; i++) {
		__m256d v = {i + 1, i + 2, i + 3, i + 4};
		__m256d r = avx_sum8(v, v * 2, v * 3, v * 4, v * 5, v * 6, v * 7, v * 8);
		for (int k = 0; k < 4; k++)
			CHECK(r[k] == 36.0 * (i + k + 1));
	}
	return NULL;
}

int main(void)
{
	pthread_t t;
	drive(NULL);
	CHECK(!pthread_create(&t, NULL, drive, NULL) && !pthread_join(t, NULL));
	CHECK(n == 100000);
	puts("ok");
}
