#include "ui/sts-workspace-parts.h"

G_DEFINE_FINAL_TYPE(StsWorkspace, sts_workspace, G_TYPE_OBJECT)

static guint signals[N_SIGNALS];

static void update_digest(StsWorkspace *self) {
    const StsSubject *shown = &self->shown.subject;
    /* Only that of a file has a lineage, and a file does not change. */
    if (self->digest != NULL && self->digest->recording == shown->recording &&
        self->digest->lineage != NULL)
        return;
    g_clear_pointer(&self->digest, sts_digest_free);
    if (shown->recording != NULL)
        self->digest = sts_digest_new(shown->recording, shown->outline);
}

const StsDigest *sts_workspace_get_digest(StsWorkspace *self) { return self->digest; }

void sts_workspace_announce(StsWorkspace *self, Change change) {
    if (change == TEXT || change == PENDING || change == RECORDING)
        self->drift_is_known = false;
    if (change == RECORDING)
        update_digest(self);
    g_signal_emit(self, signals[change], 0);
    if (change == RECORDING)
        g_signal_emit(self, signals[SELECTION], 0);
}

StsWorkspace *sts_workspace_new(StsSession *session) {
    StsWorkspace *self = g_object_new(STS_TYPE_WORKSPACE, NULL);
    self->session = g_object_ref(session);
    sts_workspace_watch_session(self);
    return self;
}

static void sts_workspace_finalize(GObject *object) {
    StsWorkspace *self = STS_WORKSPACE(object);
    sts_workspace_forget_run(self);
    g_clear_pointer(&self->digest, sts_digest_free);
    sts_selection_clear(&self->shown);
    sts_selection_clear(&self->shown_before_pending);
    set_recording(&self->outcome, NULL);
    set_recording(&self->outcome_before_pending, NULL);
    g_clear_object(&self->session);
    g_clear_object(&self->buffer);
    g_clear_object(&self->pending_buffer);
    g_clear_pointer(&self->picture, cairo_surface_destroy);
    g_clear_pointer(&self->outside, sts_outside_free);
    g_strfreev(self->import_paths);
    g_free(self->path);
    g_free(self->text);
    g_free(self->pending);
    G_OBJECT_CLASS(sts_workspace_parent_class)->finalize(object);
}

static void sts_workspace_class_init(StsWorkspaceClass *class) {
    static const char *const names[N_SIGNALS] = {"text-changed",      "pending-changed",
                                                 "recording-changed", "selection-changed",
                                                 "values-changed",    "state-changed"};
    G_OBJECT_CLASS(class)->finalize = sts_workspace_finalize;
    for (int i = 0; i < N_SIGNALS; i++)
        signals[i] = g_signal_new(names[i], STS_TYPE_WORKSPACE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
}

static GtkSourceBuffer *new_buffer(gboolean enable_undo) {
    return g_object_new(GTK_SOURCE_TYPE_BUFFER, "enable-undo", enable_undo, NULL);
}

static void sts_workspace_init(StsWorkspace *self) {
    self->editable = true;
    self->shown = self->shown_before_pending = STS_SELECTION_INIT;
    self->buffer = new_buffer(TRUE);
    self->pending_buffer = new_buffer(FALSE);
    g_signal_connect_object(self->buffer, "changed", G_CALLBACK(sts_workspace_note_edit), self,
                            G_CONNECT_SWAPPED);
}
