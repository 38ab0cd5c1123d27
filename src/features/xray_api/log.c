/* LLVM's xray_log_interface.h: the table of modes, and passing calls on to the selected one. */
#include <stdatomic.h>
#include <string.h>

#include "features/xray_api/built_in.h"
#include "features/xray_api/handlers.h"
#include "features/xray_api/start.h"
#include "os/lock.h"
#include "os/memory.h"

/* Never changed or freed, so that reading needs no lock. */
struct mode {
	const struct mode *next;
	const char *name; /* NULL for an implementation that was set directly */
	const struct luge_xray_impl *impl;
};

struct added_mode {
	struct mode mode;
	struct luge_xray_impl impl;
	char name[];
};

/* In the order of the choices of `xray_mode`. */
static const struct mode built_in[] = {
	{&built_in[1], "xray-basic", &luge_xray_basic_impl},
	{&built_in[2], "xray-fdr", &luge_xray_fdr_impl},
	{NULL, "xray-profiling", &luge_xray_profiling_impl},
};

/* In `selected` and `installed`, stands for the mode that the options name. */
static const struct mode by_options;

static const struct mode *_Atomic modes = built_in;
/* As in LLVM, setting or removing an implementation leaves the selected mode's name. */
static const struct mode *_Atomic selected = &by_options;
static const struct mode *_Atomic installed = &by_options;

/* An implementation is entered by one thread at a time. That is the program's code, not the
 * agent's. */
static struct luge_lock impl_lock;

static const struct mode *resolve(const struct mode *mode)
{
	const struct luge_xray_options *options = luge_xray_start_options();

	if (mode != &by_options)
		return mode;
	return options->has_mode ? &built_in[options->mode] : NULL;
}

static bool is_complete(const struct luge_xray_impl *impl)
{
	return impl->init && impl->finalize && impl->handler && impl->flush;
}

/* By its name, or by its implementation if it has none. */
static const struct mode *find(const struct mode *mode, const char *name,
			       const struct luge_xray_impl *impl)
{
	while (mode && (name ? !mode->name || strcmp(mode->name, name) != 0
			     : mode->name || memcmp(mode->impl, impl, sizeof(*impl)) != 0))
		mode = mode->next;
	return mode;
}

/* Returns the mode that is in the table afterwards, or NULL if there is no memory. */
static const struct mode *find_or_add(const char *name, const struct luge_xray_impl *impl,
				      bool *is_new)
{
	size_t name_bytes = name ? strlen(name) + 1 : 0;
	const struct mode *first = modes, *found = find(first, name, impl);
	struct added_mode *added = found ? NULL : luge_memory_map(sizeof(*added) + name_bytes);

	*is_new = false;
	if (!added)
		return found;
	added->impl = *impl;
	added->mode = (struct mode){first, name ? memcpy(added->name, name, name_bytes) : NULL,
				    &added->impl};
	while (!atomic_compare_exchange_strong(&modes, &added->mode.next, &added->mode)) {
		found = find(added->mode.next, name, impl);
		if (found) {
			luge_memory_unmap(added, sizeof(*added) + name_bytes);
			return found;
		}
	}
	*is_new = true;
	return &added->mode;
}

static void install(const struct mode *mode)
{
	installed = mode;
	luge_xray_handler_set(LUGE_XRAY_CALL_HANDLER,
			      mode ? (luge_xray_handler *)mode->impl->handler : NULL);
	if (!mode)
		luge_xray_handler_set(LUGE_XRAY_ARGUMENT_HANDLER, NULL);
}

API(enum luge_xray_register_status, log_register_mode, const char *name, struct luge_xray_impl impl)
{
	bool is_new;

	if (!name || !is_complete(&impl) || !find_or_add(name, &impl, &is_new))
		return LUGE_XRAY_INCOMPLETE_IMPL;
	return is_new ? LUGE_XRAY_REGISTERED : LUGE_XRAY_DUPLICATE_MODE;
}

API(enum luge_xray_register_status, log_select_mode, const char *name)
{
	const struct mode *mode = name ? find(modes, name, NULL) : NULL;

	if (!mode)
		return LUGE_XRAY_MODE_NOT_FOUND;
	if (!mode->impl->handler)
		luge_xray_choose_mode(mode->name);
	selected = mode;
	install(mode);
	return LUGE_XRAY_REGISTERED;
}

static const char *selected_name(void)
{
	const struct mode *mode = resolve(selected);

	return mode ? mode->name : NULL;
}

API(const char *, log_get_current_mode, void)
{
	return selected_name();
}

API(void, set_log_impl, struct luge_xray_impl impl)
{
	bool is_new;

	if (!is_complete(&impl))
		selected = NULL;
	install(is_complete(&impl) ? find_or_add(NULL, &impl, &is_new) : NULL);
}

API(void, remove_log_impl, void)
{
	install(NULL);
}

static enum luge_xray_log_status init(size_t buffer_bytes, size_t buffer_count, void *config,
				      size_t config_bytes)
{
	const struct mode *mode = resolve(installed);
	enum luge_xray_log_status status;

	if (!mode)
		return LUGE_XRAY_LOG_UNINITIALIZED;
	luge_lock_acquire(&impl_lock);
	status = mode->impl->init(buffer_bytes, buffer_count, config, config_bytes);
	luge_lock_release(&impl_lock);
	return status;
}

static enum luge_xray_log_status init_mode(const char *name, const char *config,
					   size_t config_bytes)
{
	const char *current = selected_name();

	if (!name || !config || !current || strcmp(current, name) != 0)
		return LUGE_XRAY_LOG_UNINITIALIZED;
	return init(0, 0, (void *)config, config_bytes);
}

API(enum luge_xray_log_status, log_init, size_t buffer_bytes, size_t buffer_count, void *config,
    size_t config_bytes)
{
	return init(buffer_bytes, buffer_count, config, config_bytes);
}

API(enum luge_xray_log_status, log_init_mode, const char *name, const char *config)
{
	return init_mode(name, config, 0);
}

API(enum luge_xray_log_status, log_init_mode_bin, const char *name, const char *config,
    size_t config_bytes)
{
	return init_mode(name, config, config_bytes);
}

API(enum luge_xray_log_status, log_finalize, void)
{
	const struct mode *mode = resolve(installed);
	enum luge_xray_log_status status;

	if (!mode)
		return LUGE_XRAY_LOG_UNINITIALIZED;
	luge_lock_acquire(&impl_lock);
	status = mode->impl->finalize();
	luge_lock_release(&impl_lock);
	return status;
}

API(enum luge_xray_flush_status, log_flushLog, void)
{
	const struct mode *mode = resolve(installed);
	enum luge_xray_flush_status status;

	if (!mode)
		return LUGE_XRAY_NOT_FLUSHING;
	luge_lock_acquire(&impl_lock);
	status = mode->impl->flush();
	luge_lock_release(&impl_lock);
	return status;
}

API(void, log_set_buffer_iterator, luge_xray_iterator *iterator)
{
	luge_xray_buffer_iterator = iterator;
}

API(void, log_remove_buffer_iterator, void)
{
	luge_xray_buffer_iterator = NULL;
}

API(enum luge_xray_flush_status, log_process_buffers,
    void (*process)(const char *mode, struct luge_xray_buffer buffer))
{
	luge_xray_iterator *next = luge_xray_buffer_iterator;
	struct luge_xray_buffer buffer = {0};
	const char *name = selected_name();

	if (!resolve(installed))
		return LUGE_XRAY_NOT_FLUSHING;
	while (next && (buffer = next(buffer)).data)
		process(name, buffer);
	return LUGE_XRAY_FLUSHED;
}
