/* A GtkTextView that is safe inside a GtkScrolledWindow.
 *
 * GTK's may measure new text, or scroll to a mark, as late as when it is drawn. That moves the
 * scrollbars' sliders after the frame's layout, and GTK warns if they are drawn without another. */
#pragma once

#include <gtk/gtk.h>

#define STS_TYPE_TEXT_VIEW (sts_text_view_get_type())
G_DECLARE_FINAL_TYPE(StsTextView, sts_text_view, STS, TEXT_VIEW, GtkTextView)

/* For other subclasses of GtkTextView to call after their parent's `snapshot`. */
void sts_text_view_lay_out_scrollbars(GtkTextView *view);
