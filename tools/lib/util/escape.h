/* Names in a trace are any bytes at all. These keep them text, wherever they are written. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#define LUGE_REPLACEMENT_CHARACTER 0xfffd

/* Consumes one character. A byte that starts no valid UTF-8 gives the replacement character. */
uint32_t luge_utf8_next(const char **text);

/* For a terminal: control characters, direction overrides and bad bytes become \xNN. */
void luge_put_visible(FILE *out, const char *text);

/* A quoted JSON string. It is also safe inside an HTML script element. */
void luge_put_json(FILE *out, const char *text);

/* A CSV field of valid UTF-8. One that a spreadsheet would run as a formula gets a leading '. */
void luge_put_csv(FILE *out, const char *text);
