#include "ui/builder/sts-sheet.h"

#include <glib/gi18n-lib.h>

#include "ui/builder/sts-code-colours.h"
#include "ui/builder/sts-columns.h"
#include "ui/panes/sts-pane.h"

typedef struct {
    StsWorkspace *workspace; /* NULL once the sheet is closed */
    StsScript *script;
    StsEdit *edit; /* NULL while the form has an error */
    GtkWidget *first_focus;

    GtkLabel *title, *message, *code;
    GtkWidget *accept, *copy;
    StsColumns *columns;
} StsSheetPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(StsSheet, sts_sheet, ADW_TYPE_BIN)

static guint closed_signal;

static void set_message(StsSheet *self, const char *text, bool is_error) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    GtkWidget *label = GTK_WIDGET(priv->message);
    gtk_label_set_text(priv->message, text != NULL ? text : "");
    gtk_widget_set_tooltip_text(label, text);
    sts_widget_set_css_class(label, "error", is_error);
    sts_widget_set_css_class(label, "warning", !is_error);
}

static void show_result(StsSheet *self, const StsSubject *result) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    g_autoptr(PangoAttrList) colours =
        sts_code_colours_new(gtk_label_get_text(priv->code), sts_current_palette(), result);
    gtk_label_set_attributes(priv->code, colours);
    STS_SHEET_GET_CLASS(self)->show(self, result);
}

static bool failed_before(const StsScript *script, const StsErrorRecord *error) {
    const StsErrorRecord *old =
        script->recording != NULL ? sts_recording_get_error(script->recording) : NULL;
    return old != NULL && g_strcmp0(old->message, error->message) == 0;
}

/* Says what went wrong in @run. Returns whether the edit's own statement got through. */
static bool report(StsSheet *self, const StsRecording *run, int step) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    const StsErrorRecord *error = sts_recording_get_error(run);
    bool is_ours = error != NULL && error->span.file == 0 && error->span.line >= priv->edit->line &&
                   error->span.line <= priv->edit->last_line;
    g_autofree char *text = NULL;
    if (is_ours)
        text = g_strdup_printf("%s: %s", error->type, error->message);
    else if (error != NULL && (step < 0 || !failed_before(priv->script, error)))
        text = g_strdup_printf(step < 0 ? _("Line %d fails before this code runs: %s")
                                        : _("With this change, line %d fails: %s"),
                               error->span.line, error->message);
    else if (step < 0 && sts_recording_get_ending(run) != STS_ENDING_FINISHED)
        text = sts_recording_describe_ending(run);
    else if (step < 0)
        text = g_strdup(_("The script does not reach this code."));
    bool got_through = step >= 0 && !is_ours;
    set_message(self, text, !got_through);
    return got_through;
}

static void show_run(StsSheet *self) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    if (priv->workspace == NULL)
        return;
    if (priv->edit == NULL) {
        show_result(self, NULL);
        return;
    }
    StsRecording *run = sts_workspace_get_outcome(priv->workspace);
    if (run == NULL || sts_recording_get_n_sources(run) == 0 ||
        !g_str_equal(sts_recording_get_source(run, 0)->text, priv->edit->text))
        return;
    int index = sts_edit_find_step(priv->edit, run);
    if (index < 0 && sts_recording_get_ending(run) == STS_ENDING_NONE)
        return;
    if (!report(self, run, index) || run != sts_workspace_get_recording(priv->workspace)) {
        show_result(self, NULL);
        return;
    }
    const StsStep *step = sts_recording_get_step(run, index);
    StsSubject result = {run, sts_workspace_get_values(priv->workspace),
                         sts_workspace_get_lineage(priv->workspace), index,
                         step->n_outputs > 0 ? step->outputs[0] : -1};
    show_result(self, result.tensor >= 0 ? &result : NULL);
}

void sts_sheet_update(StsSheet *self) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    if (priv->workspace == NULL)
        return;
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&priv->edit, sts_edit_free);
    priv->edit = STS_SHEET_GET_CLASS(self)->write(self, &error);
    bool is_valid = priv->edit != NULL;
    gtk_widget_set_sensitive(priv->accept, is_valid);
    gtk_widget_set_sensitive(priv->copy, is_valid);
    gtk_widget_set_sensitive(GTK_WIDGET(priv->code), is_valid);
    if (is_valid) {
        gtk_label_set_text(priv->code, priv->edit->code);
        sts_workspace_set_pending(priv->workspace, priv->edit->text, priv->edit->line);
    } else {
        set_message(self, error->message, true);
    }
    show_run(self);
}

/* Returns: (transfer full) (nullable) */
static StsWorkspace *release_workspace(StsSheet *self) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    if (priv->workspace != NULL)
        g_signal_handlers_disconnect_by_data(priv->workspace, self);
    return g_steal_pointer(&priv->workspace);
}

static void finish(StsSheet *self, const StsEdit *edit) {
    g_autoptr(StsWorkspace) workspace = release_workspace(self);
    if (workspace == NULL)
        return;
    if (edit != NULL)
        sts_workspace_apply(workspace, edit->text, edit->line);
    else
        sts_workspace_clear_pending(workspace);
    g_signal_emit(self, closed_signal, 0);
}

void sts_sheet_cancel(StsSheet *self) { finish(self, NULL); }

void sts_sheet_accept(StsSheet *self) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    if (priv->edit != NULL)
        finish(self, priv->edit);
}

static void copy_code(StsSheet *self) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self)),
                           gtk_label_get_text(priv->code));
}

static void activate_default(GtkWidget *widget, const char *action, GVariant *parameter) {
    sts_sheet_accept(STS_SHEET(widget));
}

static gboolean on_enter(GtkWidget *widget, GVariant *arguments, void *data) {
    sts_sheet_accept(STS_SHEET(widget));
    return TRUE;
}

static gboolean on_escape(GtkWidget *widget, GVariant *arguments, void *data) {
    sts_sheet_cancel(STS_SHEET(widget));
    return TRUE;
}

static gboolean grab_focus(GtkWidget *widget) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(STS_SHEET(widget));
    return gtk_widget_grab_focus(priv->first_focus) ||
           gtk_widget_child_focus(GTK_WIDGET(priv->columns), GTK_DIR_TAB_FORWARD);
}

/* Tab goes round within the sheet, since what lies under it cannot be seen. */
static gboolean move_focus(GtkWidget *widget, GtkDirectionType direction) {
    if (sts_bin_move_focus(widget, direction))
        return TRUE;
    if (direction != GTK_DIR_TAB_FORWARD && direction != GTK_DIR_TAB_BACKWARD)
        return gtk_widget_get_focus_child(widget) != NULL;
    gtk_root_set_focus(gtk_widget_get_root(widget), NULL);
    return sts_bin_move_focus(widget, direction);
}

static void dispose(GObject *object) {
    g_autoptr(StsWorkspace) workspace = release_workspace(STS_SHEET(object));
    G_OBJECT_CLASS(sts_sheet_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(STS_SHEET(object));
    g_clear_pointer(&priv->edit, sts_edit_free);
    g_clear_pointer(&priv->script, sts_script_free);
    G_OBJECT_CLASS(sts_sheet_parent_class)->finalize(object);
}

static void sts_sheet_class_init(StsSheetClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    class->form_share = 0.418;
    widget_class->grab_focus = grab_focus;
    widget_class->focus = move_focus;
    closed_signal = g_signal_new("closed", STS_TYPE_SHEET, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);

    gtk_widget_class_set_css_name(widget_class, "sheet");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_DIALOG);
    gtk_widget_class_install_action(widget_class, "default.activate", NULL, activate_default);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Return, 0, on_enter, NULL);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_KP_Enter, 0, on_enter, NULL);

    g_type_ensure(STS_TYPE_COLUMNS);
    gtk_widget_class_set_template_from_resource(widget_class, STS_RESOURCE("builder/sts-sheet.ui"));
    gtk_widget_class_bind_template_child_private(widget_class, StsSheet, title);
    gtk_widget_class_bind_template_child_private(widget_class, StsSheet, message);
    gtk_widget_class_bind_template_child_private(widget_class, StsSheet, code);
    gtk_widget_class_bind_template_child_private(widget_class, StsSheet, accept);
    gtk_widget_class_bind_template_child_private(widget_class, StsSheet, copy);
    gtk_widget_class_bind_template_child_private(widget_class, StsSheet, columns);
    gtk_widget_class_bind_template_callback(widget_class, sts_sheet_accept);
    gtk_widget_class_bind_template_callback(widget_class, sts_sheet_cancel);
    gtk_widget_class_bind_template_callback(widget_class, copy_code);
}

static void sts_sheet_init(StsSheet *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    GtkShortcutController *keys = GTK_SHORTCUT_CONTROLLER(gtk_shortcut_controller_new());
    /* Managed, so that it works with the keyboard in the script too. */
    gtk_shortcut_controller_set_scope(keys, GTK_SHORTCUT_SCOPE_MANAGED);
    gtk_shortcut_controller_add_shortcut(
        keys, gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0),
                               gtk_callback_action_new(on_escape, NULL, NULL)));
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(keys));
}

void sts_sheet_set_columns(StsSheet *self, GtkWidget *form, GtkWidget *view, GtkWidget *focus) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    sts_columns_set(priv->columns, form, view, STS_SHEET_GET_CLASS(self)->form_share);
    priv->first_focus = focus;
}

void sts_sheet_set_titles(StsSheet *self, const char *title, const char *accept_label) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    gtk_label_set_text(priv->title, title);
    gtk_button_set_label(GTK_BUTTON(priv->accept), accept_label);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, title, -1);
}

void sts_sheet_start(StsSheet *self, StsWorkspace *workspace, StsScript *script) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    priv->workspace = g_object_ref(workspace);
    priv->script = script;
    g_signal_connect_swapped(workspace, "state-changed", G_CALLBACK(show_run), self);
    g_signal_connect_swapped(workspace, "values-changed", G_CALLBACK(show_run), self);
    sts_style_follow(self, G_CALLBACK(show_run));
    /* A reload from disk, say: the edit would be of a text that is gone. */
    g_signal_connect_swapped(workspace, "text-changed", G_CALLBACK(sts_sheet_cancel), self);
    sts_sheet_update(self);
}

const StsScript *sts_sheet_get_script(StsSheet *self) {
    StsSheetPrivate *priv = sts_sheet_get_instance_private(self);
    return priv->script;
}
