/* A widget that shows part of a workspace. */
#pragma once

#include <adwaita.h>

#include "ui/sts-style.h"
#include "ui/sts-workspace-private.h"

#define STS_TYPE_PANE (sts_pane_get_type())
G_DECLARE_DERIVABLE_TYPE(StsPane, sts_pane, STS, PANE, AdwBin)

struct _StsPaneClass {
    AdwBinClass parent_class;
    /* Optional: connects to whatever else the pane needs. */
    void (*bound)(StsPane *self, StsWorkspace *workspace);
    /* Optional: the recording, the selection or the colours changed. */
    void (*refresh)(StsPane *self, StsWorkspace *workspace);
};

/* Call it once, before the pane is shown. */
void sts_pane_bind(StsPane *self, StsWorkspace *workspace);
/* Returns: (transfer none) */
StsWorkspace *sts_pane_get_workspace(StsPane *self);
void sts_pane_refresh(StsPane *self);
/* Refreshes the pane on this signal of its workspace too. */
void sts_pane_refresh_on(StsPane *self, const char *signal);

/* Helpers for panes. */

/* The `focus` of an AdwBin that has its own `grab_focus`, to which Tab would otherwise jump. */
gboolean sts_bin_move_focus(GtkWidget *bin, GtkDirectionType direction);
GdkRGBA sts_colour_to_rgba(StsColour colour);
/* Returns: (transfer full): the shape of @tensor of the shown recording, as coloured markup. */
char *sts_shape_markup_of(StsWorkspace *workspace, int tensor);
void sts_widget_set_css_class(GtkWidget *widget, const char *name, bool present);
/* For a tooltip that changes with every run: GTK's own setter asks the display server where the
 * pointer is each time. @text: (nullable): plain. */
void sts_widget_set_tooltip(gpointer widget, const char *text);
/* Adds the style sheet @resource, a static string, unless it was added before. */
void sts_load_style(const char *resource);
void sts_label_printf(GtkLabel *label, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define STS_RESOURCE(path) "/app/stridescope/Stridescope/" path
