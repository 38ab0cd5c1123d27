/* The command's side of format/attach.h. Each function exits if the agent refuses, or goes. */
#pragma once

#include "lib/inject/stub.h"

struct luge_conversation {
	const struct luge_process *process;
	int socket;
};

/* Has the stub's thread load the agent. Returns whether that has recorded before. */
bool luge_conversation_open(struct luge_conversation *conversation,
			    const struct luge_process *process, struct luge_stub_link link);

/* As luge_attachment_record(), for the file at this absolute path, or a numbered one. */
void luge_conversation_record(struct luge_conversation *conversation, const char *path,
			      uint64_t duration_ns);
