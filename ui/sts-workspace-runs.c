/* When and where a workspace's script runs, and when a run is shown. */
#include "ui/sts-workspace-parts.h"

#define SLOW_MS 300

static void show_awaited(StsWorkspace *self) {
    StsRecording *recording = self->awaited;
    bool is_worth_showing = sts_recording_get_n_steps(recording) > 0 ||
                            sts_recording_get_ending(recording) == STS_ENDING_FINISHED ||
                            sts_workspace_get_n_steps(self) == 0;
    set_recording(&self->outcome, recording);
    if (!is_worth_showing)
        return;
    sts_selection_show(&self->shown, recording, sts_session_get_values(self->session),
                       self->wanted_line);
    sts_workspace_announce(self, RECORDING);
}

void sts_workspace_forget_run(StsWorkspace *self) {
    g_clear_handle_id(&self->live_source, g_source_remove);
    g_clear_handle_id(&self->slow_source, g_source_remove);
    set_recording(&self->awaited, NULL);
    self->slow = false;
}

static bool is_awaited(StsWorkspace *self) {
    return self->awaited != NULL && self->awaited == sts_session_get_recording(self->session);
}

void sts_workspace_show_finished_run(StsWorkspace *self) {
    if (self->ran_outside && self->awaited != NULL)
        set_recording(&self->awaited, sts_session_get_recording(self->session));
    if (!is_awaited(self))
        return;
    g_clear_handle_id(&self->slow_source, g_source_remove);
    self->slow = false;
    show_awaited(self);
    if (!sts_session_is_running(self->session))
        set_recording(&self->awaited, NULL);
    sts_workspace_announce(self, STATE);
}

/* A quick run is shown only when it is complete, so that the diagram does not flicker. A slow one
 * is shown a few times a second, which leaves the main loop time for input. */
static gboolean on_slow(gpointer data) {
    StsWorkspace *self = data;
    self->slow_source = 0;
    self->slow = is_awaited(self);
    if (self->slow)
        show_awaited(self);
    sts_workspace_announce(self, STATE);
    return G_SOURCE_REMOVE;
}

static void on_grew(StsWorkspace *self) {
    if (is_awaited(self) && self->slow_source == 0)
        self->slow_source = g_timeout_add(SLOW_MS, on_slow, self);
}

static void on_values_arrived(StsWorkspace *self) { sts_workspace_announce(self, VALUES); }

void sts_workspace_watch_session(StsWorkspace *self) {
    StsSession *session = self->session;
    g_signal_connect_object(session, "grew", G_CALLBACK(on_grew), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(session, "finished", G_CALLBACK(sts_workspace_show_finished_run), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(session, "values-arrived", G_CALLBACK(on_values_arrived), self,
                            G_CONNECT_SWAPPED);
}

StsRunOptions sts_workspace_get_run_options(StsWorkspace *self) {
    return (StsRunOptions){
        .text = sts_workspace_get_shown_text(self),
        .path = self->path,
        .import_paths = (const char *const *)self->import_paths,
        .mode = sts_session_get_mode(self->session),
        .device = self->device.kind,
        .n_gpus = self->device.n_gpus,
        .gpu_memory = self->device.gpu_memory,
        .n_ranks = self->device.n_ranks,
    };
}

void sts_workspace_start_run(StsWorkspace *self, StsRunMode mode, int line, bool typed) {
    if (self->outside != NULL && mode == STS_RUN_LIVE && self->pending == NULL) {
        sts_workspace_announce(self, STATE);
        return;
    }
    sts_workspace_forget_run(self);
    self->wanted_line = line;
    self->typed = typed;
    StsRunOptions options = sts_workspace_get_run_options(self);
    options.mode = mode;
    options.level = mode == STS_RUN_FREE && self->profiling ? STS_LEVEL_PROFILE : STS_LEVEL_INSPECT;
    self->ran_outside = self->outside != NULL && mode == STS_RUN_FREE;
    if (self->ran_outside) {
        options.outside = self->outside;
        options.import_paths = NULL;
        options.n_ranks = 0;
        options.device = STS_RUN_ON_CUDA; /* which only Stridescope on a host heeds */
    }
    sts_session_run(self->session, &options);
    set_recording(&self->awaited, sts_session_get_recording(self->session));
    self->slow_source = g_timeout_add(SLOW_MS, on_slow, self);
    sts_workspace_announce(self, STATE);
}

/* A run that the user asked for may be long or write files, so only the user ends it. */
static bool is_running_freely(StsWorkspace *self) {
    return sts_workspace_is_running(self) && sts_session_get_mode(self->session) == STS_RUN_FREE;
}

static void run_again(StsWorkspace *self) {
    bool has_started = self->outcome != NULL || self->awaited != NULL;
    if (has_started && self->editable && !is_running_freely(self))
        sts_workspace_start_run(self, STS_RUN_LIVE, 0, true);
}

static gboolean on_edit_complete(gpointer data) {
    StsWorkspace *self = data;
    self->live_source = 0;
    if (!is_running_freely(self))
        sts_workspace_start_run(self, STS_RUN_LIVE, 0, true);
    return G_SOURCE_REMOVE;
}

void sts_workspace_run_soon(StsWorkspace *self) {
    if (self->live_source == 0)
        self->live_source = g_idle_add_full(G_PRIORITY_HIGH_IDLE, on_edit_complete, self, NULL);
}

void sts_workspace_run(StsWorkspace *self) {
    if (self->editable && self->pending == NULL)
        sts_workspace_start_run(self, STS_RUN_FREE, 0, true);
}

void sts_workspace_repeat_run(StsWorkspace *self) {
    if (self->editable)
        sts_workspace_start_run(self, sts_session_get_mode(self->session), 0, true);
}

void sts_workspace_stop(StsWorkspace *self) {
    if (sts_workspace_is_running(self))
        sts_session_stop(self->session);
}

bool sts_workspace_is_running(StsWorkspace *self) {
    return is_awaited(self) && sts_session_is_running(self->session);
}

bool sts_workspace_is_slow(StsWorkspace *self) { return self->slow; }

bool sts_workspace_was_typed(StsWorkspace *self) { return self->typed; }

void sts_workspace_set_outside(StsWorkspace *self, const StsOutside *outside) {
    bool comes_back = self->outside != NULL && outside == NULL;
    g_autoptr(StsOutside) old = self->outside;
    self->outside = sts_outside_copy(outside);
    self->ran_outside &= sts_workspace_is_running(self);
    if (comes_back)
        run_again(self);
    sts_workspace_announce(self, STATE);
}

const StsOutside *sts_workspace_get_outside(StsWorkspace *self) { return self->outside; }

bool sts_workspace_ran_outside(StsWorkspace *self) { return self->ran_outside; }

StsWorkspaceDevice sts_workspace_get_device(StsWorkspace *self) { return self->device; }

bool sts_workspace_has_device(StsWorkspace *self, StsWorkspaceDevice device) {
    return device.kind == self->device.kind && device.n_gpus == self->device.n_gpus &&
           device.gpu_memory == self->device.gpu_memory && device.n_ranks == self->device.n_ranks;
}

void sts_workspace_set_device(StsWorkspace *self, StsWorkspaceDevice device) {
    if (sts_workspace_has_device(self, device))
        return;
    self->device = device;
    run_again(self);
}

void sts_workspace_set_profiling(StsWorkspace *self, bool profiling) {
    StsRecording *shown = sts_workspace_get_recording(self);
    self->profiling = profiling;
    if (!profiling && shown != NULL && !sts_recording_keeps_values(shown))
        run_again(self);
}

bool sts_workspace_is_profiling(StsWorkspace *self) { return self->profiling; }

void sts_workspace_set_path(StsWorkspace *self, const char *path) {
    if (g_strcmp0(self->path, path) == 0)
        return;
    g_free(self->path);
    self->path = g_strdup(path);
    if (sts_session_get_mode(self->session) == STS_RUN_LIVE)
        run_again(self);
}

void sts_workspace_set_import_paths(StsWorkspace *self, const char *const *paths) {
    g_strfreev(self->import_paths);
    self->import_paths = g_strdupv((GStrv)paths);
    run_again(self);
}
