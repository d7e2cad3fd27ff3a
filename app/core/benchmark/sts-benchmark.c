#include "app/core/benchmark/sts-benchmark.h"

#include <glib/gi18n-lib.h>

#include "app/core/benchmark/sts-run-series.h"
#include "engine/explain/profile/sts-events.h"
#include "engine/record/sts-launch-steps.h"
#include "engine/record/sts-repeats.h"

#define DEFAULT_WARM_UPS 3
#define DEFAULT_REPEATS 50
#define DEFAULT_MS_OF_REPEATS 2000
#define MIN_MS_PER_STEP 20
#define CONFINED_TIME_LIMIT_MS 60000

/* A step as the nth of its op on its line, which holds where a size changes the numbering. */
typedef struct {
    int file, line, occurrence;
    const char *op;
} StepName;

typedef struct {
    StsRecording *recording;
    StsBenchmarkRequest request;
    StsRunOptions options;
    char *path, *working_folder;
    char **import_paths;
    StepName first, last;
    StsRunSeries series;
    StsBenchmark *result;
    int first_step, last_step; /* in the run of the current point */
    bool is_searching;         /* that run is a plain one, to find the steps in */
    bool has_searched;
} Job;

static void free_job(void *data) {
    Job *job = data;
    sts_recording_unref(job->recording);
    g_free(job->path);
    g_free(job->working_folder);
    g_strfreev(job->import_paths);
    g_free(job->result);
    g_free(job);
}

static bool is_skipped(const StsStep *step) { return g_str_equal(step->op, STS_OP_LAUNCH_SKIPPED); }

/* The launch that a live run skipped is the one that a run on a GPU makes. */
static const char *name_op(const StsStep *step) {
    return is_skipped(step) ? STS_OP_LAUNCH : step->op;
}

static bool is_alike(const StsStep *step, const StepName *name) {
    return step->span.file == name->file && step->span.line == name->line &&
           g_str_equal(name_op(step), name->op);
}

static StepName name_step(const StsRecording *recording, int number) {
    const StsStep *step = sts_recording_get_step(recording, number);
    StepName name = {step->span.file, step->span.line, 0, name_op(step)};
    for (int i = 0; i < number; i++)
        name.occurrence += is_alike(sts_recording_get_step(recording, i), &name);
    return name;
}

static int find_step(const StsRecording *recording, const StepName *name) {
    for (int i = 0, seen = 0; i < sts_recording_get_n_steps(recording); i++)
        if (is_alike(sts_recording_get_step(recording, i), name) && seen++ == name->occurrence)
            return i;
    return -1;
}

static void add_up_work(const Job *job, const StsRecording *run, StsBenchmarkPoint *point) {
    StsEvents events = sts_events_of(run);
    for (int event = 0; event < events.count; event++) {
        int step = events.all[event].step;
        if (step < job->first_step || step > job->last_step)
            continue;
        job->result->simulated |=
            sts_events_is_work(&events, event) && sts_recording_get_profile_info(run)->simulated;
        if (sts_events_is_outermost_op(&events, event)) {
            point->flops += (double)sts_events_get_detail(&events, event)->flops;
            point->bytes += (double)sts_events_get_detail(&events, event)->bytes;
        }
    }
}

/* The nth pass is the nth repeat of every step. */
static bool read_times(const Job *job, const StsRecording *run, StsBenchmarkPoint *point) {
    int n_passes = job->options.repeat.n_repeats;
    g_autofree double *passes = g_new0(double, n_passes);
    for (int step = job->first_step; step <= job->last_step; step++) {
        int count = 0;
        const int64_t *times = sts_recording_get_repeats(run, step, &count);
        n_passes = times != NULL ? MIN(n_passes, count) : 0;
        for (int i = 0; i < n_passes; i++)
            passes[i] += (double)times[i];
    }
    if (n_passes == 0)
        return false;
    point->warm_ups = job->options.repeat.n_warmups;
    sts_benchmark_point_summarize(point, passes, n_passes);
    add_up_work(job, run, point);
    return true;
}

static bool skips_launch(const Job *job, const StsRecording *run) {
    for (int step = job->first_step; step <= job->last_step; step++)
        if (is_skipped(sts_recording_get_step(run, step)))
            return true;
    return false;
}

static void note_failure(const StsRecording *run, StsBenchmarkPoint *point) {
    const StsErrorRecord *error = sts_recording_get_error(run);
    g_autofree char *cause = sts_recording_get_ending(run) == STS_ENDING_EXCEPTION && error != NULL
                                 ? g_strdup(error->message)
                                 : sts_recording_describe_cause(run);
    g_strlcpy(point->error,
              cause != NULL ? cause : _("The steps did not run, or cannot be repeated."),
              sizeof point->error);
    const char *end;
    g_utf8_validate(point->error, -1, &end);
    point->error[end - point->error] = '\0';
}

static void start_run(Job *job) {
    const StsBenchmarkRequest *request = &job->request;
    const char *text = sts_recording_get_source(job->recording, 0)->text;
    g_autofree char *resized =
        request->swept_size > 0 ? sts_benchmark_resize_script(text, request->swept_size,
                                                              request->sizes[job->result->n_points])
                                : NULL;
    int n_steps = job->is_searching ? 0 : job->last_step - job->first_step + 1;
    job->options.text = resized != NULL ? resized : text;
    job->options.repeat = (StsRepeatPlan){
        job->first_step, n_steps, request->warm_ups > 0 ? request->warm_ups : DEFAULT_WARM_UPS,
        request->repeats > 0 ? request->repeats : DEFAULT_REPEATS,
        request->repeats > 0 ? 0 : MAX(DEFAULT_MS_OF_REPEATS / MAX(n_steps, 1), MIN_MS_PER_STEP)};
    sts_session_run(job->series.session, &job->options);
    job->options.text = NULL;
}

static void finish(GTask *task) {
    Job *job = g_task_get_task_data(task);
    sts_run_series_end(&job->series);
    bool has_times = false;
    for (int i = 0; i < job->result->n_points; i++)
        has_times |= *job->result->points[i].error == '\0';
    /* A task that was cancelled reports that instead of either. */
    if (has_times)
        g_task_return_pointer(task, g_steal_pointer(&job->result), g_free);
    else
        g_task_return_new_error(task, G_IO_ERROR, G_IO_ERROR_FAILED, "%s",
                                job->result->points[0].error);
    g_object_unref(task);
}

/* Returns: whether the current point needs another run. */
static bool read_run(Job *job, const StsRecording *run) {
    int first = find_step(run, &job->first), last = find_step(run, &job->last);
    if (job->is_searching && first >= 0 && last >= first) {
        job->is_searching = false;
        job->first_step = first;
        job->last_step = last;
        return true;
    }
    bool is_in_place = first == job->first_step && last == job->last_step;
    if (!is_in_place && !job->has_searched && sts_recording_get_error(run) == NULL)
        return job->is_searching = job->has_searched = true;
    StsBenchmarkPoint *point = &job->result->points[job->result->n_points];
    point->size = job->request.sizes[job->result->n_points++];
    if (is_in_place && skips_launch(job, run))
        g_strlcpy(point->error,
                  _("Only a real GPU runs the script’s own kernel, so there is nothing to time."),
                  sizeof point->error);
    else if (!is_in_place || !read_times(job, run, point))
        note_failure(run, point);
    job->is_searching = job->has_searched = false;
    return false;
}

static gboolean go_on(void *task) {
    Job *job = g_task_get_task_data(task);
    if (read_run(job, sts_session_get_recording(job->series.session)) ||
        job->result->n_points < job->request.n_sizes)
        start_run(job);
    else
        finish(task);
    return G_SOURCE_REMOVE;
}

static gboolean on_cancelled(GCancellable *cancellable, void *task) {
    finish(task);
    return G_SOURCE_REMOVE;
}

static void choose_sizes(StsBenchmarkRequest *request) {
    if (request->swept_size <= 0) {
        request->n_sizes = 1;
        request->sizes[0] = 0;
    } else if (request->n_sizes <= 0) {
        request->n_sizes = 0;
        for (int64_t divisor = 16; divisor >= 1; divisor /= 2)
            if (request->swept_size / divisor > 0)
                request->sizes[request->n_sizes++] = request->swept_size / divisor;
        request->sizes[request->n_sizes++] = 2 * MIN(request->swept_size, G_MAXINT64 / 2);
    }
    request->n_sizes = MIN(request->n_sizes, STS_MAX_SWEEP_POINTS);
}

static Job *new_job(StsRecording *recording, const StsBenchmarkRequest *request) {
    Job *job = g_new0(Job, 1);
    job->recording = sts_recording_ref(recording);
    job->request = *request;
    job->request.repeats = MIN(request->repeats, STS_MAX_REPEATS);
    job->request.warm_ups = MIN(request->warm_ups, STS_MAX_REPEATS);
    choose_sizes(&job->request);
    if (request->options != NULL)
        job->options = *request->options;
    else
        job->options.path = sts_recording_get_source(recording, 0)->path;
    job->options.path = job->path = g_strdup(job->options.path);
    job->options.working_folder = job->working_folder = g_strdup(job->options.working_folder);
    job->import_paths = g_strdupv((char **)job->options.import_paths);
    job->options.import_paths = (const char *const *)job->import_paths;
    job->options.level = STS_LEVEL_PROFILE;
    job->options.time_limit_ms = CONFINED_TIME_LIMIT_MS;
    job->first_step = request->first_step;
    job->last_step = request->last_step;
    job->first = name_step(recording, request->first_step);
    job->last = name_step(recording, request->last_step);
    job->result = g_new0(StsBenchmark, 1);
    return job;
}

static const char *find_objection(const StsRecording *recording,
                                  const StsBenchmarkRequest *request) {
    if (request->first_step < 0 || request->last_step < request->first_step ||
        request->last_step >= sts_recording_get_n_steps(recording))
        return _("The script has no such steps.");
    if (request->options != NULL && request->options->device == STS_RUN_ON_META)
        return _("A run with only shapes computes nothing, so there is nothing to time.");
    g_autoptr(GArray) sizes =
        sts_benchmark_list_sizes(recording, request->first_step, request->last_step);
    for (guint i = 0; i < sizes->len; i++)
        if (g_array_index(sizes, int64_t, i) == request->swept_size)
            return NULL;
    return request->swept_size > 0 ? _("A sweep needs a size of 4 or more that these steps use and "
                                       "the script spells out.")
                                   : NULL;
}

void sts_benchmark_run_async(StsRecording *recording, const StsBenchmarkRequest *request,
                             GCancellable *cancellable, GAsyncReadyCallback callback,
                             void *user_data) {
    const char *objection = find_objection(recording, request);
    if (objection != NULL) {
        g_task_report_new_error(NULL, callback, user_data, NULL, G_IO_ERROR,
                                G_IO_ERROR_INVALID_ARGUMENT, "%s", objection);
        return;
    }
    GTask *task = g_task_new(NULL, cancellable, callback, user_data);
    Job *job = new_job(recording, request);
    g_task_set_task_data(task, job, free_job);
    sts_run_series_begin(&job->series, task, go_on, on_cancelled);
    start_run(job);
}

StsBenchmark *sts_benchmark_run_finish(GAsyncResult *result, GError **error) {
    return g_task_propagate_pointer(G_TASK(result), error);
}
