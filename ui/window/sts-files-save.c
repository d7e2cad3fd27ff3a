/* Saves the script, and offers to before unsaved work is given up. */
#include "ui/window/sts-files-private.h"

#include <glib/gi18n-lib.h>

#include "ui/window/sts-dialogs.h"
#include "ui/window/sts-settings.h"

static void clear_intent(StsIntent *intent) {
    g_free(intent->name);
    g_free(intent->text);
    *intent = (StsIntent){STS_INTENT_NONE};
}

static void go_on(StsFiles *self) {
    StsIntent intent = self->intent;
    self->intent = (StsIntent){STS_INTENT_NONE};
    if (intent.kind == STS_INTENT_OPEN)
        sts_files_open_now(self, intent.name);
    if (intent.kind == STS_INTENT_START)
        sts_files_start_now(self, intent.name, intent.text, intent.line);
    if (intent.kind == STS_INTENT_CLOSE) {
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

static void intend(StsFiles *self, StsIntent intent) {
    bool is_asking = self->intent.kind != STS_INTENT_NONE;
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
    intend(self, (StsIntent){STS_INTENT_OPEN, g_strdup(path)});
}

void sts_files_start(StsFiles *self, const char *name, const char *text, int line) {
    intend(self, (StsIntent){STS_INTENT_START, g_strdup(name), g_strdup(text), line});
}

bool sts_files_confirm_close(StsFiles *self) {
    if (!self->may_close && sts_files_is_modified(self)) {
        intend(self, (StsIntent){STS_INTENT_CLOSE});
        return false;
    }
    if (self->recovered_text == NULL)
        sts_files_discard_draft(self);
    return true;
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
    sts_files_note_change(self);
    /* Asks again if more was typed while the file was being written. */
    StsIntent intent = self->intent;
    self->intent = (StsIntent){STS_INTENT_NONE};
    if (intent.kind != STS_INTENT_NONE)
        intend(self, intent);
}

static void save_to(gpointer data, const char *path) {
    StsFiles *self = data;
    if (self->window == NULL || path == NULL) {
        clear_intent(&self->intent);
        return;
    }
    sts_files_set_string(&self->saving_path, path);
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
