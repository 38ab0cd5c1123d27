/* For the built-in modes. Callers are on the agent stack, and hold the registry's lock. */
#pragma once

/* Both return 0 or a negative errno value. */

/* Stops recording, while the program still has its functions patched. */
int luge_xray_suspend_recording(void);
/* Undoes that, unless the program has unpatched everything since. */
int luge_xray_resume_recording(void);
