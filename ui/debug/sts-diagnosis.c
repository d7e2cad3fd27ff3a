#include "ui/debug/sts-diagnosis.h"

#include "app/core/trials/sts-trials.h"
#include "engine/explain/diagnose/sts-diagnose.h"
#include "engine/explain/diagnose/sts-line-diff.h"
#include "ui/model/sts-step-finder.h"

#define KEY "sts-diagnosis"
/* The diagram is drawn first, and someone who goes on typing has no use for the answer. */
#define DELAY_MS 150

struct _StsDiagnosis {
    GObject parent;
    StsWorkspace *workspace; /* weak */
    StsSubject run;          /* only its recording, values and lineage */
    StsRecording *previous;
    GPtrArray *findings;
    StsOddPlace first_odd[2]; /* an infinity, a NaN */
    int chosen;
    StsSpan place; /* on line 0 if there is none */

    guint delay_source;
    bool is_working;
    GCancellable *trials; /* while they run */
    bool wants_trials, was_tried;
    bool could_edit;
};

G_DEFINE_FINAL_TYPE(StsDiagnosis, sts_diagnosis, G_TYPE_OBJECT)

enum { CHANGED, FIXES, CHOSEN, PLACE, N_SIGNALS };

static guint signals[N_SIGNALS];

StsRecording *sts_diagnosis_get_recording(StsDiagnosis *self) { return self->run.recording; }

StsRecording *sts_diagnosis_get_previous_run(StsDiagnosis *self) { return self->previous; }

int sts_diagnosis_get_n_findings(StsDiagnosis *self) { return (int)self->findings->len; }

const StsFinding *sts_diagnosis_get_finding(StsDiagnosis *self, int index) {
    return self->findings->pdata[index];
}

int sts_diagnosis_count_problems(StsDiagnosis *self) {
    int count = 0;
    for (guint i = 0; i < self->findings->len; i++)
        count += !sts_finding_is_our_gap(self->findings->pdata[i]);
    return count;
}

StsEvidence sts_diagnosis_get_evidence(StsDiagnosis *self, const StsFinding *finding) {
    return (StsEvidence){finding, self->run.recording, self->run.values, self->run.lineage};
}

const StsOddPlace *sts_diagnosis_get_first_odd(StsDiagnosis *self, bool is_nan) {
    return &self->first_odd[is_nan];
}

bool sts_diagnosis_is_current(StsDiagnosis *self) {
    StsRecording *recording = self->run.recording;
    return self->workspace != NULL && recording != NULL &&
           recording == sts_workspace_get_outcome(self->workspace) &&
           g_str_equal(sts_script_of(recording), sts_workspace_get_shown_text(self->workspace));
}

/* Places */

const StsSpan *sts_diagnosis_get_place(StsDiagnosis *self) {
    return self->place.line > 0 ? &self->place : NULL;
}

static void forget_place(StsDiagnosis *self) {
    if (self->place.line == 0)
        return;
    self->place.line = 0;
    g_signal_emit(self, signals[PLACE], 0);
}

void sts_diagnosis_point_to(StsDiagnosis *self, const StsSpan *span, int step) {
    if (self->run.recording == sts_workspace_get_recording(self->workspace))
        sts_workspace_select_step(self->workspace, step);
    self->place = *span;
    g_signal_emit(self, signals[PLACE], 0);
}

int sts_diagnosis_get_chosen(StsDiagnosis *self) { return self->chosen; }

void sts_diagnosis_choose(StsDiagnosis *self, int index) {
    if (index < 0 || index >= (int)self->findings->len)
        return;
    const StsFinding *finding = self->findings->pdata[index];
    bool is_another = index != self->chosen;
    self->chosen = index;
    sts_diagnosis_point_to(self, &finding->span, finding->step);
    if (is_another)
        g_signal_emit(self, signals[CHOSEN], 0);
}

/* Edits */

bool sts_diagnosis_can_edit(StsDiagnosis *self, int file) {
    return file == 0 && self->workspace != NULL && self->run.recording != NULL &&
           sts_workspace_is_editable(self->workspace) &&
           sts_workspace_get_pending_buffer(self->workspace) == NULL &&
           g_str_equal(sts_script_of(self->run.recording), sts_workspace_get_text(self->workspace));
}

static void edit(StsDiagnosis *self, const StsFinding *finding, const char *text) {
    g_autoptr(StsLineChanges) changes =
        sts_line_changes_new(sts_script_of(self->run.recording), text);
    bool is_in_script = finding->span.file == 0 && finding->span.line > 0;
    sts_workspace_apply(self->workspace, text,
                        is_in_script ? sts_line_changes_follow(changes, finding->span.line) : 0);
}

void sts_diagnosis_apply(StsDiagnosis *self, const StsFinding *finding, const StsFix *fix) {
    if (sts_diagnosis_can_edit(self, fix->file))
        edit(self, finding, fix->source);
}

void sts_diagnosis_ignore(StsDiagnosis *self, const StsFinding *finding) {
    if (!sts_diagnosis_can_edit(self, finding->span.file))
        return;
    g_autofree char *text = sts_diagnose_dup_silenced(self->run.recording, finding);
    if (text != NULL)
        edit(self, finding, text);
}

/* Trials */

bool sts_diagnosis_is_trying(StsDiagnosis *self) { return self->trials != NULL; }

static void cancel_trials(StsDiagnosis *self) {
    g_cancellable_cancel(self->trials);
    g_clear_object(&self->trials);
}

static void on_tried(GObject *session, GAsyncResult *result, gpointer data) {
    g_autoptr(StsDiagnosis) self = data;
    if (!sts_trials_run_finish(STS_SESSION(session), result, NULL))
        return;
    g_clear_object(&self->trials);
    self->was_tried = true;
    g_signal_emit(self, signals[FIXES], 0);
}

static bool has_fix_to_try(StsDiagnosis *self) {
    for (guint i = 0; i < self->findings->len; i++)
        if (sts_diagnosis_get_finding(self, (int)i)->fixes->len > 0)
            return true;
    return false;
}

/* Returns: whether the fixes look different now. */
static bool review_trials(StsDiagnosis *self) {
    bool was_trying = self->trials != NULL, could_edit = self->could_edit;
    self->could_edit = sts_diagnosis_can_edit(self, 0);
    if (!self->wants_trials || !self->could_edit) {
        cancel_trials(self);
    } else if (!was_trying && !self->was_tried && has_fix_to_try(self)) {
        StsRunOptions options = sts_workspace_get_run_options(self->workspace);
        self->trials = g_cancellable_new();
        sts_trials_run_async(sts_workspace_get_session(self->workspace), &options,
                             self->run.recording, self->findings, self->trials, on_tried,
                             g_object_ref(self));
    }
    return was_trying != (self->trials != NULL) || could_edit != self->could_edit;
}

static void on_text_changed(StsDiagnosis *self) {
    if (review_trials(self))
        g_signal_emit(self, signals[FIXES], 0);
}

void sts_diagnosis_want_trials(StsDiagnosis *self, bool wanted) {
    self->wants_trials = wanted;
    on_text_changed(self);
}

/* Diagnosing */

/* An edit elsewhere leaves the same warning chosen; an error always comes first. */
static int find_counterpart(StsDiagnosis *self, const GPtrArray *findings) {
    const StsFinding *old = self->chosen >= 0 ? self->findings->pdata[self->chosen] : NULL;
    for (guint i = 0; old != NULL && i < findings->len; i++) {
        const StsFinding *finding = findings->pdata[i];
        if (finding->severity == STS_FINDING_ERROR ||
            (g_str_equal(finding->kind, old->kind) && finding->span.line == old->span.line))
            return (int)i;
    }
    return findings->len > 0 ? 0 : -1;
}

/* @recording: (nullable). @findings: (transfer full) */
static void show(StsDiagnosis *self, StsRecording *recording, GPtrArray *findings) {
    cancel_trials(self);
    g_auto(StsSubject) old_run = self->run;
    g_autoptr(GPtrArray) old_findings = self->findings;
    if (old_run.recording != NULL && sts_recording_get_n_steps(old_run.recording) > 0) {
        g_clear_pointer(&self->previous, sts_recording_unref);
        self->previous = sts_recording_ref(old_run.recording);
    }
    StsSubject shown = sts_workspace_get_subject(self->workspace);
    self->run = (StsSubject){0};
    if (recording != NULL)
        sts_subject_copy(&self->run,
                         recording == shown.recording ? &shown : &(StsSubject){recording});
    self->chosen = find_counterpart(self, findings);
    self->findings = findings;
    self->was_tried = false;
    forget_place(self);
    review_trials(self);
    g_signal_emit(self, signals[CHANGED], 0);
}

/* Returns: (nullable): a run that has stopped growing and has not been diagnosed. */
static StsRecording *find_work(StsDiagnosis *self) {
    StsWorkspace *workspace = self->workspace;
    if (workspace == NULL || sts_workspace_get_pending_buffer(workspace) != NULL ||
        sts_workspace_is_running(workspace))
        return NULL;
    StsRecording *outcome = sts_workspace_get_outcome(workspace);
    bool has_ended = outcome != NULL && (sts_recording_get_ending(outcome) != STS_ENDING_NONE ||
                                         !sts_workspace_is_editable(workspace));
    return has_ended && outcome != self->run.recording ? outcome : NULL;
}

typedef struct {
    StsRecording *recording;
    StsOddPlace first_odd[2];
} Job;

static void job_free(gpointer job) {
    sts_recording_unref(((Job *)job)->recording);
    g_free(job);
}

static void diagnose(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
    Job *job = data;
    /* Most runs have neither, and one walk tells that. */
    bool has_any = sts_find_first_odd(job->recording, STS_ODD_ANY, &(StsOddPlace){0});
    for (int is_nan = 0; is_nan < 2; is_nan++)
        if (!has_any || !sts_find_first_odd(job->recording, is_nan ? STS_ODD_NAN : STS_ODD_INFINITY,
                                            &job->first_odd[is_nan]))
            job->first_odd[is_nan].step = -1;
    g_task_return_pointer(task, sts_diagnose(job->recording), (GDestroyNotify)g_ptr_array_unref);
}

static void on_state_changed(StsDiagnosis *self);

static void on_diagnosed(GObject *source, GAsyncResult *result, gpointer data) {
    g_autoptr(StsDiagnosis) self = data;
    g_autoptr(GPtrArray) findings = g_task_propagate_pointer(G_TASK(result), NULL);
    const Job *job = g_task_get_task_data(G_TASK(result));
    self->is_working = false;
    if (job->recording == find_work(self)) {
        memcpy(self->first_odd, job->first_odd, sizeof self->first_odd);
        show(self, job->recording, g_steal_pointer(&findings));
    } else if (self->workspace != NULL) {
        on_state_changed(self);
    }
}

static gboolean start(gpointer data) {
    StsDiagnosis *self = data;
    StsRecording *recording = find_work(self);
    self->delay_source = 0;
    if (recording == NULL || self->is_working)
        return G_SOURCE_REMOVE;
    self->is_working = true;
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_diagnosed, g_object_ref(self));
    g_task_set_task_data(task, g_memdup2(&(Job){sts_recording_ref(recording)}, sizeof(Job)),
                         job_free);
    g_task_run_in_thread(task, diagnose);
    return G_SOURCE_REMOVE;
}

static void on_state_changed(StsDiagnosis *self) {
    bool is_awaited = self->wants_trials && !sts_workspace_was_typed(self->workspace);
    g_clear_handle_id(&self->delay_source, g_source_remove);
    if (find_work(self) != NULL)
        self->delay_source = g_timeout_add(is_awaited ? 0 : DELAY_MS, start, self);
}

/* Another document was opened. */
static void on_recording_changed(StsDiagnosis *self) {
    if (sts_workspace_get_outcome(self->workspace) != NULL || self->run.recording == NULL)
        return;
    sts_subject_clear(&self->run);
    g_clear_pointer(&self->previous, sts_recording_unref);
    self->first_odd[0].step = self->first_odd[1].step = -1;
    show(self, NULL, g_ptr_array_new());
}

static void detach(gpointer data) {
    g_autoptr(StsDiagnosis) self = data;
    self->workspace = NULL;
    g_clear_handle_id(&self->delay_source, g_source_remove);
    cancel_trials(self);
}

StsDiagnosis *sts_diagnosis_of(StsWorkspace *workspace) {
    StsDiagnosis *self = g_object_get_data(G_OBJECT(workspace), KEY);
    if (self != NULL)
        return self;
    self = g_object_new(STS_TYPE_DIAGNOSIS, NULL);
    self->workspace = workspace;
    g_object_set_data_full(G_OBJECT(workspace), KEY, self, detach);
    g_object_connect(workspace, "swapped-signal::state-changed", on_state_changed, self,
                     "swapped-signal::recording-changed", on_recording_changed, self,
                     "swapped-signal::selection-changed", forget_place, self,
                     "swapped-signal::text-changed", on_text_changed, self,
                     "swapped-signal::pending-changed", on_text_changed, self, NULL);
    on_state_changed(self);
    return self;
}

static void sts_diagnosis_finalize(GObject *object) {
    StsDiagnosis *self = STS_DIAGNOSIS(object);
    sts_subject_clear(&self->run);
    g_clear_pointer(&self->previous, sts_recording_unref);
    g_ptr_array_unref(self->findings);
    G_OBJECT_CLASS(sts_diagnosis_parent_class)->finalize(object);
}

static void sts_diagnosis_class_init(StsDiagnosisClass *class) {
    static const char *const names[N_SIGNALS] = {"changed", "fixes-changed", "chosen",
                                                 "place-changed"};
    G_OBJECT_CLASS(class)->finalize = sts_diagnosis_finalize;
    for (int i = 0; i < N_SIGNALS; i++)
        signals[i] = g_signal_new(names[i], STS_TYPE_DIAGNOSIS, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
}

static void sts_diagnosis_init(StsDiagnosis *self) {
    self->findings = g_ptr_array_new();
    self->chosen = self->first_odd[0].step = self->first_odd[1].step = -1;
}
