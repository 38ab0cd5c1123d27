/* The collector's side of the protocol. Nothing that a client sends is trusted, or waited for. */
#pragma once

#include "sinks/protocol.h"

struct luge_offer {
	enum luge_admission status;
	/* If it is admitted: */
	int object; /* read-only, and with no part in the client's lock */
	bool is_complete;
};

/*
 * Returns 0 with the offer judged, -EAGAIN if the client has said nothing yet, or -ENOTCONN if it
 * left without a word.
 */
int luge_admission_read(int socket, struct luge_offer *offer);

/* A client that has stopped waiting does not hear it. */
void luge_admission_answer(int socket, enum luge_admission status, uint64_t max_bytes);
