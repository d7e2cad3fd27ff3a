#include "app/core/trials/sts-trials.h"

#include <glib/gi18n-lib.h>

#include "app/core/sts-run.h"
#include "app/core/sts-time-bounds.h"
#include "app/core/trials/sts-verdict.h"

/* A shorter run would hardly get through its imports. */
#define MIN_TRIAL_MS 100
/* While others wait, a trial may take this part of the time that is left. */
#define SHARE_OF_TIME 2

typedef struct {
    const StsFinding *finding;
    StsFix *fix;
    StsVerdict verdict;
} Trial;

/* The data of the task, which is the listener of each run. */
typedef struct {
    StsLauncher *launcher;
    StsRequest request; /* for its copy of the options */
    StsRecording *recording;
    GPtrArray *findings;
    GArray *trials;
    guint current;
    gint64 deadline;
    StsRun *run;
    StsRecording *result;
    GSource *cancel_source;
} Trials;

static void trial_clear(void *data) { g_free(((Trial *)data)->verdict.outcome); }

static void trials_free(void *data) {
    Trials *self = data;
    sts_request_clear(&self->request);
    sts_recording_unref(self->recording);
    g_ptr_array_unref(self->findings);
    g_array_unref(self->trials);
    g_free(self);
}

static Trial *get_trial(const Trials *self, guint index) {
    return &g_array_index(self->trials, Trial, index);
}

/* Every finding's best fix comes before any second best, in case time runs out. */
static GArray *list_trials(GPtrArray *findings) {
    GArray *trials = g_array_new(FALSE, FALSE, sizeof(Trial));
    g_array_set_clear_func(trials, trial_clear);
    guint n_ranks = 1;
    for (guint rank = 0; rank < n_ranks; rank++) {
        for (guint i = 0; i < findings->len; i++) {
            const StsFinding *finding = findings->pdata[i];
            n_ranks = MAX(n_ranks, finding->fixes->len);
            if (rank < finding->fixes->len)
                g_array_append_vals(trials, &(Trial){finding, finding->fixes->pdata[rank]}, 1);
        }
    }
    return trials;
}

static int get_standing(const StsVerdict *verdict) {
    if (verdict->state == STS_FIX_WORKS)
        return verdict->has_reservation;
    return verdict->state == STS_FIX_UNTRIED ? 2 : 3;
}

static int by_standing(const void *a, const void *b) {
    return get_standing(&((const Trial *)a)->verdict) - get_standing(&((const Trial *)b)->verdict);
}

static void publish(Trials *self) {
    g_array_sort(self->trials, by_standing);
    for (guint i = 0; i < self->findings->len; i++) {
        const StsFinding *finding = self->findings->pdata[i];
        for (guint j = 0, place = 0; j < self->trials->len; j++) {
            Trial *trial = get_trial(self, j);
            if (trial->finding != finding)
                continue;
            trial->fix->state = trial->verdict.state;
            g_free(trial->fix->outcome);
            trial->fix->outcome = g_steal_pointer(&trial->verdict.outcome);
            finding->fixes->pdata[place++] = trial->fix;
        }
    }
}

static void conclude(GTask *task) {
    Trials *self = g_task_get_task_data(task);
    sts_source_clear(&self->cancel_source);
    g_clear_pointer(&self->run, sts_run_free);
    /* Here, since the thread that judged may be the last to let go of the task. */
    g_clear_pointer(&self->launcher, sts_launcher_unref);
    if (!g_task_return_error_if_cancelled(task)) {
        publish(self);
        g_task_return_boolean(task, TRUE);
    }
    g_object_unref(task);
}

static void start_next(GTask *task);

static void judge(GTask *work, void *source, void *data, GCancellable *cancellable) {
    Trials *self = data;
    Trial *trial = get_trial(self, self->current);
    trial->verdict =
        sts_verdict_reach(self->recording, self->findings, trial->finding, self->result);
    g_task_return_boolean(work, TRUE);
}

static void on_judged(GObject *source, GAsyncResult *result, void *task) {
    Trials *self = g_task_get_task_data(task);
    g_clear_pointer(&self->result, sts_recording_unref);
    self->current++;
    start_next(task);
}

static void on_grew(GObject *task) {}

static void on_finished(GObject *task) {
    Trials *self = g_task_get_task_data(G_TASK(task));
    self->result = sts_recording_ref(sts_run_get_recording(self->run));
    g_clear_pointer(&self->run, sts_run_free);
    g_autoptr(GTask) work = g_task_new(NULL, NULL, on_judged, task);
    g_task_set_task_data(work, self, NULL);
    g_task_run_in_thread(work, judge);
}

static void start_next(GTask *task) {
    static const StsRunCallbacks callbacks = {on_grew, on_finished};
    Trials *self = g_task_get_task_data(task);
    for (; self->current < self->trials->len; self->current++) {
        Trial *trial = get_trial(self, self->current);
        int left_ms = (int)((self->deadline - g_get_monotonic_time()) / 1000);
        if (g_cancellable_is_cancelled(g_task_get_cancellable(task)))
            break;
        if (trial->fix->file != 0) {
            trial->verdict.outcome = g_strdup(_("A change to an imported file is not tried"));
        } else if (left_ms >= MIN_TRIAL_MS) {
            StsRunOptions options = self->request.options;
            options.text = trial->fix->source;
            bool is_last = self->current + 1 == self->trials->len;
            options.time_limit_ms = is_last ? left_ms : MAX(left_ms / SHARE_OF_TIME, MIN_TRIAL_MS);
            self->run = sts_run_new(self->launcher, &options, &callbacks, G_OBJECT(task));
            return;
        }
    }
    conclude(task);
}

static gboolean on_cancelled(GCancellable *cancellable, void *task) {
    Trials *self = g_task_get_task_data(task);
    /* Otherwise a verdict is being reached, and the next trial will notice. */
    if (self->run != NULL)
        conclude(task);
    return G_SOURCE_REMOVE;
}

static gboolean on_idle(void *task) {
    start_next(task);
    return G_SOURCE_REMOVE;
}

/* Takes over @task. */
static void start(GTask *task, StsLauncher *launcher, const StsRunOptions *options,
                  StsRecording *recording, GPtrArray *findings) {
    Trials *self = g_new0(Trials, 1);
    StsRunOptions confined = *options;
    confined.text = "";
    confined.mode = STS_RUN_LIVE;
    confined.level = STS_LEVEL_INSPECT;
    confined.repeat = (StsRepeatPlan){0};
    confined.has_scratch_folder = true;
    sts_request_init(&self->request, &confined, 0, false);
    self->launcher = sts_launcher_ref(launcher);
    self->recording = sts_recording_ref(recording);
    self->findings = g_ptr_array_ref(findings);
    self->trials = list_trials(findings);
    self->deadline =
        g_get_monotonic_time() + sts_time_bounds_get_trials() * G_TIME_SPAN_MILLISECOND;
    g_task_set_task_data(task, self, trials_free);
    if (g_task_get_cancellable(task) != NULL) {
        self->cancel_source = g_cancellable_source_new(g_task_get_cancellable(task));
        g_source_set_callback(self->cancel_source, G_SOURCE_FUNC(on_cancelled), task, NULL);
        g_source_attach(self->cancel_source, g_task_get_context(task));
    }
    g_autoptr(GSource) idle = g_idle_source_new();
    g_task_attach_source(task, idle, on_idle);
}

void sts_trials_run_async(StsSession *session, const StsRunOptions *options,
                          StsRecording *recording, GPtrArray *findings, GCancellable *cancellable,
                          GAsyncReadyCallback callback, gpointer user_data) {
    start(g_task_new(session, cancellable, callback, user_data), sts_session_get_launcher(session),
          options, recording, findings);
}

gboolean sts_trials_run_finish(StsSession *session, GAsyncResult *result, GError **error) {
    return g_task_propagate_boolean(G_TASK(result), error);
}

static void on_done(GObject *source, GAsyncResult *result, void *is_done) {
    *(bool *)is_done = true;
}

void sts_trials_run(const StsRunOptions *options, StsRecording *recording, GPtrArray *findings) {
    guint n_fixes = 0;
    for (guint i = 0; i < findings->len; i++)
        n_fixes += ((StsFinding *)findings->pdata[i])->fixes->len;
    if (n_fixes == 0)
        return;
    g_autoptr(GMainContext) context = g_main_context_new();
    g_main_context_push_thread_default(context);
    g_autoptr(StsLauncher) launcher = sts_launcher_new(context);
    bool is_done = false;
    start(g_task_new(NULL, NULL, on_done, &is_done), launcher, options, recording, findings);
    while (!is_done) /* NOLINT(bugprone-infinite-loop): the callback sets it */
        g_main_context_iteration(context, TRUE);
    g_main_context_pop_thread_default(context);
}
