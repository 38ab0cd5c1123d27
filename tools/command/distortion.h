/* The warning that the tracer's cost makes times mislead, and the command that fixes it. */
#pragma once

#include "command/session.h"
#include "lib/analysis/distortion.h"

#define LUGE_BUDGET_ADVICE "--budget 5%"

/* Both are NULL if there is no distortion. */
struct luge_distortion_warning {
	char *text; /* a sentence that leads up to the command */
	char *fix;
	unsigned percent;
};

/* Call it after the read that the distortion was found in. */
struct luge_distortion_warning luge_distortion_warning_of(const struct luge_session *session,
							  struct luge_distortion distortion);
void luge_distortion_warning_release(struct luge_distortion_warning *warning);

/* Each does nothing if there is no distortion. This one begins a document's text. */
void luge_distortion_warning_add_text(const struct luge_distortion_warning *warning,
				      struct luge_document *document);
/* On standard error. */
void luge_distortion_warning_say(const struct luge_distortion_warning *warning);

/* The field "distortion". */
void luge_distortion_warning_add_field(const struct luge_distortion_warning *warning,
				       struct luge_document *document);
