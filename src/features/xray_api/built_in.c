#include "features/xray_api/built_in.h"

#include <string.h>

#include "features/xray_api/buffers.h"
#include "features/xray_api/call.h"
#include "features/xray_api/fdr.h"
#include "features/xray_api/handlers.h"
#include "features/xray_api/patching.h"
#include "features/xray_api/profile.h"
#include "features/xray_api/start.h"
#include "os/log.h"
#include "queue/cursor.h"
#include "record/mode.h"
#include "record/process.h"

/* A mode that goes from being initialised to finalised, and is then flushed to begin again. */
struct cycle {
	const struct luge_xray_format *format;
	enum luge_xray_handler_kind last_replaced; /* of the handlers that LLVM's would set */
	enum luge_xray_log_status status;
	struct luge_xray_options options;
};

luge_xray_iterator *_Atomic luge_xray_buffer_iterator;

static struct cycle fdr = {.format = &luge_xray_fdr_format,
			   .last_replaced = LUGE_XRAY_TYPED_HANDLER};
static struct cycle profiling = {.format = &luge_xray_profile_format,
				 .last_replaced = LUGE_XRAY_ARGUMENT_HANDLER};

/* Starts the agent in the mode if it has been waiting. Returns false after saying what is wrong. */
static bool configure(const char *config, size_t config_bytes, struct luge_xray_options *options)
{
	struct luge_span text = {config ? config : "", 0};
	struct luge_problem problem;

	text.length = strnlen(text.text, config_bytes ? config_bytes : SIZE_MAX);
	if (luge_xray_configure_mode(text, options, &problem) < 0) {
		luge_log(LUGE_LOG_WARN, "%s; the mode is not initialised", problem.text);
		return false;
	}
	if (luge_process_is_active() && options->mode != luge_config.settings.mode)
		luge_log(LUGE_LOG_INFO,
			 "the trace keeps the mode that it began in; LUGE_MODE chooses another");
	return true;
}

static void remove_handlers(enum luge_xray_handler_kind last)
{
	for (enum luge_xray_handler_kind kind = 0; kind <= last; kind++)
		luge_xray_handler_set(kind, NULL);
}

static int resume(void *context)
{
	(void)context;
	return luge_xray_resume_recording();
}

static enum luge_xray_log_status init_basic(size_t buffer_bytes, size_t buffer_count, void *config,
					    size_t config_bytes)
{
	struct luge_xray_options options;

	(void)buffer_bytes;
	(void)buffer_count;
	if (!configure(config, config_bytes, &options))
		return LUGE_XRAY_LOG_UNINITIALIZED;
	remove_handlers(LUGE_XRAY_TYPED_HANDLER);
	luge_xray_call(resume, NULL);
	return LUGE_XRAY_LOG_INITIALIZED;
}

/* LLVM's basic mode goes on logging too. */
static enum luge_xray_log_status finalize_basic(void)
{
	return LUGE_XRAY_LOG_FINALIZED;
}

static enum luge_xray_flush_status flush_basic(void)
{
	return LUGE_XRAY_FLUSHED;
}

static int begin_cycle(void *context)
{
	const struct cycle *cycle = context;

	luge_xray_buffers_begin(cycle->format, &cycle->options);
	return luge_xray_resume_recording();
}

static enum luge_xray_log_status init(struct cycle *cycle, const char *config, size_t config_bytes)
{
	if (cycle->status != LUGE_XRAY_LOG_UNINITIALIZED)
		return cycle->status;
	if (!configure(config, config_bytes, &cycle->options))
		return LUGE_XRAY_LOG_UNINITIALIZED;
	remove_handlers(cycle->last_replaced);
	if (luge_xray_call(begin_cycle, cycle) == LUGE_XRAY_ONGOING)
		return LUGE_XRAY_LOG_UNINITIALIZED;
	luge_xray_buffer_iterator = luge_xray_buffers_next;
	return cycle->status = LUGE_XRAY_LOG_INITIALIZED;
}

static int end_cycle(void *context)
{
	const struct cycle *cycle = context;
	int error = luge_xray_suspend_recording();

	luge_xray_buffers_end(cycle->format);
	return error;
}

static enum luge_xray_log_status finalize(struct cycle *cycle)
{
	if (cycle->status == LUGE_XRAY_LOG_INITIALIZED &&
	    luge_xray_call(end_cycle, cycle) != LUGE_XRAY_ONGOING)
		cycle->status = LUGE_XRAY_LOG_FINALIZED;
	return cycle->status;
}

/* Any other mode's file has everything already. */
static int save_ring(void *context)
{
	const struct cycle *cycle = context;

	luge_xray_buffers_drop();
	if (cycle != &fdr || cycle->options.keeps_in_memory || !luge_config.mode->snapshot ||
	    luge_current_phase() != LUGE_PHASE_OPEN)
		return 0;
	return luge_config.mode->snapshot();
}

static enum luge_xray_flush_status flush(struct cycle *cycle)
{
	enum luge_xray_patch_status saved;

	if (cycle->status != LUGE_XRAY_LOG_FINALIZED)
		return LUGE_XRAY_NOT_FLUSHING;
	saved = luge_xray_call(save_ring, cycle);
	if (saved == LUGE_XRAY_ONGOING)
		return LUGE_XRAY_NOT_FLUSHING;
	cycle->status = LUGE_XRAY_LOG_UNINITIALIZED;
	return saved == LUGE_XRAY_FAILED ? LUGE_XRAY_NOT_FLUSHING : LUGE_XRAY_FLUSHED;
}

static enum luge_xray_log_status init_fdr(size_t buffer_bytes, size_t buffer_count, void *config,
					  size_t config_bytes)
{
	(void)buffer_bytes;
	(void)buffer_count;
	return config ? init(&fdr, config, config_bytes) : LUGE_XRAY_LOG_UNINITIALIZED;
}

static enum luge_xray_log_status finalize_fdr(void)
{
	return finalize(&fdr);
}

static enum luge_xray_flush_status flush_fdr(void)
{
	return flush(&fdr);
}

static enum luge_xray_log_status init_profiling(size_t buffer_bytes, size_t buffer_count,
						void *config, size_t config_bytes)
{
	(void)buffer_bytes;
	(void)buffer_count;
	return init(&profiling, config, config_bytes);
}

static enum luge_xray_log_status finalize_profiling(void)
{
	return finalize(&profiling);
}

static enum luge_xray_flush_status flush_profiling(void)
{
	return flush(&profiling);
}

const struct luge_xray_impl luge_xray_basic_impl = {init_basic, finalize_basic, NULL, flush_basic};
const struct luge_xray_impl luge_xray_fdr_impl = {init_fdr, finalize_fdr, NULL, flush_fdr};
const struct luge_xray_impl luge_xray_profiling_impl = {init_profiling, finalize_profiling, NULL,
							flush_profiling};
