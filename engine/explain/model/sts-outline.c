#include "engine/explain/model/sts-outline.h"

#include "engine/explain/model/sts-folds.h"

/* The reader opened or closed the folds that are all this. */
typedef struct {
    StsFoldKind kind;
    int ordinal;
    char *module_name;
    bool is_open;
} Choice;

struct StsOutline {
    StsRecording *recording;
    GArray *choices;
    bool opens_all;
    /* The rest is worked out on first use, and again once the recording has grown. */
    StsFolds *shared; /* (nullable) */
    bool *is_open;
    StsFold *folds; /* each is filled in when it is first lent, which few of a long run's are */
    bool *is_lent;
    int *stops; /* NULL if there are no folds */
    int n_stops;
};

static void choice_clear(gpointer choice) { g_free(((Choice *)choice)->module_name); }

StsOutline *sts_outline_new(StsRecording *recording, const StsOutline *previous) {
    StsOutline *self = g_rc_box_new0(StsOutline);
    self->recording = sts_recording_ref(recording);
    self->choices = g_array_new(FALSE, FALSE, sizeof(Choice));
    g_array_set_clear_func(self->choices, choice_clear);
    for (guint i = 0; previous != NULL && i < previous->choices->len; i++) {
        Choice choice = g_array_index(previous->choices, Choice, i);
        choice.module_name = g_strdup(choice.module_name);
        g_array_append_val(self->choices, choice);
    }
    self->opens_all = previous != NULL && previous->opens_all;
    return self;
}

static void forget_folds(StsOutline *self) {
    g_clear_pointer(&self->shared, sts_folds_unref);
    g_clear_pointer(&self->is_open, g_free);
    g_clear_pointer(&self->folds, g_free);
    g_clear_pointer(&self->is_lent, g_free);
    g_clear_pointer(&self->stops, g_free);
}

static void outline_clear(gpointer data) {
    StsOutline *self = data;
    forget_folds(self);
    g_array_unref(self->choices);
    sts_recording_unref(self->recording);
}

StsOutline *sts_outline_ref(StsOutline *self) { return g_rc_box_acquire(self); }

void sts_outline_unref(StsOutline *self) { g_rc_box_release_full(self, outline_clear); }

/* @shared: (transfer full) */
static void take_folds(StsOutline *self, StsFolds *shared) {
    forget_folds(self);
    self->shared = shared;
    self->is_open = g_new0(bool, shared->folds->len);
    self->folds = g_new(StsFold, shared->folds->len);
    self->is_lent = g_new0(bool, shared->folds->len);
}

static void apply(StsOutline *self, const Choice *choice) {
    const StsFolds *shared = self->shared;
    uint64_t key = sts_folds_find_key(shared, choice->kind, choice->ordinal, choice->module_name);
    for (guint i = 0, count = shared->folds->len; i < count; i++)
        if (shared->keys[i] == key)
            self->is_open[i] = choice->is_open;
}

/* Returns: the first fold from @number up to @end that is closed and hides a step, or else @end. */
static int find_next_closed(const StsOutline *self, int number, int end) {
    const StsFoldReach *reaches = self->shared->reaches;
    while (number < end &&
           (self->is_open[number] || reaches[number].end_step <= reaches[number].first_step))
        number++;
    return number;
}

/* Scopes and setups are each in the order of their steps, and neither lies in the other. */
static void find_stops(StsOutline *self) {
    const StsFoldReach *reaches = self->shared->reaches;
    int n_steps = self->shared->n_steps, n_scopes = self->shared->n_scopes;
    int n_folds = (int)self->shared->folds->len, n_stops = 0, step = 0;
    self->n_stops = n_steps;
    if (n_folds == 0)
        return;
    int *stops = self->stops = g_new(int, n_steps + 1);
    int scope = find_next_closed(self, 0, n_scopes),
        setup = find_next_closed(self, n_scopes, n_folds);
    while (scope < n_scopes || setup < n_folds) {
        bool is_scope = setup == n_folds ||
                        (scope < n_scopes && reaches[scope].first_step < reaches[setup].first_step);
        StsFoldReach closed = reaches[is_scope ? scope : setup];
        while (step < closed.first_step)
            stops[n_stops++] = step++;
        stops[n_stops++] = closed.end_step - 1;
        step = closed.end_step;
        if (is_scope)
            scope = find_next_closed(self, closed.after, n_scopes);
        else
            setup = find_next_closed(self, closed.after, n_folds);
    }
    while (step < n_steps)
        stops[n_stops++] = step++;
    self->n_stops = n_stops;
}

static void update(StsOutline *self) {
    if (self->shared != NULL &&
        self->shared->n_steps == sts_recording_get_n_steps(self->recording) &&
        self->shared->n_scopes == sts_recording_get_n_scopes(self->recording))
        return;
    take_folds(self, sts_folds_new(self->recording));
    const GArray *folds = self->shared->folds;
    for (guint i = 0; i < folds->len; i++)
        self->is_open[i] = self->opens_all || g_array_index(folds, StsFold, i).is_open;
    for (guint i = 0; i < self->choices->len; i++)
        apply(self, &g_array_index(self->choices, Choice, i));
    find_stops(self);
}

/* Reading */

static const StsFold *fold_at(StsOutline *self, int number) {
    StsFold *fold = &self->folds[number];
    if (self->is_lent[number])
        return fold;
    *fold = g_array_index(self->shared->folds, StsFold, number);
    fold->is_open = self->is_open[number];
    if (fold->parent != NULL)
        fold->parent = fold_at(self, fold->scope->parent);
    self->is_lent[number] = true;
    return fold;
}

int sts_outline_count_folds(StsOutline *self) {
    update(self);
    return (int)self->shared->folds->len;
}

const StsFold *sts_outline_get_fold(StsOutline *self, int number) {
    update(self);
    return fold_at(self, number);
}

const StsFold *sts_outline_find_fold(StsOutline *self, int step) {
    int high = sts_outline_count_folds(self), low = self->shared->n_scopes;
    int scope = sts_recording_get_step(self->recording, step)->scope;
    if (scope >= 0)
        return fold_at(self, scope);
    while (low < high) {
        int middle = low + (high - low) / 2;
        const StsFold *setup = fold_at(self, middle);
        if (step < setup->first_step)
            high = middle;
        else if (step >= setup->end_step)
            low = middle + 1;
        else
            return setup;
    }
    return NULL;
}

const StsFold *sts_outline_find_closed(StsOutline *self, int step) {
    const StsFold *closed = NULL;
    for (const StsFold *fold = sts_outline_find_fold(self, step); fold != NULL; fold = fold->parent)
        closed = fold->is_open ? closed : fold;
    return closed;
}

int sts_outline_count_stops(StsOutline *self) {
    update(self);
    return self->n_stops;
}

int sts_outline_get_stop(StsOutline *self, int number) {
    return sts_outline_count_folds(self) > 0 ? self->stops[number] : number;
}

int sts_outline_find_stop(StsOutline *self, int step) {
    int low = 0, high = sts_outline_count_stops(self) - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (sts_outline_get_stop(self, middle) < step)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Opening and closing */

/* Returns: (transfer full): one that lacks its stops, since choices are still to come. */
static StsOutline *begin_next(StsOutline *self) {
    StsOutline *next = sts_outline_new(self->recording, self);
    int n_folds = sts_outline_count_folds(self);
    take_folds(next, sts_folds_ref(self->shared));
    memcpy(next->is_open, self->is_open, n_folds * sizeof(bool));
    return next;
}

static void choose(StsOutline *self, const StsFold *fold, bool is_open) {
    Choice choice = {fold->kind, fold->ordinal, sts_folds_dup_module_name(self->shared, fold),
                     is_open};
    for (guint i = self->choices->len; i-- > 0;) {
        const Choice *old = &g_array_index(self->choices, Choice, i);
        if (old->kind == choice.kind && old->ordinal == choice.ordinal &&
            g_str_equal(old->module_name, choice.module_name))
            g_array_remove_index_fast(self->choices, i);
    }
    g_array_append_val(self->choices, choice);
    apply(self, &choice);
}

StsOutline *sts_outline_toggle(StsOutline *self, const StsFold *fold) {
    StsFold toggled = *fold; /* which ends its life if the recording has grown */
    StsOutline *next = begin_next(self);
    choose(next, &toggled, !toggled.is_open);
    find_stops(next);
    return next;
}

StsOutline *sts_outline_reveal(StsOutline *self, int step, int line) {
    StsOutline *next = NULL;
    for (const StsFold *fold = sts_outline_find_fold(self, step); fold; fold = fold->parent) {
        bool is_own_line =
            line > 0 && fold->has_own_code &&
            (fold->span.file != 0 || line < fold->span.line || line > fold->span.end_line);
        if (fold->is_open || (step == fold->end_step - 1 && !is_own_line))
            continue;
        next = next != NULL ? next : begin_next(self);
        choose(next, fold, true);
    }
    if (next == NULL)
        return sts_outline_ref(self);
    find_stops(next);
    return next;
}

StsOutline *sts_outline_open_all(StsOutline *self) {
    StsOutline *next = sts_outline_new(self->recording, NULL);
    next->opens_all = true;
    return next;
}
