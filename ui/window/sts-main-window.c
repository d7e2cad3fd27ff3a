#include "ui/window/sts-main-window-private.h"

#include <glib/gi18n-lib.h>

#include "ui/debug/sts-diagnosis.h"
#include "ui/debug/sts-imported-pane.h"
#include "ui/panes/sts-editor.h"
#include "ui/panes/sts-inspector.h"
#include "ui/panes/sts-output-pane.h"
#include "ui/panes/sts-tensor-list.h"
#include "ui/window/sts-settings.h"

#define PRESENT_WITHIN_MS 120
#define LEAST_WIDTH 360
#define LEAST_HEIGHT 480
#define INSPECTOR_FOLDS_BELOW 1200
#define SCRIPT_FOLDS_BELOW 900
#define COMPACT_BELOW 600
#define LEAST_SCRIPT_WIDTH 280
#define MOST_SCRIPT_WIDTH 1200
/* From here on the script needs the height more than the list of tensors does. */
#define LONG_SCRIPT_LINES 40
#define INSPECTOR_WIDTH 290
#define ROOMY_PAGE_WIDTH 540
#define PASTED_LINES 5
/* Beside a folded pane, so that a click there can put it away. */
#define FOLDED_MARGIN 24

G_DEFINE_FINAL_TYPE(StsMainWindow, sts_main_window, ADW_TYPE_APPLICATION_WINDOW)

StsWorkspace *sts_main_window_get_workspace(StsMainWindow *self) { return self->workspace; }

StsFiles *sts_main_window_get_files(StsMainWindow *self) { return self->files; }

void sts_main_window_toast(StsMainWindow *self, const char *text) {
    g_autofree char *markup = g_markup_escape_text(text, -1);
    if (self->toast != NULL)
        adw_toast_dismiss(self->toast);
    AdwToast *toast = adw_toast_new(markup);
    /* A toast's own label cuts a long sentence short. */
    adw_toast_set_custom_title(toast, g_object_new(GTK_TYPE_LABEL, "label", text, "wrap", TRUE,
                                                   "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL));
    g_set_weak_pointer(&self->toast, toast);
    adw_toast_overlay_add_toast(self->toasts, toast);
}

static void present_now(gpointer data) {
    StsMainWindow *self = data;
    self->present_source = 0;
    gtk_window_present(GTK_WINDOW(self));
}

static void on_state_changed(StsMainWindow *self) {
    if (self->present_source == 0 || sts_workspace_get_outcome(self->workspace) == NULL)
        return;
    g_source_remove(self->present_source);
    present_now(self);
}

void sts_main_window_present_when_ready(StsMainWindow *self) {
    self->present_source = g_timeout_add_once(PRESENT_WITHIN_MS, present_now, self);
    g_signal_connect_swapped(self->workspace, "state-changed", G_CALLBACK(on_state_changed), self);
}

static void show_title(StsMainWindow *self) {
    g_autofree char *name = sts_files_dup_name(self->files);
    g_autofree char *marked =
        g_strconcat(sts_files_is_modified(self->files) ? "• " : "", name, NULL);
    /* Translators: the window's title; %s is the name of a file. */
    g_autofree char *title = g_strdup_printf(_("%s – Stridescope"), marked);
    gtk_window_set_title(GTK_WINDOW(self), title);
    sts_header_set_name(self->header, marked, sts_files_get_path(self->files));
}

/* Sizes */

static void fold(AdwFlap *flap, bool folded) {
    adw_flap_set_fold_policy(flap,
                             folded ? ADW_FLAP_FOLD_POLICY_ALWAYS : ADW_FLAP_FOLD_POLICY_NEVER);
}

static void fit_script_pane(StsMainWindow *self, int width) {
    int room = width < SCRIPT_FOLDS_BELOW ? width - FOLDED_MARGIN
               : width < INSPECTOR_FOLDS_BELOW
                   ? width - LEAST_WIDTH - FOLDED_MARGIN
                   : width - LEAST_WIDTH - FOLDED_MARGIN - INSPECTOR_WIDTH;
    int spare = width - INSPECTOR_WIDTH - ROOMY_PAGE_WIDTH;
    int wanted = MAX(self->script_width, MIN(self->code_width, spare));
    gtk_widget_set_size_request(self->script_pane, MIN(wanted, room), -1);
}

/* The pane is made for short lines. A model that is opened or pasted would lose its line ends, and
 * with them its shape hints. Typing changes nothing, so that the pane holds still. */
static void make_room_for_code(StsMainWindow *self) {
    int n_before = self->n_lines;
    self->n_lines =
        gtk_text_buffer_get_line_count(GTK_TEXT_BUFFER(sts_workspace_get_buffer(self->workspace)));
    if (ABS(self->n_lines - n_before) < PASTED_LINES || self->is_sized_by_hand)
        return;
    self->code_width = sts_editor_measure_code(STS_EDITOR(self->editor));
    gtk_widget_queue_allocate(GTK_WIDGET(self));
}

static void sts_main_window_size_allocate(GtkWidget *widget, int width, int height, int baseline) {
    StsMainWindow *self = STS_MAIN_WINDOW(widget);
    fold(self->inspector_flap, width < INSPECTOR_FOLDS_BELOW);
    fold(self->script_flap, width < SCRIPT_FOLDS_BELOW);
    fit_script_pane(self, width);
    sts_header_set_compact(self->header, width < COMPACT_BELOW);
    sts_main_window_fit_pages(self, width, height);
    GtkTextBuffer *script = GTK_TEXT_BUFFER(sts_workspace_get_buffer(self->workspace));
    bool is_long = gtk_text_buffer_get_line_count(script) > LONG_SCRIPT_LINES;
    sts_tensor_list_set_max_height(STS_TENSOR_LIST(self->tensors),
                                   MAX(height - 240, 80) * (is_long ? 26 : 48) / 100);
    sts_output_pane_set_max_height(STS_OUTPUT_PANE(self->output), height * 14 / 100);
    GTK_WIDGET_CLASS(sts_main_window_parent_class)->size_allocate(widget, width, height, baseline);
}

/* What the content needs just now says nothing, since it folds to fit any size it is given. */
static void sts_main_window_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                    int *minimum, int *natural, int *minimum_baseline,
                                    int *natural_baseline) {
    *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL ? LEAST_WIDTH : LEAST_HEIGHT;
}

void sts_main_window_widen_script(StsMainWindow *self, double pixels) {
    /* The divider moves with the pointer, so the offset is from where it now is. */
    int width = gtk_widget_get_width(self->script_pane) + (int)pixels;
    self->is_sized_by_hand = true;
    self->code_width = 0;
    self->script_width = CLAMP(width, LEAST_SCRIPT_WIDTH, MOST_SCRIPT_WIDTH);
    fit_script_pane(self, gtk_widget_get_width(GTK_WIDGET(self)));
}

static void restore_geometry(StsMainWindow *self) {
    GSettings *settings = sts_settings_get();
    int width, height;
    g_settings_get(settings, "window-size", "(ii)", &width, &height);
    gtk_window_set_default_size(GTK_WINDOW(self), width, height);
    if (g_settings_get_boolean(settings, "window-maximized"))
        gtk_window_maximize(GTK_WINDOW(self));
    self->script_width = g_settings_get_int(settings, "script-width");
}

static gboolean sts_main_window_close_request(GtkWindow *window) {
    StsMainWindow *self = STS_MAIN_WINDOW(window);
    if (!sts_files_confirm_close(self->files))
        return GDK_EVENT_STOP;
    GSettings *settings = sts_settings_get();
    int width, height;
    gtk_window_get_default_size(window, &width, &height);
    g_settings_set(settings, "window-size", "(ii)", width, height);
    g_settings_set_boolean(settings, "window-maximized", gtk_window_is_maximized(window));
    g_settings_set_int(settings, "script-width", self->script_width);
    return GTK_WINDOW_CLASS(sts_main_window_parent_class)->close_request(window);
}

/* The builder */

static void on_builder_toggled(StsMainWindow *self) {
    bool is_open = gtk_widget_get_visible(GTK_WIDGET(self->builder));
    gtk_widget_set_can_focus(GTK_WIDGET(self->inspector_flap), !is_open);
    if ((sts_main_window_shows_profile(self) || sts_main_window_shows_debug(self)) && !is_open)
        return;
    if (is_open && adw_flap_get_folded(self->script_flap))
        adw_flap_set_reveal_flap(self->script_flap, FALSE);
    if (!is_open && !gtk_widget_grab_focus(GTK_WIDGET(sts_explore_page_get_canvas(self->explore))))
        gtk_widget_grab_focus(GTK_WIDGET(self->editor));
}

static void on_edit_cell(StsMainWindow *self, int tensor, const int64_t *index, GdkRectangle *cell,
                         GtkWidget *canvas) {
    sts_builder_edit_cell(self->builder, tensor, index, canvas, cell);
}

static void add_builder(StsMainWindow *self) {
    StsCanvas *canvas = sts_explore_page_get_canvas(self->explore);
    self->builder = STS_BUILDER(sts_builder_new(self->workspace));
    gtk_overlay_add_overlay(self->builder_overlay, GTK_WIDGET(self->builder));
    g_signal_connect_object(self->builder, "notify::visible", G_CALLBACK(on_builder_toggled), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(self->builder, "refused", G_CALLBACK(sts_main_window_toast), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(canvas, "axes-reordered", G_CALLBACK(sts_builder_permute),
                            self->builder, G_CONNECT_SWAPPED);
    g_signal_connect_object(canvas, "edit-cell", G_CALLBACK(on_edit_cell), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(self->files, "replacing", G_CALLBACK(sts_builder_close), self->builder,
                            G_CONNECT_SWAPPED);
}

/* Dropped files */

static gboolean on_drop(StsMainWindow *self, const GValue *value) {
    bool is_first = true;
    for (GSList *node = g_value_get_boxed(value); node != NULL; node = node->next) {
        const char *path = g_file_peek_path(node->data);
        if (path == NULL)
            sts_main_window_toast(self, _("Only files on this computer can be opened."));
        else if (is_first)
            sts_files_open(self->files, path);
        else
            g_application_open(G_APPLICATION(gtk_window_get_application(GTK_WINDOW(self))),
                               (GFile **)&node->data, 1, "");
        is_first = is_first && path == NULL;
    }
    return TRUE;
}

/* In the capture phase, or the editor would take the file's name as text. */
static void accept_drops(StsMainWindow *self) {
    GtkDropTarget *target = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
    gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(target), GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(target, "drop", G_CALLBACK(on_drop), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(target));
}

static void read_import_paths(StsWorkspace *workspace) {
    g_auto(GStrv) paths = g_settings_get_strv(sts_settings_get(), "import-paths");
    sts_workspace_set_import_paths(workspace, (const char *const *)paths);
}

StsMainWindow *sts_main_window_new(GtkApplication *application, StsSession *session) {
    StsMainWindow *self = g_object_new(STS_TYPE_MAIN_WINDOW, "application", application, NULL);
    self->workspace = sts_workspace_new(session);
    self->files = sts_files_new(GTK_WINDOW(self), self->workspace, self->file_notice);
    g_signal_connect_object(self->files, "changed", G_CALLBACK(show_title), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(sts_settings_get(), "changed::import-paths",
                            G_CALLBACK(read_import_paths), self->workspace, G_CONNECT_SWAPPED);
    read_import_paths(self->workspace);

    StsPane *panes[] = {STS_PANE(self->header), self->editor,  self->output,
                        self->imported,         self->tensors, self->inspector,
                        STS_PANE(self->explore)};
    for (gsize i = 0; i < G_N_ELEMENTS(panes); i++)
        sts_pane_bind(panes[i], self->workspace);
    g_signal_connect_object(self->inspector, "axis-hovered", G_CALLBACK(sts_canvas_light_axis),
                            sts_explore_page_get_canvas(self->explore), G_CONNECT_SWAPPED);
    g_signal_connect_object(sts_explore_page_get_canvas(self->explore), "element-shown",
                            G_CALLBACK(sts_inspector_show_element), self->inspector,
                            G_CONNECT_SWAPPED);
    g_signal_connect_swapped(self->workspace, "text-changed", G_CALLBACK(make_room_for_code), self);
    add_builder(self);
    sts_main_window_add_pages(self);
    sts_main_window_add_actions(self);
    sts_main_window_watch_engine(self);
    accept_drops(self);
    restore_geometry(self);
    gtk_widget_grab_focus(GTK_WIDGET(self->editor));
    return self;
}

static void sts_main_window_dispose(GObject *object) {
    StsMainWindow *self = STS_MAIN_WINDOW(object);
    if (self->workspace != NULL) {
        g_signal_handlers_disconnect_by_data(self->workspace, self);
        g_signal_handlers_disconnect_by_data(self->builder, self);
        g_signal_handlers_disconnect_by_data(sts_diagnosis_of(self->workspace), self);
        sts_diagnosis_want_trials(sts_diagnosis_of(self->workspace), false);
        sts_builder_close(self->builder);
        sts_workspace_stop(self->workspace);
        g_object_run_dispose(G_OBJECT(self->files));
    }
    g_clear_handle_id(&self->present_source, g_source_remove);
    sts_main_window_stop_reading(self);
    g_clear_weak_pointer(&self->toast);
    g_clear_pointer(&self->engine_title, g_free);
    g_clear_object(&self->files);
    g_clear_object(&self->workspace);
    G_OBJECT_CLASS(sts_main_window_parent_class)->dispose(object);
}

static void sts_main_window_class_init(StsMainWindowClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_main_window_dispose;
    widget_class->measure = sts_main_window_measure;
    widget_class->size_allocate = sts_main_window_size_allocate;
    GTK_WINDOW_CLASS(class)->close_request = sts_main_window_close_request;

    const GType parts[] = {STS_TYPE_HEADER,        STS_TYPE_EDITOR,   STS_TYPE_OUTPUT_PANE,
                           STS_TYPE_TENSOR_LIST,   STS_TYPE_NOTICE,   STS_TYPE_EXPLORE_PAGE,
                           STS_TYPE_IMPORTED_PANE, STS_TYPE_INSPECTOR};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        g_type_ensure(parts[i]);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("window/sts-main-window.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, header);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, toasts);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, script_flap);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, inspector_flap);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, script_pane);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, script_parts);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, divider);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, builder_overlay);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, file_notice);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, engine_notice);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, editor);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, imported);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, debug_bin);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, output);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, tensors);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, inspector);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, explore);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, profile_bin);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, side_panes);
    gtk_widget_class_bind_template_child(widget_class, StsMainWindow, switcher_bar);
    gtk_widget_class_bind_template_callback(widget_class, sts_main_window_widen_script);
}

static void follow_contrast(GtkWidget *window) {
    sts_widget_set_css_class(window, "strong", sts_current_palette()->is_strong);
}

static void sts_main_window_init(StsMainWindow *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    sts_style_follow(self, G_CALLBACK(follow_contrast));
    follow_contrast(GTK_WIDGET(self));
    gtk_widget_set_cursor_from_name(self->divider, "col-resize");
}
