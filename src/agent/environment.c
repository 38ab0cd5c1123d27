#include "agent/environment.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "modules/object_file.h"
#include "options/settings.h"
#include "os/memory.h"

static const char preload[] = "LD_PRELOAD=";
static const char asan_options[] = "ASAN_OPTIONS=";
/* Its value is the child's own LD_PRELOAD entry, if it has one. */
static const char marker[] = "_LUGE_CARRIED=";

/* Copies, since a program that sets its title overwrites the originals. */
static struct {
	const char *agent_path;
	const char *settings; /* terminated entries, and then an empty one */
	size_t setting_count;
} own;

static const char *value_of(const char *entry, const char *name_and_sign, size_t length)
{
	return strncmp(entry, name_and_sign, length) ? NULL : entry + length;
}

static bool is_named(const char *entry, const char *name_and_sign)
{
	return value_of(entry, name_and_sign, strlen(name_and_sign));
}

/* The place of the last entry with the same name as this one, as the loader takes it; or NULL. */
static char *const *find(char *const *entries, const char *like)
{
	size_t length = strcspn(like, "=") + 1;
	char *const *found = NULL;

	for (; entries && *entries; entries++)
		found = value_of(*entries, like, length) ? entries : found;
	return found;
}

static const char *find_value(char *const *entries, const char *name_and_sign)
{
	char *const *found = find(entries, name_and_sign);

	return found ? *found + strlen(name_and_sign) : NULL;
}

/* By its file name, since a path can have many spellings. */
static bool lists_library(const char *list, const char *path)
{
	const char *name = luge_base_name(path);

	while (list && *list) {
		const char *end = list + strcspn(list, ": ");
		const char *slash = memrchr(list, '/', (size_t)(end - list));
		const char *item = slash ? slash + 1 : list;

		if ((size_t)(end - item) == strlen(name) && !memcmp(item, name, strlen(name)))
			return true;
		list = end + (*end != '\0');
	}
	return false;
}

static void remember(const char *agent_name)
{
	size_t bytes = PATH_MAX + 1;
	char *path, *next;

	for (char **entry = environ; *entry; entry++)
		bytes += luge_settings_owns(*entry) ? strlen(*entry) + 1 : 0;
	path = luge_memory_map(bytes);
	if (!path)
		return;
	luge_object_path(agent_name, path);
	own.settings = next = path + strlen(path) + 1;
	for (char **entry = environ; *entry; entry++) {
		if (luge_settings_owns(*entry)) {
			next = stpcpy(next, *entry) + 1;
			own.setting_count++;
		}
	}
	own.agent_path = path;
}

/* Nothing moves, so a program can still walk from `environ` to the auxiliary vector. */
static void hide_carried(void)
{
	char **entry = environ;
	char **extended;

	while (*entry && (luge_settings_owns(*entry) || is_named(*entry, preload) ||
			  is_named(*entry, asan_options)))
		entry++;
	if (!*entry || !is_named(*entry, marker))
		return;
	environ = entry + 1;
	extended = (char **)find(environ, preload);
	if (extended && is_named(*entry + strlen(marker), preload))
		*extended = *entry + strlen(marker);
}

void luge_environment_init(void)
{
	Dl_info agent;

	if (dladdr((const void *)luge_environment_init, &agent) &&
	    lists_library(find_value(environ, preload), agent.dli_fname))
		remember(agent.dli_fname);
	hide_carried();
}

const char *luge_environment_agent_path(void)
{
	return own.agent_path;
}

/* A child that has the agent and some settings has been set up on purpose. */
static bool needs_carrying(char *const *given)
{
	const char *libraries = find_value(given, preload);

	if (!own.agent_path || (libraries && !*libraries))
		return false;
	if (!lists_library(libraries, own.agent_path))
		return true;
	for (; *given; given++) {
		if (luge_settings_owns(*given))
			return false;
	}
	return own.setting_count;
}

/* The settings, and then LD_PRELOAD, ASAN_OPTIONS, the marker, the given entries and a NULL. */
static size_t count_entries(char *const *given)
{
	size_t count = own.setting_count + 4;

	for (; given && *given; given++)
		count++;
	return count;
}

static size_t value_length(char *const *given, const char *name_and_sign)
{
	const char *value = find_value(given, name_and_sign);

	return value ? strlen(value) : 0;
}

size_t luge_environment_carry_bytes(char *const *given)
{
	if (!needs_carrying(given))
		return 0;
	/* Each sizeof has a spare byte, for a colon or a terminator. */
	return count_entries(given) * sizeof(char *) + sizeof(marker) + sizeof(asan_options) +
	       sizeof(LUGE_ASAN_OPTION) + value_length(given, asan_options) +
	       2 * (sizeof(preload) + value_length(given, preload)) + strlen(own.agent_path);
}

/* Writes an entry whose value is two lists, either of which may be NULL, and moves past it. */
static char *put_entry(char **text, const char *name_and_sign, const char *first,
		       const char *second)
{
	char *entry = *text;
	char *end = stpcpy(stpcpy(entry, name_and_sign), first ? first : "");

	if (second)
		end = stpcpy(stpcpy(end, first ? ":" : ""), second);
	*text = end + 1;
	return entry;
}

char **luge_environment_carry(char *const *given, void *memory)
{
	char *const *given_preload = find(given, preload);
	const char *libraries = find_value(given, preload);
	char **next = memory;
	char *text = (char *)(next + count_entries(given));
	char *with_agent =
		put_entry(&text, preload, libraries,
			  lists_library(libraries, own.agent_path) ? NULL : own.agent_path);

	for (const char *setting = own.settings; *setting; setting += strlen(setting) + 1) {
		if (!find(given, setting))
			*next++ = (char *)setting;
	}
	/* ASan takes the first entry of a name, and the loader the last. */
	*next++ = put_entry(&text, asan_options, LUGE_ASAN_OPTION, find_value(given, asan_options));
	if (!given_preload)
		*next++ = with_agent;
	*next++ = put_entry(&text, marker, given_preload ? *given_preload : NULL, NULL);
	for (; given && *given; given++)
		*next++ = given == given_preload ? with_agent : *given;
	*next = NULL;
	return memory;
}
