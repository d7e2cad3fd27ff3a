/* Finds writes that no recorded step made, as through NumPy, and the line that made them. */
#include "app/worker/sts-step-log.h"

#include "app/worker/sts-ledger.h"
#include "app/worker/trace/sts-clock.h"

/* How long after a step each line is watched for writes from outside. Tracing slows Python. */
#define TRACED_EVENTS 2000
/* Each look goes over the script's tensors, so this bounds the product of lines and tensors. */
#define MAX_TRACING_WORK 50000000

/* Gives a change that no recorded step made a step of its own. Were it added to the last one, that
 * step would show values that it never made. */
void sts_watch_catch_up(StsTensor *tensor, void *look) {
    StsChange change = sts_ledger_find_change(tensor->storage, *(StsLook *)look);
    bool can_wait = change == STS_CHANGE_BY_OPS && *(StsLook *)look != STS_LOOK_BEFORE_USE;
    if (change == STS_CHANGE_NONE || can_wait)
        return;
    StsPendingStep step = {
        .op = change == STS_CHANGE_BY_OPS ? STS_OP_OMITTED_WRITES : STS_OP_OUTSIDE_WRITE,
        .effect = STS_EFFECT_IN_PLACE,
        .covers_statement = true,
        .start_ns = sts_clock_now(),
    };
    StsSite *writer = sts_ledger_get_writer(tensor->storage);
    step.stack.sites[0] = writer != NULL ? writer : sts_log.line_site;
    step.stack.depth = step.stack.sites[0] != NULL;
    sts_log_reset_tensors(&step);
    sts_log_add_input(tensor, &step);
    sts_ledger_set_writer(tensor->storage, sts_stack_get_site(&step.stack));
    sts_log_add_output(&step, tensor, NULL);
    sts_log_write_step(&step);
}

/* A tensor that no step has shown has no name to show the write under. */
void sts_watch_catch_up_if_known(StsTensor *tensor, void *look) {
    if (tensor->record_tag != 0 && sts_log.n_steps < STS_FULL_STEPS)
        sts_watch_catch_up(tensor, look);
}

static bool can_trace(void) {
    return sts_log.is_recording && !sts_log_is_profiling() && sts_log.has_shared &&
           sts_log.n_steps < STS_FULL_STEPS && sts_log.tracing_work < MAX_TRACING_WORK;
}

static int trace(PyObject *object, PyFrameObject *frame, int event, PyObject *argument) {
    if (!can_trace() || ++sts_log.n_traced_events > TRACED_EVENTS) {
        sts_log.line_site = NULL;
        PyEval_SetTrace(NULL, NULL);
        return 0;
    }
    StsSite *site = event == PyTrace_LINE ? sts_sites_find(frame, PyFrame_GetLasti(frame)) : NULL;
    if (site != NULL) {
        sts_binding_foreach_shared(sts_watch_catch_up_if_known, &(StsLook){STS_LOOK_IN_PASSING});
        sts_log.line_site = site;
        sts_log.tracing_work += sts_log.n_tensors;
    }
    return 0;
}

/* A debugger's own trace function is left alone. */
void sts_watch_lines(StsSite *site) {
    sts_log.line_site = site;
    sts_log.n_traced_events = 0;
    if (PyThreadState_Get()->c_tracefunc == NULL && can_trace())
        PyEval_SetTrace(trace, NULL);
}

void sts_watch_start(void) {
    StsSiteStack stack;
    sts_stack_capture(&stack, 1);
    sts_log.has_shared = true;
    sts_watch_lines(sts_stack_get_site(&stack));
}
