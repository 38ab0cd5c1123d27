/* Starts and stops recording while something is in the agent's way. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/membarrier.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "processes/scenario.h"

enum {
	SUCCESS = 1,
	FAILED = 3,
	HEAD_BYTES = 2,
	SLED_BYTES = 11,
};

/* An entry of the sled map. Each address is relative to its field. */
struct __attribute__((packed)) sled {
	intptr_t address, function;
	uint8_t kind, rest[2 * sizeof(void *) - 1];
};

extern const struct sled __start_xray_instr_map[], __stop_xray_instr_map[];

int __xray_patch(void), __xray_unpatch(void), __xray_unpatch_function(int);
uintptr_t __xray_function_address(int);

LEAF(victim)
LEAF(bystander)

TRACED static void jumper(void)
{
	victim();
}

TRACED static void outer(void)
{
	jumper();
	bystander();
	KEEP();
}

UNTRACED static uint8_t *sled_of_victim(const char *kind)
{
	const struct sled *sled = __start_xray_instr_map;

	while ((uintptr_t)sled + offsetof(struct sled, function) + sled->function !=
		       (uintptr_t)victim ||
	       sled->kind != !strcmp(kind, "exit"))
		CHECK(++sled < __stop_xray_instr_map);
	return (uint8_t *)sled + sled->address;
}

/* Sets a stand-in for a breakpoint, or takes it away. The function is not called in between. */
UNTRACED static void toggle_breakpoint(uint8_t *sled)
{
	uintptr_t bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
	uint8_t *page = sled - (uintptr_t)sled % bytes;

	CHECK(!mprotect(page, bytes, PROT_READ | PROT_WRITE | PROT_EXEC));
	*sled ^= 0x27;
	__builtin___clear_cache((char *)sled, (char *)sled + 1);
	CHECK(!mprotect(page, bytes, PROT_READ | PROT_EXEC));
}

UNTRACED static void start_over_breakpoint(uint8_t *sled)
{
	toggle_breakpoint(sled);
	CHECK(__xray_patch() == SUCCESS);
	toggle_breakpoint(sled);
	outer();
	CHECK(__xray_patch() == SUCCESS);
	outer();
}

UNTRACED static void first_start(char **arguments)
{
	start_over_breakpoint(sled_of_victim(arguments[0]));
}

UNTRACED static void restart(char **arguments)
{
	CHECK(__xray_patch() == SUCCESS && __xray_unpatch() == SUCCESS);
	start_over_breakpoint(sled_of_victim(arguments[0]));
}

UNTRACED static int unpatch_victim(void)
{
	int id = 1;

	while (__xray_function_address(id) != (uintptr_t)victim)
		CHECK(__xray_function_address(++id));
	return __xray_unpatch_function(id);
}

UNTRACED static void stop(char **arguments)
{
	uint8_t *sled = sled_of_victim(arguments[0]);

	toggle_breakpoint(sled);
	unpatch_victim();
	toggle_breakpoint(sled);
	outer();
	CHECK(unpatch_victim() == SUCCESS);
	outer();
}

UNTRACED static void stop_all(char **arguments)
{
	uint8_t *sled = sled_of_victim(arguments[0]);

	outer();
	toggle_breakpoint(sled);
	CHECK(__xray_unpatch() == SUCCESS);
	toggle_breakpoint(sled);
	CHECK(__xray_unpatch() == SUCCESS);
	outer();
}

/* Gives the calls with this value in this argument an action. Returns what seccomp() does. */
UNTRACED static int intercept(unsigned call, unsigned argument, unsigned value, unsigned action,
			      unsigned flags)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
}

/* Code stays executable while it is patched, so this stops only the change to an island. */
UNTRACED static void sealed_island(char **arguments)
{
	(void)arguments;
	CHECK(!intercept(SYS_mprotect, 2, PROT_READ | PROT_WRITE, SECCOMP_RET_ERRNO | EPERM, 0));
	CHECK(unpatch_victim() == FAILED);
	outer();
	CHECK(__xray_unpatch() == SUCCESS);
	outer();
}

static uint8_t idle_sled[SLED_BYTES];
static _Atomic int barriers_between_body_and_head;

UNTRACED static void *watch_barriers(void *listener)
{
	const uint8_t *sled = sled_of_victim("entry");

	for (;;) {
		struct seccomp_notif call = {0};
		struct seccomp_notif_resp reply = {.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};

		CHECK(!ioctl((int)(intptr_t)listener, SECCOMP_IOCTL_NOTIF_RECV, &call));
		barriers_between_body_and_head += !memcmp(sled, idle_sled, HEAD_BYTES) &&
						  memcmp(sled, idle_sled, SLED_BYTES) != 0;
		reply.id = call.id;
		CHECK(!ioctl((int)(intptr_t)listener, SECCOMP_IOCTL_NOTIF_SEND, &reply));
	}
}

UNTRACED static void serialised(char **arguments)
{
	intptr_t listener = intercept(SYS_membarrier, 0, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE,
				      SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);
	pthread_t watcher;

	(void)arguments;
	memcpy(idle_sled, sled_of_victim("entry"), SLED_BYTES);
	CHECK(listener >= 0 && !pthread_create(&watcher, NULL, watch_barriers, (void *)listener));
	CHECK(__xray_patch() == SUCCESS);
	CHECK(barriers_between_body_and_head);
	outer();
}

UNTRACED int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"first_start", first_start},
		{"restart", restart},
		{"stop", stop},
		{"stop_all", stop_all},
		{"sealed_island", sealed_island},
		{"serialised", serialised},
		{NULL, NULL},
	};

	CHECK(argc > 1);
	play(scenarios, argv);
}
