#include "features/backtrace/walk.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/lasting.h"
#include "features/backtrace/finder.h"
#include "features/backtrace/library.h"
#include "features/backtrace/unwind_lock.h"
#include "patch/decode.h"

#define CACHE_COUNT 16

/*
 * A libunwind address space, which caches the rules of the frames that it has seen. A walk borrows
 * one exclusively, so no walk waits for its lock. One that was busy at a fork stays busy in the
 * child.
 */
struct cache {
	_Alignas(64) atomic_bool busy;
	unsigned generation;
	unw_addr_space_t space;
};

struct walk {
	const struct luge_registers *registers;
	unw_word_t first_pc;
	uintptr_t caller;        /* the byte before this is in the frame's instruction */
	const void *unwind_info; /* of the frame's procedure, once it is found */
	bool has_lock;
	bool has_failed_read;
	struct luge_memory_reader memory;
};

/* The loader has few namespaces to give, so libunwind is loaded once. */
static struct luge_libunwind libunwind;
LUGE_LASTING(libunwind);
static struct cache caches[CACHE_COUNT];
LUGE_LASTING(caches);
static unw_addr_space_t uncached; /* it has no state, so any number of walks can share it */
LUGE_LASTING(uncached);
static atomic_uint generation;
LUGE_LASTING(generation);

/* Given UNW_ENOINFO, libunwind would guess from the frame pointer, and might invent a caller. */
static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *procedure,
			  int needs_rules, void *context)
{
	struct walk *walk = context;
	struct luge_loaded_object object;
	unw_dyn_info_t table = {0};

	/* Not every port of libunwind steps back from a return address into its call. */
	ip = walk->caller - 1;
	if (!luge_finder_find(ip, &object) || !luge_port_find_table(&object, &walk->memory, &table))
		return -UNW_ESTOPUNWIND;
	table.start_ip = object.start;
	table.end_ip = object.end;
	walk->has_lock = walk->has_lock || luge_unwind_lock();
	if (!walk->has_lock ||
	    libunwind.search_table(space, ip, &table, procedure, needs_rules, walk) < 0)
		return -UNW_ESTOPUNWIND;
	if (needs_rules)
		walk->unwind_info = procedure->unwind_info;
	return 0;
}

/* libunwind frees what its own search has allocated. */
static void release_procedure(unw_addr_space_t space, unw_proc_info_t *procedure, void *context)
{
	(void)space;
	(void)procedure;
	(void)context;
}

static int find_registered_code(unw_addr_space_t space, unw_word_t *list, void *context)
{
	(void)space;
	(void)context;
	*list = 0;
	return -UNW_ENOINFO;
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes,
		       void *context)
{
	struct walk *walk = context;

	(void)space;
	if (writes)
		return -UNW_EINVAL;
	if (!luge_memory_reader_read(&walk->memory, address, value, sizeof(*value))) {
		walk->has_failed_read = true;
		return -UNW_EINVAL;
	}
	if (walk->unwind_info)
		*value = luge_port_mend_rules(walk->unwind_info, &walk->memory, address, *value);
	return 0;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int writes,
			 void *context)
{
	const struct walk *walk = context;

	(void)space;
	if (writes || !luge_port_caller_register(walk->registers, number, value))
		return -UNW_EBADREG;
	if (number == luge_port_pc)
		*value = walk->first_pc;
	return 0;
}

static int read_float_register(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value,
			       int writes, void *context)
{
	(void)space;
	(void)number;
	(void)writes;
	(void)context;
	*value = (unw_fpreg_t){0};
	return -UNW_EBADREG;
}

/* The first call also initialises libunwind, while it may still allocate. */
static unw_addr_space_t create_space(unw_caching_policy_t policy)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_procedure,
		.put_unwind_info = release_procedure,
		.get_dyn_info_list_addr = find_registered_code,
		.access_mem = read_memory,
		.access_reg = read_register,
		.access_fpreg = read_float_register,
	};
	unw_addr_space_t space = libunwind.create_space(&accessors, 0);

	return space && !libunwind.set_caching(space, policy) ? space : NULL;
}

int luge_walk_init(struct luge_problem *problem)
{
	int error = uncached ? 0 : luge_libunwind_load(&libunwind, problem);

	if (error)
		return error;
	luge_walk_forget_rules();
	if (!uncached)
		uncached = create_space(UNW_CACHE_NONE);
	error = uncached ? luge_unwind_lock_init() : -ENOMEM;
	for (size_t i = 0; i < CACHE_COUNT && !error; i++) {
		if (!caches[i].space)
			caches[i].space = create_space(UNW_CACHE_GLOBAL);
		error = caches[i].space ? 0 : -ENOMEM;
	}
	return error ? luge_problem_set(problem, "out of memory") : 0;
}

void luge_walk_forget_rules(void)
{
	generation++;
}

/* Returns NULL if all are busy. */
static struct cache *borrow_cache(void)
{
	unsigned current = generation;

	for (struct cache *cache = caches; cache < caches + CACHE_COUNT; cache++) {
		/* Pairs with the release in luge_walk_stack(). */
		if (atomic_load_explicit(&cache->busy, memory_order_relaxed) ||
		    atomic_exchange_explicit(&cache->busy, true, memory_order_acquire))
			continue;
		if (cache->generation != current)
			libunwind.flush_cache(cache->space, 0, 0);
		cache->generation = current;
		return cache;
	}
	return NULL;
}

/*
 * libunwind treats its first address as an instruction, not a return address. So start at the call,
 * or at a signal handler's return trampoline.
 */
static bool begin(struct walk *walk, unw_cursor_t *cursor, unw_addr_space_t space)
{
	walk->first_pc = walk->caller;
	if (!luge_port_marks_interrupted_frame && !libunwind.begin(cursor, space, walk) &&
	    libunwind.is_signal_frame(cursor) > 0)
		return true;
	walk->first_pc--;
	return !libunwind.begin(cursor, space, walk);
}

static unw_word_t register_of(unw_cursor_t *cursor, unw_regnum_t number)
{
	unw_word_t value = 0;

	return libunwind.get_register(cursor, number, &value) < 0 ? 0 : value;
}

/* Returns the next caller, or 0 at the end. */
static uintptr_t step(struct walk *walk, unw_cursor_t *cursor)
{
	bool is_interrupted =
		!luge_port_marks_interrupted_frame && libunwind.is_signal_frame(cursor) > 0;
	unw_word_t sp = register_of(cursor, UNW_REG_SP);
	int result = libunwind.step(cursor);
	unw_word_t ip = register_of(cursor, UNW_REG_IP);
	uintptr_t address = luge_port_code_address(ip);

	if (walk->has_lock)
		luge_unwind_unlock();
	walk->has_lock = false;
	walk->unwind_info = NULL;
	/* When libunwind cannot apply the rules, it often guesses that the frame called itself. */
	if (result <= 0 || !address || walk->has_failed_read ||
	    (address == walk->caller && register_of(cursor, UNW_REG_SP) == sp))
		return 0;
	/* The cursor takes the address, although the write to the program's stack is refused. */
	if (address != ip)
		libunwind.set_register(cursor, UNW_REG_IP, address);
	if (luge_port_marks_interrupted_frame)
		is_interrupted = libunwind.is_signal_frame(cursor) > 0;
	return address + is_interrupted;
}

size_t luge_walk_stack(const struct luge_registers *registers, uintptr_t callers[LUGE_CALLERS_MAX])
{
	struct walk walk = {.registers = registers};
	struct cache *cache = borrow_cache();
	unw_word_t return_address = 0;
	unw_cursor_t cursor;
	size_t count = 0;
	bool can_step;

	luge_memory_reader_init(&walk.memory, (uintptr_t)luge_decode_sp(registers));
	luge_port_caller_register(registers, luge_port_pc, &return_address);
	walk.caller = luge_port_code_address(return_address);
	can_step = begin(&walk, &cursor, cache ? cache->space : uncached);
	while (walk.caller) {
		callers[count++] = walk.caller;
		walk.caller = can_step && count < LUGE_CALLERS_MAX ? step(&walk, &cursor) : 0;
	}
	if (cache)
		atomic_store_explicit(&cache->busy, false, memory_order_release);
	return count;
}
