/* What backtraces need of an architecture: ARCH.c, and a tables_FORMAT.c for unwind tables. */
#pragma once

#include <libunwind.h>

#include "features/backtrace/memory_reader.h"
#include "os/loader.h"
#include "os/machine.h"

/* The library that has libunwind's remote interface for this architecture. */
extern const char luge_port_library[];

/* libunwind's number for the register from which it takes the first frame's address. */
extern const unw_regnum_t luge_port_pc;

/*
 * True if unw_is_signal_frame() reports the frame that a signal interrupted. False if it reports
 * the frame a step earlier, to which the handler returns.
 */
extern const bool luge_port_marks_interrupted_frame;

/*
 * Given the registers at an entry sled: the value that the register with libunwind's `number` will
 * have once the function has returned. luge_port_pc is the return address. Returns false if
 * unknown.
 */
bool luge_port_caller_register(const struct luge_registers *registers, unw_regnum_t number,
			       unw_word_t *value);

/* Strips from a return address or a symbol's value the bits that are not part of the address. */
uintptr_t luge_port_code_address(uintptr_t value);

/*
 * Sees each word that libunwind reads while it follows a procedure's `unwind_info`, and takes out
 * any rule that it would refuse.
 */
unw_word_t luge_port_mend_rules(const void *unwind_info, struct luge_memory_reader *memory,
				uintptr_t address, unw_word_t word);

/* The name of libunwind's function that searches a table. */
extern const char luge_port_table_search[];

/* Sets the format and the place of an object's table. Returns false if it has none to search. */
bool luge_port_find_table(const struct luge_loaded_object *object,
			  struct luge_memory_reader *memory, unw_dyn_info_t *table);

/* The symbol behind one of libunwind's macros, which has the architecture in it. */
#define LUGE_UNWIND_SYMBOL(macro) LUGE_UNWIND_QUOTE(macro)
#define LUGE_UNWIND_QUOTE(name) #name
