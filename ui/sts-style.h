/* Light or dark, contrast and the size of text, as the desktop and the preferences have them. */
#pragma once

#include <glib-object.h>

#include "ui/scene/sts-palette.h"

/* Applies the preferences, now and whenever they change. */
void sts_style_start(void);
/* One notch larger for a @direction of 1, smaller for -1. */
void sts_style_resize_text(int direction);
/* Returns: (transfer none): the palette of the style in use. */
const StsPalette *sts_current_palette(void);
/* Calls @changed on @object whenever that palette changes, for as long as @object lives. */
void sts_style_follow(gpointer object, GCallback changed);
