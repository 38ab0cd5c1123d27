#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/flags.h"
#include "lib/launch/gcc_folder.h"
#include "lib/util/fail.h"
#include "patch/sled.h"

/* By default clang skips functions of under 200 instructions. Thumb code can have no sleds. */
static void print_for_clang(void)
{
	printf("-fxray-instrument -fxray-instruction-threshold=1%s\n",
	       luge_sled_machine == EM_ARM ? " -marm" : "");
}

static void print_for_gcc(void)
{
	char *folder;

	if (luge_sled_machine != EM_X86_64)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"gcc can make sleds only for x86-64; build with clang, and luge cflags clang");
	folder = luge_gcc_folder();
	printf("-B%s/ -specs=%s/" LUGE_GCC_SPECS "\n", folder, folder);
	free(folder);
}

static void print_for_rustc(void)
{
	puts("-Zinstrument-xray=always");
}

static const struct {
	const char *name;
	void (*print)(void);
} compilers[] = {
	{"clang", print_for_clang}, {"clang++", print_for_clang}, {"gcc", print_for_gcc},
	{"g++", print_for_gcc},     {"rustc", print_for_rustc},
};

/* A command may have a folder, a target and a version, as in /usr/bin/x86_64-linux-gnu-gcc-12. */
static bool is_command_of(const char *command, const char *compiler)
{
	for (const char *word = luge_base_name(command);; word++) {
		size_t length = strcspn(word, "-");

		if (luge_span_is((struct luge_span){word, length}, compiler))
			return true;
		word += length;
		if (!*word)
			return false;
	}
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_operands operands = luge_flags_parse(command, argc, argv, NULL, NULL);

	if (operands.count != 1)
		luge_misuse(command, "name one compiler: clang, gcc or rustc");
	for (size_t i = 0; i < LUGE_COUNT_OF(compilers); i++) {
		if (is_command_of(operands.items[0], compilers[i].name)) {
			compilers[i].print();
			return 0;
		}
	}
	luge_misuse(command, "there are no flags for '%s'; name clang, gcc or rustc",
		    operands.items[0]);
}

const struct luge_command luge_cflags_command = {
	.name = "cflags",
	.summary = "print the flags that give a build sleds",
	.operands = "clang|gcc|rustc",
	.description =
		"Prints the flags with which a compiler gives every function sleds, as in\n"
		"gcc -O2 $(luge cflags gcc) program.c. They serve C and C++, and go on the commands that\n"
		"compile and on those that link. gcc's are for x86-64. A stable rustc takes its flag\n"
		"only with RUSTC_BOOTSTRAP=1 in the environment.",
	.run = run,
};
