/*
 * The sleds are those that clang writes: see patch/x86_64.h. They are spelt in bytes, which mean
 * the same in both syntaxes, and which no option of the assembler pads or shortens.
 */
#include "gcc/sleds.h"

#include "patch/elf_file.h"

#define NO_OP_4 "0x0f, 0x1f, 0x40, 0"
#define NO_OP_9 "0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0"
#define SKIP_SLED "\t.byte 0xeb, 9, " NO_OP_9 "\n"
/* Only LLVM's runtime lets the call run, and that defines the function. */
#define EVENT_CALL(function) "\t.weak " function "\n\tcall " function "@PLT\n"

/* An event's operands are in their registers already, so no-ops stand for each move and pop. */
static const char *const sleds[] = {
	[LUGE_SLED_ENTRY] = SKIP_SLED,
	[LUGE_SLED_EXIT] = "\t.byte 0xc3, 0x2e, " NO_OP_9 "\n",
	[LUGE_SLED_TAIL] = SKIP_SLED,
	[LUGE_SLED_CUSTOM_EVENT] = "\t.byte 0xeb, 15, " NO_OP_4 ", " NO_OP_4
				   "\n" EVENT_CALL("__xray_CustomEvent") "\t.byte 0x90, 0x90\n",
	[LUGE_SLED_TYPED_EVENT] = "\t.byte 0xeb, 20, " NO_OP_4 ", " NO_OP_4 ", " NO_OP_4
				  "\n" EVENT_CALL("__xray_TypedEvent") "\t.byte 0x90, 0x90, 0x90\n",
};

enum {
	MAP_VERSION = 2,
	MAP_ENTRY_ZEROS = 13,
	RETURN_ADDRESS_REGISTER = 16,
};

static void put_span(FILE *out, struct luge_span span)
{
	fwrite(span.text, 1, span.length, out);
}

/*
 * Each function has a section of the map to itself, which the linker keeps or drops with it. The
 * flag ? puts it in the function's COMDAT group, and o ties it to the function's section. gold's
 * --gc-sections ignores that, so the function also refers to it, by a relocation that does nothing.
 *
 * An entry names the function's own address, wherever its first sled is.
 */
static void put_map(FILE *out, const struct luge_survey *function, size_t number)
{
	fprintf(out,
		".Lluge%zu:\n"
		"\t.reloc ., R_X86_64_NONE, .Lluge%zu_map\n"
		"\t.pushsection xray_instr_map, \"ao?\", @progbits, .Lluge%zu\n"
		".Lluge%zu_map:\n",
		number, number, number, number);
	for (size_t i = 0; i < function->sites.count; i++)
		fprintf(out,
			"\t.quad .Lluge%zu_%zu - ., .Lluge%zu - .\n\t.byte %d, 0, %d\n\t.zero %d\n",
			number, i, number, function->sites.items[i].kind, MAP_VERSION,
			MAP_ENTRY_ZEROS);
	fputs("\t.popsection\n", out);
}

static void put_unwind_directive(FILE *out, const struct luge_survey *function,
				 const char *directive)
{
	if (function->has_unwind_directives)
		fprintf(out, "\t%s\n", directive);
}

/*
 * Up to the return, gcc's unwind table leaves each register in the slot that it was popped from. A
 * patched sled's call overwrites those slots, so here the table says that the registers are back.
 */
static void put_restored_registers(FILE *out, const struct luge_site *site)
{
	for (unsigned i = 0; i < 8 * sizeof(site->saved_registers); i++) {
		if (site->saved_registers >> i & 1 && i != RETURN_ADDRESS_REGISTER)
			fprintf(out, "\t.cfi_restore %u\n", i);
	}
}

/*
 * gcc's return thunk, up to its ret. The exit sled takes the place of that, so the return is seen
 * as one, and a processor that predicts it still lands in the loop.
 */
static void put_return_thunk(FILE *out, const struct luge_survey *function)
{
	fputs("\t.byte 0xe8, 7, 0, 0, 0\t# call over the loop\n", out);
	put_unwind_directive(out, function, ".cfi_adjust_cfa_offset 8");
	fputs("\t.byte 0xf3, 0x90, 0x0f, 0xae, 0xe8, 0xeb, -7\t# pause; lfence; jmp back\n"
	      "\t.byte 0x48, 0x8d, 0x64, 0x24, 8\t# lea 8(%rsp), %rsp\n",
	      out);
	put_unwind_directive(out, function, ".cfi_adjust_cfa_offset -8");
}

/* Replaces the site's mark and the lines that leave. Only an aligned sled can be switched safely.
 */
static void put_site(FILE *out, const struct luge_survey *function, size_t number, size_t index)
{
	const struct luge_site *site = &function->sites.items[index];
	bool mends_table = luge_sled_is_exit(site->kind) && function->has_unwind_directives &&
			   (site->saved_registers || site->kind == LUGE_SLED_TAIL);

	if (mends_table) {
		fputs("\t.cfi_remember_state\n", out);
		put_restored_registers(out, site);
	}
	if (site->uses_return_thunk)
		put_return_thunk(out, function);
	fprintf(out, "\t.p2align 1\n.Lluge%zu_%zu:\n%s", number, index, sleds[site->kind]);
	if (site->kind == LUGE_SLED_TAIL)
		put_span(out, site->leaving);
	if (mends_table)
		fputs("\t.cfi_restore_state\n", out);
}

/* The linker merges equal strings, so the empty one costs a program one byte. */
static void put_note(FILE *out, const struct luge_survey *function)
{
	fputs("\t.pushsection " LUGE_GCC_SECTION ", \"MS\", @progbits, 1\n", out);
	if (function->obstacle) {
		for (size_t i = 0; i < function->name.length; i++)
			fprintf(out, "\t.byte %u\n", (unsigned char)function->name.text[i]);
		fprintf(out, "\t.ascii \"\\t%s\"\n", function->obstacle);
	}
	fputs("\t.byte 0\n\t.popsection\n", out);
}

static bool has_typed_event(const struct luge_survey *function)
{
	for (size_t i = 0; i < function->sites.count; i++) {
		if (function->sites.items[i].kind == LUGE_SLED_TYPED_EVENT)
			return true;
	}
	return false;
}

void luge_sleds_write(FILE *out, const struct luge_survey *function, size_t number)
{
	bool gets_sleds = function->has_entry && !function->obstacle;
	const char *copied = function->text.text;

	if (function->has_entry && (function->obstacle || has_typed_event(function)))
		put_note(out, function);
	if (gets_sleds)
		put_map(out, function, number);
	for (size_t i = 0; i < function->sites.count; i++) {
		const struct luge_site *site = &function->sites.items[i];

		put_span(out, (struct luge_span){copied, (size_t)(site->mark.text - copied)});
		if (gets_sleds)
			put_site(out, function, number, i);
		else
			put_span(out, site->leaving);
		copied = site->leaving.text + site->leaving.length;
	}
	put_span(out, (struct luge_span){copied, function->text.length -
							 (size_t)(copied - function->text.text)});
}
