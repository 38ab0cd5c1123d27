/* Runs a command as systemd's MemoryDenyWriteExecute does. Exits with 77 if the kernel cannot. */
#include <sys/prctl.h>

#include "check.h"

/* From Linux 6.3. */
#define SET_MDWE 65
#define REFUSE_EXEC_GAIN 1

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0))
		return 77;
	return execv(argv[1], argv + 1);
}
