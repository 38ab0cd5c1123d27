#include "lib/render/render.h"

#include "lib/render/formats.h"

static void (*const renderers[])(struct luge_rendering *, const struct luge_document *) = {
	[LUGE_FORMAT_TEXT] = luge_render_text,
	[LUGE_FORMAT_JSON] = luge_render_json,
	[LUGE_FORMAT_CSV] = luge_render_csv,
	[LUGE_FORMAT_HTML] = luge_render_outline,
};

void luge_render(const struct luge_document *document, enum luge_format format, FILE *out)
{
	struct luge_rendering rendering = {.out = out};

	luge_spellings_init(&rendering.spellings);
	flockfile(out);
	renderers[format](&rendering, document);
	funlockfile(out);
	luge_spellings_release(&rendering.spellings);
}
