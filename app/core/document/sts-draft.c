#include "app/core/document/sts-draft.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* A draft is the URI of its file or nothing, a line end, and the text. It is replaced on every
 * write, so the lock is on a second file. */
#define TEXT_SUFFIX ".draft"
#define LOCK_SUFFIX ".lock"

struct StsDraft {
    char *text_path, *lock_path;
    int lock; /* a descriptor or -1; only the file thread uses it */
};

typedef struct {
    void (*run)(gpointer subject, const char *contents);
    gpointer subject;
    char *contents;
} Job;

static GThreadPool *file_thread;

static void run_job(gpointer data, gpointer unused) {
    Job *job = data;
    job->run(job->subject, job->contents);
    g_free(job->contents);
    g_free(job);
}

static void queue_job(Job job) {
    if (file_thread == NULL)
        file_thread = g_thread_pool_new(run_job, NULL, 1, FALSE, NULL);
    g_thread_pool_push(file_thread, g_memdup2(&job, sizeof job), NULL);
}

void sts_draft_flush(void) {
    if (file_thread != NULL)
        g_thread_pool_free(g_steal_pointer(&file_thread), FALSE, TRUE);
}

static char *dup_folder(void) {
    return g_build_filename(g_get_user_state_dir(), "stridescope", "drafts", NULL);
}

static StsDraft *draft_new_named(const char *name) {
    g_autofree char *folder = dup_folder();
    StsDraft *self = g_new(StsDraft, 1);
    self->text_path = g_strconcat(folder, "/", name, TEXT_SUFFIX, NULL);
    self->lock_path = g_strconcat(folder, "/", name, LOCK_SUFFIX, NULL);
    self->lock = -1;
    return self;
}

StsDraft *sts_draft_new(void) {
    g_autofree char *name = g_uuid_string_random();
    return draft_new_named(name);
}

static void unlock(StsDraft *self) {
    if (self->lock >= 0)
        close(self->lock);
    self->lock = -1;
}

static gboolean try_lock(StsDraft *self) {
    if (self->lock >= 0)
        return TRUE;
    self->lock = open(self->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (self->lock >= 0 && flock(self->lock, LOCK_EX | LOCK_NB) != 0)
        unlock(self);
    return self->lock >= 0;
}

static void write_now(gpointer subject, const char *contents) {
    g_autoptr(GTask) task = subject;
    StsDraft *self = g_task_get_task_data(task);
    g_autofree char *folder = dup_folder();
    GError *error = NULL;
    if (g_mkdir_with_parents(folder, 0700) != 0 || !try_lock(self)) {
        int number = errno;
        g_autofree char *name = g_filename_display_name(folder);
        g_task_return_new_error(task, G_FILE_ERROR, g_file_error_from_errno(number), "%s: %s", name,
                                g_strerror(number));
    } else if (!g_file_set_contents_full(self->text_path, contents, -1,
                                         G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error)) {
        g_task_return_error(task, error);
    } else {
        g_task_return_boolean(task, TRUE);
    }
}

void sts_draft_write_async(StsDraft *self, const char *path, const char *text,
                           GAsyncReadyCallback callback, gpointer data) {
    g_autofree char *uri = path != NULL ? g_filename_to_uri(path, NULL, NULL) : NULL;
    GTask *task = g_task_new(NULL, NULL, callback, data);
    g_task_set_task_data(task, self, NULL);
    queue_job((Job){write_now, task, g_strconcat(uri != NULL ? uri : "", "\n", text, NULL)});
}

gboolean sts_draft_write_finish(GAsyncResult *result, GError **error) {
    return g_task_propagate_boolean(G_TASK(result), error);
}

static void discard_now(gpointer subject, const char *unused) {
    StsDraft *self = subject;
    if (self->lock < 0)
        return;
    g_unlink(self->text_path);
    g_unlink(self->lock_path);
    unlock(self);
}

void sts_draft_discard(StsDraft *self) { queue_job((Job){discard_now, self}); }

static void free_now(gpointer subject, const char *unused) {
    StsDraft *self = subject;
    unlock(self);
    g_free(self->text_path);
    g_free(self->lock_path);
    g_free(self);
}

void sts_draft_free(StsDraft *self) { queue_job((Job){free_now, self}); }

static void recovered_free(gpointer data) {
    StsRecovered *self = data;
    g_clear_pointer(&self->draft, sts_draft_free);
    g_free(self->path);
    g_free(self->text);
    g_free(self);
}

static StsRecovered *try_recover(const char *file_name) {
    g_autofree char *name = g_strndup(file_name, strlen(file_name) - strlen(TEXT_SUFFIX));
    StsDraft *draft = draft_new_named(name);
    g_autofree char *contents = NULL;
    if (!try_lock(draft) || !g_file_get_contents(draft->text_path, &contents, NULL, NULL)) {
        free_now(draft, NULL);
        return NULL;
    }
    StsRecovered *recovered = g_new0(StsRecovered, 1);
    recovered->draft = draft;
    char *line_end = strchr(contents, '\n');
    if (line_end != NULL) {
        *line_end = '\0';
        recovered->path = g_filename_from_uri(contents, NULL, NULL);
    }
    recovered->text = g_utf8_make_valid(line_end != NULL ? line_end + 1 : contents, -1);
    return recovered;
}

static void recover_now(gpointer subject, const char *unused) {
    g_autoptr(GTask) task = subject;
    GPtrArray *found = g_ptr_array_new_with_free_func(recovered_free);
    g_autofree char *folder = dup_folder();
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        StsRecovered *recovered = g_str_has_suffix(name, TEXT_SUFFIX) ? try_recover(name) : NULL;
        if (recovered != NULL)
            g_ptr_array_add(found, recovered);
    }
    g_task_return_pointer(task, found, (GDestroyNotify)g_ptr_array_unref);
}

void sts_draft_recover_async(GAsyncReadyCallback callback, gpointer data) {
    queue_job((Job){recover_now, g_task_new(NULL, NULL, callback, data)});
}

GPtrArray *sts_draft_recover_finish(GAsyncResult *result) {
    return g_task_propagate_pointer(G_TASK(result), NULL);
}
