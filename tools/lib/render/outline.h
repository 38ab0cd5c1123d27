/* The limits of a document that is rendered for a page. */
#pragma once

#define LUGE_OUTLINE_MAX_BYTES (1900L * 1000)
#define LUGE_OUTLINE_MAX_SECTIONS 200
