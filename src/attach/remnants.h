/*
 * A thread's cursor and variables point into its last recording until it next enters the agent, and
 * no other thread can safely change them. So that memory stays, as zeros, which match no position.
 */
#pragma once

/* Takes the memory of the threads that live out of the ledger, and unmaps what none needs now. */
void luge_remnants_keep(void);
