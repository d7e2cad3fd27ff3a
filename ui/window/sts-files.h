/* The file side of one window: opens, saves and reloads its script, keeps the draft, and asks
 * before unsaved work is given up.
 *
 * Signals, without parameters:
 *   "changed"    the name, or whether there is unsaved work, may have changed
 *   "replacing"  the script is about to be replaced */
#pragma once

#include "app/core/document/sts-draft.h"
#include "ui/panes/sts-notice.h"

#define STS_TENSOR_FILE_SUFFIXES                                                                   \
    "npy", "npz", "safetensors", "pt", "pth", "ckpt", "onnx", "bin", "csv", "tsv", "png", "jpg",   \
        "jpeg"

#define STS_TYPE_FILES (sts_files_get_type())
G_DECLARE_FINAL_TYPE(StsFiles, sts_files, STS, FILES, GObject)

bool sts_path_is_recording(const char *path);

/* Borrows @window and @notice until it is disposed. */
StsFiles *sts_files_new(GtkWindow *window, StsWorkspace *workspace, StsNotice *notice);

/* Returns: (transfer none) (nullable): the script's or the recording's. */
const char *sts_files_get_path(StsFiles *self);
/* Returns: (transfer full): a name to show, in UTF-8. */
char *sts_files_dup_name(StsFiles *self);
bool sts_files_is_modified(StsFiles *self);

/* These replace the script, once any unsaved work has been saved or given up. */
void sts_files_open(StsFiles *self, const char *path);
/* A script without a file. @name: (nullable). @line: as for sts_workspace_load(). */
void sts_files_start(StsFiles *self, const char *name, const char *text, int line);
/* Takes the draft out of @recovered. For a window that holds nothing yet. */
void sts_files_recover(StsFiles *self, StsRecovered *recovered);

void sts_files_choose_and_open(StsFiles *self);
/* A folder with a trace for each rank. */
void sts_files_choose_folder(StsFiles *self);
void sts_files_cancel_opening(StsFiles *self);
void sts_files_save(StsFiles *self);
void sts_files_save_as(StsFiles *self);
/* Whether the window may close now. If not, the user is asked, and it is closed again after. */
bool sts_files_confirm_close(StsFiles *self);
