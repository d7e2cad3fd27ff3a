#include "ui/builder/sts-builder.h"

#include <glib/gi18n-lib.h>

#include "app/core/edit/sts-edit-kernel.h"
#include "app/core/sts-gpu-count.h"
#include "ui/builder/sts-builder-resources.h"
#include "ui/builder/sts-cell-popover.h"
#include "ui/builder/sts-op-sheet.h"
#include "ui/builder/sts-stride-sheet.h"
#include "ui/builder/sts-tensor-sheet.h"
#include "ui/panes/sts-pane.h"
#include "ui/sts-workspace-private.h"

struct _StsBuilder {
    AdwBin parent_instance;
    StsWorkspace *workspace;
    AdwClamp *holder;
    StsSheet *sheet;     /* (nullable) */
    GtkPopover *popover; /* weak */
    bool owes_palette;   /* it was asked for before the script had run */
};

G_DEFINE_FINAL_TYPE(StsBuilder, sts_builder, ADW_TYPE_BIN)

static guint refused_signal;

typedef StsSheet *(*SheetMaker)(const StsScript *script, int tensor, int n_gpus, GError **error);

static StsScript *read_script(StsBuilder *self) {
    StsWorkspace *workspace = self->workspace;
    return sts_script_new(sts_workspace_get_text(workspace),
                          sts_workspace_is_stale(workspace)
                              ? sts_workspace_get_outcome(workspace)
                              : sts_workspace_get_recording(workspace));
}

static void refuse(StsBuilder *self, const char *reason) {
    g_signal_emit(self, refused_signal, 0, reason);
}

/* Whether the script can be edited now; if not, the host has been told why. */
static bool may_edit(StsBuilder *self, bool needs_picture) {
    StsWorkspace *workspace = self->workspace;
    if (!sts_workspace_is_editable(workspace))
        refuse(self, _("A saved recording cannot be edited. Open its script to change it."));
    else if (needs_picture && self->sheet != NULL)
        refuse(self, _("Finish or cancel the open form first."));
    else if (needs_picture && sts_workspace_is_stale(workspace))
        refuse(self, _("The picture is of an earlier run. Correct the script’s error first."));
    else
        return true;
    return false;
}

static gboolean let_go(void *data) { return G_SOURCE_REMOVE; }

/* @widget is in the middle of an event of its own, so it must last a little longer. */
static void keep_until_idle(void *widget) {
    g_idle_add_full(G_PRIORITY_DEFAULT, let_go, g_object_ref(widget), g_object_unref);
}

static void on_sheet_closed(StsBuilder *self) {
    keep_until_idle(g_steal_pointer(&self->sheet));
    GtkRoot *root = gtk_widget_get_root(GTK_WIDGET(self));
    if (root != NULL)
        gtk_root_set_focus(root, NULL);
    adw_clamp_set_child(self->holder, NULL);
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
}

static void open_sheet(StsBuilder *self, SheetMaker make, int tensor) {
    g_autoptr(GError) error = NULL;
    g_autoptr(StsScript) script = read_script(self);
    StsRunOptions options = sts_workspace_get_run_options(self->workspace);
    self->sheet = make(script, tensor, sts_count_simulated_gpus(&options), &error);
    if (self->sheet == NULL) {
        refuse(self, error->message);
        return;
    }
    g_signal_connect_swapped(self->sheet, "closed", G_CALLBACK(on_sheet_closed), self);
    adw_clamp_set_child(self->holder, GTK_WIDGET(self->sheet));
    gtk_widget_set_visible(GTK_WIDGET(self), TRUE);
    gtk_widget_grab_focus(GTK_WIDGET(self->sheet));
    sts_sheet_start(self->sheet, self->workspace, g_steal_pointer(&script));
}

void sts_builder_close(StsBuilder *self) {
    self->owes_palette = false;
    if (self->sheet != NULL)
        sts_sheet_cancel(self->sheet);
}

void sts_builder_new_tensor(StsBuilder *self) {
    sts_builder_close(self);
    if (may_edit(self, false))
        open_sheet(self, sts_tensor_sheet_new, -1);
}

void sts_builder_add_operation(StsBuilder *self) {
    sts_builder_close(self);
    if (!may_edit(self, true))
        return;
    self->owes_palette = !sts_workspace_is_current(self->workspace) &&
                         *sts_workspace_get_text(self->workspace) != '\0';
    if (!self->owes_palette)
        open_sheet(self, sts_op_sheet_new,
                   sts_workspace_is_current(self->workspace)
                       ? sts_workspace_get_tensor(self->workspace)
                       : -1);
}

static void on_state_changed(StsBuilder *self) {
    if (self->owes_palette && !sts_workspace_is_running(self->workspace))
        sts_builder_add_operation(self);
}

void sts_builder_edit_sizes(StsBuilder *self, int tensor) {
    if (may_edit(self, true) && tensor >= 0)
        open_sheet(self, sts_tensor_sheet_new, tensor);
}

static StsSheet *make_stride_sheet(const StsScript *script, int tensor, int n_gpus,
                                   GError **error) {
    return sts_stride_sheet_new(script, tensor, error);
}

void sts_builder_edit_strides(StsBuilder *self, int tensor) {
    if (may_edit(self, true))
        open_sheet(self, make_stride_sheet, tensor);
}

gboolean sts_builder_can_edit_sizes(StsBuilder *self, int tensor) {
    if (self->sheet != NULL || !sts_workspace_is_editable(self->workspace))
        return FALSE;
    g_autoptr(StsScript) script = read_script(self);
    g_autoptr(StsTensorSpec) spec = sts_edit_read_tensor(script, tensor, NULL);
    return spec != NULL;
}

static void apply(StsBuilder *self, const StsEdit *edit, const GError *error) {
    if (edit != NULL)
        sts_workspace_apply(self->workspace, edit->text, edit->line);
    else
        refuse(self, error->message);
}

void sts_builder_permute(StsBuilder *self, int tensor, const int *order) {
    if (!may_edit(self, true))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsScript) script = read_script(self);
    g_autoptr(StsEdit) edit = sts_edit_permute(script, tensor, order, &error);
    apply(self, edit, error);
}

void sts_builder_add_contiguous(StsBuilder *self, int tensor) {
    if (!may_edit(self, true))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsScript) script = read_script(self);
    g_autoptr(StsEdit) edit = sts_edit_contiguous(script, tensor, &error);
    apply(self, edit, error);
}

void sts_builder_add_kernel(StsBuilder *self, int tensor, int n_threads) {
    if (!may_edit(self, true))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsScript) script = read_script(self);
    g_autoptr(StsEdit) edit = sts_edit_add_kernel(script, tensor, n_threads, &error);
    apply(self, edit, error);
}

static void remove_popover(StsBuilder *self) {
    GtkWidget *popover = GTK_WIDGET(self->popover);
    if (popover == NULL)
        return;
    g_clear_weak_pointer(&self->popover);
    g_signal_handlers_disconnect_by_data(popover, self);
    g_signal_handlers_disconnect_by_func(gtk_widget_get_parent(popover), remove_popover, self);
    keep_until_idle(popover);
    gtk_widget_unparent(popover);
}

static void on_popover_closed(StsBuilder *self) {
    GtkWidget *parent = gtk_widget_get_parent(GTK_WIDGET(self->popover));
    gtk_widget_grab_focus(parent);
    remove_popover(self);
}

void sts_builder_edit_cell(StsBuilder *self, int tensor, const int64_t *index, GtkWidget *parent,
                           const GdkRectangle *area) {
    remove_popover(self);
    if (!may_edit(self, true))
        return;
    g_autoptr(GError) error = NULL;
    GtkPopover *popover =
        sts_cell_popover_new(self->workspace, read_script(self), tensor, index, &error);
    if (popover == NULL) {
        refuse(self, error->message);
        return;
    }
    g_set_weak_pointer(&self->popover, popover);
    gtk_widget_set_parent(GTK_WIDGET(popover), parent);
    g_signal_connect_swapped(popover, "closed", G_CALLBACK(on_popover_closed), self);
    g_signal_connect_swapped(parent, "unrealize", G_CALLBACK(remove_popover), self);
    gtk_popover_set_pointing_to(popover, area);
    gtk_popover_popup(popover);
}

static void dispose(GObject *object) {
    StsBuilder *self = STS_BUILDER(object);
    remove_popover(self);
    self->sheet = NULL;
    if (self->workspace != NULL)
        g_signal_handlers_disconnect_by_data(self->workspace, self);
    g_clear_object(&self->workspace);
    G_OBJECT_CLASS(sts_builder_parent_class)->dispose(object);
}

static void sts_builder_class_init(StsBuilderClass *class) {
    G_OBJECT_CLASS(class)->dispose = dispose;
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "builder");
    refused_signal = g_signal_new("refused", STS_TYPE_BUILDER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
    g_resources_register(sts_builder_get_resource());
    g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
    gtk_css_provider_load_from_resource(style, STS_RESOURCE("builder/builder.css"));
    gtk_style_context_add_provider_for_display(gdk_display_get_default(), GTK_STYLE_PROVIDER(style),
                                               GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

static void sts_builder_init(StsBuilder *self) {
    /* The margin around the sheet grows with the window, from none in a small one. */
    self->holder =
        g_object_new(ADW_TYPE_CLAMP, "maximum-size", 1050, "tightening-threshold", 800, NULL);
    adw_bin_set_child(ADW_BIN(self),
                      g_object_new(ADW_TYPE_CLAMP, "orientation", GTK_ORIENTATION_VERTICAL,
                                   "maximum-size", 800, "tightening-threshold", 640, "child",
                                   self->holder, NULL));
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
}

GtkWidget *sts_builder_new(StsWorkspace *workspace) {
    StsBuilder *self = g_object_new(STS_TYPE_BUILDER, NULL);
    self->workspace = g_object_ref(workspace);
    g_signal_connect_swapped(workspace, "state-changed", G_CALLBACK(on_state_changed), self);
    return GTK_WIDGET(self);
}
