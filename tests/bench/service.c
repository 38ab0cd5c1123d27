/*
 * A loopback server with a thread for each connection. It prints its port. A request is a line of
 * JavaScript, and the answer is its value. These lines are commands instead:
 *   save           forks a child that encodes the state
 *   checkpoint MS  has another thread hold the interpreter's lock for that long
 *   quit
 */
#include <duktape.h>
#include <err.h>
#include <netinet/in.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_APART __attribute__((noinline))

enum {
	LINE_BYTES = 1024,
};

static pthread_mutex_t interpreter_lock = PTHREAD_MUTEX_INITIALIZER;
static duk_context *interpreter;
static sem_t has_lock;
static long checkpoint_ms;

static void start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument) || pthread_detach(thread))
		errx(1, "cannot start a thread");
}

KEPT_APART void handle_request(const char *script, char *answer)
{
	pthread_mutex_lock(&interpreter_lock);
	duk_peval_string(interpreter, script);
	snprintf(answer, LINE_BYTES, "%s\n", duk_safe_to_string(interpreter, -1));
	duk_pop(interpreter);
	pthread_mutex_unlock(&interpreter_lock);
}

static KEPT_APART void *checkpoint(void *unused)
{
	pthread_mutex_lock(&interpreter_lock);
	sem_post(&has_lock);
	usleep((useconds_t)checkpoint_ms * 1000);
	pthread_mutex_unlock(&interpreter_lock);
	return unused;
}

static KEPT_APART void save(void)
{
	pid_t child;

	pthread_mutex_lock(&interpreter_lock);
	child = fork();
	if (!child)
		_exit(duk_peval_string(interpreter, "JSON.stringify(state)"));
	pthread_mutex_unlock(&interpreter_lock);
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		err(1, "cannot save");
}

static void obey(const char *line, char *answer)
{
	if (!strcmp(line, "quit\n"))
		exit(0);
	if (!strcmp(line, "save\n")) {
		save();
	} else if (!strncmp(line, "checkpoint ", strlen("checkpoint "))) {
		checkpoint_ms = strtol(strchr(line, ' '), NULL, 10);
		start_thread(checkpoint, NULL);
		sem_wait(&has_lock);
	} else {
		handle_request(line, answer);
	}
}

static void *serve(void *client)
{
	char line[LINE_BYTES];

	while (fgets(line, sizeof(line), client)) {
		char answer[LINE_BYTES] = "\n";

		obey(line, answer);
		if (write(fileno(client), answer, strlen(answer)) < 0)
			break;
	}
	fclose(client);
	return NULL;
}

int main(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t length = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	interpreter = duk_create_heap_default();
	if (!interpreter || sem_init(&has_lock, 0, 0) || listener < 0 ||
	    bind(listener, (struct sockaddr *)&address, length) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &length))
		err(1, "cannot start");
	printf("%d\n", ntohs(address.sin_port));
	fflush(stdout);
	for (;;) {
		int connection = accept(listener, NULL, NULL);
		FILE *client = connection < 0 ? NULL : fdopen(connection, "r");

		if (!client)
			err(1, "cannot accept");
		start_thread(serve, client);
	}
}
