#include "app/core/benchmark/sts-device-comparison.h"

#include <glib/gi18n-lib.h>

#include "app/core/benchmark/sts-run-series.h"
#include "app/core/engines/sts-outside-run.h"

/* CUDA, or what stands in its place, comes first, so that its absence is told at once. */
enum { CUDA_VALUES, CPU_VALUES, CUDA_TIMES, CPU_TIMES, N_RUNS };

typedef struct {
    StsRunOptions options;
    char *text, *path, *working_folder;
    char **import_paths;
    StsOutside *outside; /* (nullable) */
    StsRunSeries series;
    int n_done;
    StsRecording *runs[N_RUNS];
} Job;

static void free_job(void *data) {
    Job *job = data;
    for (int i = 0; i < job->n_done; i++)
        sts_recording_unref(job->runs[i]);
    g_free(job->text);
    g_free(job->path);
    g_free(job->working_folder);
    g_strfreev(job->import_paths);
    g_clear_pointer(&job->outside, sts_outside_free);
    g_free(job);
}

static void start_run(Job *job) {
    bool is_cuda = job->n_done == CUDA_VALUES || job->n_done == CUDA_TIMES;
    job->options.device = is_cuda ? STS_RUN_ON_CUDA : STS_RUN_ON_CPU;
    job->options.level = job->n_done >= CUDA_TIMES ? STS_LEVEL_PROFILE : STS_LEVEL_INSPECT;
    StsRunOptions options = job->options;
    if (is_cuda && job->outside != NULL) {
        options.outside = job->outside;
        options.import_paths = NULL;
    }
    sts_session_run(job->series.session, &options);
}

static void compare(GTask *task, void *source, void *data, GCancellable *cancellable) {
    StsRecording **runs = ((Job *)data)->runs;
    const StsOutside *outside = ((Job *)data)->outside;
    g_autofree char *other = outside != NULL ? sts_outside_dup_name(outside) : NULL;
    bool is_emulated = sts_recording_get_profile_info(runs[CUDA_VALUES])->emulated;
    const StsRunSide sides[] = {
        {other != NULL ? "Stridescope" : _("CPU"), runs[CPU_VALUES], runs[CPU_TIMES]},
        {other != NULL ? other
         : is_emulated ? _("Emulated CUDA")
                       : "CUDA",
         runs[CUDA_VALUES], runs[CUDA_TIMES]},
    };
    g_task_return_pointer(task, sts_run_comparison_new(sides),
                          (GDestroyNotify)sts_run_comparison_free);
}

static void fail(GTask *task, const StsRecording *run) {
    const StsErrorRecord *error = sts_recording_get_error(run);
    g_autofree char *cause = error != NULL ? g_strdup_printf("%s: %s", error->type, error->message)
                                           : sts_recording_describe_cause(run);
    g_task_return_new_error(task, G_IO_ERROR, G_IO_ERROR_FAILED, "%s",
                            cause != NULL ? cause : _("The script has no steps to compare."));
}

static gboolean go_on(void *task) {
    Job *job = g_task_get_task_data(task);
    job->runs[job->n_done++] = sts_recording_ref(sts_session_get_recording(job->series.session));
    bool has_steps = sts_recording_get_n_steps(job->runs[CUDA_VALUES]) > 0;
    if (has_steps && job->n_done < (job->outside != NULL ? CUDA_TIMES : N_RUNS)) {
        start_run(job);
        return G_SOURCE_REMOVE;
    }
    sts_run_series_end(&job->series);
    if (has_steps)
        g_task_run_in_thread(task, compare);
    else
        fail(task, job->runs[CUDA_VALUES]);
    g_object_unref(task);
    return G_SOURCE_REMOVE;
}

static gboolean on_cancelled(GCancellable *cancellable, void *task) {
    Job *job = g_task_get_task_data(task);
    sts_run_series_end(&job->series);
    g_task_return_error_if_cancelled(task);
    g_object_unref(task);
    return G_SOURCE_REMOVE;
}

void sts_compare_devices_async(const StsRunOptions *options, GCancellable *cancellable,
                               GAsyncReadyCallback callback, void *user_data) {
    const StsOutside *outside = options->outside;
    bool has_own_folder = outside != NULL && outside->host == NULL && outside->folder != NULL;
    Job *job = g_new(Job, 1);
    *job = (Job){.text = g_strdup(options->text),
                 .path = g_strdup(options->path),
                 .working_folder =
                     g_strdup(has_own_folder ? outside->folder : options->working_folder),
                 .outside = sts_outside_copy(outside),
                 .import_paths = g_strdupv((char **)options->import_paths)};
    /* The script's own 'cuda' is simulated in the CPU's runs, and must have room for all. */
    job->options = (StsRunOptions){job->text,
                                   job->path,
                                   job->working_folder,
                                   (const char *const *)job->import_paths,
                                   STS_RUN_FREE,
                                   .n_gpus = STS_MAX_SIMULATED_GPUS,
                                   .gpu_memory = INT64_C(1) << 40,
                                   .is_compared = true,
                                   .arguments = outside != NULL ? job->outside->arguments : NULL};
    GTask *task = g_task_new(NULL, cancellable, callback, user_data);
    g_task_set_task_data(task, job, free_job);
    sts_run_series_begin(&job->series, task, go_on, on_cancelled);
    start_run(job);
}

StsRunComparison *sts_compare_devices_finish(GAsyncResult *result, GError **error) {
    return g_task_propagate_pointer(G_TASK(result), error);
}
