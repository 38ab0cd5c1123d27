/*
 * An echo server on the loopback interface, with epoll, and a client in another thread that waits
 * for each reply. Only the server is traced. Usage: echo REQUESTS.
 */
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
	MESSAGE_BYTES = 64
};

static struct sockaddr_in address = {.sin_family = AF_INET};
static long requests, echoed_bytes;

static __attribute__((xray_never_instrument)) void *run_client(void *unused)
{
	char message[MESSAGE_BYTES] = "hello";
	int server = socket(AF_INET, SOCK_STREAM, 0);

	if (server < 0 || connect(server, (struct sockaddr *)&address, sizeof(address)) < 0)
		err(1, "connect");
	for (long i = 0; i < requests; i++) {
		if (write(server, message, sizeof(message)) < 0 ||
		    recv(server, message, sizeof(message), MSG_WAITALL) < 0)
			err(1, "request");
	}
	close(server);
	return unused;
}

static __attribute__((noinline)) bool echo(int client)
{
	char message[MESSAGE_BYTES];
	ssize_t bytes = read(client, message, sizeof(message));

	if (bytes < 0 || write(client, message, (size_t)bytes) != bytes)
		err(1, "echo");
	echoed_bytes += bytes;
	return bytes;
}

static __attribute__((noinline)) void serve(int client)
{
	struct epoll_event event = {.events = EPOLLIN, .data.fd = client};
	int events = epoll_create1(0);

	if (epoll_ctl(events, EPOLL_CTL_ADD, client, &event) < 0 ||
	    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0)
		err(1, "client");
	while (epoll_wait(events, &event, 1, -1) == 1 && echo(event.data.fd))
		;
}

int main(int argc, char **argv)
{
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t length = sizeof(address);
	pthread_t client;

	if (argc != 2)
		errx(2, "usage: echo REQUESTS");
	requests = strtol(argv[1], NULL, 10);
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, length) < 0 ||
	    listen(listener, 1) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &length) < 0 ||
	    pthread_create(&client, NULL, run_client, NULL))
		err(1, "cannot start");
	serve(accept(listener, NULL, NULL));
	pthread_join(client, NULL);
	printf("%ld\n", echoed_bytes);
	return 0;
}
