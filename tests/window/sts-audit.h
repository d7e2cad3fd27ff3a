/* What must hold of every page and dialog. Each fault is printed, and fails the test. */
#pragma once

#include <gtk/gtk.h>

/* Walks the Tab order of @window, and looks for controls that it passes over, stops without a name,
 * and whatever does not fit the window or the screen. Names need GTK_A11Y=test.
 * @place: what to call it in messages. */
void sts_audit_window(gpointer window, const char *place);
