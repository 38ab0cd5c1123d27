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

enum {
	/* A packed id has the number of its object above these. */
	LUGE_XRAY_FUNCTION_BITS = 24,
	/* A header's flags for a counter that has a constant rate, and never stops. */
	LUGE_XRAY_STEADY_CLOCK = 3,
};

static inline uint32_t luge_xray_function_in(uint32_t packed)
{
	return packed % (UINT32_C(1) << LUGE_XRAY_FUNCTION_BITS);
}

static inline uint32_t luge_xray_object_in(uint32_t packed)
{
	return packed >> LUGE_XRAY_FUNCTION_BITS;
}

static inline uint32_t luge_xray_pack(uint32_t object, uint32_t function)
{
	return object << LUGE_XRAY_FUNCTION_BITS | luge_xray_function_in(function);
}

/* "luge fdr". In a header's `spare`, it says that the extents count typed events in full. */
#define LUGE_XRAY_WHOLE_EXTENTS UINT64_C(0x726466206567756c)

struct luge_xray_header {
	uint16_t version;
	uint16_t type; /* enum luge_xray_log_type */
	uint32_t flags;
	uint64_t ticks_per_second;
	uint64_t buffer_bytes; /* in an FDR log */
	uint64_t spare;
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

/* The first byte of an FDR log's metadata record. That of a function record is even. */
enum luge_fdr_metadata {
	LUGE_FDR_NEW_BUFFER = 0x01,
	LUGE_FDR_NEW_CPU = 0x05,
	LUGE_FDR_NEW_TICKS = 0x07,
	LUGE_FDR_WALL_CLOCK = 0x09,
	LUGE_FDR_CUSTOM_EVENT = 0x0b,
	LUGE_FDR_ARGUMENT = 0x0d,
	LUGE_FDR_EXTENT = 0x0f,
	LUGE_FDR_TYPED_EVENT = 0x11,
	LUGE_FDR_PROCESS = 0x13,
};

enum {
	LUGE_FDR_METADATA_BYTES = 16,
};

_Static_assert(sizeof(struct luge_xray_header) == LUGE_XRAY_HEADER_BYTES, "XRay's layout");
_Static_assert(sizeof(union luge_xray_basic) == 32, "XRay's layout");
