#include "names/confine.h"

#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"
#include "os/machine.h"
#include "os/memory.h"

#define BLOCK_MAX_BYTES (8 * LUGE_MIB)

/* A sanitizer knows nothing of the other stack, or of the jump. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))

struct luge_confined_block {
	struct luge_confined_block *next;
	size_t bytes;
	alignas(max_align_t) char content[];
};

/* Initial-exec, since the other models can call malloc on first use. */
static _Thread_local struct luge_confinement *current __attribute__((tls_model("initial-exec")));

UNCHECKED void luge_confinement_stop(void)
{
	__builtin_longjmp(current->escape, 1);
}

void *__wrap_malloc(size_t bytes);
void *__wrap_realloc(void *content, size_t bytes);
void __wrap_free(void *content);

void *__wrap_malloc(size_t bytes)
{
	return __wrap_realloc(NULL, bytes);
}

/* A block that has been outgrown stays until the release. Each is about twice the one before. */
UNCHECKED void *__wrap_realloc(void *content, size_t bytes)
{
	size_t old_bytes =
		content ? LUGE_CONTAINER_OF(content, struct luge_confined_block, content)->bytes
			: 0;
	struct luge_confined_block *block = NULL;

	if (bytes <= BLOCK_MAX_BYTES) {
		block = luge_allocate(current->allocator, sizeof(*block) + bytes);
	} else {
		current->overgrown = content;
		current->overgrown_bytes = old_bytes;
	}
	if (!block)
		luge_confinement_stop();
	block->next = current->blocks;
	block->bytes = bytes;
	current->blocks = block;
	return content ? memcpy(block->content, content, LUGE_MIN(old_bytes, bytes))
		       : block->content;
}

void __wrap_free(void *content)
{
	(void)content;
}

/* What LLVM's demangler imports from the C++ runtime. It throws nothing, and asks for no type. */
#define STOPS(name)                        \
	void __wrap_##name(void);          \
	UNCHECKED void __wrap_##name(void) \
	{                                  \
		luge_confinement_stop();   \
	}

STOPS(abort)
STOPS(abort_message)
STOPS(__abort_message)
STOPS(_ZSt9terminatev)
STOPS(_ZdlPvm)
STOPS(_ZdlPvj)
STOPS(_Unwind_Resume)
STOPS(__cxa_begin_catch)
STOPS(__cxa_end_cleanup)
STOPS(__aeabi_unwind_cpp_pr0)
STOPS(__gxx_personality_v0)
STOPS(_ZTVN10__cxxabiv117__class_type_infoE)
STOPS(_ZTVN10__cxxabiv120__si_class_type_infoE)

UNCHECKED static void run_until_stopped(void *argument)
{
	struct luge_confinement *confinement = argument;

	if (__builtin_setjmp(confinement->escape))
		return;
	confinement->run(confinement);
	confinement->has_finished = true;
}

static void run_on_own_stack(struct luge_confinement *confinement)
{
	size_t guard_bytes = luge_page_bytes();
	size_t bytes = guard_bytes + (size_t)luge_align_up(confinement->stack_bytes, guard_bytes);
	char *stack = luge_memory_map(bytes);

	if (!stack)
		return;
	if (!luge_memory_protect((uintptr_t)stack, guard_bytes, PROT_NONE))
		luge_call_on_stack(run_until_stopped, confinement, stack + bytes);
	luge_memory_unmap(stack, bytes);
}

bool luge_confine(struct luge_confinement *confinement)
{
	current = confinement;
	if (confinement->stack_bytes)
		run_on_own_stack(confinement);
	else
		run_until_stopped(confinement);
	current = NULL;
	return confinement->has_finished;
}

void luge_confinement_release(struct luge_confinement *confinement)
{
	while (confinement->blocks) {
		struct luge_confined_block *block = confinement->blocks;

		confinement->blocks = block->next;
		luge_release(confinement->allocator, block, sizeof(*block) + block->bytes);
	}
}
