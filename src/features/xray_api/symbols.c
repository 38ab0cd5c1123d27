/*
 * What instrumented code refers to in LLVM's runtime, so that it links and loads without that. An
 * executable that has the runtime exports its own definitions, which come first.
 */
#include "base/macros.h"

#define HANDLER(name, symbol)                            \
	LUGE_EXPORT extern void *(name) __asm__(symbol); \
	void *(name)

/* Read only by the library's own trampolines, which no sled is ever pointed at. */
HANDLER(luge_xray_function_handler, "_ZN6__xray19XRayPatchedFunctionE");
HANDLER(luge_xray_argument_handler, "_ZN6__xray13XRayArgLoggerE");
HANDLER(luge_xray_custom_event_handler, "_ZN6__xray22XRayPatchedCustomEventE");
HANDLER(luge_xray_typed_event_handler, "_ZN6__xray21XRayPatchedTypedEventE");

/* What an event sled calls as the compiler wrote it, which the agent never lets it do. */
LUGE_EXPORT void __xray_CustomEvent(void);
LUGE_EXPORT void __xray_TypedEvent(void);

void __xray_CustomEvent(void)
{
}

void __xray_TypedEvent(void)
{
}
