#include "platform/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "options/output_path.h"
#include "platform/system.h"

int luge_draft_name(const char *draft, const char *wanted, char path[PATH_MAX])
{
	int error = -EEXIST;

	memcpy(path, wanted, strlen(wanted) + 1);
	for (unsigned number = 1; error == -EEXIST; number++) {
		error = (int)LUGE_SYSCALL(renameat2, AT_FDCWD, draft, AT_FDCWD, path,
					  RENAME_NOREPLACE);
		/* Some network file systems have links, but not that flag. */
		if (error == -EINVAL)
			error = (int)LUGE_SYSCALL(linkat, AT_FDCWD, draft, AT_FDCWD, path, 0);
		if (error == -EEXIST && luge_output_number(wanted, number, path) < 0)
			error = -ENAMETOOLONG;
	}
	return error;
}
