#include "engine/explain/diagnose/errors/sts-errors.h"

#include "engine/explain/diagnose/errors/sts-failure.h"
#include "engine/explain/sts-step-call.h"

/* The first that knows the failure explains it. */
static bool (*const rules[])(StsFailure *) = {
    sts_explain_kernel,       sts_explain_written_saved, sts_explain_non_scalar,
    sts_explain_freed_graph,  sts_explain_no_graph,      sts_explain_in_graph,
    sts_explain_written_leaf, sts_explain_device,        sts_explain_compound,
    sts_explain_dtype,        sts_explain_gap,           sts_explain_features,
    sts_explain_channels,     sts_explain_target,        sts_explain_state,
    sts_explain_index,        sts_explain_layer_input,   sts_explain_product,
    sts_explain_join,         sts_explain_broadcast,     sts_explain_view,
    sts_explain_reshape,      sts_explain_dim,           sts_explain_unpacking,
    sts_explain_other,
};

/* The innermost scope that the exception left, or -1. */
static int find_failed_scope(const StsFailure *self) {
    int n_steps = sts_recording_get_n_steps(self->recording);
    for (int index = sts_recording_get_n_scopes(self->recording); index-- > 0;) {
        const StsScopeRecord *scope = sts_recording_get_scope(self->recording, index);
        if (scope->failed && scope->end_step >= n_steps)
            return index;
    }
    return -1;
}

static void find_step(StsFailure *self) {
    if (self->error->step >= 0) {
        self->step = sts_recording_get_step(self->recording, self->error->step);
    } else {
        self->stand_in = (StsStep){.index = -1,
                                   .op = "",
                                   .failed = true,
                                   .span = self->error->span,
                                   .scope = find_failed_scope(self),
                                   .node = -1,
                                   .in_library = true};
        self->step = &self->stand_in;
    }
    self->module = sts_failure_get_module(self, self->step);
    if (self->module != NULL)
        self->layer = sts_recording_get_scope(self->recording, self->step->scope);
}

static StsSide find_side(const StsFailure *self, int which) {
    const StsErrorPlace *place = &self->facts.places[which];
    StsTensorRef tensor = sts_failure_get_arg(self, self->step, place->param, place->item);
    bool is_axis = tensor != NULL && place->dim >= 0 && place->dim < tensor->rank;
    return (StsSide){tensor, is_axis ? place->dim : -1, self->facts.sizes[which]};
}

static void ask_shape_rule(StsFailure *self) {
    g_autoptr(StsStepCall) again = sts_step_call_new(self->recording, self->step);
    StsCall *call = again != NULL ? sts_step_call_get(again) : NULL;
    if (call == NULL || sts_call_run(call) || call->error->domain != STS_ERROR ||
        call->error->code == STS_ERROR_NO_VALUES)
        return;
    self->has_verdict = true;
    self->verdict = call->error->code;
    self->facts = *sts_error_get_facts(call->error);
    self->found = find_side(self, 0);
    self->needed = find_side(self, 1);
}

void sts_inquiry_explain_error(StsInquiry *self) {
    const StsErrorRecord *error = sts_recording_get_error(self->recording);
    StsEnding ending = sts_recording_get_ending(self->recording);
    if (error == NULL || (ending != STS_ENDING_EXCEPTION && ending != STS_ENDING_SYNTAX_ERROR))
        return;
    int step = error->step >= 0 ? error->step : sts_recording_get_n_steps(self->recording) - 1;
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    StsFailure failure = {
        .inquiry = self,
        .recording = self->recording,
        .source = self->source,
        .error = error,
        .finding = sts_finding_new(STS_FINDING_ERROR, STS_KIND_OTHER_ERROR, &error->span, step),
        .code = sts_source_find(self->source, &error->span),
        .found.dim = -1,
        .needed.dim = -1,
        .strings = strings,
    };
    failure.finding->exception = g_strdup(error->type);
    failure.finding->exception_message = g_strdup(error->message);
    g_ptr_array_add(self->findings, failure.finding);
    find_step(&failure);
    sts_call_begin_quiet();
    if (error->step >= 0)
        ask_shape_rule(&failure);
    else
        sts_failure_check_layer(&failure);
    for (size_t i = 0; i < G_N_ELEMENTS(rules) && !rules[i](&failure); i++)
        continue;
    sts_call_end_quiet();
}
