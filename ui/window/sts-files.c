#include "ui/window/sts-files.h"

#include <glib/gi18n-lib.h>

#include "app/core/document/sts-document.h"
#include "engine/explain/cells/sts-cells.h"
#include "engine/formats/sts-open.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "ui/model/sts-step-finder.h"
#include "ui/window/sts-dialogs.h"
#include "ui/window/sts-settings.h"

#define DRAFT_DELAY_MS 500

/* What the user was about to do when unsaved work got in the way. */
typedef struct {
    enum { INTENT_NONE, INTENT_OPEN, INTENT_START, INTENT_CLOSE } kind;
    char *name; /* the path to open, or what to call the text */
    char *text;
    int line;
} Intent;

struct _StsFiles {
    GObject parent;
    GtkWindow *window; /* NULL once disposed */
    StsNotice *notice;
    StsWorkspace *workspace;
    StsDocument *document;
    char *recording_path, *untitled_name;
    char *imported_path; /* the notebook or transcript that the script was made from */

    Intent intent;
    bool may_close, asking_about_disk;
    GCancellable *opening;
    char *opening_path, *saving_path;
    char *text_given_up; /* as it was when opening began */
    char *recovered_text;

    StsDraft *draft;
    guint draft_source;
};

G_DEFINE_FINAL_TYPE(StsFiles, sts_files, G_TYPE_OBJECT)

static guint changed_signal, replacing_signal;

static void set_string(char **field, const char *value) {
    char *copy = g_strdup(value);
    g_free(*field);
    *field = copy;
}

bool sts_path_is_recording(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && g_ascii_strcasecmp(dot, STS_RECORDING_SUFFIX) == 0;
}

const char *sts_files_get_path(StsFiles *self) {
    return self->recording_path != NULL ? self->recording_path
                                        : sts_document_get_path(self->document);
}

char *sts_files_dup_name(StsFiles *self) {
    const char *path = sts_files_get_path(self);
    if (path != NULL)
        return g_filename_display_basename(path);
    return g_strdup(self->untitled_name != NULL ? self->untitled_name : _("Untitled"));
}

bool sts_files_is_modified(StsFiles *self) {
    return sts_workspace_is_editable(self->workspace) &&
           sts_document_differs(self->document, sts_workspace_get_text(self->workspace));
}

/* The draft */

static gboolean write_draft(gpointer data) {
    StsFiles *self = data;
    self->draft_source = 0;
    sts_draft_write(self->draft, sts_document_get_path(self->document),
                    sts_workspace_get_text(self->workspace));
    return G_SOURCE_REMOVE;
}

static void discard_draft(StsFiles *self) {
    g_clear_handle_id(&self->draft_source, g_source_remove);
    /* Until recovered text is in the editor, its draft is the only copy. */
    if (self->recovered_text == NULL)
        sts_draft_discard(self->draft);
}

static void note_change(StsFiles *self) {
    if (!sts_files_is_modified(self))
        discard_draft(self);
    else if (self->draft_source == 0)
        self->draft_source = g_timeout_add(DRAFT_DELAY_MS, write_draft, self);
    g_signal_emit(self, changed_signal, 0);
}

/* Changes on disk */

static void reload(StsFiles *self) {
    g_signal_emit(self, replacing_signal, 0);
    sts_workspace_apply(self->workspace, sts_document_get_text(self->document), 0);
}

static void on_reload_answered(gpointer data, const char *answer) {
    StsFiles *self = data;
    self->asking_about_disk = false;
    if (self->window != NULL && g_str_equal(answer, "reload"))
        reload(self);
}

static void on_changed_on_disk(StsFiles *self, const char *previous_text) {
    if (g_str_equal(previous_text, sts_workspace_get_text(self->workspace))) {
        reload(self);
        return;
    }
    note_change(self);
    if (self->asking_about_disk || !sts_files_is_modified(self))
        return;
    self->asking_about_disk = true;
    g_autofree char *name = sts_files_dup_name(self);
    g_autofree char *body = g_strdup_printf(
        _("Another program changed “%s”, and you have unsaved edits. Reloading replaces them; "
          "Undo brings them back."),
        name);
    const StsAnswer answers[] = {
        {"keep", _("_Keep My Edits")}, {"reload", _("_Reload"), ADW_RESPONSE_DESTRUCTIVE}, {NULL}};
    sts_ask(self->window, _("File Changed on Disk"), body, answers, on_reload_answered, self);
}

/* Opening */

static void release_document(StsFiles *self) {
    if (self->document != NULL)
        g_signal_handlers_disconnect_by_data(self->document, self);
    g_clear_object(&self->document);
}

/* Takes @document. */
static void set_document(StsFiles *self, StsDocument *document) {
    release_document(self);
    self->document = document;
    g_signal_connect_swapped(document, "changed-on-disk", G_CALLBACK(on_changed_on_disk), self);
    set_string(&self->recording_path, NULL);
    set_string(&self->untitled_name, NULL);
    set_string(&self->imported_path, NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->notice), FALSE);
}

static void cancel_opening(StsFiles *self) {
    g_cancellable_cancel(self->opening);
    g_clear_object(&self->opening);
}

static void start_now(StsFiles *self, const char *name, const char *text, int line) {
    cancel_opening(self);
    g_signal_emit(self, replacing_signal, 0);
    set_document(self, sts_document_new(text));
    self->untitled_name = g_strdup(name);
    sts_workspace_load(self->workspace, text, NULL, line);
}

static void restore_recovered_text(StsFiles *self) {
    sts_workspace_apply(self->workspace, self->recovered_text, 0);
    set_string(&self->recovered_text, NULL);
    if (!sts_files_is_modified(self)) {
        discard_draft(self);
        return;
    }
    sts_notice_show(self->notice, &(StsNoticeText){
                                      .title = _("Unsaved edits were restored"),
                                      .detail = _("Stridescope ended before they were saved."),
                                      .button = _("Save"),
                                      .action = "win.save",
                                      .closable = true,
                                  });
}

static void report_unreadable(StsFiles *self, const GError *error) {
    if (sts_workspace_get_outcome(self->workspace) == NULL && !sts_files_is_modified(self))
        start_now(self, NULL, "", 0);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
        sts_settings_remove_recent(self->opening_path);
    g_autofree char *name = g_filename_display_basename(self->opening_path);
    g_autofree char *title = g_strdup_printf(_("Cannot open “%s”"), name);
    sts_notice_show(self->notice,
                    &(StsNoticeText){STS_NOTICE_ERROR, title, error->message, _("Open Another…"),
                                     "win.open", .closable = true});
}

static void report_import(StsFiles *self, const StsImport *import) {
    g_autofree char *skipped = sts_import_describe_skipped(import);
    const char *title = import->is_notebook
                            ? _("This script is a copy of the notebook, which stays as it is.")
                            : _("This script is a copy of the transcript, without its prompts.");
    sts_notice_show(self->notice, &(StsNoticeText){.title = skipped != NULL ? title : NULL,
                                                   .detail = skipped != NULL ? skipped : title,
                                                   .button = _("Save As…"),
                                                   .action = "win.save-as",
                                                   .closable = true});
}

/* "notes.ipynb" gives "notes.py", and "notes.py" a name that is not its own. */
static char *name_import(const char *path) {
    g_autofree char *name = g_filename_display_basename(path);
    bool is_python = g_str_has_suffix(name, ".py");
    char *dot = strrchr(name, '.');
    if (dot != NULL)
        *dot = '\0';
    return g_strconcat(name, is_python ? "-2" : "", ".py", NULL);
}

static void show_script(StsFiles *self, StsDocument *document) {
    const char *text = sts_document_get_text(document);
    const StsImport *import = sts_document_get_import(document);
    g_autoptr(GPtrArray) cells = sts_cells_parse(text);
    g_signal_emit(self, replacing_signal, 0);
    set_document(self, g_object_ref(document));
    if (import != NULL) {
        self->untitled_name = name_import(self->opening_path);
        self->imported_path = g_strdup(self->opening_path);
        report_import(self, import);
    }
    sts_workspace_load(self->workspace, text, self->opening_path,
                       cells->len > 0 ? STS_FIRST_STEP : 0);
    sts_settings_add_recent(self->opening_path);
}

static void on_script_loaded(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(GError) error = NULL;
    g_autoptr(StsDocument) document = sts_document_load_finish(result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    StsFiles *self = data;
    if (document == NULL) {
        report_unreadable(self, error);
    } else if (!g_str_equal(self->text_given_up, sts_workspace_get_text(self->workspace))) {
        sts_files_open(self, self->opening_path); /* typed while a slow disk was read */
    } else {
        show_script(self, document);
    }
    if (self->recovered_text != NULL)
        restore_recovered_text(self);
}

static void on_recording_opened(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(GError) error = NULL;
    gboolean opened = sts_workspace_open_recording_finish(result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    StsFiles *self = data;
    g_clear_object(&self->opening);
    if (!opened) {
        report_unreadable(self, error);
        return;
    }
    set_document(self, sts_document_new(""));
    self->recording_path = g_strdup(self->opening_path);
    sts_settings_add_recent(self->recording_path);
    note_change(self);
    StsRecording *recording = sts_workspace_get_recording(self->workspace);
    if (sts_recording_is_imported(recording) || sts_recording_get_tensor_file(recording) != NULL)
        return;
    sts_notice_show(self->notice, &(StsNoticeText){
                                      .detail = _("This is a saved recording, so its script is "
                                                  "read-only."),
                                      .button = _("Edit a Copy"),
                                      .action = "win.edit-copy",
                                  });
}

static void show_progress(StsFiles *self) {
    double done = sts_session_get_open_progress(sts_workspace_get_session(self->workspace));
    if (self->opening == NULL)
        return;
    g_autofree char *name = g_filename_display_basename(self->opening_path);
    g_autofree char *title = g_strdup_printf(_("Opening “%s”…"), name);
    g_autofree char *detail = g_strdup_printf(_("%.0f%% has been read."), done * 100);
    sts_notice_show(self->notice, &(StsNoticeText){STS_NOTICE_INFORMATION, title, detail,
                                                   _("Cancel"), "win.cancel-opening"});
}

void sts_files_cancel_opening(StsFiles *self) {
    cancel_opening(self);
    gtk_widget_set_visible(GTK_WIDGET(self->notice), FALSE);
    if (sts_workspace_get_outcome(self->workspace) == NULL && !sts_files_is_modified(self))
        start_now(self, NULL, "", 0);
}

static void open_now(StsFiles *self, const char *path) {
    cancel_opening(self);
    self->opening = g_cancellable_new();
    set_string(&self->opening_path, path);
    set_string(&self->text_given_up, sts_workspace_get_text(self->workspace));
    if (!sts_path_is_recording(path) && !sts_formats_claims(path)) {
        sts_document_load_async(path, self->opening, on_script_loaded, self);
        return;
    }
    g_signal_emit(self, replacing_signal, 0);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    sts_workspace_open_recording_async(self->workspace, file, self->opening, on_recording_opened,
                                       self);
}

void sts_files_recover(StsFiles *self, StsRecovered *recovered) {
    sts_draft_free(self->draft);
    self->draft = g_steal_pointer(&recovered->draft);
    set_string(&self->recovered_text, recovered->text);
    if (recovered->path != NULL) {
        open_now(self, recovered->path);
        return;
    }
    start_now(self, NULL, "", 0);
    restore_recovered_text(self);
}

/* Asking before unsaved work is given up */

static void clear_intent(Intent *intent) {
    g_free(intent->name);
    g_free(intent->text);
    *intent = (Intent){INTENT_NONE};
}

static void go_on(StsFiles *self) {
    Intent intent = self->intent;
    self->intent = (Intent){INTENT_NONE};
    if (intent.kind == INTENT_OPEN)
        open_now(self, intent.name);
    if (intent.kind == INTENT_START)
        start_now(self, intent.name, intent.text, intent.line);
    if (intent.kind == INTENT_CLOSE) {
        self->may_close = true;
        gtk_window_close(self->window);
    }
    clear_intent(&intent);
}

static void on_unsaved_answered(gpointer data, const char *answer) {
    StsFiles *self = data;
    if (self->window == NULL || g_str_equal(answer, "cancel"))
        clear_intent(&self->intent);
    else if (g_str_equal(answer, "save"))
        sts_files_save(self);
    else
        go_on(self);
}

static void intend(StsFiles *self, Intent intent) {
    bool is_asking = self->intent.kind != INTENT_NONE;
    clear_intent(&self->intent);
    self->intent = intent;
    if (is_asking)
        return;
    if (!sts_files_is_modified(self)) {
        go_on(self);
        return;
    }
    g_autofree char *name = sts_files_dup_name(self);
    g_autofree char *body =
        g_strdup_printf(_("“%s” has changes that will be lost unless you save them."), name);
    const StsAnswer answers[] = {{"cancel", _("_Cancel")},
                                 {"discard", _("_Discard"), ADW_RESPONSE_DESTRUCTIVE},
                                 {"save", _("_Save"), ADW_RESPONSE_SUGGESTED},
                                 {NULL}};
    sts_ask(self->window, _("Save Changes?"), body, answers, on_unsaved_answered, self);
}

void sts_files_open(StsFiles *self, const char *path) {
    intend(self, (Intent){INTENT_OPEN, g_strdup(path)});
}

void sts_files_start(StsFiles *self, const char *name, const char *text, int line) {
    intend(self, (Intent){INTENT_START, g_strdup(name), g_strdup(text), line});
}

bool sts_files_confirm_close(StsFiles *self) {
    if (!self->may_close && sts_files_is_modified(self)) {
        intend(self, (Intent){INTENT_CLOSE});
        return false;
    }
    if (self->recovered_text == NULL)
        discard_draft(self);
    return true;
}

static void on_file_chosen(gpointer data, const char *path) {
    StsFiles *self = data;
    if (self->window != NULL && path != NULL)
        sts_files_open(self, path);
}

void sts_files_choose_and_open(StsFiles *self) {
    StsChooser chooser = {GTK_FILE_CHOOSER_ACTION_OPEN, _("Open"),
                          _("Scripts, Recordings, Traces and Tensor Files"),
                          (const char *[]){"py", "ipynb", &STS_RECORDING_SUFFIX[1], "json", "gz",
                                           "pickle", "pkl", STS_TENSOR_FILE_SUFFIXES, NULL},
                          sts_files_get_path(self)};
    sts_choose_file(self->window, &chooser, on_file_chosen, self);
}

void sts_files_choose_folder(StsFiles *self) {
    StsChooser chooser = {GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _("Open a Folder of Traces"),
                          .beside = sts_files_get_path(self)};
    sts_choose_file(self->window, &chooser, on_file_chosen, self);
}

/* Saving */

static void report_unsaved(StsFiles *self, const GError *error) {
    g_autofree char *name = g_filename_display_basename(self->saving_path);
    g_autofree char *title = g_strdup_printf(_("Cannot save “%s”"), name);
    sts_notice_show(self->notice, &(StsNoticeText){STS_NOTICE_ERROR, title, error->message,
                                                   _("Save As…"), "win.save-as", .closable = true});
}

static void on_saved(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(StsFiles) self = data;
    g_autoptr(GError) error = NULL;
    gboolean saved = sts_document_save_finish(STS_DOCUMENT(source), result, &error);
    if (self->window == NULL)
        return;
    if (!saved) {
        clear_intent(&self->intent);
        report_unsaved(self, error);
        return;
    }
    if (STS_DOCUMENT(source) != self->document)
        return;
    gtk_widget_set_visible(GTK_WIDGET(self->notice), FALSE);
    sts_workspace_set_path(self->workspace, sts_document_get_path(self->document));
    sts_settings_add_recent(sts_document_get_path(self->document));
    note_change(self);
    /* Asks again if more was typed while the file was being written. */
    Intent intent = self->intent;
    self->intent = (Intent){INTENT_NONE};
    if (intent.kind != INTENT_NONE)
        intend(self, intent);
}

static void save_to(gpointer data, const char *path) {
    StsFiles *self = data;
    if (self->window == NULL || path == NULL) {
        clear_intent(&self->intent);
        return;
    }
    set_string(&self->saving_path, path);
    sts_document_save_async(self->document, path, sts_workspace_get_text(self->workspace), on_saved,
                            g_object_ref(self));
}

void sts_files_save_as(StsFiles *self) {
    const char *path = sts_files_get_path(self);
    g_autofree char *name = path != NULL || self->untitled_name != NULL
                                ? sts_files_dup_name(self)
                                /* Translators: a file's name. */
                                : g_strdup(_("untitled.py"));
    StsChooser chooser = {GTK_FILE_CHOOSER_ACTION_SAVE,
                          _("Save Script"),
                          _("Python Scripts"),
                          (const char *[]){"py", NULL},
                          path != NULL ? path : self->imported_path,
                          name};
    sts_choose_file(self->window, &chooser, save_to, self);
}

void sts_files_save(StsFiles *self) {
    if (sts_document_get_path(self->document) != NULL)
        save_to(self, sts_document_get_path(self->document));
    else
        sts_files_save_as(self);
}

StsFiles *sts_files_new(GtkWindow *window, StsWorkspace *workspace, StsNotice *notice) {
    StsFiles *self = g_object_new(STS_TYPE_FILES, NULL);
    self->window = window;
    self->notice = notice;
    self->workspace = g_object_ref(workspace);
    self->draft = sts_draft_new();
    set_document(self, sts_document_new(""));
    g_signal_connect_swapped(workspace, "text-changed", G_CALLBACK(note_change), self);
    g_signal_connect_object(sts_workspace_get_session(workspace), "notify::open-progress",
                            G_CALLBACK(show_progress), self, G_CONNECT_SWAPPED);
    return self;
}

static void sts_files_dispose(GObject *object) {
    StsFiles *self = STS_FILES(object);
    self->window = NULL;
    cancel_opening(self);
    release_document(self);
    g_clear_handle_id(&self->draft_source, g_source_remove);
    g_signal_handlers_disconnect_by_data(self->workspace, self);
    G_OBJECT_CLASS(sts_files_parent_class)->dispose(object);
}

static void sts_files_finalize(GObject *object) {
    StsFiles *self = STS_FILES(object);
    sts_draft_free(self->draft);
    clear_intent(&self->intent);
    g_object_unref(self->workspace);
    g_free(self->recording_path);
    g_free(self->untitled_name);
    g_free(self->imported_path);
    g_free(self->opening_path);
    g_free(self->saving_path);
    g_free(self->text_given_up);
    g_free(self->recovered_text);
    G_OBJECT_CLASS(sts_files_parent_class)->finalize(object);
}

static void sts_files_class_init(StsFilesClass *class) {
    G_OBJECT_CLASS(class)->dispose = sts_files_dispose;
    G_OBJECT_CLASS(class)->finalize = sts_files_finalize;
    changed_signal = g_signal_new("changed", STS_TYPE_FILES, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 0);
    replacing_signal = g_signal_new("replacing", STS_TYPE_FILES, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                    NULL, G_TYPE_NONE, 0);
}

static void sts_files_init(StsFiles *self) {}
