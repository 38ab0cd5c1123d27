#include "format/libcalls.h"

const struct luge_libcall luge_libcalls[LUGE_LIBCALL_COUNT] = {
#define LIBCALL(name, blocks, subject, result) \
	{#name, blocks, LUGE_SUBJECT_##subject, LUGE_RESULT_##result},
#include "format/libcalls.def"
#undef LIBCALL
};

_Static_assert(LUGE_LIBCALL_COUNT <= LUGE_FUNCTION_ID_LIMIT - LUGE_FIRST_LIBCALL, "ids suffice");
