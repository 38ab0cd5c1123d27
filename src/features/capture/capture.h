/* Arguments and results: of the functions that LUGE_ARGS names, and of those with xray_log_args. */
#pragma once

#include "modules/id_table.h"
#include "os/machine.h"

/* A function's byte in luge_captures. */
enum {
	LUGE_CAPTURE_ARGUMENT_COUNT = 0x7, /* a number */
	LUGE_CAPTURE_RESULT = 1 << 3,
};

extern LUGE_HIDDEN struct luge_id_table luge_captures;

/* The feature's before_event. */
void luge_capture_record(const struct luge_registers *registers, unsigned kind);
