#include "engine/explain/diagnose/state/sts-state.h"

#include "engine/explain/diagnose/state/sts-state-private.h"

guint sts_span_hash(const void *span) {
    const StsSpan *key = span;
    return (((guint)key->file * 31 + key->line) * 131 + key->column) * 131 + key->end_column;
}

gboolean sts_span_equal(const void *a, const void *b) { return sts_spans_are_equal(a, b); }

int *sts_new_indexes(int count) {
    int *indexes = g_new(int, count + 1);
    for (int i = 0; i <= count; i++)
        indexes[i] = -1;
    return indexes;
}

bool sts_step_passes_on(const StsStep *step) {
    return step->n_inputs > 0 &&
           (step->effect == STS_EFFECT_VIEW || step->effect == STS_EFFECT_COPY);
}

const StsStep *sts_state_find_inner_step(const StsState *self, const StsStep *step, int tensor) {
    const StsStep *maker = sts_state_get_step(self, sts_state_get_tensor(self, tensor)->step);
    if (maker == NULL || maker->index >= step->index ||
        !sts_spans_are_equal(&maker->statement, &step->statement) ||
        sts_spans_are_equal(&maker->span, &step->span))
        return NULL;
    return maker;
}

static bool have_like_results(const StsState *self, const StsStep *a, const StsStep *b) {
    if (a->n_outputs != b->n_outputs || strcmp(a->op, b->op) != 0)
        return false;
    for (int i = 0; i < a->n_outputs; i++) {
        const StsTensorRecord *x = sts_state_get_output(self, a, i);
        const StsTensorRecord *y = sts_state_get_output(self, b, i);
        if (!sts_records_share_shape(x, y))
            return false;
    }
    return true;
}

static const StsStep *find_maker_of_node(const StsState *self, const StsStep *step) {
    const StsStep *maker =
        sts_state_get_step(self, sts_recording_get_node(self->recording, step->node)->step);
    return maker != NULL && maker->node < 0 ? maker : NULL;
}

/* The forward step was left out, but earlier passes tell its line if they all agree. */
static const StsStep *find_like_forward_step(const StsState *self, const StsStep *step) {
    const StsStep *found = NULL;
    for (int index = 0; index < MIN(step->index, self->n_unbroken_steps); index++) {
        const StsStep *other = sts_state_get_step(self, index);
        if (other->node < 0 || !have_like_results(self, step, other))
            continue;
        const StsStep *maker = find_maker_of_node(self, other);
        if (maker == NULL || (found != NULL && !sts_spans_share_line(&found->span, &maker->span)))
            return step;
        found = maker;
    }
    return found != NULL ? found : step;
}

const StsStep *sts_state_find_forward_step(const StsState *self, const StsStep *step) {
    if (step->node < 0)
        return step;
    const StsStep *maker = find_maker_of_node(self, step);
    return maker != NULL ? maker : find_like_forward_step(self, step);
}

void sts_warn_of_state(StsInquiry *inquiry) {
    StsRecording *recording = inquiry->recording;
    g_autoptr(StsOddities) oddities = sts_oddities_new(recording);
    StsState state = {inquiry,
                      recording,
                      inquiry->source,
                      oddities,
                      sts_recording_get_n_steps(recording),
                      sts_recording_get_n_unbroken_steps(recording)};
    state.is_whole = sts_recording_get_n_dropped_steps(recording) == 0 &&
                     sts_recording_get_ending(recording) == STS_ENDING_FINISHED;
    for (int index = 0; index < state.n_steps; index++)
        state.scales_its_loss |= strstr(sts_state_get_step(&state, index)->op, "unscale") != NULL;

    sts_warn_of_alias_writes(&state);
    sts_warn_of_aliased_snapshots(&state);
    sts_warn_of_constant_random(&state);
    sts_warn_of_discarded_results(&state);
    sts_warn_of_half_overflow(&state);
    sts_warn_of_first_nan(&state);
    sts_warn_of_retained_graphs(&state);
    sts_warn_of_stale_gradients(&state);
    sts_warn_of_wraparound(&state);
}
