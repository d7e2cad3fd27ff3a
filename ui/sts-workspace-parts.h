/* The inside of a workspace, shared by the files that make it up and by no others. */
#pragma once

#include "ui/model/sts-digest.h"
#include "ui/model/sts-selection.h"
#include "ui/model/sts-step-finder.h"
#include "ui/sts-workspace-private.h"

struct _StsWorkspace {
    GObject parent;
    StsSession *session;
    char *path;
    GStrv import_paths;
    StsWorkspaceDevice device;
    StsOutside *outside; /* (nullable) */
    bool profiling, editable, ran_outside;

    GtkSourceBuffer *buffer;
    char *text;   /* of the buffer; NULL until asked for */
    bool writing; /* the buffer is changing by our own hand */

    GtkSourceBuffer *pending_buffer;
    char *pending; /* (nullable) */
    StsLineDiff pending_diff;
    StsSelection shown_before_pending;
    StsRecording *outcome_before_pending;
    bool ran_outside_before_pending;

    StsSelection shown;
    StsDigest *digest;        /* (nullable) */
    cairo_surface_t *picture; /* (nullable) */
    StsRecording *outcome;
    StsLineDiff drift;
    bool drift_is_known;

    StsRecording *awaited; /* of the run in progress; the session's other recordings are ignored */
    int wanted_line;
    bool typed, slow;
    guint live_source, slow_source;
};

typedef enum { TEXT, PENDING, RECORDING, SELECTION, VALUES, STATE, N_SIGNALS } Change;

void sts_workspace_announce(StsWorkspace *self, Change change);

static inline void set_recording(StsRecording **field, StsRecording *recording) {
    if (recording != NULL)
        sts_recording_ref(recording);
    g_clear_pointer(field, sts_recording_unref);
    *field = recording;
}

/* In sts-workspace-runs.c. */
void sts_workspace_watch_session(StsWorkspace *self);
/* @line: whose last step is to be selected, or 0. */
void sts_workspace_start_run(StsWorkspace *self, StsRunMode mode, int line, bool typed);
/* Starts a live run before the next frame, by when an edit of several changes is complete. */
void sts_workspace_run_soon(StsWorkspace *self);
/* Whatever the session reports of the run in progress is ignored from now on. */
void sts_workspace_forget_run(StsWorkspace *self);
void sts_workspace_show_finished_run(StsWorkspace *self);

/* In sts-workspace-script.c. */
void sts_workspace_note_edit(StsWorkspace *self);
