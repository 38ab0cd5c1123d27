/* What standard output can show. Off a terminal there is no colour, and nothing is shortened. */
#pragma once

#include <stddef.h>

enum luge_style {
	LUGE_STYLE_PLAIN,
	LUGE_STYLE_BOLD,
	LUGE_STYLE_DIM,
	LUGE_STYLE_RED,
	LUGE_STYLE_GREEN,
	LUGE_STYLE_YELLOW,
};

/* The escape sequence, or "" off a terminal and under NO_COLOR. */
const char *luge_style(enum luge_style style);

/* The width, from COLUMNS or the terminal; SIZE_MAX off a terminal. */
size_t luge_terminal_columns(void);

/* How many columns text takes once luge_visible() has been applied to it. */
size_t luge_text_columns(const char *visible);

/*
 * The name made visible and fitted to a width, as a string to free. It drops the innermost template
 * arguments and parameters first, and then the middle.
 */
char *luge_fit_name(const char *name, size_t columns);
