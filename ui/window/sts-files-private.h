#pragma once

#include "app/core/document/sts-document.h"
#include "ui/window/sts-files.h"

/* What the user was about to do when unsaved work got in the way. */
typedef struct {
    enum { STS_INTENT_NONE, STS_INTENT_OPEN, STS_INTENT_START, STS_INTENT_CLOSE } kind;
    char *name; /* the path to open, or what to call the text */
    char *text;
    int line;
} StsIntent;

struct _StsFiles {
    GObject parent;
    GtkWindow *window; /* NULL once disposed */
    StsNotice *notice;
    StsWorkspace *workspace;
    StsDocument *document;
    char *recording_path, *untitled_name;
    char *imported_path; /* the notebook or transcript that the script was made from */

    StsIntent intent;
    bool may_close, asking_about_disk;
    GCancellable *opening;
    char *opening_path, *saving_path;
    char *text_given_up; /* as it was when opening began */
    char *recovered_text;

    StsDraft *draft;
    guint draft_source;
    bool is_draft_failing;
};

/* @value: (nullable): may be the string that @field holds. */
void sts_files_set_string(char **field, const char *value);
/* Takes @document. */
void sts_files_set_document(StsFiles *self, StsDocument *document);
void sts_files_announce_replacing(StsFiles *self);
void sts_files_note_change(StsFiles *self);
void sts_files_discard_draft(StsFiles *self);

/* These two give up unsaved work. */
void sts_files_open_now(StsFiles *self, const char *path);
void sts_files_start_now(StsFiles *self, const char *name, const char *text, int line);
void sts_files_stop_opening(StsFiles *self);
void sts_files_show_progress(StsFiles *self);
