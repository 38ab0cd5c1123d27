/*
 * A loopback server and its client. Of 100,000 requests, one makes the server rebuild its index,
 * which takes 300 ms.
 */
#include <arpa/inet.h>
#include <pthread.h>
#include <sys/socket.h>

#include "check.h"

enum {
	REQUESTS = 100000,
	SLOW_REQUEST = 70000,
	BATCH = 50,
};

static struct sockaddr_in address = {.sin_family = AF_INET};

TRACED void rebuild_index(void)
{
	usleep(300000);
	KEEP();
}

TRACED int look_up(int key)
{
	if (key == SLOW_REQUEST)
		rebuild_index();
	KEEP();
	return key * 2;
}

TRACED int handle_request(int request)
{
	int value = look_up(request);

	KEEP();
	return value + 1;
}

TRACED static void *serve(void *listener)
{
	int connection = accept(*(int *)listener, NULL, NULL);
	int batch[BATCH];

	CHECK(connection >= 0);
	while (recv(connection, batch, sizeof(batch), MSG_WAITALL) == sizeof(batch)) {
		for (int i = 0; i < BATCH; i++)
			batch[i] = handle_request(batch[i]);
		CHECK(send(connection, batch, sizeof(batch), 0) == sizeof(batch));
	}
	return NULL;
}

int main(void)
{
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t length = sizeof(address);
	pthread_t server;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	CHECK(listener >= 0 && client >= 0);
	CHECK(!bind(listener, (struct sockaddr *)&address, length) && !listen(listener, 1));
	CHECK(!getsockname(listener, (struct sockaddr *)&address, &length));
	CHECK(!pthread_create(&server, NULL, serve, &listener));
	CHECK(!connect(client, (struct sockaddr *)&address, length));
	for (int first = 0; first < REQUESTS; first += BATCH) {
		int batch[BATCH];

		for (int i = 0; i < BATCH; i++)
			batch[i] = first + i;
		CHECK(send(client, batch, sizeof(batch), 0) == sizeof(batch));
		CHECK(recv(client, batch, sizeof(batch), MSG_WAITALL) == sizeof(batch));
		for (int i = 0; i < BATCH; i++)
			CHECK(batch[i] == (first + i) * 2 + 1);
	}
	close(client);
	CHECK(!pthread_join(server, NULL));
	puts("ok");
}
