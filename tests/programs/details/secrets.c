/* Puts a secret in every place of a trace that a program can reach. */
#include <luge.h>

static volatile long sink;

__attribute__((noinline)) int speak(const char *text, int number)
{
	sink += (long)text;
	luge_mark("card 4111 1111 1111 1111");
#ifndef __arm__
	__xray_customevent("payload!", 8);
	__xray_typedevent(7, "typed!!!", 8);
#endif
	return number + 1;
}

int main(void)
{
	return speak("password", 0x5ec2e701) != 0x5ec2e702;
}
