/* A workspace's text: edits, loading, opened recordings and the pending script. */
#include "ui/sts-workspace-parts.h"

#include "engine/record/sts-backing.h"

void sts_workspace_note_edit(StsWorkspace *self) {
    g_clear_pointer(&self->text, g_free);
    self->drift_is_known = false;
    if (self->writing)
        return;
    sts_workspace_run_soon(self);
    sts_workspace_announce(self, TEXT);
}

const char *sts_workspace_get_text(StsWorkspace *self) {
    if (self->text == NULL)
        g_object_get(self->buffer, "text", &self->text, NULL);
    return self->text;
}

const char *sts_workspace_get_shown_text(StsWorkspace *self) {
    return self->pending != NULL ? self->pending : sts_workspace_get_text(self);
}

GtkSourceBuffer *sts_workspace_get_buffer(StsWorkspace *self) { return self->buffer; }

bool sts_workspace_is_editable(StsWorkspace *self) { return self->editable; }

/* @old is what @buffer holds, and may be freed by the edit. */
static void edit_buffer(GtkTextBuffer *buffer, const char *old, const char *new) {
    StsTextDiff diff = sts_text_diff(old, new);
    if (diff.start == diff.old_end && diff.start == diff.new_end)
        return;
    GtkTextIter start, end;
    gtk_text_buffer_get_iter_at_offset(buffer, &start, (int)g_utf8_strlen(old, (gssize)diff.start));
    gtk_text_buffer_get_iter_at_offset(buffer, &end, (int)g_utf8_strlen(old, (gssize)diff.old_end));
    gtk_text_buffer_begin_user_action(buffer);
    gtk_text_buffer_delete(buffer, &start, &end);
    gtk_text_buffer_insert(buffer, &start, new + diff.start, (int)(diff.new_end - diff.start));
    gtk_text_buffer_end_user_action(buffer);
}

static void drop_pending(StsWorkspace *self) {
    if (self->pending == NULL)
        return;
    g_clear_pointer(&self->pending, g_free);
    sts_selection_clear(&self->shown_before_pending);
    set_recording(&self->outcome_before_pending, NULL);
    sts_workspace_announce(self, PENDING);
}

void sts_workspace_apply(StsWorkspace *self, const char *text, int line) {
    if (!self->editable)
        return;
    g_autofree char *own_text = g_strdup(text);
    self->writing = true;
    edit_buffer(GTK_TEXT_BUFFER(self->buffer), sts_workspace_get_text(self), own_text);
    self->writing = false;
    drop_pending(self);
    sts_workspace_start_run(self, STS_RUN_LIVE, line, false);
    sts_workspace_announce(self, TEXT);
}

static void reset(StsWorkspace *self, const char *text, bool editable) {
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(self->buffer);
    GtkTextIter start;
    g_autofree char *own_text = g_strdup(text);
    sts_workspace_forget_run(self);
    drop_pending(self);
    g_clear_pointer(&self->outside, sts_outside_free);
    self->ran_outside = false;
    self->editable = editable;
    self->writing = true;
    gtk_text_buffer_begin_irreversible_action(buffer);
    gtk_text_buffer_set_text(buffer, own_text, -1);
    gtk_text_buffer_end_irreversible_action(buffer);
    gtk_text_buffer_set_modified(buffer, FALSE);
    gtk_text_buffer_get_start_iter(buffer, &start);
    gtk_text_buffer_place_cursor(buffer, &start);
    self->writing = false;
    sts_selection_clear(&self->shown);
    set_recording(&self->outcome, NULL);
    sts_workspace_announce(self, RECORDING);
    sts_workspace_announce(self, TEXT);
}

void sts_workspace_load(StsWorkspace *self, const char *text, const char *path, int line) {
    g_free(self->path);
    self->path = g_strdup(path);
    reset(self, text, true);
    sts_workspace_start_run(self, STS_RUN_LIVE, line, false);
}

static void on_digested(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(GTask) task = data;
    g_autoptr(StsDigest) digest = sts_digest_new_finish(result);
    StsWorkspace *self = g_task_get_source_object(task);
    StsRecording *recording = digest->recording;
    if (g_task_return_error_if_cancelled(task))
        return;
    if (recording != sts_session_get_recording(self->session)) {
        g_task_return_new_error(task, G_IO_ERROR, G_IO_ERROR_CANCELLED, "a run took its place");
        return;
    }
    reset(self, sts_script_of(recording), false);
    self->wanted_line = sts_recording_has_backing(recording) ? STS_FIRST_STEP : 0;
    self->typed = false;
    sts_selection_prepare(&self->shown, recording, sts_session_get_values(self->session),
                          digest->lineage, digest->outline);
    self->digest = g_steal_pointer(&digest);
    set_recording(&self->awaited, recording);
    sts_workspace_show_finished_run(self);
    g_task_return_boolean(task, TRUE);
}

static void on_recording_opened(GObject *session, GAsyncResult *result, gpointer data) {
    g_autoptr(GTask) task = data;
    StsWorkspace *self = g_task_get_source_object(task);
    GError *error = NULL;
    if (sts_session_open_finish(self->session, result, &error))
        sts_digest_new_async(sts_session_get_recording(self->session), on_digested,
                             g_steal_pointer(&task));
    else
        g_task_return_error(task, error);
}

void sts_workspace_open_recording_async(StsWorkspace *self, GFile *file, GCancellable *cancellable,
                                        GAsyncReadyCallback callback, gpointer data) {
    sts_session_open_async(self->session, file, cancellable, on_recording_opened,
                           g_task_new(self, cancellable, callback, data));
}

gboolean sts_workspace_open_recording_finish(GAsyncResult *result, GError **error) {
    return g_task_propagate_boolean(G_TASK(result), error);
}

/* The pending script */

void sts_workspace_set_pending(StsWorkspace *self, const char *text, int line) {
    if (!self->editable || (g_strcmp0(self->pending, text) == 0 && line == self->wanted_line))
        return;
    if (self->pending == NULL) {
        sts_selection_copy(&self->shown_before_pending, &self->shown);
        set_recording(&self->outcome_before_pending, self->outcome);
        self->ran_outside_before_pending = self->ran_outside;
    }
    g_autofree char *old = NULL;
    g_object_get(self->pending_buffer, "text", &old, NULL);
    edit_buffer(GTK_TEXT_BUFFER(self->pending_buffer), old, text);
    g_free(self->pending);
    g_object_get(self->pending_buffer, "text", &self->pending, NULL);
    self->pending_diff = sts_line_diff(sts_workspace_get_text(self), self->pending);
    sts_workspace_announce(self, PENDING);
    sts_workspace_start_run(self, STS_RUN_LIVE, line, false);
}

void sts_workspace_clear_pending(StsWorkspace *self) {
    if (self->pending == NULL)
        return;
    sts_workspace_forget_run(self);
    if (sts_session_is_running(self->session))
        sts_session_stop(self->session);
    sts_selection_copy(&self->shown, &self->shown_before_pending);
    set_recording(&self->outcome, self->outcome_before_pending);
    self->ran_outside = self->ran_outside_before_pending;
    g_clear_pointer(&self->pending, g_free);
    sts_workspace_announce(self, RECORDING);
    sts_selection_clear(&self->shown_before_pending);
    set_recording(&self->outcome_before_pending, NULL);
    sts_workspace_announce(self, PENDING);
    /* The pending script may have cut a run of the script short. */
    if (self->outcome == NULL || sts_recording_get_ending(self->outcome) == STS_ENDING_NONE ||
        !g_str_equal(sts_script_of(self->outcome), sts_workspace_get_text(self)))
        sts_workspace_start_run(self, STS_RUN_LIVE, 0, false);
    else
        sts_workspace_announce(self, STATE);
}

GtkSourceBuffer *sts_workspace_get_pending_buffer(StsWorkspace *self) {
    return self->pending != NULL ? self->pending_buffer : NULL;
}

bool sts_workspace_get_pending_lines(StsWorkspace *self, int *first, int *last) {
    *first = self->pending_diff.first;
    *last = self->pending_diff.new_end - 1;
    return self->pending != NULL && *first <= *last;
}
