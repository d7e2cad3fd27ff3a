#include "app/core/sts-direct-run.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "app/core/sts-paths.h"

char **sts_direct_run_dup_argv(const StsDirectRun *self) {
    const StsRunOptions *options = &self->options;
    const struct {
        const char *name;
        gint64 value;
    } numbers[] = {
        {"device", options->device},
        {"gpus", options->n_gpus},
        {"gpu-memory", options->gpu_memory},
        {"ranks", options->n_ranks},
        {"level", options->level},
        {"text-fd", self->text_fd},
        {"recording-fd", self->recording_fd},
        {"omit", self->omitted},
        {"rank", self->rank},
        {"board-fd", self->board_fd},
        {"task-fd", self->task_fd},
    };
    GPtrArray *args = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_add(args, sts_paths_dup_worker());
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        g_ptr_array_add(
            args, g_strdup_printf("--%s=%" G_GINT64_FORMAT, numbers[i].name, numbers[i].value));
    if (self->recording_path != NULL)
        g_ptr_array_add(args, g_strconcat("--recording-path=", self->recording_path, NULL));
    for (const char *const *path = options->import_paths; path != NULL && *path != NULL; path++)
        g_ptr_array_add(args, g_strconcat("--import-path=", *path, NULL));
    g_ptr_array_add(args, g_strdup("--"));
    for (char *const *word = self->script; *word != NULL; word++)
        g_ptr_array_add(args, g_strdup(*word));
    return (char **)g_ptr_array_free(args, FALSE);
}

bool sts_direct_run_parse(StsDirectRun *self, int argc, char **argv) {
    StsRunOptions *options = &self->options;
    int device = 0, level = 0;
    const GOptionEntry entries[] = {
        {"device", 0, 0, G_OPTION_ARG_INT, &device},
        {"gpus", 0, 0, G_OPTION_ARG_INT, &options->n_gpus},
        {"gpu-memory", 0, 0, G_OPTION_ARG_INT64, &options->gpu_memory},
        {"ranks", 0, 0, G_OPTION_ARG_INT, &options->n_ranks},
        {"level", 0, 0, G_OPTION_ARG_INT, &level},
        {"text-fd", 0, 0, G_OPTION_ARG_INT, &self->text_fd},
        {"recording-fd", 0, 0, G_OPTION_ARG_INT, &self->recording_fd},
        {"omit", 0, 0, G_OPTION_ARG_INT, &self->omitted},
        {"rank", 0, 0, G_OPTION_ARG_INT, &self->rank},
        {"board-fd", 0, 0, G_OPTION_ARG_INT, &self->board_fd},
        {"task-fd", 0, 0, G_OPTION_ARG_INT, &self->task_fd},
        {"recording-path", 0, 0, G_OPTION_ARG_FILENAME, (void *)&self->recording_path},
        {"import-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&options->import_paths},
        {NULL},
    };
    int n_own = 1;
    while (n_own < argc && !g_str_equal(argv[n_own], "--"))
        n_own++;
    self->script = argv + n_own + 1;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    if (n_own + 1 >= argc || !g_option_context_parse(context, &n_own, &argv, NULL))
        return false;
    options->device = device;
    options->level = level;
    return options->n_ranks <= STS_MAX_RANKS && self->rank < MAX(options->n_ranks, 0);
}

void sts_direct_run_pass_fds(const StsDirectRun *self) {
    const int fds[] = {self->text_fd, self->recording_fd, self->board_fd, self->task_fd};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            fcntl(fds[i], F_SETFD, 0);
}

int sts_lend_bytes(const void *bytes, size_t length) {
    int fd = memfd_create("stridescope", MFD_CLOEXEC);
    for (size_t done = 0; fd >= 0 && done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written < 0) {
            close(fd);
            return -1;
        }
        done += (size_t)written;
    }
    return fd;
}
