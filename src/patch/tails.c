#include "patch/tails.h"

#include "patch/bindings.h"
#include "patch/decode.h"
#include "patch/observer.h"

struct luge_code_range luge_tail_wrappers;

static bool is_recorded(const uint8_t *code)
{
	const struct luge_observer *observer = luge_observer_get();

	return luge_decode_is_traced(code) && !(observer && observer->is_only_held(code));
}

bool luge_tails_is_traced(const uint8_t *code)
{
	return luge_code_ranges_contain((uintptr_t)code) && is_recorded(code);
}

static const uint8_t *const *stub_at(const uint8_t *code)
{
	return luge_code_ranges_contain((uintptr_t)code) ? luge_decode_stub(code) : NULL;
}

void luge_tails_set_wrappers(uintptr_t low, size_t bytes)
{
	luge_tail_wrappers.low = low;
	luge_tail_wrappers.bytes = bytes;
}

enum luge_tail_target luge_tail_target(const struct luge_registers *registers)
{
	const uint8_t *target = luge_decode_target(registers);
	const uint8_t *const *pointer = stub_at(target);

	target = pointer ? *pointer : target;
	if ((uintptr_t)target - luge_tail_wrappers.low < luge_tail_wrappers.bytes)
		return LUGE_TAIL_WRAPPER;
	if (!luge_code_ranges_contain((uintptr_t)target))
		return LUGE_TAIL_UNTRACED;
	/* A slot that is not bound leads back into its own object. */
	return is_recorded(target) || (pointer && luge_bindings_are_traced(pointer, target))
		       ? LUGE_TAIL_TRACED
		       : LUGE_TAIL_UNTRACED;
}

bool luge_tail_is_direct(const struct luge_registers *registers)
{
	return luge_tails_is_traced(luge_decode_direct_target(luge_decode_sled(registers)));
}

enum luge_trampoline_id luge_tail_trampoline(const uint8_t *sled)
{
	const uint8_t *target = luge_decode_direct_target(sled);

	if (luge_decode_is_conditional(sled))
		return LUGE_TRAMPOLINE_CONDITIONAL_TAIL;
	if (!target || stub_at(target))
		return LUGE_TRAMPOLINE_TAIL_VARIES;
	return luge_tails_is_traced(target) ? LUGE_TRAMPOLINE_TAIL_INTO : LUGE_TRAMPOLINE_TAIL_OUT;
}
