/* Finding libluge.so, and getting it into a program. */
#pragma once

/* The agent that belongs to this command, as a string to free. Exits if there is none. */
char *luge_agent_path(void);

/* Adds it to this process's LD_PRELOAD, for the programs that it starts. */
void luge_agent_preload(void);
