/* Counts and profiles as the chunk of a file that nothing will add to, with a checksum. */
#pragma once

#include "base/bytes.h"
#include "calls/profile.h"
#include "format/layout.h"

/* `offset` is where `out` begins in the file. It exits if a profile is too large. */
void luge_put_profile(struct luge_bytes *out, uint64_t offset, enum luge_mode mode,
		      const struct luge_profile *profile);
