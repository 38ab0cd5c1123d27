#include "gcc/survey.h"

#include <stdlib.h>
#include <string.h>

#include "gcc/lines.h"
#include "gcc/marks.h"

#define RETURN_THUNK "__x86_return_thunk"
/* How the labels in a retpoline or a return thunk begin, where gcc writes one inline. */
#define THUNK_LABEL ".LIND"
/* DW_CFA_expression, whose first operand is a register. */
#define SAVED_AT_EXPRESSION "0x10,"

/* The state of one function's survey. */
struct walk {
	struct luge_lines lines;
	struct luge_survey *survey;
	bool defines_return_thunk;
	const char *first_instruction; /* the first that does any work, or NULL */
	bool has_ended; /* what follows is data, or an asm statement outside any function */
	bool has_inline_asm;
	bool has_return_in_asm;
	bool has_exit;
	bool is_after_thunk_label;
	uint64_t saved_registers;
};

static struct luge_span between(const char *start, const char *end)
{
	return (struct luge_span){start, (size_t)(end - start)};
}

static struct luge_site *add_site(struct walk *walk, enum luge_sled_kind kind,
				  struct luge_span mark)
{
	struct luge_site *site = LUGE_PUSH(&walk->survey->sites);

	*site = (struct luge_site){.kind = kind,
				   .mark = mark,
				   .leaving = {mark.text + mark.length, 0},
				   .saved_registers = walk->saved_registers};
	return site;
}

/* What gcc may put before an entry's mark, and after the asm statement of a naked function. */
static bool does_no_work(const struct luge_line *line)
{
	return luge_line_is(line, "endbr64") || luge_line_is(line, "nop") ||
	       luge_line_is(line, "ud2");
}

static bool moves_static_chain(const struct luge_line *line, const char *mnemonic)
{
	return luge_line_is(line, mnemonic) && luge_line_mentions(line, "r10");
}

/*
 * The mark is a call. Under -mcmodel=large, up to five instructions work out its target, from the
 * label 1 on. A nested function saves its static chain around all that, and its unwind table does
 * not say so. A sled keeps every register, and so replaces the whole.
 */
static int read_entry(struct walk *walk, struct luge_line line)
{
	const char *start = walk->first_instruction;
	struct luge_lines again = {.rest = between(start, luge_line_end(&line))};
	struct luge_line first;
	bool saves_chain;

	luge_lines_next(&again, &first);
	saves_chain = moves_static_chain(&first, "push");
	if (saves_chain && !luge_lines_next(&again, &first))
		return -EINVAL;
	if (walk->survey->sites.count ||
	    (first.text.text != line.text.text && !luge_span_begins(first.text, "1:")))
		return -EINVAL;
	while (!luge_line_is(&line, "call")) {
		if (!luge_lines_next(&walk->lines, &line) || line.kind != LUGE_LINE_INSTRUCTION)
			return -EINVAL;
	}
	if (saves_chain &&
	    !(luge_lines_next(&walk->lines, &line) && moves_static_chain(&line, "pop")))
		return -EINVAL;

	add_site(walk, LUGE_SLED_ENTRY, between(start, luge_line_end(&line)));
	walk->survey->has_entry = true;
	walk->first_instruction = NULL;
	return 0;
}

static bool leaves(const struct luge_line *line)
{
	return luge_line_is(line, "ret") ||
	       (luge_line_is(line, "jmp") && !luge_line_mentions(line, THUNK_LABEL));
}

/*
 * The mark comes after the epilogue, and before a return, a tail call, or a thunk for either. An
 * inline thunk begins with a call. That of a return then drops the call's address with lea, where
 * that of a tail call overwrites it, unless it has pushed its target first.
 */
static int read_exit(struct walk *walk, struct luge_line line)
{
	struct luge_site *site = add_site(walk, LUGE_SLED_TAIL, line.text);
	bool begins_with_call = false, drops_address = false;
	size_t count = 0;

	do {
		if (!luge_lines_next(&walk->lines, &line) || line.is_inline_asm)
			return -EINVAL;
		begins_with_call |= !count && luge_line_is(&line, "call");
		drops_address |= luge_line_is(&line, "lea");
		count += line.kind == LUGE_LINE_INSTRUCTION;
	} while (!leaves(&line));

	walk->has_exit = true;
	site->leaving = between(site->leaving.text, luge_line_end(&line));
	site->uses_return_thunk =
		(begins_with_call && drops_address) ||
		(walk->defines_return_thunk && luge_line_mentions(&line, RETURN_THUNK));
	if (site->uses_return_thunk || (count == 1 && luge_line_is(&line, "ret")))
		site->kind = LUGE_SLED_EXIT;
	return 0;
}

/* gcc writes these directives even in the midst of asm statements. */
static void read_directive(struct walk *walk, const struct luge_line *line)
{
	struct luge_span operands = line->operands;
	unsigned long number;

	if (luge_span_is(line->word, ".cfi_startproc"))
		walk->survey->has_unwind_directives |= !line->is_inline_asm;
	if (!luge_span_is(line->word, ".cfi_offset") &&
	    !(luge_span_is(line->word, ".cfi_escape") &&
	      luge_span_skip(&operands, SAVED_AT_EXPRESSION)))
		return;
	if (!operands.length || operands.text[0] < '0' || operands.text[0] > '9' ||
	    !memchr(operands.text, ',', operands.length))
		return;
	number = strtoul(operands.text, NULL, 0);
	if (number < 8 * sizeof(walk->saved_registers))
		walk->saved_registers |= (uint64_t)1 << number;
}

static void read_comment(struct walk *walk, const struct luge_line *line)
{
	if (line->is_inline_asm && luge_span_is(line->word, LUGE_MARK_CUSTOM_EVENT))
		add_site(walk, LUGE_SLED_CUSTOM_EVENT, line->text);
	else if (line->is_inline_asm && luge_span_is(line->word, LUGE_MARK_TYPED_EVENT))
		add_site(walk, LUGE_SLED_TYPED_EVENT, line->text);
}

/* A return that has no mark would leave a call without its end. */
static int read_instruction(struct walk *walk, const struct luge_line *line)
{
	if (line->is_inline_asm) {
		struct luge_span text = luge_span_trim(line->text);

		walk->has_return_in_asm |=
			luge_span_ends(text, "ret") || luge_span_ends(text, "retq");
		return 0;
	}
	if (does_no_work(line))
		return 0;
	if (!walk->first_instruction)
		walk->first_instruction = line->text.text;

	if (luge_line_mentions(line, LUGE_MARK_ENTRY))
		return read_entry(walk, *line);
	if (luge_line_is(line, "call") &&
	    luge_span_equals(line->operands, luge_span_of(LUGE_MARK_EXIT)))
		return read_exit(walk, *line);
	if (luge_line_is(line, "iret") || luge_line_is(line, "uiret"))
		walk->survey->obstacle = "it is an interrupt handler";
	else if (luge_line_is(line, "ret") && !walk->is_after_thunk_label)
		walk->survey->obstacle = "gcc did not mark one of its returns";
	return 0;
}

static int read_line(struct walk *walk, const struct luge_line *line)
{
	walk->has_ended |= luge_line_is(line, ".size");
	if (walk->has_ended && line->is_inline_asm)
		return 0;
	walk->has_inline_asm |= line->is_inline_asm;
	switch (line->kind) {
	case LUGE_LINE_COMMENT:
		read_comment(walk, line);
		return 0;
	case LUGE_LINE_LABEL:
		walk->is_after_thunk_label = luge_span_begins(line->word, THUNK_LABEL);
		return 0;
	case LUGE_LINE_DIRECTIVE:
		read_directive(walk, line);
		return 0;
	default:
		return read_instruction(walk, line);
	}
}

/* The name in `.type NAME, @function`, unless that is a cold part's. Otherwise it is empty. */
static struct luge_span declared_function(const struct luge_line *line)
{
	static const char type[] = ", @function";
	struct luge_span name = line->operands;

	if (!luge_span_ends(name, type))
		return (struct luge_span){0};
	name.length -= strlen(type);
	if (luge_span_ends(name, ".cold") || luge_span_ends(name, ".cold\""))
		return (struct luge_span){0};
	return name;
}

/* Walks up to the next function's label, and over it. */
static int walk_function(struct walk *walk, struct luge_span *next_name)
{
	struct luge_span declared = {0};
	struct luge_line line;

	while (luge_lines_next(&walk->lines, &line)) {
		if (luge_line_is(&line, ".type"))
			declared = declared_function(&line);
		if (declared.length && line.kind == LUGE_LINE_LABEL && !line.is_inline_asm &&
		    luge_span_equals(line.word, declared)) {
			*next_name = declared;
			break;
		}
		if (read_line(walk, &line) < 0)
			return -EINVAL;
	}
	return 0;
}

/* The output does not say so. Some flags, such as --coverage, add code even to a naked function. */
static bool seems_naked(const struct walk *walk)
{
	return (walk->has_inline_asm && !walk->first_instruction) ||
	       (walk->has_return_in_asm && !walk->has_exit);
}

/* gcc 16 quotes every name in Intel syntax. */
static struct luge_span unquoted(struct luge_span name)
{
	if (name.length > 2 && luge_span_ends(name, "\"") && luge_span_skip(&name, "\""))
		name.length--;
	return name;
}

/* Under -mfunction-return=thunk-extern the jumps are the same, but the file lacks this section. */
static bool has_own_return_thunk(struct luge_span file)
{
	static const char section[] = "\t.section\t.text." RETURN_THUNK ",";

	return memmem(file.text, file.length, section, strlen(section));
}

struct luge_surveyor luge_survey_begin(struct luge_span file)
{
	return (struct luge_surveyor){
		.rest = file, .defines_return_thunk = file.length && has_own_return_thunk(file)};
}

int luge_survey_next(struct luge_surveyor *surveyor, struct luge_survey *survey,
		     struct luge_problem *problem)
{
	struct walk walk = {.lines.rest = surveyor->rest,
			    .survey = survey,
			    .defines_return_thunk = surveyor->defines_return_thunk};

	if (!surveyor->rest.length)
		return 0;
	*survey =
		(struct luge_survey){.name = unquoted(surveyor->next_name), .sites = survey->sites};
	survey->sites.count = 0;

	if (walk_function(&walk, &surveyor->next_name) < 0 ||
	    (survey->has_entry && !survey->name.length))
		return luge_problem_set(
			problem,
			"cannot place the sleds of '%.*s', since gcc has marked it in an unknown way; give it the attribute no_instrument_function, or build this file without luge's flags",
			(int)survey->name.length, survey->name.length ? survey->name.text : "");
	if (seems_naked(&walk))
		survey->obstacle = "it is naked, or all assembly";
	survey->text = between(surveyor->rest.text, walk.lines.rest.text);
	surveyor->rest = walk.lines.rest;
	return 1;
}
