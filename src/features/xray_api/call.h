/* Doing the work of an exported function inside the agent. */
#pragma once

#include "features/xray_api/abi.h"

/* Returns 0 or a negative errno value. */
typedef int luge_xray_work(void *context);

/* Runs it on the agent stack and under the registry's lock, if the agent is active. */
enum luge_xray_patch_status luge_xray_call(luge_xray_work *work, void *context);
