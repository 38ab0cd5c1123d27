/*
 * A real program: the Duktape interpreter (Debian's duktape-dev) running JSON, regular expressions,
 * a sort and errors, which it throws with longjmp.
 * Usage: script [ROUNDS]. Build with that package's duktape.c and -lm.
 */
#include <stdio.h>
#include <stdlib.h>

#include "duktape.h"

static const char source[] =
	"(function (rounds) {"
	"  var sum = 0;"
	"  for (var r = 0; r < rounds; r++) {"
	"    var rows = [];"
	"    for (var i = 0; i < 200; i++)"
	"      rows.push({id: i, key: (i * 7919 + r) % 1009, tag: 'row-' + i});"
	"    rows = JSON.parse(JSON.stringify(rows));"
	"    rows.sort(function (a, b) { return a.key - b.key; });"
	"    rows.forEach(function (row) {"
	"      try {"
	"        if (row.id % 50 == 0) throw new Error(row.tag);"
	"        sum += row.tag.replace(/[0-9]+/, '#').length + row.key;"
	"      } catch (e) { sum += e.message.length; }"
	"    });"
	"  }"
	"  return sum;"
	"})";

int main(int argc, char **argv)
{
	duk_context *context = duk_create_heap_default();

	duk_eval_string(context, source);
	duk_push_int(context, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100);
	duk_call(context, 1);
	puts(duk_safe_to_string(context, -1));
	duk_destroy_heap(context);
	return 0;
}
