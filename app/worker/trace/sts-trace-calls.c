/* Events for calls of ops, and for the kernels that they launch. */
#include "app/worker/trace/sts-tracer.h"

#include "app/worker/trace/sts-call-inputs.h"
#include "engine/cpu/sts-cpu.h"

/* @call: (nullable) */
static void open_frame(const char *name, const StsCall *call) {
    if (sts_tracer.depth == 0) {
        sts_tracer_end_traffic();
        sts_tracer.call = call;
        sts_tracer.work_gpu = -1;
        sts_gpu_timer_begin_step(call);
    }
    if (sts_tracer.depth < STS_TRACE_MAX_DEPTH) {
        sts_tracer.frames[sts_tracer.depth] =
            (StsTraceFrame){name, sts_clock_now(), sts_tracer_take_link()};
        sts_gpu_timer_push(sts_tracer.step, sts_tracer.frames[sts_tracer.depth].link, false);
    }
    sts_tracer.depth++;
}

void sts_tracer_enter_call(const StsCall *call) {
    if (sts_tracer.depth == 0 && !sts_tracer.is_expected) {
        sts_clock_pause();
        sts_trace_expect_call(-1, sts_tracer_find_site());
        sts_tracer.is_hidden = false;
        sts_clock_resume();
    }
    if (sts_tracer.must_load_blas && call->op->explain == STS_EXPLAIN_MATMUL) {
        sts_tracer.must_load_blas = false;
        sts_clock_pause();
        sts_cpu_prepare_products();
        sts_clock_resume();
    }
    open_frame(call->entry->name, call);
}

static bool launches_kernel(const StsCall *call, const StsTraceFrame *frame, StsCost cost) {
    bool is_own_work = call->has_kernel || (call->op->compose != NULL && !frame->has_worked);
    bool only_moves =
        frame->has_transferred && (call->op->flags & (STS_OP_COPIES | STS_OP_ANY_DEVICE) ||
                                   call->op->explain == STS_EXPLAIN_CREATE);
    return call->device.type == STS_DEVICE_CUDA && cost.bytes > 0 && is_own_work && !only_moves &&
           strstr(call->entry->name, "empty") == NULL;
}

static int64_t to_count(double amount) { return (int64_t)MIN(amount, (double)(INT64_MAX / 2)); }

static void report_call(const StsCall *call, StsTraceFrame *frame, int64_t end) {
    bool is_outermost = frame == sts_tracer.frames;
    StsCost cost = call->error == NULL ? sts_call_get_cost(call) : (StsCost){0};
    if (call->op->flops == NULL && call->op->compose != NULL)
        cost.flops = MAX(cost.flops, frame->inner_flops);
    StsLabel label = {STS_EVENT_OP,
                      call->entry->name,
                      call,
                      sts_call_digest_inputs(call),
                      to_count(cost.bytes),
                      to_count(cost.flops),
                      .site = is_outermost ? sts_tracer.site : NULL};
    StsInterval interval = sts_tracer_on_thread(STS_TRACK_OPS, frame->link, frame->start, end);
    sts_tracer_add_event(&label, &interval);
    if (launches_kernel(call, frame, cost)) {
        label.kind = STS_EVENT_KERNEL;
        sts_tracer_add_work(call->device.index, &label, interval);
        frame->has_worked = true;
    }
    if (is_outermost) {
        label.kind = STS_EVENT_STEP;
        interval.track = STS_TRACK_SCRIPT;
        sts_tracer_add_event(&label, &interval);
    } else {
        frame[-1].inner_flops += cost.flops;
        frame[-1].has_worked |= frame->has_worked;
    }
}

/* Events can time only the step as a whole, which goes by the step's own name and cost. */
static void end_timed_step(void) {
    if (!sts_gpu_timer_is_running())
        return;
    if (sts_tracer.work_gpu < 0) {
        sts_gpu_timer_end_step(NULL, NULL);
        return;
    }
    if (sts_tracer.work.kind == STS_EVENT_KERNEL && sts_tracer.work.call != sts_tracer.call)
        sts_tracer.work = (StsLabel){STS_EVENT_KERNEL, sts_tracer.frames[0].name};
    StsInterval interval = {STS_TRACK_STREAM, sts_tracer.work_gpu,
                            sts_gpu_get_stream(sts_gpus_get(sts_tracer.work_gpu)), sts_tracer.step,
                            sts_tracer.frames[0].link};
    sts_gpu_timer_end_step(&sts_tracer.work, &interval);
}

void sts_tracer_leave_call(const StsCall *call) {
    int64_t end = sts_clock_pause();
    sts_tracer_end_traffic();
    if (sts_tracer.depth <= STS_TRACE_MAX_DEPTH)
        sts_gpu_timer_pop();
    if (sts_tracer.depth <= STS_TRACE_MAX_DEPTH && !sts_tracer.is_hidden)
        report_call(call, &sts_tracer.frames[sts_tracer.depth - 1], end);
    if (--sts_tracer.depth == 0) {
        end_timed_step();
        sts_tracer.is_expected = sts_tracer.is_hidden = false;
        if (sts_tracer.sinks[STS_SINK_RUN] == NULL) {
            sts_tracer_settle_notes();
            sts_gpu_timer_poll();
        }
    }
    sts_clock_resume();
}

void sts_trace_enter_work(const char *name) {
    if (sts_tracer_is_on())
        open_frame(name, NULL);
}

void sts_trace_leave_work(void) {
    if (!sts_tracer_is_on() || sts_tracer.depth == 0)
        return;
    if (sts_tracer.depth <= STS_TRACE_MAX_DEPTH)
        sts_gpu_timer_pop();
    if (sts_tracer.depth <= STS_TRACE_MAX_DEPTH && !sts_tracer.is_hidden) {
        const StsTraceFrame *frame = &sts_tracer.frames[sts_tracer.depth - 1];
        StsLabel label = {STS_EVENT_OP, frame->name, .flops = to_count(frame->inner_flops),
                          .site = sts_tracer.site};
        StsInterval interval =
            sts_tracer_on_thread(STS_TRACK_OPS, frame->link, frame->start, sts_clock_now());
        sts_tracer_add_event(&label, &interval);
        label.kind = STS_EVENT_STEP;
        interval.track = STS_TRACK_SCRIPT;
        if (sts_tracer.depth == 1)
            sts_tracer_add_event(&label, &interval);
    }
    if (--sts_tracer.depth == 0) {
        end_timed_step();
        sts_tracer.is_expected = sts_tracer.is_hidden = false;
    }
}

void sts_trace_expect_call(int step, const StsSite *site) {
    sts_tracer.is_expected = sts_tracer_is_on();
    sts_tracer.is_hidden = site == NULL;
    sts_tracer.step = step;
    sts_tracer.site = site;
}

void sts_trace_get_place(int *step, int *line) {
    bool is_known = sts_tracer.depth > 0 && sts_tracer.site != NULL;
    *step = is_known ? sts_tracer.step + 1 : 0;
    *line = is_known ? sts_tracer.site->span.line : 0;
}
