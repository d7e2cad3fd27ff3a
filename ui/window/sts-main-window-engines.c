/* The choice of engine, of which "Your PyTorch" is one, and the bar that says what it will do. */
#include "ui/window/sts-main-window-private.h"

#include <glib/gi18n-lib.h>

#include "app/core/engines/sts-outside-run.h"
#include "ui/engines/sts-pytorch-choice.h"
#include "ui/engines/sts-pytorch-dialog.h"
#include "ui/profile/sts-devices-dialog.h"

#define YOUR_PYTORCH "pytorch"
#define KEY "sts-engine-search"

/* What to do with a Python, once it is known which. */
typedef struct {
    void (*act)(StsMainWindow *self, const StsOutside *choice); /* NULL always asks the user */
    const char *verb;   /* on the button, if the user is asked */
    const char *action; /* that comes here again when they have answered */
} Purpose;

/* A look at files that is under way. A window has one at most, which ends with it. */
typedef struct {
    GCancellable *cancellable;
    const Purpose *purpose;
    char *script;
} Search;

static void search_free(gpointer data) {
    Search *search = data;
    g_cancellable_cancel(search->cancellable);
    g_object_unref(search->cancellable);
    g_free(search->script);
    g_free(search);
}

static void stop_search(StsMainWindow *self) { g_object_set_data(G_OBJECT(self), KEY, NULL); }

static GCancellable *start_search(StsMainWindow *self, const Purpose *purpose) {
    Search *search = g_new(Search, 1);
    *search = (Search){g_cancellable_new(), purpose, g_strdup(sts_files_get_path(self->files))};
    g_object_set_data_full(G_OBJECT(self), KEY, search, search_free);
    return search->cancellable;
}

static void act_or_ask(StsMainWindow *self, const Purpose *purpose, const StsOutside *choice,
                       bool is_sure) {
    if (is_sure && purpose->act != NULL)
        purpose->act(self, choice);
    else
        sts_pytorch_dialog_present(GTK_WINDOW(self), sts_files_get_path(self->files), choice,
                                   _(purpose->verb), purpose->action);
}

static void on_pythons_found(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(GPtrArray) found = sts_interpreters_find_finish(result);
    if (found == NULL)
        return;
    StsMainWindow *self = data;
    const Search *search = g_object_get_data(G_OBJECT(self), KEY);
    bool is_sure;
    g_autoptr(StsOutside) choice = sts_pytorch_choice_guess(found, &is_sure);
    /* Another script, opened meanwhile, is not the one that was to be run. */
    if (g_strcmp0(search->script, sts_files_get_path(self->files)) == 0)
        act_or_ask(self, search->purpose, choice, is_sure);
}

static void find_python(StsMainWindow *self, const Purpose *purpose) {
    const char *script = sts_files_get_path(self->files);
    g_autoptr(StsOutside) choice = sts_pytorch_choice_recall(script);
    if (choice != NULL)
        act_or_ask(self, purpose, choice, true);
    else
        sts_interpreters_find_async(script, start_search(self, purpose), on_pythons_found, self);
}

static void show_engine(StsMainWindow *self);

static void on_python_inspected(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(StsInterpreter) found = sts_interpreter_inspect_finish(result);
    if (found == NULL)
        return;
    StsMainWindow *self = data;
    g_free(self->engine_title);
    self->engine_title = sts_pytorch_choice_describe(found);
    show_engine(self);
}

static void use(StsMainWindow *self, const StsOutside *choice) {
    g_clear_pointer(&self->engine_title, g_free);
    sts_workspace_set_outside(self->workspace, choice);
    stop_search(self);
    if (sts_pytorch_choice_is_local_file(choice))
        sts_interpreter_inspect_async(choice->python, start_search(self, NULL), on_python_inspected,
                                      self);
}

void sts_main_window_choose_engine(StsMainWindow *self, const char *name) {
    static const Purpose purpose = {use, N_("_Use"), "win.device::" YOUR_PYTORCH};
    if (g_str_equal(name, YOUR_PYTORCH)) {
        find_python(self, &purpose);
        return;
    }
    stop_search(self);
    StsWorkspaceDevice device = sts_workspace_get_device(self->workspace);
    for (device.kind = STS_RUN_ON_CUDA; device.kind > STS_RUN_ON_CPU; device.kind--)
        if (g_str_equal(name, sts_run_device_name(device.kind)))
            break;
    sts_workspace_set_device(self->workspace, device);
    sts_workspace_set_outside(self->workspace, NULL);
}

void sts_main_window_set_up_pytorch(StsMainWindow *self) {
    static const Purpose purpose = {NULL, N_("_Use"), "win.device::" YOUR_PYTORCH};
    find_python(self, &purpose);
}

static void run(StsMainWindow *self, const StsOutside *choice) {
    use(self, choice);
    sts_workspace_run(self->workspace);
}

void sts_main_window_run_in_pytorch(StsMainWindow *self) {
    static const Purpose purpose = {run, N_("_Run"), "win.run-in-pytorch"};
    find_python(self, &purpose);
}

static void compare(StsMainWindow *self, const StsOutside *choice) {
    sts_devices_dialog_present_engines(GTK_WINDOW(self), self->workspace, choice);
}

void sts_main_window_compare_engines(StsMainWindow *self) {
    static const Purpose purpose = {compare, N_("C_ompare"), "win.compare-engines"};
    find_python(self, &purpose);
}

static const char *describe_state(StsWorkspace *workspace) {
    if (sts_workspace_is_running(workspace) && sts_workspace_ran_outside(workspace))
        return _("Running…");
    if (sts_workspace_get_n_steps(workspace) == 0 || sts_workspace_is_stale(workspace))
        return _("It runs only when you press Run.");
    if (!sts_workspace_ran_outside(workspace))
        return _("It runs only when you press Run. What is shown came from another engine.");
    if (!sts_workspace_is_current(workspace))
        return _("It runs only when you press Run. What is shown is from before your edits.");
    return _("It runs only when you press Run.");
}

static void show_engine(StsMainWindow *self) {
    const StsOutside *outside = sts_workspace_get_outside(self->workspace);
    const char *name = outside != NULL
                           ? YOUR_PYTORCH
                           : sts_run_device_name(sts_workspace_get_device(self->workspace).kind);
    GAction *action = g_action_map_lookup_action(G_ACTION_MAP(self), "device");
    g_simple_action_set_state(G_SIMPLE_ACTION(action), g_variant_new_string(name));
    if (outside == NULL) {
        gtk_widget_set_visible(GTK_WIDGET(self->engine_notice), FALSE);
        return;
    }
    if (self->engine_title == NULL)
        self->engine_title = sts_outside_dup_name(outside);
    sts_notice_show(self->engine_notice, &(StsNoticeText){.title = self->engine_title,
                                                          .detail = describe_state(self->workspace),
                                                          .button = _("Set Up…"),
                                                          .action = "win.set-up-pytorch"});
}

void sts_main_window_watch_engine(StsMainWindow *self) {
    g_signal_connect(self, "unrealize", G_CALLBACK(stop_search), NULL);
    g_signal_connect_swapped(self->workspace, "state-changed", G_CALLBACK(show_engine), self);
    g_signal_connect_swapped(self->workspace, "text-changed", G_CALLBACK(show_engine), self);
}
