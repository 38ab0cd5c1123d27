/* The collector's side of the protocol. Nothing that a client sends is trusted, or waited for. */
#pragma once

#include "sinks/protocol.h"

struct luge_offer {
	enum luge_admission status;
	/* Set only if the offer is admitted. */
	int object; /* read-only, and does not share the client's lock */
	bool is_complete;
};

/*
 * Returns 0 with the offer admitted or refused, -EAGAIN if the client has sent nothing yet, or
 * -ENOTCONN if it disconnected without sending.
 */
int luge_admission_read(int socket, struct luge_offer *offer);

/* Sends the answer. It is no error if the client has stopped waiting. */
void luge_admission_answer(int socket, enum luge_admission status, uint64_t max_bytes);
