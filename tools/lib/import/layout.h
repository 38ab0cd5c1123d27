/* The parts of XRay's files that luge both reads and writes. All are little-endian. */
#pragma once

#include <stdint.h>

enum luge_xray_log_type {
	LUGE_XRAY_LOG_BASIC,
	LUGE_XRAY_LOG_FDR,
};

enum {
	LUGE_XRAY_BASIC_VERSION = 3,
	LUGE_XRAY_FDR_VERSION = 5,
	LUGE_XRAY_HEADER_BYTES = 32,
};

struct luge_xray_header {
	uint16_t version;
	uint16_t type; /* enum luge_xray_log_type */
	uint32_t flags;
	uint64_t ticks_per_second;
	uint8_t spare[16];
};

enum luge_xray_basic_type {
	LUGE_XRAY_BASIC_FUNCTION,
	LUGE_XRAY_BASIC_ARGUMENT,
};

/* A record of a basic log. */
union luge_xray_basic {
	struct {
		uint16_t type; /* enum luge_xray_basic_type */
		uint8_t cpu;
		uint8_t kind;
		uint32_t function;
		uint64_t ticks;
		uint32_t tid;
		uint32_t pid;
		uint8_t padding[8];
	};
	struct {
		uint16_t type;
		uint16_t unused;
		uint32_t function;
		uint32_t tid;
		uint32_t pid;
		uint64_t value;
		uint8_t padding[8];
	} argument;
};

_Static_assert(sizeof(struct luge_xray_header) == LUGE_XRAY_HEADER_BYTES, "XRay's layout");
_Static_assert(sizeof(union luge_xray_basic) == 32, "XRay's layout");
