/* What stands in gcc's output where a sled belongs. */
#pragma once

/* The functions that it calls, as luge.specs has it do. Nothing defines them. */
#define LUGE_MARK_ENTRY "__luge_entry__"
#define LUGE_MARK_EXIT "__return__"

/* The comments that luge.h leaves, with the event's operands in the registers of a call. */
#define LUGE_MARK_CUSTOM_EVENT "# luge: custom event"
#define LUGE_MARK_TYPED_EVENT "# luge: typed event"
