#include "command/page/frame.h"

/* The build makes these from the files that meson.build lists. */
extern const unsigned char luge_page_head[];
extern const unsigned char luge_page_style[];
extern const unsigned char luge_page_common_script[];

void luge_frame_put_head(FILE *out, const unsigned char *const *scripts)
{
	fprintf(out, "%s<style>\n%s</style>\n<script>\n%s", luge_page_head, luge_page_style,
		luge_page_common_script);
	for (; *scripts; scripts++)
		fputs((const char *)*scripts, out);
	fputs("</script>\n", out);
}

void luge_frame_begin_part(FILE *out, const char *name)
{
	fprintf(out, "<script id=\"%s-part\" type=\"application/json\">\n", name);
}

void luge_frame_end_part(FILE *out)
{
	fputs("</script>\n", out);
}
