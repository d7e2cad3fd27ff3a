#include "ui/window/sts-files-private.h"

#include <glib/gi18n-lib.h>

#include "ui/window/sts-dialogs.h"

#define DRAFT_DELAY_MS 500

G_DEFINE_FINAL_TYPE(StsFiles, sts_files, G_TYPE_OBJECT)

static guint changed_signal, replacing_signal;

void sts_files_set_string(char **field, const char *value) {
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

void sts_files_announce_replacing(StsFiles *self) { g_signal_emit(self, replacing_signal, 0); }

/* The draft */

static void on_draft_written(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(StsFiles) self = data;
    g_autoptr(GError) error = NULL;
    bool was_failing = self->is_draft_failing;
    self->is_draft_failing = !sts_draft_write_finish(result, &error);
    /* Once is enough: every key would bring the notice back. */
    if (self->window != NULL && self->is_draft_failing && !was_failing)
        sts_notice_show(self->notice,
                        &(StsNoticeText){STS_NOTICE_WARNING,
                                         _("Unsaved edits would not survive a crash"),
                                         error->message, _("Save"), "win.save", .closable = true});
}

static gboolean write_draft(gpointer data) {
    StsFiles *self = data;
    self->draft_source = 0;
    sts_draft_write_async(self->draft, sts_document_get_path(self->document),
                          sts_workspace_get_text(self->workspace), on_draft_written,
                          g_object_ref(self));
    return G_SOURCE_REMOVE;
}

void sts_files_discard_draft(StsFiles *self) {
    g_clear_handle_id(&self->draft_source, g_source_remove);
    /* Until recovered text is in the editor, its draft is the only copy. */
    if (self->recovered_text == NULL)
        sts_draft_discard(self->draft);
}

void sts_files_note_change(StsFiles *self) {
    if (!sts_files_is_modified(self))
        sts_files_discard_draft(self);
    else if (self->draft_source == 0)
        self->draft_source = g_timeout_add(DRAFT_DELAY_MS, write_draft, self);
    g_signal_emit(self, changed_signal, 0);
}

/* Changes on disk */

static void reload(StsFiles *self) {
    sts_files_announce_replacing(self);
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
    sts_files_note_change(self);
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

static void release_document(StsFiles *self) {
    if (self->document != NULL)
        g_signal_handlers_disconnect_by_data(self->document, self);
    g_clear_object(&self->document);
}

void sts_files_set_document(StsFiles *self, StsDocument *document) {
    release_document(self);
    self->document = document;
    g_signal_connect_swapped(document, "changed-on-disk", G_CALLBACK(on_changed_on_disk), self);
    sts_files_set_string(&self->recording_path, NULL);
    sts_files_set_string(&self->untitled_name, NULL);
    sts_files_set_string(&self->imported_path, NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->notice), FALSE);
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

StsFiles *sts_files_new(GtkWindow *window, StsWorkspace *workspace, StsNotice *notice) {
    StsFiles *self = g_object_new(STS_TYPE_FILES, NULL);
    self->window = window;
    self->notice = notice;
    self->workspace = g_object_ref(workspace);
    self->draft = sts_draft_new();
    sts_files_set_document(self, sts_document_new(""));
    g_signal_connect_swapped(workspace, "text-changed", G_CALLBACK(sts_files_note_change), self);
    g_signal_connect_object(sts_workspace_get_session(workspace), "notify::open-progress",
                            G_CALLBACK(sts_files_show_progress), self, G_CONNECT_SWAPPED);
    return self;
}

static void sts_files_dispose(GObject *object) {
    StsFiles *self = STS_FILES(object);
    self->window = NULL;
    sts_files_stop_opening(self);
    release_document(self);
    g_clear_handle_id(&self->draft_source, g_source_remove);
    g_signal_handlers_disconnect_by_data(self->workspace, self);
    G_OBJECT_CLASS(sts_files_parent_class)->dispose(object);
}

static void sts_files_finalize(GObject *object) {
    StsFiles *self = STS_FILES(object);
    sts_draft_free(self->draft);
    g_free(self->intent.name);
    g_free(self->intent.text);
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
