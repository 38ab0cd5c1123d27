#include "record/workspace.h"

#include <errno.h>

void luge_workspace_callback(void *argument)
{
	struct luge_workspace *workspace = argument;
	int saved_errno = errno;

	if (!workspace->scratch.packer)
		workspace->scratch.packer = luge_packer_init(workspace + 1);
	workspace->callback(workspace->context);
	errno = saved_errno;
}
