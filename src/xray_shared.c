/*
 * What a library built with -fxray-shared expects from LLVM's runtime, so that it loads in any
 * host. An executable that has that runtime exports its own definitions, which come first.
 */
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

#define HANDLER(name, symbol)                            \
	LUGE_EXPORT extern void *(name) __asm__(symbol); \
	void *(name)

/* Read only by the library's own trampolines, which no sled is ever pointed at. */
HANDLER(luge_xray_function_handler, "_ZN6__xray19XRayPatchedFunctionE");
HANDLER(luge_xray_argument_handler, "_ZN6__xray13XRayArgLoggerE");
HANDLER(luge_xray_custom_event_handler, "_ZN6__xray22XRayPatchedCustomEventE");
HANDLER(luge_xray_typed_event_handler, "_ZN6__xray21XRayPatchedTypedEventE");

LUGE_EXPORT int32_t __xray_register_dso(void);
LUGE_EXPORT bool __xray_deregister_dso(void);

/* The agent finds the library's sleds as it does any other's, so the arguments are of no use. */
int32_t __xray_register_dso(void)
{
	/* "Not registered", after which the library does not deregister either. */
	return -1;
}

bool __xray_deregister_dso(void)
{
	return true;
}
