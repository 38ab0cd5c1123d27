/* The commas in patterns: those that separate the items of a list, and those of "{a,b}". */
#pragma once

#include "base/bytes.h"
#include "base/text.h"

#define LUGE_BRACES_REMEDY "its braces make too many names; use * or several patterns"

/*
 * The offset of the first comma outside <>, (), [] and {}, or the length if there is none. A
 * bracket that never closes is an ordinary character, as are those of "operator<" and "operator,".
 */
size_t luge_find_separator(struct luge_span list);

/*
 * Appends each pattern that the braces stand for, terminated; or nothing, if there are no choices.
 * Braces hold choices only if they have a separator, so "{lambda(int, int)#1}" and "{{closure}}"
 * have none. Returns 0, -ENOMEM, or -E2BIG if the patterns would take hundreds of kilobytes.
 */
int luge_braces_expand(struct luge_span pattern, struct luge_bytes *expansions);
