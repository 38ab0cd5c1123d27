#include "lib/inject/stack.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

#define FRAMES_MAX 20000

static int find_elf(Dwfl_Module *module, void **object, const char *name, Dwarf_Addr low,
		    char **path, Elf **elf)
{
	const struct luge_image *image = &((const struct luge_object *)*object)->file.image;

	(void)module;
	(void)name;
	(void)low;
	(void)path;
	*elf = elf_memory((char *)image->file, image->file_bytes);
	return -1;
}

/* A thread is being held, so there is no time to look for debug files. */
static int find_no_debug_file(Dwfl_Module *module, void **object, const char *name, Dwarf_Addr low,
			      const char *path, const char *link, GElf_Word checksum, char **found)
{
	(void)module;
	(void)object;
	(void)name;
	(void)low;
	(void)path;
	(void)link;
	(void)checksum;
	(void)found;
	return -1;
}

static pid_t list_no_thread(Dwfl *session, void *reader, void **thread)
{
	(void)session;
	(void)reader;
	(void)thread;
	return 0;
}

static bool get_thread(Dwfl *session, pid_t tid, void *reader, void **thread)
{
	(void)session;
	(void)tid;
	*thread = reader;
	return true;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
	const struct luge_stack_reader *reader = context;

	(void)session;
	return luge_process_read(reader->stop->process, address, word, sizeof(*word));
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	const struct user_regs_struct *r = &((struct luge_stack_reader *)context)->stop->registers;
	/* As DWARF numbers them. */
	const Dwarf_Word values[] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
				     r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
				     r->r12, r->r13, r->r14, r->r15, r->rip};

	return dwfl_thread_state_registers(thread, 0, LUGE_COUNT_OF(values), values);
}

void luge_stack_reader_open(struct luge_stack_reader *reader, const struct luge_objects *objects)
{
	static const Dwfl_Callbacks files = {.find_elf = find_elf,
					     .find_debuginfo = find_no_debug_file};
	static const Dwfl_Thread_Callbacks threads = {.next_thread = list_no_thread,
						      .get_thread = get_thread,
						      .memory_read = read_word,
						      .set_initial_registers = set_registers};

	*reader = (struct luge_stack_reader){
		objects, luge_check_alloc(dwfl_begin(&files)), NULL, {0}};
	for (size_t i = 0; i < objects->all.count; i++) {
		struct luge_object *object = &objects->all.items[i];
		Dwfl_Module *module =
			dwfl_report_module(reader->session, "", object->low, object->high);
		void **context;

		dwfl_module_info(luge_check_alloc(module), &context, NULL, NULL, NULL, NULL, NULL,
				 NULL);
		*context = object;
	}
	dwfl_report_end(reader->session, NULL, NULL);
	/* If this fails, no stack has any frame. */
	dwfl_attach_state(reader->session, NULL, 1, &threads, reader);
}

void luge_stack_reader_close(struct luge_stack_reader *reader)
{
	dwfl_end(reader->session);
	free(reader->frames.items);
}

static int add_frame(Dwfl_Frame *state, void *context)
{
	struct luge_stack_reader *reader = context;
	struct luge_stack_frame frame;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(state, &pc, &frame.is_interrupted))
		return DWARF_CB_ABORT;
	frame.pc = pc - !frame.is_interrupted;
	frame.object = luge_objects_at(reader->objects, frame.pc);
	*LUGE_PUSH(&reader->frames) = frame;
	return reader->frames.count < FRAMES_MAX ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void luge_stack_read(struct luge_stack_reader *reader, const struct luge_stop *stop)
{
	reader->stop = stop;
	reader->frames.count = 0;
	dwfl_getthread_frames(reader->session, stop->tid, add_frame, reader);
}

const char *luge_stack_symbol(const struct luge_stack_reader *reader,
			      const struct luge_stack_frame *frame)
{
	Dwfl_Module *module = dwfl_addrmodule(reader->session, frame->pc);

	return module ? dwfl_module_addrname(module, frame->pc) : NULL;
}
