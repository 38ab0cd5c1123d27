#include "command/flags.h"

#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/alloc.h"
#include "options/units.h"

enum {
	HELP_INDENT = 26,
	FIRST_LONG_CODE = UCHAR_MAX + 1,
};

struct flag_parser {
	struct luge_flag *flags;
	size_t count;
	/* For getopt_long(). Each ends with zeros. */
	struct option *options;
	char *letters;
};

const char *luge_flag_switch(const struct luge_flag *flag, const char *text)
{
	(void)text;
	*(bool *)flag->target = true;
	return NULL;
}

const char *luge_flag_text(const struct luge_flag *flag, const char *text)
{
	*(const char **)flag->target = text;
	return *text ? NULL : "a value that is not empty";
}

const char *luge_flag_choice(const struct luge_flag *flag, const char *text)
{
	return luge_parse_choice(luge_span_of(text), flag->value, flag->target) < 0 ? flag->value
										    : NULL;
}

const char *luge_flag_count(const struct luge_flag *flag, const char *text)
{
	uint64_t *count = flag->target;

	return luge_parse_count(luge_span_of(text), count) < 0 || !*count ? "a whole number above 0"
									  : NULL;
}

const char *luge_flag_duration(const struct luge_flag *flag, const char *text)
{
	return luge_parse_duration(luge_span_of(text), flag->target) < 0
		       ? "a time with its unit, such as 500ns, 5us, 1.5ms or 2s"
		       : NULL;
}

void luge_misuse(const struct luge_command *command, const char *format, ...)
{
	struct luge_problem problem;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem.text, sizeof(problem.text), format, arguments);
	va_end(arguments);
	luge_fail(LUGE_EXIT_USAGE, "%s (see luge %s --help)", problem.text, command->name);
}

bool luge_flag_value_is_optional(const struct luge_flag *flag)
{
	return flag->value && !strcmp(flag->value, LUGE_SWITCH_CHOICES);
}

static int argument_rule(const struct luge_flag *flag)
{
	if (!flag->value)
		return no_argument;
	return luge_flag_value_is_optional(flag) ? optional_argument : required_argument;
}

static const char *take_value(const struct luge_flag *flag, char **argv)
{
	bool ignored;

	if (optarg || !luge_flag_value_is_optional(flag))
		return optarg;
	return argv[optind] && !luge_parse_switch(luge_span_of(argv[optind]), &ignored)
		       ? argv[optind++]
		       : "on";
}

static size_t count_flags(const struct luge_flag *flags)
{
	size_t count = 0;

	while (flags && flags[count].name)
		count++;
	return count;
}

static struct flag_parser new_parser(const struct luge_command *command, size_t flag_count)
{
	struct flag_parser parser = {
		.flags = luge_xcalloc(flag_count, sizeof(*parser.flags)),
		.options = luge_xcalloc(flag_count + 1, sizeof(*parser.options)),
		.letters = luge_xcalloc(2 * flag_count + sizeof("+"), 1),
	};

	/* The flags after a program's name are that program's. */
	parser.letters[0] = command->runs_program ? '+' : '\0';
	return parser;
}

static void add_flags(struct flag_parser *parser, const struct luge_flag *flag)
{
	for (; flag && flag->name; flag++) {
		char *letters = strchr(parser->letters, '\0');

		parser->options[parser->count] =
			(struct option){flag->name, argument_rule(flag), NULL,
					FIRST_LONG_CODE + (int)parser->count};
		parser->flags[parser->count++] = *flag;
		letters[0] = flag->letter;
		letters[1] = flag->letter && flag->value ? ':' : '\0';
	}
}

static void print_help(const struct luge_command *command, const struct flag_parser *parser)
{
	printf("Usage: luge %s [FLAGS]%s%s\n\n%s\n\nFlags:\n", command->name,
	       *command->operands ? " " : "", command->operands, command->description);
	for (size_t i = 0; i < parser->count; i++) {
		const struct luge_flag *flag = &parser->flags[i];
		int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");

		width += printf("--%s%s%s", flag->name, flag->value ? " " : "",
				flag->value ? flag->value : "");
		if (width >= HELP_INDENT - 1) {
			putchar('\n');
			width = 0;
		}
		for (const char *line = flag->help; *line; width = 0) {
			int length = (int)strcspn(line, "\n");

			printf("%*s%.*s\n", HELP_INDENT - width, "", length, line);
			line += length + (line[length] == '\n');
		}
	}
}

static const struct luge_flag *flag_for(const struct flag_parser *parser, int code)
{
	for (size_t i = 0; i < parser->count; i++) {
		if (code == FIRST_LONG_CODE + (int)i || (code && code == parser->flags[i].letter))
			return &parser->flags[i];
	}
	return NULL;
}

static _Noreturn void refuse(const struct luge_command *command, const struct flag_parser *parser,
			     const char *argument)
{
	struct luge_span typed = {argument, strcspn(argument, "=")};
	const struct luge_flag *nearest = flag_for(parser, optopt);

	if (nearest)
		luge_misuse(command, "--%s %s", nearest->name,
			    nearest->value ? "needs a value" : "takes no value");
	if (optopt)
		luge_misuse(command, "there is no flag -%c", optopt);
	luge_span_skip(&typed, "--");
	nearest = &parser->flags[0];
	for (size_t i = 1; i < parser->count; i++) {
		if (luge_span_distance(typed, parser->flags[i].name) <
		    luge_span_distance(typed, nearest->name))
			nearest = &parser->flags[i];
	}
	luge_misuse(command, "there is no flag --%.*s; did you mean --%s?", LUGE_SPAN_ARGS(typed),
		    nearest->name);
}

struct luge_operands luge_flags_parse(const struct luge_command *command, int argc, char **argv,
				      const struct luge_flag *flags, const struct luge_flag *more)
{
	static const struct luge_flag help[] = {{"help", 'h', NULL, "show this help", NULL, NULL},
						{0}};
	struct flag_parser parser =
		new_parser(command, count_flags(flags) + count_flags(more) + count_flags(help));
	int code;

	add_flags(&parser, flags);
	add_flags(&parser, more);
	add_flags(&parser, help);
	if (command->describe) {
		command->describe(command, parser.flags, parser.count);
		exit(0);
	}
	opterr = 0;
	while ((code = getopt_long(argc, argv, parser.letters, parser.options, NULL)) != -1) {
		const struct luge_flag *flag = flag_for(&parser, code);
		const char *advice;

		if (!flag)
			refuse(command, &parser, argv[optind - 1]);
		if (!flag->set) {
			print_help(command, &parser);
			exit(0);
		}
		advice = flag->set(flag, take_value(flag, argv));
		if (advice)
			luge_misuse(command, "--%s cannot be '%s': use %s", flag->name, optarg,
				    advice);
	}
	free(parser.flags);
	free(parser.options);
	free(parser.letters);
	return (struct luge_operands){argv + optind, (size_t)(argc - optind)};
}
