#include "ui/window/sts-main-window-private.h"

#include "app/core/lesson/sts-lessons.h"
#include "engine/record/sts-network.h"
#include "ui/lesson/sts-start-page.h"
#include "ui/model/sts-step-finder.h"
#include "ui/present/sts-presenter.h"
#include "ui/scene/threads/sts-threads-view.h"
#include "ui/window/sts-shortcuts.h"

/* What must hold for an action to be enabled. */
typedef enum {
    EDITABLE = 1 << 0,
    NO_SHEET = 1 << 1,
    HAS_STEP = 1 << 2,
    HAS_TENSOR = 1 << 3,
    HAS_EARLIER_STEP = 1 << 4,
    HAS_LATER_STEP = 1 << 5,
    RUNNING = 1 << 6,
    FRESH = 1 << 7,
    LITERAL_SIZES = 1 << 8,
    AT_CLOSED_FOLD = 1 << 9,
    IN_OPEN_FOLD = 1 << 10,
    HAS_CHARTS = 1 << 16,
    IS_TENSOR_FILE = 1 << 24,
    HAS_WEIGHTS = 1 << 25,
    IS_RUN = 1 << 26,
    HAS_FIGURE = 1 << 17,
    TENSOR_EDIT = EDITABLE | FRESH | HAS_TENSOR,
} Condition;

typedef struct {
    const char *name;
    void (*activate)(StsMainWindow *self);
    Condition needs;
} Action;

static GtkTextBuffer *get_buffer(StsMainWindow *self) {
    return GTK_TEXT_BUFFER(sts_workspace_get_buffer(self->workspace));
}

static int get_tensor(StsMainWindow *self) { return sts_workspace_get_tensor(self->workspace); }

static void open_file(StsMainWindow *self) { sts_files_choose_and_open(self->files); }
static void save(StsMainWindow *self) { sts_files_save(self->files); }
static void save_as(StsMainWindow *self) { sts_files_save_as(self->files); }
static void undo(StsMainWindow *self) { gtk_text_buffer_undo(get_buffer(self)); }
static void redo(StsMainWindow *self) { gtk_text_buffer_redo(get_buffer(self)); }
static void run(StsMainWindow *self) { sts_workspace_run(self->workspace); }
static void repeat_run(StsMainWindow *self) { sts_workspace_repeat_run(self->workspace); }
static void stop(StsMainWindow *self) { sts_workspace_stop(self->workspace); }
static void previous_step(StsMainWindow *self) { sts_workspace_move_step(self->workspace, -1); }
static void next_step(StsMainWindow *self) { sts_workspace_move_step(self->workspace, 1); }
static void new_tensor(StsMainWindow *self) { sts_builder_new_tensor(self->builder); }
static void add_operation(StsMainWindow *self) { sts_builder_add_operation(self->builder); }
static void edit_sizes(StsMainWindow *self) {
    sts_builder_edit_sizes(self->builder, get_tensor(self));
}

static void open_fold(StsMainWindow *self) {
    sts_workspace_toggle_fold(self->workspace, sts_workspace_find_fold(self->workspace, true));
}

static void close_fold(StsMainWindow *self) {
    sts_workspace_toggle_fold(self->workspace, sts_workspace_find_fold(self->workspace, false));
}

static void edit_strides(StsMainWindow *self) {
    sts_builder_edit_strides(self->builder, get_tensor(self));
}

static void add_contiguous(StsMainWindow *self) {
    sts_builder_add_contiguous(self->builder, get_tensor(self));
}

/* Its button is part of a diagram and cannot be greyed out, so the builder says why it refuses. */
static void add_kernel(StsMainWindow *self) {
    const StsSubject subject = sts_workspace_get_subject(self->workspace);
    sts_builder_add_kernel(self->builder, subject.tensor,
                           sts_threads_view_get_block_size(&subject));
}

static void compare_with_repeat(StsMainWindow *self) {
    sts_workspace_select_view(self->workspace, STS_VIEW_REPEAT);
}

static void present(StsMainWindow *self) {
    sts_main_window_show_page(self, "explore");
    sts_presenter_toggle(ADW_APPLICATION_WINDOW(self), self->workspace);
}

static void edit_copy(StsMainWindow *self) {
    sts_files_start(self->files, NULL, sts_workspace_get_text(self->workspace), 0);
}

static void show_lessons(StsMainWindow *self) { sts_lessons_dialog_present(GTK_WINDOW(self)); }

static void show_problems(StsMainWindow *self) {
    gtk_widget_activate_action(GTK_WIDGET(self), "win.debug-tool", "s", "problems");
}

static void focus_script(StsMainWindow *self) {
    adw_flap_set_reveal_flap(self->script_flap, TRUE);
    gtk_widget_grab_focus(GTK_WIDGET(self->shows_file ? self->file_pane : self->editor));
}

static void show_shortcuts(StsMainWindow *self) { sts_shortcuts_present(GTK_WINDOW(self)); }
static void next_pane(StsMainWindow *self) { sts_main_window_focus_pane(self, 1); }
static void previous_pane(StsMainWindow *self) { sts_main_window_focus_pane(self, -1); }

static void open_folder(StsMainWindow *self) { sts_files_choose_folder(self->files); }

static void cancel_opening(StsMainWindow *self) {
    sts_main_window_stop_reading(self);
    sts_files_cancel_opening(self->files);
}

static void export_figure(StsMainWindow *self) {
    if (sts_main_window_shows_profile(self))
        sts_main_window_export_charts(self);
    else
        sts_main_window_export_figure(self);
}

static const Action actions[] = {
    {"open", open_file},
    {"save", save, EDITABLE},
    {"save-as", save_as, EDITABLE},
    {"edit-copy", edit_copy},
    {"open-folder", open_folder},
    {"cancel-opening", cancel_opening},
    {"export-figure", export_figure, HAS_FIGURE | NO_SHEET},
    {"export-table", sts_main_window_export_table, HAS_CHARTS},
    {"export-trace", sts_main_window_export_trace, HAS_CHARTS},
    {"compare-file", sts_main_window_choose_baseline, HAS_CHARTS},
    {"copy-figure", sts_main_window_copy_figure, HAS_STEP | NO_SHEET},
    {"export-handout", sts_main_window_export_handout, IS_RUN | HAS_STEP | NO_SHEET},
    {"compare-with-repeat", compare_with_repeat, HAS_STEP},
    {"present", present, HAS_STEP | NO_SHEET},
    {"save-recording", sts_main_window_save_recording, IS_RUN | HAS_STEP | NO_SHEET},
    {"export-tensor", sts_main_window_choose_tensor_export, HAS_TENSOR | NO_SHEET},
    {"compare-checkpoint", sts_main_window_choose_checkpoint, HAS_WEIGHTS | NO_SHEET},
    {"load-tensor", sts_main_window_choose_tensor_to_load, EDITABLE},
    {"script-tensor", sts_main_window_script_tensor, IS_TENSOR_FILE | HAS_TENSOR},
    {"undo", undo, NO_SHEET},
    {"redo", redo, NO_SHEET},
    {"run", run, EDITABLE | NO_SHEET},
    {"repeat-run", repeat_run, EDITABLE},
    {"set-up-pytorch", sts_main_window_set_up_pytorch, EDITABLE},
    {"run-in-pytorch", sts_main_window_run_in_pytorch, EDITABLE | NO_SHEET},
    {"compare-engines", sts_main_window_compare_engines, EDITABLE | NO_SHEET},
    {"stop", stop, RUNNING},
    {"previous-step", previous_step, HAS_EARLIER_STEP},
    {"next-step", next_step, HAS_LATER_STEP},
    {"open-fold", open_fold, AT_CLOSED_FOLD},
    {"close-fold", close_fold, IN_OPEN_FOLD},
    {"new-tensor", new_tensor, EDITABLE},
    {"add-operation", add_operation, TENSOR_EDIT},
    {"add-contiguous", add_contiguous, TENSOR_EDIT},
    {"add-kernel", add_kernel, HAS_TENSOR},
    {"edit-sizes", edit_sizes, TENSOR_EDIT | LITERAL_SIZES},
    {"edit-strides", edit_strides, TENSOR_EDIT},
    {"show-problems", show_problems},
    {"lessons", show_lessons},
    {"focus-script", focus_script},
    {"next-pane", next_pane},
    {"previous-pane", previous_pane},
    {"shortcuts", show_shortcuts},
};

static Condition find_conditions(StsMainWindow *self) {
    StsWorkspace *workspace = self->workspace;
    int step = sts_workspace_get_step(workspace), tensor = get_tensor(self);
    bool has_sheet = gtk_widget_get_visible(GTK_WIDGET(self->builder));
    bool has_literal_sizes =
        tensor >= 0 && !has_sheet && sts_builder_can_edit_sizes(self->builder, tensor);
    bool is_profile = sts_main_window_shows_profile(self);
    bool has_charts =
        is_profile && sts_profile_model_get_data(sts_profile_page_get_model(self->profile)) != NULL;
    StsRecording *recording = sts_workspace_get_recording(workspace);
    bool is_file = sts_main_window_get_tensor_file(self) != NULL;
    bool has_weights = is_file || (recording != NULL && sts_recording_get_n_modules(recording) > 0);
    return (is_file ? IS_TENSOR_FILE : IS_RUN) | (has_weights ? HAS_WEIGHTS : 0) |
           (has_charts ? HAS_CHARTS : 0) |
           ((is_profile ? has_charts : step >= 0) ? HAS_FIGURE : 0) |
           (sts_workspace_is_editable(workspace) ? EDITABLE : 0) | (has_sheet ? 0 : NO_SHEET) |
           (step >= 0 ? HAS_STEP : 0) | (tensor >= 0 ? HAS_TENSOR : 0) |
           (sts_workspace_can_move(workspace, -1) ? HAS_EARLIER_STEP : 0) |
           (sts_workspace_can_move(workspace, 1) ? HAS_LATER_STEP : 0) |
           (sts_workspace_find_fold(workspace, true) != NULL ? AT_CLOSED_FOLD : 0) |
           (sts_workspace_find_fold(workspace, false) != NULL ? IN_OPEN_FOLD : 0) |
           (sts_workspace_is_running(workspace) ? RUNNING : 0) |
           (sts_workspace_is_stale(workspace) ? 0 : FRESH) |
           (has_literal_sizes ? LITERAL_SIZES : 0);
}

static void enable(StsMainWindow *self, const char *name, bool enabled) {
    g_simple_action_set_enabled(
        G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), name)), enabled);
}

void sts_main_window_enable_actions(StsMainWindow *self) {
    if (self->workspace == NULL)
        return;
    Condition met = find_conditions(self);
    for (gsize i = 0; i < G_N_ELEMENTS(actions); i++)
        enable(self, actions[i].name, (actions[i].needs & ~met) == 0);
    enable(self, "device", met & EDITABLE);
}

static void open_lesson(GSimpleAction *action, GVariant *parameter, gpointer data) {
    StsMainWindow *self = data;
    const char *name = g_variant_get_string(parameter, NULL);
    g_autofree char *script = sts_lesson_dup_script(name);
    sts_main_window_show_page(self, "explore");
    if (script != NULL)
        sts_files_start(self->files, name, script, STS_FIRST_STEP);
}

static void open_recent(GSimpleAction *action, GVariant *uri, gpointer data) {
    StsMainWindow *self = data;
    g_autofree char *path = g_filename_from_uri(g_variant_get_string(uri, NULL), NULL, NULL);
    if (path != NULL)
        sts_files_open(self->files, path);
}

static void change_engine(GSimpleAction *action, GVariant *name, gpointer self) {
    sts_main_window_choose_engine(self, g_variant_get_string(name, NULL));
}

static void change_gpus(GSimpleAction *action, GVariant *value, gpointer data) {
    StsMainWindow *self = data;
    StsWorkspaceDevice device = sts_workspace_get_device(self->workspace);
    const char *name = g_action_get_name(G_ACTION(action));
    g_simple_action_set_state(action, value);
    if (g_str_equal(name, "gpus"))
        device.n_gpus = CLAMP(g_variant_get_int32(value), 1, STS_MAX_SIMULATED_GPUS);
    else if (g_str_equal(name, "ranks"))
        device.n_ranks = CLAMP(g_variant_get_int32(value), 0, STS_MAX_RANKS);
    else
        device.gpu_memory = (int64_t)MAX(g_variant_get_int32(value), 0) << 30;
    sts_workspace_set_device(self->workspace, device);
    sts_pane_refresh(STS_PANE(self->header));
}

static void show_page(GSimpleAction *action, GVariant *name, gpointer data) {
    StsMainWindow *self = data;
    sts_main_window_show_page(self, g_variant_get_string(name, NULL));
    if (sts_main_window_shows_profile(self))
        gtk_widget_grab_focus(GTK_WIDGET(self->profile));
    else if (sts_main_window_shows_debug(self))
        gtk_widget_grab_focus(GTK_WIDGET(self->debug));
    else
        gtk_widget_grab_focus(GTK_WIDGET(self->explore));
}

static void show_debug_tool(GSimpleAction *action, GVariant *name, gpointer data) {
    StsMainWindow *self = data;
    sts_main_window_show_page(self, "debug");
    if (sts_main_window_shows_debug(self))
        sts_debug_page_show_tool(self->debug, g_variant_get_string(name, NULL));
}

static void widen_script(GSimpleAction *action, GVariant *pixels, gpointer self) {
    sts_main_window_widen_script(self, g_variant_get_int32(pixels));
}

static void add_pane_toggle(StsMainWindow *self, const char *name, AdwFlap *flap) {
    g_autoptr(GPropertyAction) action = g_property_action_new(name, flap, "reveal-flap");
    g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(action));
}

void sts_main_window_add_actions(StsMainWindow *self) {
    static const GActionEntry with_parameters[] = {
        {"open-lesson", open_lesson, "s"},
        {"open-recent", open_recent, "s"},
        {"device", NULL, "s", "'cpu'", change_engine},
        {"gpus", NULL, "i", "1", change_gpus},
        {"gpu-memory", NULL, "i", "0", change_gpus},
        {"ranks", NULL, "i", "0", change_gpus},
        {"widen-script", widen_script, "i"},
        {"page", show_page, "s"},
        {"debug-tool", show_debug_tool, "s"},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(self), with_parameters,
                                    G_N_ELEMENTS(with_parameters), self);
    for (gsize i = 0; i < G_N_ELEMENTS(actions); i++) {
        g_autoptr(GSimpleAction) action = g_simple_action_new(actions[i].name, NULL);
        g_signal_connect_swapped(action, "activate", G_CALLBACK(actions[i].activate), self);
        g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(action));
    }
    add_pane_toggle(self, "show-script", self->script_flap);
    add_pane_toggle(self, "show-inspector", self->inspector_flap);

    g_signal_connect_swapped(self->workspace, "selection-changed",
                             G_CALLBACK(sts_main_window_enable_actions), self);
    g_signal_connect_swapped(self->workspace, "state-changed",
                             G_CALLBACK(sts_main_window_enable_actions), self);
    g_signal_connect_swapped(self->builder, "notify::visible",
                             G_CALLBACK(sts_main_window_enable_actions), self);
    /* A sheet that opened behind a presentation could not be seen. */
    g_signal_connect_swapped(self->builder, "notify::visible", G_CALLBACK(sts_presenter_leave),
                             self);
    sts_main_window_enable_actions(self);
}
