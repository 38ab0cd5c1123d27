#include "lib/reader/annotations.h"

#include "unit.h"

static struct luge_annotation_reader reader;

/* Both return the text that the slot has completed, or "-". */
static const char *add(struct luge_slot slot)
{
	const struct luge_annotation *annotation = luge_annotation_reader_add(&reader, &slot);

	return annotation ? annotation->payload : "-";
}

static const char *piece(uint32_t sp, const char *text)
{
	return add(luge_slot_make_text(sp, luge_text_piece(text, strlen(text), 0)));
}

static void begin_mark(uint32_t sp, uint32_t bytes)
{
	assert_string_equal(add(luge_slot_make(luge_slot_word(LUGE_SLOT_MARK, bytes), sp, 1)), "-");
}

TEST(a_handler_can_make_a_mark_or_an_event_inside_a_mark)
{
	begin_mark(900, 10);
	assert_string_equal(piece(900, "the oute"), "-");
	begin_mark(500, 5);
	add(luge_slot_make_annotation(LUGE_SLOT_CUSTOM_EVENT, 5, 0, 5, 1));
	assert_string_equal(piece(0, "event"), "event");
	assert_string_equal(piece(500, "inner"), "inner");
	assert_string_equal(piece(900, "r."), "the outer.");
	assert_int_equal(reader.draft_count, 0);
}

TEST(an_abandoned_mark_gets_no_text_of_another)
{
	begin_mark(900, 5);
	begin_mark(500, 5);
	assert_string_equal(piece(700, "stray"), "-");
	assert_string_equal(piece(900, "outer"), "outer");
	assert_string_equal(piece(500, "stray"), "-");
}

TEST(only_the_latest_marks_wait)
{
	for (uint32_t i = 0; i <= LUGE_ANNOTATION_DRAFTS_MAX; i++)
		begin_mark(900 - i, 1);
	assert_string_equal(piece(900, "a"), "-");
	assert_string_equal(piece(899, "b"), "b");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_handler_can_make_a_mark_or_an_event_inside_a_mark),
		cmocka_unit_test(an_abandoned_mark_gets_no_text_of_another),
		cmocka_unit_test(only_the_latest_marks_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
