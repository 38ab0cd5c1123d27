#include "attach/renewal.h"

#include <string.h>

#include "attach/remnants.h"
#include "base/lasting.h"
#include "elf/image.h"
#include "modules/registry.h"
#include "modules/restoring.h"
#include "os/ledger.h"
#include "os/memory.h"
#include "record/recorder.h"
#include "record/section.h"

/* The linker defines these around the list. */
extern LUGE_HIDDEN struct luge_lasting lasting_begin[] __asm__("__start_luge_lasting");
extern LUGE_HIDDEN struct luge_lasting lasting_end[] __asm__("__stop_luge_lasting");

/* The C++ ABI's way to withdraw all that an object has registered, as dlclose() would. */
extern LUGE_HIDDEN void *own_handle __asm__("__dso_handle");
void withdraw_registrations(void *handle) __asm__("__cxa_finalize");

#define SEGMENTS_MAX 4

/* The agent's variables in one writable segment, and a copy from before it first started. */
struct variables {
	char *low;
	char *high;
	char *original;
};

static struct variables segments[SEGMENTS_MAX];
LUGE_LASTING(segments);
static void *ledger;
LUGE_LASTING(ledger);

/* Most pages are zeros on both sides, and take no memory unless they are written. */
static void copy_changes(char *to, const char *from, size_t bytes)
{
	for (size_t done = 0; done < bytes; done += luge_page_bytes()) {
		size_t piece = LUGE_MIN(bytes - done, luge_page_bytes());

		if (memcmp(to + done, from + done, piece) != 0)
			memcpy(to + done, from + done, piece);
	}
}

static bool keep_original(struct variables *variables)
{
	size_t bytes = (size_t)(variables->high - variables->low);

	if (!variables->original)
		variables->original = luge_memory_map(bytes);
	if (variables->original)
		copy_changes(variables->original, variables->low, bytes);
	return variables->original;
}

/* The part that the loader makes read-only comes first. */
bool luge_renewal_init(void)
{
	struct luge_image agent = luge_image_at((const void *)luge_renew);
	const ElfW(Phdr) *relro = luge_image_segment(&agent, PT_GNU_RELRO);
	size_t count = 0;

	for (size_t i = 0; i < agent.segment_count; i++) {
		const ElfW(Phdr) *segment = &agent.segments[i];
		uint64_t low =
			LUGE_MAX(segment->p_vaddr, relro ? relro->p_vaddr + relro->p_memsz : 0);
		uint64_t high = segment->p_vaddr + segment->p_memsz;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) || low >= high)
			continue;
		if (count == SEGMENTS_MAX)
			return false;
		segments[count].low = (char *)luge_image_code_at(&agent, low);
		segments[count].high = (char *)luge_image_code_at(&agent, high);
		if (!keep_original(&segments[count++]))
			return false;
	}
	if (!ledger) {
		ledger = luge_memory_map(LUGE_LEDGER_BYTES);
		luge_ledger_open(ledger);
	}
	return ledger;
}

/* The first lasting variable in a range, or an empty one at its end. */
static struct luge_lasting next_lasting(const char *from, const char *end)
{
	struct luge_lasting next = {end, 0};

	for (const struct luge_lasting *lasting = lasting_begin; lasting < lasting_end; lasting++) {
		if ((uintptr_t)lasting->address >= (uintptr_t)from &&
		    (uintptr_t)lasting->address < (uintptr_t)next.address)
			next = *lasting;
	}
	return next;
}

/* Other threads may be using the lasting ones, so those are never written. */
static void reset(const struct variables *variables)
{
	for (char *from = variables->low; from < variables->high;) {
		struct luge_lasting lasting = next_lasting(from, variables->high);
		size_t bytes = (uintptr_t)lasting.address - (uintptr_t)from;

		copy_changes(from, variables->original + (from - variables->low), bytes);
		from += bytes + lasting.bytes;
	}
}

void luge_renewal_withdraw_handlers(void)
{
	withdraw_registrations(&own_handle);
	luge_recorder_withdraw();
}

static void clear_bodies(struct luge_module *module, const char *path,
			 const struct luge_image *image, void *context)
{
	(void)path;
	(void)context;
	luge_restoring_clear_bodies(module, image);
}

static bool restore_code(void)
{
	struct luge_agent_section section;
	bool is_restored;

	luge_agent_enter(&section);
	luge_registry_lock();
	is_restored = luge_registry_restore_code(false);
	if (is_restored)
		luge_registry_each_module(clear_bodies, NULL);
	luge_registry_unlock();
	luge_agent_leave(&section);
	return is_restored;
}

static void unmap(struct luge_pages pages)
{
	luge_memory_unmap(pages.address, pages.bytes);
}

bool luge_renew(void)
{
	if (!restore_code())
		return false;
	luge_remnants_keep();
	luge_ledger_each(unmap);
	for (size_t i = 0; i < SEGMENTS_MAX && segments[i].low; i++)
		reset(&segments[i]);
	return true;
}
