#include "lib/analysis/libcall_values.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "lib/util/system_names.h"
#include "names/names.h"

static const char *subject_name(enum luge_libcall_subject subject)
{
	static const char *const names[] = {
		[LUGE_SUBJECT_DESCRIPTOR] = "fd",       [LUGE_SUBJECT_MUTEX] = "mutex",
		[LUGE_SUBJECT_READ_LOCK] = "rwlock",    [LUGE_SUBJECT_WRITE_LOCK] = "rwlock",
		[LUGE_SUBJECT_CONDITION] = "condition", [LUGE_SUBJECT_BARRIER] = "barrier",
		[LUGE_SUBJECT_SEMAPHORE] = "semaphore", [LUGE_SUBJECT_FUTEX] = "futex",
		[LUGE_SUBJECT_ADDRESS] = "address",     [LUGE_SUBJECT_THREAD] = "thread",
		[LUGE_SUBJECT_PROCESS] = "pid",         [LUGE_SUBJECT_SIZE] = "size",
	};

	return names[subject];
}

static struct luge_value number_value(const char *name, int64_t number)
{
	return (struct luge_value){.name = name,
				   .text = luge_xasprintf("%" PRId64, number),
				   .is_number = true,
				   .number = number};
}

static struct luge_value address_value(const char *name, uint64_t address)
{
	return (struct luge_value){.name = name, .text = luge_xasprintf("0x%" PRIx64, address)};
}

/* "table" or "cache+0x28", where the binary has a variable there. */
static struct luge_value variable_value(struct luge_recording *recording,
					const struct luge_tracefile *trace, const char *name,
					uint64_t address)
{
	struct luge_bytes demangled = {.allocator = &luge_libc_allocator};
	uint64_t offset;
	const struct luge_variable *variable =
		luge_recording_variable(recording, trace, address, &offset);
	struct luge_value value = {.name = name};
	const char *text;

	if (!variable)
		return address_value(name, address);
	text = luge_name_of(variable->symbol, LUGE_NAME_SHORT, &demangled).text;
	value.text = offset ? luge_xasprintf("%s+0x%" PRIx64, text, offset) : luge_xstrdup(text);
	luge_bytes_release(&demangled);
	return value;
}

static struct luge_value subject_value(struct luge_recording *recording,
				       const struct luge_tracefile *trace,
				       enum luge_libcall_subject subject, uint64_t word)
{
	const char *name = subject_name(subject);

	switch (subject) {
	case LUGE_SUBJECT_DESCRIPTOR:
	case LUGE_SUBJECT_PROCESS:
		return number_value(name, (int32_t)word);
	case LUGE_SUBJECT_SIZE:
		return word > INT64_MAX ? address_value(name, word)
					: number_value(name, (int64_t)word);
	case LUGE_SUBJECT_ADDRESS:
	case LUGE_SUBJECT_THREAD:
		return address_value(name, word);
	default:
		return variable_value(recording, trace, name, word);
	}
}

/* A failure is given by the name of its error, which is the same on all of luge's architectures. */
static struct luge_value result_value(enum luge_libcall_result result, int64_t number)
{
	const char *error = NULL;

	if (result == LUGE_RESULT_ADDRESS)
		return address_value(NULL, (uint64_t)number);
	if (result != LUGE_RESULT_NUMBER && number < 0 && number > INT_MIN)
		error = luge_error_name((int)-number);
	return error ? (struct luge_value){.text = luge_xstrdup(error)}
		     : number_value(NULL, number);
}

struct luge_values luge_libcall_values(struct luge_recording *recording,
				       const struct luge_tracefile *trace,
				       const struct luge_call *call, unsigned parts)
{
	const struct luge_libcall *libcall = recording->functions.items[call->function].libcall;
	const struct luge_capture *capture = call->capture;
	struct luge_values values = {
		.has_arguments =
			parts & LUGE_VALUES_AT_ENTRY && libcall->subject && capture->argument_count,
		.has_result = parts & LUGE_VALUES_AT_EXIT && libcall->result && capture->has_result,
	};

	if (values.has_arguments)
		*LUGE_PUSH(&values.arguments) =
			subject_value(recording, trace, libcall->subject, capture->arguments[0]);
	if (values.has_arguments && luge_libcall_takes_lock(libcall) &&
	    luge_capture_holder(capture))
		*LUGE_PUSH(&values.arguments) =
			number_value("holder", luge_capture_holder(capture));
	if (values.has_result)
		values.result = result_value(libcall->result, (int64_t)capture->result);
	return values;
}
