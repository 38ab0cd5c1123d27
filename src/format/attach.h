/*
 * What `luge record -p` and the agent say to each other, in the packets of a socket. The command
 * has a new thread of the process load the agent, and call LUGE_ATTACH_ENTRY with its end.
 *
 *   agent    READY, or REFUSED
 *   command  SETTINGS, TRACE and START, each with a descriptor
 *   agent    STARTED, or REFUSED; then any SNAPSHOT
 *
 * The agent detaches once the command sends no more, for whatever reason, and then closes its end.
 * A packet that begins with a printable character is a message for the user.
 */
#pragma once

#define LUGE_ATTACH_ENTRY "luge_attach"
/* The name of that thread, by which the agent knows that it was not loaded by the program. */
#define LUGE_ATTACH_THREAD "luge-attach"

#ifndef __ASSEMBLER__

#include <limits.h>
#include <stdint.h>

enum {
	LUGE_ATTACH_VERSION = 1,
};

enum luge_attach_kind {
	LUGE_ATTACH_NOTHING,
	/*
	 * `number` is 1 if the agent has recorded before. The command must then make sure that no
	 * thread is still on its way through that recording's code.
	 */
	LUGE_ATTACH_READY,
	LUGE_ATTACH_REFUSED, /* `text` has the cause and the remedy */
	/*
	 * A file of `number` bytes: terminated "LUGE_NAME=value" entries, an empty one, and then
	 * the files that they name, as options/whole_file.h has them.
	 */
	LUGE_ATTACH_SETTINGS,
	LUGE_ATTACH_TRACE, /* an empty file, whose path for the command is `text` */
	/*
	 * A socket to go on with, since a child of the process may have inherited both ends of the
	 * first. `number` is how long to record in ns, or 0.
	 */
	LUGE_ATTACH_START,
	LUGE_ATTACH_STARTED,
	LUGE_ATTACH_SNAPSHOT, /* a file with the snapshot that has this `number` */
};

struct luge_attach_packet {
	uint32_t kind;
	uint32_t version;
	uint64_t number;
	char text[PATH_MAX]; /* need be sent only as far as its terminator */
};

#endif
