/*
 * For programs that want to take part in their own tracing. There is nothing to link: each call
 * finds the agent if it is preloaded, and otherwise does nothing. Before glibc 2.34, link with
 * -ldl.
 *
 * The first call in each source file uses dlsym(). After that, all are safe in a signal handler.
 * None changes errno. Those that return int give 0, or a negative errno value; it is -ENOSYS when
 * there is no agent, or it is not tracing this process.
 */
#ifndef LUGE_H
#define LUGE_H

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

#ifdef __cplusplus
#define LUGE_API_CAST(type, value) static_cast<type>(value)
extern "C" {
#else
#define LUGE_API_CAST(type, value) ((type)(value))
#endif

/* Keeps these functions out of the program's own call tree. */
#ifdef __clang__
#define LUGE_API_INLINE static __inline__ __attribute__((unused, xray_never_instrument))
#else
#define LUGE_API_INLINE static __inline__ __attribute__((unused, no_instrument_function))
#endif

/* The agent exports one of these as `luge_api`. Later versions only add to its end. */
struct luge_api {
	size_t size;
	int (*start)(void);
	int (*stop)(void);
	int (*snapshot)(void);
	void (*mark)(const char *text);
};

LUGE_API_INLINE const struct luge_api *luge_find_api(void)
{
	static const struct luge_api absent = {0, NULL, NULL, NULL, NULL};
	static const struct luge_api *cached;
	const struct luge_api *api = __atomic_load_n(&cached, __ATOMIC_RELAXED);

	if (!api) {
		int saved_errno = errno;

		/* A null handle is RTLD_DEFAULT, which needs _GNU_SOURCE to be named. */
		api = LUGE_API_CAST(const struct luge_api *, dlsym(NULL, "luge_api"));
		if (!api) {
			dlerror();
			api = &absent;
		}
		__atomic_store_n(&cached, api, __ATOMIC_RELAXED);
		errno = saved_errno;
	}
	return api;
}

/*
 * Patches the sleds of the selected functions, for all threads. See LUGE_START. This and
 * luge_stop() give -EBUSY if another thread stays in fork() or dlopen() for half a second.
 */
LUGE_API_INLINE int luge_start(void)
{
	const struct luge_api *api = luge_find_api();

	return api->start ? api->start() : -ENOSYS;
}

/* Stops recording: switches every sled off. */
LUGE_API_INLINE int luge_stop(void)
{
	const struct luge_api *api = luge_find_api();

	return api->stop ? api->stop() : -ENOSYS;
}

/* Writes every thread's history beside the ring, and waits for it. -ENOTSUP outside ring mode. */
LUGE_API_INLINE int luge_snapshot(void)
{
	const struct luge_api *api = luge_find_api();

	return api->snapshot ? api->snapshot() : -ENOSYS;
}

/* Puts the first 256 bytes of a text on the calling thread's timeline, unless stopped. */
LUGE_API_INLINE void luge_mark(const char *text)
{
	const struct luge_api *api = luge_find_api();

	if (api->mark)
		api->mark(text);
}

/*
 * clang has these two as builtins. Under gcc each leaves a comment, which becomes an event sled in
 * a build with the flags of `luge cflags gcc`. In any other build they do nothing.
 */
#if !defined __clang__ && !defined __xray_customevent && !defined __xray_typedevent
LUGE_API_INLINE __attribute__((always_inline)) void __xray_customevent(const char *payload,
								       size_t bytes)
{
#ifdef __x86_64__
	__asm__ __volatile__("# luge: custom event" : : "D"(payload), "S"(bytes) : "memory");
#else
	(void)payload;
	(void)bytes;
#endif
}

LUGE_API_INLINE __attribute__((always_inline)) void
__xray_typedevent(size_t type, const char *payload, size_t bytes)
{
#ifdef __x86_64__
	__asm__ __volatile__("# luge: typed event"
			     :
			     : "D"(type), "S"(payload), "d"(bytes)
			     : "memory");
#else
	(void)type;
	(void)payload;
	(void)bytes;
#endif
}
#endif

#ifdef __cplusplus
}
#endif

#undef LUGE_API_CAST
#undef LUGE_API_INLINE

#endif
