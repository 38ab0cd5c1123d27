void library_event(const char *text, long bytes);

void library_event(const char *text, long bytes)
{
	__xray_customevent(text, bytes);
}
