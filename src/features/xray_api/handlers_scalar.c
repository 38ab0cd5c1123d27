#include "features/xray_api/handlers.h"
#include "record/section.h"

luge_xray_handler *_Atomic luge_xray_handlers[LUGE_XRAY_HANDLER_KINDS];

static enum luge_xray_handler_kind handler_kind_for(enum luge_sled_kind kind)
{
	if (luge_sled_is_user_event(kind))
		return kind == LUGE_SLED_TYPED_EVENT ? LUGE_XRAY_TYPED_HANDLER
						     : LUGE_XRAY_CUSTOM_HANDLER;
	return kind == LUGE_SLED_ENTRY_WITH_ARGUMENT ? LUGE_XRAY_ARGUMENT_HANDLER
						     : LUGE_XRAY_CALL_HANDLER;
}

/* A handler is the program's code: it has the thread's stack and signals, and no lock is held. */
static void notify(const struct luge_sled *sled, uint32_t id,
		   const struct luge_registers *registers)
{
	struct luge_xray_notice notice;

	if (!sled->is_held || luge_agent_is_entered())
		return;
	notice.handler_kind = handler_kind_for(sled->kind);
	notice.handler = luge_xray_handlers[notice.handler_kind];
	if (!notice.handler && notice.handler_kind == LUGE_XRAY_ARGUMENT_HANDLER) {
		notice.handler_kind = LUGE_XRAY_CALL_HANDLER;
		notice.handler = luge_xray_handlers[LUGE_XRAY_CALL_HANDLER];
	}
	notice.id = (int32_t)id;
	notice.sled_kind = sled->is_listed_as_exit ? LUGE_SLED_EXIT : sled->kind;
	notice.registers = registers;
	if (notice.handler)
		luge_call_on_stack(luge_xray_notice_callback, &notice, NULL);
}

/* The handler runs inside the call, so that nothing comes between a tail call and its target. */
static void observe(const uint8_t *code, const struct luge_registers *registers,
		    luge_sled_action *record)
{
	uint32_t id;
	const struct luge_sled *sled = luge_xray_sled_at(code, &id);

	if (sled && luge_sled_is_exit(sled->kind))
		notify(sled, id, registers);
	if (!sled || sled->is_on)
		record(registers);
	if (sled && !luge_sled_is_exit(sled->kind))
		notify(sled, id, registers);
}

static bool is_only_held(const uint8_t *function)
{
	uint32_t id;
	const struct luge_sled *sled = luge_xray_sled_at(function, &id);

	return sled && !sled->is_on;
}

const struct luge_observer luge_xray_observer = {observe, is_only_held};
