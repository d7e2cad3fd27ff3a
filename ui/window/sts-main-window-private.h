/* Shared by the files that make up StsMainWindow. */
#pragma once

#include "engine/formats/tensors/sts-tensor-file.h"
#include "ui/builder/sts-builder.h"
#include "ui/debug/sts-debug-page.h"
#include "ui/panes/sts-explore-page.h"
#include "ui/profile/sts-profile-page.h"
#include "ui/window/sts-dialogs.h"
#include "ui/window/sts-header.h"
#include "ui/window/sts-main-window.h"

struct _StsMainWindow {
    AdwApplicationWindow parent;
    StsHeader *header;
    AdwToastOverlay *toasts;
    AdwFlap *script_flap, *inspector_flap;
    GtkWidget *script_pane, *script_parts, *divider;
    GtkOverlay *builder_overlay;
    StsPane *editor, *imported, *output, *tensors, *inspector;
    StsNotice *file_notice, *engine_notice;
    StsExplorePage *explore;
    AdwViewStack *pages;
    AdwBin *debug_bin, *profile_bin;
    GtkStack *side_panes;
    GtkWidget *switcher_bar;

    StsWorkspace *workspace;
    StsFiles *files;
    StsBuilder *builder;
    AdwToast *toast;         /* weak */
    StsDebugPage *debug;     /* NULL until it is first shown */
    StsProfilePage *profile; /* NULL until it is first shown */
    StsPane *file_pane;      /* NULL until a tensor file is first opened */
    GCancellable *comparing; /* (nullable): the reading of a file to compare with */
    bool script_shown;       /* false for a trace or a snapshot */
    bool shows_file;         /* of tensors, whose tree is where the script would be */
    char *engine_title;      /* (nullable): of "Your PyTorch" as it is set up now */
    guint present_source;
    int script_width; /* as the user wants it */
    int code_width;   /* what the script would need, until the user sizes the pane */
    int n_lines;
    bool is_sized_by_hand;
};

/* Adds the "win." actions, and keeps them enabled only where they apply. */
void sts_main_window_add_actions(StsMainWindow *self);
void sts_main_window_export_figure(StsMainWindow *self);
void sts_main_window_copy_figure(StsMainWindow *self);
void sts_main_window_export_handout(StsMainWindow *self);
void sts_main_window_save_recording(StsMainWindow *self);
void sts_main_window_enable_actions(StsMainWindow *self);

/* Asks where to save, suggesting the document's name with @ending. */
void sts_main_window_choose_export(StsMainWindow *self, StsChooser chooser, const char *ending,
                                   StsChosenFunc chosen);
#define STS_FIGURE_CHOOSER                                                                         \
    ((StsChooser){.title = _("Export Figure as SVG, PDF or PNG"),                                  \
                  .filter = _("SVG, PDF and PNG Figures"),                                         \
                  .suffixes = (const char *[]){"svg", "pdf", "png", NULL}})
/* @error: (nullable) */
void sts_main_window_report_saving(StsMainWindow *self, const char *path, const char *retry_action,
                                   const GError *error);

/* @name: a target of "win.device". */
void sts_main_window_choose_engine(StsMainWindow *self, const char *name);
void sts_main_window_set_up_pytorch(StsMainWindow *self);
void sts_main_window_run_in_pytorch(StsMainWindow *self);
void sts_main_window_compare_engines(StsMainWindow *self);
void sts_main_window_watch_engine(StsMainWindow *self);

/* Returns: (transfer none) (nullable): the file that is open, if it is one of tensors. */
StsTensorFile *sts_main_window_get_tensor_file(StsMainWindow *self);
/* Shows that file's tensors in place of the script, or the script again. */
void sts_main_window_show_file_pane(StsMainWindow *self);
/* Each pair asks for a file, and acts on the answer. @path: (nullable) */
void sts_main_window_choose_checkpoint(StsMainWindow *self);
void sts_main_window_compare_checkpoint(StsMainWindow *self, const char *path);
void sts_main_window_choose_tensor_to_load(StsMainWindow *self);
void sts_main_window_load_tensor(StsMainWindow *self, const char *path);
void sts_main_window_choose_tensor_export(StsMainWindow *self);
void sts_main_window_export_tensor(StsMainWindow *self, const char *path);
/* Starts a script that loads the selected tensor of the open file. */
void sts_main_window_script_tensor(StsMainWindow *self);

void sts_main_window_widen_script(StsMainWindow *self, double pixels);
void sts_main_window_add_pages(StsMainWindow *self);
void sts_main_window_fit_pages(StsMainWindow *self, int width, int height);
/* "explore", "debug" or "profile"; without a script there is only the last. */
void sts_main_window_show_page(StsMainWindow *self, const char *name);
/* Moves the keyboard on for a @direction of 1, back for -1. Tab cannot: the editor takes it. */
void sts_main_window_focus_pane(StsMainWindow *self, int direction);
bool sts_main_window_shows_debug(StsMainWindow *self);
bool sts_main_window_shows_profile(StsMainWindow *self);

/* These need the Profile page. */
void sts_main_window_export_charts(StsMainWindow *self);
void sts_main_window_export_table(StsMainWindow *self);
void sts_main_window_export_trace(StsMainWindow *self);
void sts_main_window_choose_baseline(StsMainWindow *self);
void sts_main_window_compare_with(StsMainWindow *self, const char *path);
void sts_main_window_stop_reading(StsMainWindow *self);
