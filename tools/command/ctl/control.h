/* The client's side of the control block. docs/format.md has the protocol. */
#pragma once

#include "command/trigger.h"
#include "lib/process/file.h"

struct luge_answer {
	bool failed;
	bool is_recording;
	uint32_t functions_selected;
	uint32_t functions_loaded;
	uint32_t snapshots_written;
	struct luge_missed missed;
	/* Terminated, but otherwise as the process wrote it: escape it before showing it. */
	char text[LUGE_CONTROL_TEXT_BYTES + 1];
};

/*
 * Returns once the process has carried the request out or refused it, and exits with the cause if
 * it does neither. The file is open for writing, and other clients wait until it is closed. The
 * globs are shorter than LUGE_CONTROL_TEXT_BYTES.
 */
void luge_control_ask(const struct luge_live_file *file, enum luge_request request,
		      const char *globs, uint64_t timeout_ns, struct luge_answer *answer);
