#include "lib/render/document.h"

#include <locale.h>
#include <stdlib.h>

#include "lib/render/render.h"
#include "lib/util/composer.h"
#include "unit.h"

/* A formula, a quote, the end of a script, a terminal's escape, a line break and a bad byte. */
#define HOSTILE "=\"</\033[2J\n\xff"
#define HOSTILE_TEXT "=\"</\\x1b[2J\\x0a\\xff"
#define HOSTILE_JSON "\"=\\\"<\\u002f\\u001b[2J\\u000a\\ufffd\""
#define HOSTILE_CSV "\"'=\"\"</\\x1b[2J\\x0a\\xff\""

static const struct luge_table_column columns[] = {
	{"name", "Name", LUGE_CELL_NAME},
	{"calls", "Calls", LUGE_CELL_COUNT},
};

static char *rendered(const struct luge_document *document, enum luge_format format)
{
	struct luge_composer composer;

	luge_render(document, format, luge_composer_open(&composer));
	return luge_composer_close(&composer);
}

/* Releases the document. */
static void assert_renders(struct luge_document *document, const char *text, const char *json,
			   const char *csv)
{
	const char *expected[] = {
		[LUGE_FORMAT_TEXT] = text, [LUGE_FORMAT_JSON] = json, [LUGE_FORMAT_CSV] = csv};

	for (unsigned format = 0; format < LUGE_COUNT_OF(expected); format++) {
		char *got = rendered(document, format);

		assert_string_equal(got, expected[format]);
		free(got);
	}
	luge_document_release(document);
}

static struct luge_table one_row(const char *name, uint64_t calls)
{
	struct luge_table table = LUGE_TABLE_OF(columns);

	luge_table_text(&table, name);
	luge_table_number(&table, calls);
	return table;
}

TEST(each_format_has_its_own_nodes_in_order)
{
	struct luge_document document = {0};

	luge_document_heading(&document, LUGE_STYLE_BOLD, "Run %d", 1);
	luge_document_number(&document, "most", UINT64_MAX);
	luge_document_append(&document, " of %d", 2);
	luge_document_object(&document, "inner");
	luge_document_flag(&document, "yes", true);
	luge_document_number_if(&document, "unknown", false, 1);
	luge_document_fields(&document, one_row("field", 1));
	luge_document_texts(&document, "words", (const char *const[]){"a", NULL}, 2);
	luge_document_end(&document);
	luge_document_table(&document, "all", one_row("f", 1234), LUGE_IN_ALL);
	luge_document_table(&document, "data", one_row("g", 5), LUGE_IN_JSON);
	luge_document_gap(&document);
	luge_document_remark(&document, "One.");
	luge_document_line(&document, "Two.");
	assert_renders(
		&document, "Run 1 of 2\nCalls  Name\n1,234  f\n\nOne.\nTwo.\n",
		"{\"most\": 18446744073709551615,\n"
		" \"inner\": {\"yes\": true, \"unknown\": null, \"name\": \"field\", \"calls\": 1,\n"
		"  \"words\": [\"a\", null]},\n"
		" \"all\": [\n  {\"name\": \"f\", \"calls\": 1234}],\n"
		" \"data\": [\n  {\"name\": \"g\", \"calls\": 5}]}\n",
		"name,calls\nf,1234\n");
}

TEST(cells_are_aligned_by_type_and_by_width_on_screen)
{
	static const struct luge_table_column typed[] = {
		{"t", "T", LUGE_CELL_TEXT},     {"n", "N", LUGE_CELL_NUMBER},
		{"d", "D", LUGE_CELL_DURATION}, {"p", "P", LUGE_CELL_PERCENT},
		{"f", "F", LUGE_CELL_FLAG},     {"h", "Hidden", LUGE_CELL_COUNT},
		{NULL, "Name", LUGE_CELL_NAME},
	};
	struct luge_table table = LUGE_TABLE_OF(typed);
	struct luge_document document = {0};

	luge_table_shared_text(&table, "日本");
	luge_table_number(&table, 1500);
	luge_table_number(&table, 1500);
	luge_table_percent(&table, 12.5);
	luge_table_number(&table, true);
	luge_table_number(&table, 7);
	luge_table_text(&table, "f");
	luge_table_indent(&table, 2);
	for (size_t c = 1; c < LUGE_COUNT_OF(typed); c++)
		luge_table_absent(&table);
	luge_table_text(&table, "");
	luge_table_hide(&table, "Hidden");
	luge_document_table(&document, "r", table, LUGE_IN_ALL);
	assert_renders(
		&document,
		"T        N        D      P    F  Name\n"
		"日本  1500  1.50 us  12.5%  yes    f\n"
		"-        -        -      -    -\n",
		"{\n \"r\": [\n"
		"  {\"t\": \"日本\", \"n\": 1500, \"d\": 1500, \"p\": 12.50, \"f\": true, \"h\": 7},\n"
		"  {\"t\": null, \"n\": null, \"d\": null, \"p\": null, \"f\": null, \"h\": null}]}\n",
		"t,n,d,p,f,h\n日本,1500,1500,12.50,true,7\n,,,,,\n");
}

TEST(untrusted_text_stays_text_in_blocks_and_fields)
{
	struct luge_document document = {0};

	luge_document_heading(&document, LUGE_STYLE_BOLD, "%s", HOSTILE);
	luge_document_remark(&document, "%s", HOSTILE);
	luge_document_line(&document, "%s", HOSTILE);
	luge_document_paragraph(&document, "%s", HOSTILE);
	luge_document_append(&document, "%s", HOSTILE);
	luge_document_append_styled(&document, LUGE_STYLE_RED, HOSTILE);
	luge_document_append_name(&document, HOSTILE, 0, 1);
	luge_document_text(&document, "text", HOSTILE);
	assert_renders(&document,
		       HOSTILE_TEXT "\n" HOSTILE_TEXT "\n" HOSTILE_TEXT
				    "\n" HOSTILE_TEXT HOSTILE_TEXT HOSTILE_TEXT HOSTILE_TEXT "\n",
		       "{\"text\": " HOSTILE_JSON "}\n", "");
}

TEST(untrusted_text_stays_text_in_every_kind_of_cell)
{
	static const char shared[] = HOSTILE;
	struct luge_table table = {.columns = columns, .column_count = 1};
	struct luge_document document = {0};

	luge_table_text(&table, HOSTILE);
	luge_table_printf(&table, "%s", HOSTILE);
	luge_table_shared_text(&table, shared);
	luge_table_shared_text(&table, shared);
	luge_document_table(&document, "r", table, LUGE_IN_ALL);
#define FOUR(row, between) row between row between row between row
	assert_renders(&document, "Name\n" FOUR(HOSTILE_TEXT, "\n") "\n",
		       "{\n \"r\": [\n" FOUR("  {\"name\": " HOSTILE_JSON "}", ",\n") "]}\n",
		       "name\n" FOUR(HOSTILE_CSV, "\n") "\n");
}

TEST(a_formatted_cell_has_any_length)
{
	for (int length = 1; length < 3000; length++) {
		struct luge_table table = LUGE_TABLE_OF(columns);

		luge_table_printf(&table, "%*d", length, 7);
		assert_int_equal(strlen(table.texts.items), length);
		assert_int_equal(table.texts.items[length - 1], '7');
		luge_table_release(&table);
	}
}

enum {
	MANY_ROWS = 20000
};

/* Adds 0, 1 or 2 rows at a time, and counts the passes. */
static bool next_rows(void *passes, size_t *cursor, struct luge_table *table)
{
	*(int *)passes += !*cursor;
	assert_int_equal(table->cells.count + table->texts.count, 0);
	for (size_t i = 0; i < *cursor % 3; i++) {
		luge_table_printf(table, "f%zu", *cursor);
		luge_table_number(table, *cursor);
	}
	return (*cursor)++ < MANY_ROWS;
}

TEST(rows_from_a_callback_are_the_same_as_stored_rows)
{
	struct luge_table stored = LUGE_TABLE_OF(columns), streamed = stored;
	struct luge_document whole = {0}, document = {0};
	char *text, *json, *csv;
	int passes = 0;

	for (size_t row = 0; row < MANY_ROWS; row++) {
		for (size_t i = 0; i < row % 3; i++) {
			luge_table_printf(&stored, "f%zu", row);
			luge_table_number(&stored, row);
		}
	}
	luge_document_table(&whole, "r", stored, LUGE_IN_ALL);
	text = rendered(&whole, LUGE_FORMAT_TEXT);
	json = rendered(&whole, LUGE_FORMAT_JSON);
	csv = rendered(&whole, LUGE_FORMAT_CSV);
	assert_contains(text, " Calls  Name\n     1  f1\n     2  f2\n     2  f2\n     4  f4\n");
	assert_contains(text, "\n19,999  f19999\n");

	streamed.next_rows = next_rows;
	streamed.context = &passes;
	luge_document_table(&document, "r", streamed, LUGE_IN_ALL);
	assert_renders(&document, text, json, csv);
	assert_int_equal(passes, 2 + 1 + 1);
	luge_document_release(&whole);
	free(text);
	free(json);
	free(csv);
}

static void count_release(void *count)
{
	++*(size_t *)count;
}

static void add_section(void *released, size_t index, struct luge_document *section)
{
	assert_int_equal(*(size_t *)released % 2, index);
	luge_document_own(section, released, count_release);
	luge_document_paragraph(section, "Section %zu", index);
	luge_document_number(section, NULL, index);
}

TEST(sections_are_built_one_at_a_time_and_only_for_their_formats)
{
	struct luge_document document = {0};
	size_t released = 0;

	luge_document_array(&document, "r");
	luge_document_sections(&document, 2, add_section, &released, LUGE_IN_TEXT | LUGE_IN_JSON);
	luge_document_end(&document);
	assert_renders(&document, "Section 0\nSection 1\n", "{\n \"r\": [0, 1]}\n", "");
	assert_int_equal(released, 2 + 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_format_has_its_own_nodes_in_order),
		cmocka_unit_test(cells_are_aligned_by_type_and_by_width_on_screen),
		cmocka_unit_test(untrusted_text_stays_text_in_blocks_and_fields),
		cmocka_unit_test(untrusted_text_stays_text_in_every_kind_of_cell),
		cmocka_unit_test(a_formatted_cell_has_any_length),
		cmocka_unit_test(rows_from_a_callback_are_the_same_as_stored_rows),
		cmocka_unit_test(sections_are_built_one_at_a_time_and_only_for_their_formats),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
