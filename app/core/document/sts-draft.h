/* A copy of unsaved text that outlives a crash.
 *
 * Drafts live in $XDG_STATE_HOME/stridescope/drafts. The owner of each holds a file lock, which the
 * system releases however the owner ends; so a draft that can be locked is an abandoned one, and
 * exactly one window of one process recovers it. All file work happens, in order, on one thread.
 * Call these from the main thread. */
#pragma once

#include <gio/gio.h>

typedef struct StsDraft StsDraft;

/* Touches no file until it is first written. */
StsDraft *sts_draft_new(void);
/* @path: (nullable): the file that @text is an edit of. */
void sts_draft_write_async(StsDraft *self, const char *path, const char *text,
                           GAsyncReadyCallback callback, gpointer data);
gboolean sts_draft_write_finish(GAsyncResult *result, GError **error);
/* Deletes what was written. It may be written again. */
void sts_draft_discard(StsDraft *self);
/* Leaves what was written and not discarded to be recovered. */
void sts_draft_free(StsDraft *self);

typedef struct {
    StsDraft *draft; /* take it, to go on writing to it */
    char *path;      /* (nullable) */
    char *text;
} StsRecovered;

void sts_draft_recover_async(GAsyncReadyCallback callback, gpointer data);
/* Returns: (transfer full) (element-type StsRecovered): every abandoned draft, now ours. */
GPtrArray *sts_draft_recover_finish(GAsyncResult *result);

/* Waits for the file work asked for so far. For the end of the process. */
void sts_draft_flush(void);
