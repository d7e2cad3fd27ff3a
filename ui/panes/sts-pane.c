#include "ui/panes/sts-pane.h"

#define TOOLTIP_KEY "sts-tooltip"

typedef struct {
    StsWorkspace *workspace;
} StsPanePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(StsPane, sts_pane, ADW_TYPE_BIN)

StsWorkspace *sts_pane_get_workspace(StsPane *self) {
    StsPanePrivate *priv = sts_pane_get_instance_private(self);
    return priv->workspace;
}

void sts_pane_refresh(StsPane *self) {
    StsWorkspace *workspace = sts_pane_get_workspace(self);
    if (workspace != NULL && STS_PANE_GET_CLASS(self)->refresh != NULL)
        STS_PANE_GET_CLASS(self)->refresh(self, workspace);
}

void sts_pane_refresh_on(StsPane *self, const char *signal) {
    g_signal_connect_object(sts_pane_get_workspace(self), signal, G_CALLBACK(sts_pane_refresh),
                            self, G_CONNECT_SWAPPED);
}

void sts_pane_bind(StsPane *self, StsWorkspace *workspace) {
    StsPanePrivate *priv = sts_pane_get_instance_private(self);
    priv->workspace = g_object_ref(workspace);
    if (STS_PANE_GET_CLASS(self)->bound != NULL)
        STS_PANE_GET_CLASS(self)->bound(self, workspace);
    sts_pane_refresh_on(self, "selection-changed");
    sts_style_follow(self, G_CALLBACK(sts_pane_refresh));
    sts_pane_refresh(self);
}

static void sts_pane_dispose(GObject *object) {
    StsPanePrivate *priv = sts_pane_get_instance_private(STS_PANE(object));
    G_OBJECT_CLASS(sts_pane_parent_class)->dispose(object);
    g_clear_object(&priv->workspace);
}

gboolean sts_bin_move_focus(GtkWidget *bin, GtkDirectionType direction) {
    GtkWidget *child = adw_bin_get_child(ADW_BIN(bin));
    return child != NULL && gtk_widget_child_focus(child, direction);
}

static void sts_pane_class_init(StsPaneClass *class) {
    GTK_WIDGET_CLASS(class)->focus = sts_bin_move_focus;
    G_OBJECT_CLASS(class)->dispose = sts_pane_dispose;
}

static void sts_pane_init(StsPane *self) {}

GdkRGBA sts_colour_to_rgba(StsColour colour) {
    return (GdkRGBA){(float)colour.red, (float)colour.green, (float)colour.blue,
                     (float)colour.alpha};
}

char *sts_shape_markup_of(StsWorkspace *workspace, int tensor) {
    const StsTensorRecord *record =
        sts_recording_get_tensor(sts_workspace_get_recording(workspace), tensor);
    const StsAxis *axes = sts_lineage_get_axes(sts_workspace_get_lineage(workspace), tensor);
    return sts_palette_shape_markup(sts_current_palette(), record->rank, record->shape, axes);
}

void sts_widget_set_css_class(GtkWidget *widget, const char *name, bool present) {
    if (present)
        gtk_widget_add_css_class(widget, name);
    else
        gtk_widget_remove_css_class(widget, name);
}

static gboolean on_query_tooltip(GObject *widget, int x, int y, gboolean by_keyboard,
                                 GtkTooltip *tooltip) {
    const char *text = g_object_get_data(widget, TOOLTIP_KEY);
    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

void sts_widget_set_tooltip(gpointer widget, const char *text) {
    if (!gtk_widget_get_has_tooltip(widget)) {
        gtk_widget_set_has_tooltip(widget, TRUE);
        g_signal_connect(widget, "query-tooltip", G_CALLBACK(on_query_tooltip), NULL);
    }
    g_object_set_data_full(widget, TOOLTIP_KEY, g_strdup(text), g_free);
}

void sts_load_style(const char *resource) {
    GdkDisplay *display = gdk_display_get_default();
    if (g_object_get_data(G_OBJECT(display), resource) != NULL)
        return;
    g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
    gtk_css_provider_load_from_resource(style, resource);
    gtk_style_context_add_provider_for_display(display, GTK_STYLE_PROVIDER(style),
                                               GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
    g_object_set_data(G_OBJECT(display), resource, style);
}

void sts_label_printf(GtkLabel *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    gtk_label_set_text(label, text);
}
