/*
 * Runs the program that it is linked into under LLVM's flight data recorder, which the environment
 * alone can neither start nor flush. XRAY_FDR_OPTIONS configures it.
 */
#include <stdio.h>
#include <unistd.h>

/* LLVM's headers for these do not compile as C. */
int __xray_log_select_mode(const char *mode);
int __xray_log_init_mode(const char *mode, const char *options);
int __xray_patch(void);
int __xray_log_finalize(void);
int __xray_log_flushLog(void);

enum {
	MODE_SELECTED = 0,
	PATCHED = 1,
	LOG_INITIALIZED = 2,
	LOG_FINALIZED = 4,
	LOG_FLUSHED = 2,
};

static void expect(int status, int expected, const char *step)
{
	if (status != expected) {
		fprintf(stderr, "fdr: %s gave status %d\n", step, status);
		_exit(1);
	}
}

/* Linked with --wrap=main: a constructor could run before the one that registers the mode. */
int __real_main(int argc, char **argv);

int __wrap_main(int argc, char **argv)
{
	int status;

	expect(__xray_log_select_mode("xray-fdr"), MODE_SELECTED, "selecting the mode");
	expect(__xray_log_init_mode("xray-fdr", ""), LOG_INITIALIZED, "starting the log");
	expect(__xray_patch(), PATCHED, "patching");
	status = __real_main(argc, argv);
	expect(__xray_log_finalize(), LOG_FINALIZED, "ending the log");
	expect(__xray_log_flushLog(), LOG_FLUSHED, "flushing the log");
	return status;
}
