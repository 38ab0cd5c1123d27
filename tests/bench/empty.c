/* Only starts and ends. Prints the first byte of main, which changes when its sled is patched. */
#include <stdint.h>
#include <stdio.h>

int main(void)
{
	printf("%02x\n", *(const volatile unsigned char *)(uintptr_t)main);
	return 0;
}
