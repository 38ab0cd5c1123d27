/*
 * LLVM's runtime, in the executable, must not patch sleds that the agent has on. A preloaded agent
 * sees it coming by standing in front of mprotect(), so an attached one takes that import over.
 */
#pragma once

void luge_llvm_watch_begin(void);
/* It takes no lock. */
void luge_llvm_watch_end(void);
