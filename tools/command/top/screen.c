#include "command/top/screen.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include "lib/util/now.h"

/* The alternate screen, the cursor, and the wrapping of long lines. */
#define TAKE_SEQUENCE "\033[?1049h\033[?25l\033[?7l"
#define GIVE_BACK_SEQUENCE "\033[0m\033[?7h\033[?25h\033[?1049l"
#define CLEAR_SEQUENCE "\033[H\033[J"

enum {
	DEFAULT_LINES = 24
};

/* Signal handlers use `screen`, so other code changes it only while their signals are blocked. */
static struct {
	volatile sig_atomic_t is_taken;
	volatile sig_atomic_t needs_redraw;
	struct termios modes; /* as they were */
	sigset_t handled;
	sigset_t usual_mask;
	int real_errors;
	int held_errors;
	char frame[1 << 16]; /* so that one write draws it all, and nothing flickers */
} screen;

static void write_all(int fd, const char *data, size_t bytes)
{
	for (ssize_t done; bytes && (done = write(fd, data, bytes)) > 0; bytes -= (size_t)done)
		data += done;
}

static void release_errors(void)
{
	char text[512];

	if (screen.held_errors < 0)
		return;
	dup2(screen.real_errors, STDERR_FILENO);
	lseek(screen.held_errors, 0, SEEK_SET);
	for (ssize_t bytes; (bytes = read(screen.held_errors, text, sizeof(text))) > 0;)
		write_all(STDERR_FILENO, text, (size_t)bytes);
	close(screen.held_errors);
	close(screen.real_errors);
}

static void take(void)
{
	struct termios modes;

	tcgetattr(STDOUT_FILENO, &screen.modes);
	modes = screen.modes;
	modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	modes.c_cc[VMIN] = 1;
	modes.c_cc[VTIME] = 0;
	tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
	write_all(STDOUT_FILENO, TAKE_SEQUENCE, strlen(TAKE_SEQUENCE));
	screen.real_errors = dup(STDERR_FILENO);
	screen.held_errors = screen.real_errors < 0 ? -1 : memfd_create("errors", MFD_CLOEXEC);
	if (screen.held_errors >= 0)
		dup2(screen.held_errors, STDERR_FILENO);
	screen.is_taken = true;
}

/* Async-signal-safe. */
static void give_back(void)
{
	if (!screen.is_taken)
		return;
	screen.is_taken = false;
	tcsetattr(STDOUT_FILENO, TCSANOW, &screen.modes);
	write_all(STDOUT_FILENO, GIVE_BACK_SEQUENCE, strlen(GIVE_BACK_SEQUENCE));
	release_errors();
}

static void block_signals(void)
{
	sigprocmask(SIG_BLOCK, &screen.handled, NULL);
}

static void unblock_signals(void)
{
	sigprocmask(SIG_SETMASK, &screen.usual_mask, NULL);
}

/* Lets the signal take its default action. Returns only if that is to stop the command. */
static void reraise(int number)
{
	struct sigaction handler;
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &handler);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
	sigaction(number, &handler, NULL);
}

static void on_signal(int number)
{
	int saved_errno = errno;

	if (number != SIGWINCH && number != SIGCONT) {
		give_back();
		reraise(number);
	}
	screen.needs_redraw = true;
	errno = saved_errno;
}

static void handle_signals(void)
{
	static const int numbers[] = {SIGWINCH, SIGCONT, SIGTSTP, SIGINT,  SIGQUIT, SIGTERM,
				      SIGHUP,   SIGABRT, SIGBUS,  SIGSEGV, SIGFPE,  SIGILL};
	struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

	sigprocmask(SIG_BLOCK, NULL, &screen.usual_mask);
	sigemptyset(&screen.handled);
	for (size_t i = 0; i < LUGE_COUNT_OF(numbers); i++)
		sigaddset(&screen.handled, numbers[i]);
	action.sa_mask = screen.handled;
	for (size_t i = 0; i < LUGE_COUNT_OF(numbers); i++) {
		struct sigaction inherited;

		if (!sigaction(numbers[i], NULL, &inherited) && inherited.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
	}
}

bool luge_screen_open(void)
{
	const char *term = getenv("TERM");

	if (!isatty(STDOUT_FILENO) || (term && !strcmp(term, "dumb")))
		return false;
	/* COLUMNS would go stale when the terminal is resized. */
	unsetenv("COLUMNS");
	setvbuf(stdout, screen.frame, _IOFBF, sizeof(screen.frame));
	handle_signals();
	atexit(luge_screen_close);
	return true;
}

void luge_screen_close(void)
{
	block_signals();
	give_back();
	unblock_signals();
}

size_t luge_screen_begin_frame(void)
{
	struct winsize size = {0};

	/* A background job stops here until it is in the foreground, and can still be killed. */
	while (!screen.is_taken && tcdrain(STDOUT_FILENO) < 0 && errno == EINTR)
		continue;
	block_signals();
	if (!screen.is_taken)
		take();
	screen.needs_redraw = false;
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	fputs(CLEAR_SEQUENCE, stdout);
	return size.ws_row ? size.ws_row : DEFAULT_LINES;
}

void luge_screen_end_frame(void)
{
	fflush(stdout);
	unblock_signals();
}

/* A key that sends an escape sequence, such as an arrow, must not be read as the letters in it. */
static int read_key(void)
{
	unsigned char key;

	if (read(STDIN_FILENO, &key, 1) != 1)
		return LUGE_SCREEN_GONE;
	if (key == '\033')
		tcflush(STDIN_FILENO, TCIFLUSH);
	return key;
}

int luge_screen_wait(uint64_t deadline_ns)
{
	struct pollfd keyboard = {.fd = isatty(STDIN_FILENO) ? STDIN_FILENO : -1, .events = POLLIN};
	uint64_t now_ns = luge_now_ns(CLOCK_MONOTONIC);
	uint64_t left_ns = deadline_ns - LUGE_MIN(deadline_ns, now_ns);
	struct timespec left = {.tv_sec = (time_t)(left_ns / LUGE_NS_PER_SECOND),
				.tv_nsec = (long)(left_ns % LUGE_NS_PER_SECOND)};
	int ready;

	if (!isatty(STDOUT_FILENO))
		return LUGE_SCREEN_GONE;
	/* Blocked until ppoll() waits, so that no signal falls between the check and the wait. */
	block_signals();
	ready = screen.needs_redraw ? -1 : ppoll(&keyboard, 1, &left, &screen.usual_mask);
	unblock_signals();
	if (ready < 0)
		return LUGE_SCREEN_REDRAW;
	return ready ? read_key() : LUGE_SCREEN_TIMEOUT;
}
