#include "ui/engines/sts-pytorch-dialog.h"

#include <glib/gi18n-lib.h>

#include "app/core/engines/sts-interpreters.h"
#include "app/core/engines/sts-probe.h"
#include "app/core/remote/sts-hosts.h"
#include "ui/engines/sts-pytorch-choice.h"
#include "ui/panes/sts-pane.h"
#include "ui/window/sts-dialogs.h"

struct _StsPytorchDialog {
    AdwWindow parent;
    GtkEditable *host, *python, *arguments, *folder;
    GtkMenuButton *hosts, *pythons;
    GtkWidget *choose_folder, *stridescope_row, *test;
    GtkSwitch *stridescope;
    GtkButton *accept;
    GtkLabel *status;
    GtkSpinner *spinner;

    char *script, *action;
    char *other_python, *other_folder; /* of the host while this computer is chosen, and so on */
    bool is_remote;
    GCancellable *testing, *inspecting; /* (nullable) */
    GCancellable *listing;
};

G_DEFINE_FINAL_TYPE(StsPytorchDialog, sts_pytorch_dialog, ADW_TYPE_WINDOW)

static const char *read_field(GtkEditable *field) {
    const char *text = gtk_editable_get_text(field);
    return *text != '\0' ? text : NULL;
}

static StsOutside *read_choice(StsPytorchDialog *self, GError **error) {
    g_autofree char *host = g_strstrip(g_strdup(gtk_editable_get_text(self->host)));
    g_autofree char *line = g_strstrip(g_strdup(gtk_editable_get_text(self->arguments)));
    g_auto(GStrv) arguments = NULL;
    if (*host != '\0' && !sts_host_check(host, error))
        return NULL;
    if (*line != '\0' && !g_shell_parse_argv(line, NULL, &arguments, NULL)) {
        g_set_error_literal(
            error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
            _("The arguments have a quote that is not closed, or a stray \\ or #."));
        return NULL;
    }
    return sts_outside_copy(&(StsOutside){
        *host != '\0' ? host : NULL, read_field(self->python), read_field(self->folder),
        (const char *const *)arguments, *host != '\0' && gtk_switch_get_active(self->stridescope)});
}

/* @style: (nullable): "error", "warning" or "success". */
static void show_status(StsPytorchDialog *self, const char *text, const char *style) {
    gtk_label_set_text(self->status, text);
    gtk_widget_set_css_classes(GTK_WIDGET(self->status), (const char *[]){style, NULL});
    gtk_spinner_set_spinning(self->spinner, self->testing != NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->spinner), self->testing != NULL);
}

static void stop_asking(StsPytorchDialog *self) {
    g_cancellable_cancel(self->testing);
    g_clear_object(&self->testing);
    g_cancellable_cancel(self->inspecting);
    g_clear_object(&self->inspecting);
}

/* @found: (nullable) */
static void show_interpreter(StsPytorchDialog *self, const StsInterpreter *found) {
    g_autofree char *versions =
        found != NULL && found->torch_version != NULL
            ? g_strdup_printf("PyTorch %s, Python %s", found->torch_version, found->python_version)
            : NULL;
    if (found != NULL && !found->exists)
        show_status(self, _("There is no program at that path."), "warning");
    else if (versions != NULL)
        show_status(self, versions, NULL);
    else
        show_status(self, _("No PyTorch was seen there. Test asks that Python itself."), "warning");
}

static void on_inspected(GObject *source, GAsyncResult *result, gpointer self) {
    g_autoptr(StsInterpreter) found = sts_interpreter_inspect_finish(result);
    if (found != NULL)
        show_interpreter(self, found);
}

static void show_what_files_tell(StsPytorchDialog *self, const StsOutside *choice) {
    if (choice->host != NULL) {
        show_status(self, _("Test connects and asks for the versions there."), NULL);
    } else if (sts_pytorch_choice_is_local_file(choice)) {
        show_status(self, "", NULL);
        self->inspecting = g_cancellable_new();
        sts_interpreter_inspect_async(choice->python, self->inspecting, on_inspected, self);
    } else {
        show_interpreter(self, NULL);
    }
}

static void on_changed(StsPytorchDialog *self) {
    g_autoptr(GError) error = NULL;
    g_autoptr(StsOutside) choice = read_choice(self, &error);
    stop_asking(self);
    gtk_widget_set_sensitive(GTK_WIDGET(self->accept), choice != NULL);
    gtk_widget_set_sensitive(self->test, choice != NULL);
    gtk_widget_set_visible(self->stridescope_row, self->is_remote);
    gtk_widget_set_visible(GTK_WIDGET(self->pythons), !self->is_remote);
    gtk_widget_set_visible(self->choose_folder, !self->is_remote);
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(self->python),
                                  self->is_remote ? _("Python there (by default .venv or python3)")
                                                  : _("Python"));
    adw_preferences_row_set_title(ADW_PREFERENCES_ROW(self->folder),
                                  self->is_remote ? _("Working folder there (by default the home)")
                                                  : _("Working folder (by default the script’s)"));
    if (choice != NULL)
        show_what_files_tell(self, choice);
    else if (error != NULL)
        show_status(self, error->message, "error");
}

static void swap_text(GtkEditable *field, char **other) {
    g_autofree char *text = *other;
    *other = g_strdup(gtk_editable_get_text(field));
    gtk_editable_set_text(field, text != NULL ? text : "");
}

/* A path on this computer means nothing on another. */
static void on_host_changed(StsPytorchDialog *self) {
    if (self->is_remote != (read_field(self->host) != NULL)) {
        self->is_remote = !self->is_remote;
        swap_text(self->python, &self->other_python);
        swap_text(self->folder, &self->other_folder);
    }
    on_changed(self);
}

static void on_tested(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(GError) error = NULL;
    g_autofree char *versions = sts_probe_finish(result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    StsPytorchDialog *self = data;
    g_clear_object(&self->testing);
    show_status(self, error != NULL ? error->message : versions, error ? "error" : "success");
}

static void on_test(StsPytorchDialog *self) {
    g_autoptr(StsOutside) choice = read_choice(self, NULL);
    stop_asking(self);
    self->testing = g_cancellable_new();
    sts_probe_async(choice, self->testing, on_tested, self);
    show_status(self, _("Asking…"), NULL);
}

static void on_accept(StsPytorchDialog *self) {
    g_autoptr(StsOutside) choice = read_choice(self, NULL);
    if (choice == NULL)
        return;
    GtkWindow *parent = gtk_window_get_transient_for(GTK_WINDOW(self));
    g_autofree char *name = NULL;
    g_autoptr(GVariant) target = NULL;
    g_action_parse_detailed_name(self->action, &name, &target, NULL);
    sts_pytorch_choice_remember(self->script, choice);
    gtk_window_destroy(GTK_WINDOW(self));
    gtk_widget_activate_action_variant(GTK_WIDGET(parent), name, target);
}

/* Choosing from menus and folders */

static void set_path(StsPytorchDialog *self, GtkEditable *field, const char *path) {
    if (path != NULL && g_utf8_validate(path, -1, NULL))
        gtk_editable_set_text(field, path);
    else if (path != NULL)
        show_status(self, _("That path is not in UTF-8. Choose a link to it instead."), "error");
}

static void on_python_chosen(gpointer self, const char *path) {
    set_path(self, STS_PYTORCH_DIALOG(self)->python, path);
}

static void on_folder_chosen(gpointer self, const char *path) {
    set_path(self, STS_PYTORCH_DIALOG(self)->folder, path);
}

static void on_choose_folder(StsPytorchDialog *self) {
    StsChooser chooser = {GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _("Choose the Working Folder"),
                          .beside = self->script};
    sts_choose_file(GTK_WINDOW(self), &chooser, on_folder_chosen, self);
}

static void on_menu_item(GtkWidget *widget, const char *action, GVariant *value) {
    StsPytorchDialog *self = STS_PYTORCH_DIALOG(widget);
    StsChooser chooser = {GTK_FILE_CHOOSER_ACTION_OPEN, _("Choose a Python"),
                          .beside = self->script};
    if (value == NULL)
        sts_choose_file(GTK_WINDOW(self), &chooser, on_python_chosen, self);
    else
        gtk_editable_set_text(g_str_equal(action, "pytorch.host") ? self->host : self->python,
                              g_variant_get_string(value, NULL));
}

static void add_item(GMenu *menu, const char *text, const char *action, const char *value) {
    g_autoptr(GString) label = g_string_new(text);
    g_string_replace(label, "_", "__", 0);
    g_autoptr(GMenuItem) item = g_menu_item_new(label->str, NULL);
    g_menu_item_set_action_and_target(item, action, "s", value);
    g_menu_append_item(menu, item);
}

static void list_hosts(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
    g_task_return_pointer(task, sts_hosts_list(NULL), (GDestroyNotify)g_strfreev);
}

static void offer_hosts(GObject *source, GAsyncResult *result, gpointer data) {
    g_auto(GStrv) hosts = g_task_propagate_pointer(G_TASK(result), NULL);
    if (hosts == NULL)
        return;
    StsPytorchDialog *self = data;
    g_autoptr(GMenu) menu = g_menu_new();
    add_item(menu, _("This Computer"), "pytorch.host", "");
    for (char **host = hosts; *host != NULL; host++)
        add_item(menu, *host, "pytorch.host", *host);
    gtk_menu_button_set_menu_model(self->hosts, G_MENU_MODEL(menu));
}

static void offer_pythons(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(GPtrArray) found = sts_interpreters_find_finish(result);
    if (found == NULL)
        return;
    StsPytorchDialog *self = data;
    g_autoptr(GMenu) menu = g_menu_new();
    for (guint i = 0; i < found->len; i++) {
        const StsInterpreter *each = found->pdata[i];
        g_autofree char *label =
            each->torch_version != NULL
                ? g_strdup_printf("%s — PyTorch %s", each->name, each->torch_version)
                /* Translators: %s is the name of a Python environment. */
                : g_strdup_printf(_("%s — no PyTorch seen"), each->name);
        if (!g_utf8_validate(each->path, -1, NULL))
            continue;
        add_item(menu, label, "pytorch.python", each->path);
        if (self->is_remote && self->other_python == NULL)
            self->other_python = g_strdup(each->path);
    }
    g_menu_append(menu, _("_Other…"), "pytorch.other-python");
    gtk_menu_button_set_menu_model(self->pythons, G_MENU_MODEL(menu));
}

static char *join_arguments(const char *const *words) {
    GString *line = g_string_new(NULL);
    for (; words != NULL && *words != NULL; words++) {
        g_autofree char *quoted = g_shell_quote(*words);
        bool is_plain = g_regex_match_simple("\\A[\\w@%+=:,./-]+\\z", *words, 0, 0);
        g_string_append_printf(line, "%s%s", line->len > 0 ? " " : "", is_plain ? *words : quoted);
    }
    return g_string_free(line, FALSE);
}

void sts_pytorch_dialog_present(GtkWindow *parent, const char *script, const StsOutside *choice,
                                const char *verb, const char *action) {
    StsPytorchDialog *self = g_object_new(STS_TYPE_PYTORCH_DIALOG, "transient-for", parent, NULL);
    g_autofree char *arguments = join_arguments(choice->arguments);
    self->script = g_strdup(script);
    self->action = g_strdup(action);
    self->is_remote = choice->host != NULL;
    gtk_button_set_label(self->accept, verb);
    gtk_editable_set_text(self->host, choice->host != NULL ? choice->host : "");
    gtk_editable_set_text(self->python, choice->python != NULL ? choice->python : "");
    gtk_editable_set_text(self->folder, choice->folder != NULL ? choice->folder : "");
    gtk_editable_set_text(self->arguments, arguments);
    gtk_switch_set_active(self->stridescope, choice->uses_stridescope);
    self->listing = g_cancellable_new();
    g_autoptr(GTask) task = g_task_new(NULL, self->listing, offer_hosts, self);
    g_task_run_in_thread(task, list_hosts);
    sts_interpreters_find_async(script, self->listing, offer_pythons, self);
    on_changed(self);
    gtk_window_set_focus(GTK_WINDOW(self), GTK_WIDGET(self->accept));
    gtk_window_present(GTK_WINDOW(self));
}

static void sts_pytorch_dialog_dispose(GObject *object) {
    StsPytorchDialog *self = STS_PYTORCH_DIALOG(object);
    stop_asking(self);
    g_cancellable_cancel(self->listing);
    g_clear_object(&self->listing);
    G_OBJECT_CLASS(sts_pytorch_dialog_parent_class)->dispose(object);
}

static void sts_pytorch_dialog_finalize(GObject *object) {
    StsPytorchDialog *self = STS_PYTORCH_DIALOG(object);
    g_free(self->script);
    g_free(self->action);
    g_free(self->other_python);
    g_free(self->other_folder);
    G_OBJECT_CLASS(sts_pytorch_dialog_parent_class)->finalize(object);
}

static void sts_pytorch_dialog_class_init(StsPytorchDialogClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_pytorch_dialog_dispose;
    G_OBJECT_CLASS(class)->finalize = sts_pytorch_dialog_finalize;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("engines/sts-pytorch-dialog.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, host);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, python);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, arguments);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, folder);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, hosts);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, pythons);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, choose_folder);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, stridescope_row);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, test);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, stridescope);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, accept);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, status);
    gtk_widget_class_bind_template_child(widget_class, StsPytorchDialog, spinner);
    gtk_widget_class_bind_template_callback(widget_class, on_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_host_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_test);
    gtk_widget_class_bind_template_callback(widget_class, on_accept);
    gtk_widget_class_bind_template_callback(widget_class, on_choose_folder);
    gtk_widget_class_install_action(widget_class, "pytorch.host", "s", on_menu_item);
    gtk_widget_class_install_action(widget_class, "pytorch.python", "s", on_menu_item);
    gtk_widget_class_install_action(widget_class, "pytorch.other-python", NULL, on_menu_item);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void sts_pytorch_dialog_init(StsPytorchDialog *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
