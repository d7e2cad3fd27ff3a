#include "app/worker/trace/sts-trace.h"

#include "app/worker/trace/sts-call-inputs.h"
#include "app/worker/trace/sts-clock.h"
#include "app/worker/trace/sts-gpu-timer.h"
#include "engine/cpu/sts-cpu.h"
#include "engine/record/sts-reader.h"

#define MAX_DEPTH 32
#define MAX_PENDING_NOTES 4096
#define SPAN_BUDGET (INT64_C(256) << 20)

/* A call that is running. */
typedef struct {
    const char *name;
    int64_t start;
    int32_t link;
    double inner_flops;
    bool has_transferred, has_worked; /* by itself, and by itself or through others */
} Frame;

typedef struct {
    int64_t id, start, thread;
    const char *name;
    const StsSite *site;
} Range;

enum { SINK_RUN, SINK_SPAN, N_SINKS };

static struct {
    StsSink *sinks[N_SINKS]; /* those that take events */
    StsSink *run;            /* also after it has stopped */
    bool must_load_blas;     /* before the first product, whose time would otherwise include that */
    bool is_measured;        /* the run is */
    /* Of the outermost call. */
    const StsCall *call;
    StsLabel work; /* what it has had a real GPU do, if `work_gpu` is not -1 */
    int work_gpu;
    bool is_expected, is_hidden;
    int step;
    const StsSite *site;
    Frame frames[MAX_DEPTH];
    int depth;
    int32_t last_link;
    int64_t last_range;
    int64_t begun;        /* the transfer or wait that is going on */
    int32_t traffic_link; /* of that */
    bool has_pushed;
    int64_t busy_until; /* the end of the last work on a simulated GPU */
    GArray *ranges;
    GArray *notes; /* of memory, waiting for their storages to be numbered */
} state;

static bool is_tracing(void) { return state.sinks[SINK_RUN] || state.sinks[SINK_SPAN]; }

/* Not from Python, which frees tensors while it is shutting down. */
static int64_t get_thread(void) {
    static _Thread_local int64_t thread;
    if (thread == 0)
        thread = gettid();
    return thread;
}

/* It may run Python, so the clock must stand and no allocator may be at work. */
static const StsSite *find_site(void) {
    StsSiteStack stack;
    sts_stack_capture(&stack, 1);
    return stack.depth > 0 ? stack.sites[0] : NULL;
}

static void add_event(const StsLabel *label, const StsInterval *interval) {
    for (int i = 0; i < N_SINKS; i++)
        if (state.sinks[i] != NULL)
            sts_sink_add_event(state.sinks[i], label, interval);
}

static StsInterval on_thread(StsTrackKind track, int32_t link, int64_t start, int64_t end) {
    return (StsInterval){track, -1,    get_thread(), state.depth > 0 ? state.step : -1,
                         link,  start, end};
}

static void add_gap(const StsNote *note) {
    for (int i = 0; i < N_SINKS; i++)
        if (state.sinks[i] != NULL)
            sts_sink_add_gap(state.sinks[i], note);
}

static void restate_timer(void) {
    for (int i = 0; i < N_SINKS; i++)
        if (state.sinks[i] != NULL)
            sts_gpu_timer_describe(state.sinks[i]);
}

/* A GPU may be opened in the middle of a call, whose work must then be timed too. */
static void time_gpu(const StsGpuDevice *gpu) {
    static const StsGpuTimerClient client = {add_event, add_gap, restate_timer};
    bool is_run_timed = state.sinks[SINK_RUN] != NULL && state.is_measured;
    if (gpu->simulated || (!is_run_timed && state.sinks[SINK_SPAN] == NULL))
        return;
    bool was_running = sts_gpu_timer_is_running();
    /* Outside the script's calls, a run that keeps values is fetching those. */
    sts_gpu_timer_start(&client, is_run_timed || state.sinks[SINK_RUN] == NULL);
    for (int depth = 0; !was_running && depth < MIN(state.depth, MAX_DEPTH); depth++)
        sts_gpu_timer_push(state.step, state.frames[depth].link, false);
    if (state.depth > 0)
        sts_gpu_timer_begin_step(state.call);
}

/* A real GPU's work is timed by the GPU. That of a simulated one, or of a run that is not timed, is
 * shown as done a thing at a time, as it is asked for. */
static void add_work(int index, const StsLabel *label, StsInterval interval) {
    if (index < 0 || index >= sts_gpus_get_count())
        return;
    if (sts_gpu_timer_is_running()) {
        if (state.work_gpu < 0 || label->kind == STS_EVENT_KERNEL)
            state.work = *label;
        state.work_gpu = index;
        return;
    }
    interval.track = STS_TRACK_STREAM;
    interval.gpu = index;
    interval.lane = sts_gpu_get_stream(sts_gpus_get(index));
    interval.start = CLAMP(state.busy_until, interval.start, interval.end);
    state.busy_until = interval.end;
    add_event(label, &interval);
}

static void settle_notes(void) {
    for (guint note = 0; note < state.notes->len; note++)
        for (int i = 0; i < N_SINKS; i++)
            if (state.sinks[i] != NULL)
                sts_sink_add_memory(state.sinks[i],
                                    &g_array_index(state.notes, StsMemoryNote, note));
    state.notes->len = 0;
}

static void on_memory(const StsMemoryChange *change) {
    if (state.notes->len >= MAX_PENDING_NOTES)
        settle_notes();
    bool is_in_call = state.depth > 0;
    StsMemoryNote note = {*change,      sts_clock_now(),
                          get_thread(), is_in_call ? state.step : -1,
                          -1,           is_in_call ? state.site : NULL};
    g_array_append_val(state.notes, note);
}

void sts_trace_number_storage(const StsStorage *storage, int number, int step) {
    for (guint i = is_tracing() && !storage->borrowed ? state.notes->len : 0; i-- > 0;) {
        StsMemoryNote *note = &g_array_index(state.notes, StsMemoryNote, i);
        if (note->change.action == STS_CACHE_ALLOC && note->change.address == storage->address &&
            note->change.gpu == storage->device.index) {
            note->storage = number;
            note->step = MAX(note->step, step);
            return;
        }
    }
}

static void on_opened(const StsGpuDevice *gpu) {
    for (int i = 0; i < N_SINKS; i++)
        if (state.sinks[i] != NULL)
            sts_sink_add_gpu(state.sinks[i], gpu);
    time_gpu(gpu);
}

static int32_t take_link(void) { return state.last_link = state.last_link % G_MAXINT32 + 1; }

/* A transfer or a wait that fails has no end of its own. */
static void end_traffic(void) {
    if (state.has_pushed)
        sts_gpu_timer_pop();
    state.has_pushed = false;
}

/* @call: (nullable) */
static void open_frame(const char *name, const StsCall *call) {
    if (state.depth == 0) {
        end_traffic();
        state.call = call;
        state.work_gpu = -1;
        sts_gpu_timer_begin_step(call);
    }
    if (state.depth < MAX_DEPTH) {
        state.frames[state.depth] = (Frame){name, sts_clock_now(), take_link()};
        sts_gpu_timer_push(state.step, state.frames[state.depth].link, false);
    }
    state.depth++;
}

static void enter_call(const StsCall *call) {
    if (state.depth == 0 && !state.is_expected) {
        sts_clock_pause();
        sts_trace_expect_call(-1, find_site());
        state.is_hidden = false;
        sts_clock_resume();
    }
    if (state.must_load_blas && call->op->explain == STS_EXPLAIN_MATMUL) {
        state.must_load_blas = false;
        sts_clock_pause();
        sts_cpu_prepare_products();
        sts_clock_resume();
    }
    open_frame(call->entry->name, call);
}

static bool launches_kernel(const StsCall *call, const Frame *frame, StsCost cost) {
    bool is_own_work = call->has_kernel || (call->op->compose != NULL && !frame->has_worked);
    bool only_moves =
        frame->has_transferred && (call->op->flags & (STS_OP_COPIES | STS_OP_ANY_DEVICE) ||
                                   call->op->explain == STS_EXPLAIN_CREATE);
    return call->device.type == STS_DEVICE_CUDA && cost.bytes > 0 && is_own_work && !only_moves &&
           strstr(call->entry->name, "empty") == NULL;
}

static int64_t to_count(double amount) { return (int64_t)MIN(amount, (double)(INT64_MAX / 2)); }

static void report_call(const StsCall *call, Frame *frame, int64_t end) {
    bool is_outermost = frame == state.frames;
    StsCost cost = call->error == NULL ? sts_call_get_cost(call) : (StsCost){0};
    if (call->op->flops == NULL && call->op->compose != NULL)
        cost.flops = MAX(cost.flops, frame->inner_flops);
    StsLabel label = {STS_EVENT_OP,
                      call->entry->name,
                      call,
                      sts_call_digest_inputs(call),
                      to_count(cost.bytes),
                      to_count(cost.flops),
                      .site = is_outermost ? state.site : NULL};
    StsInterval interval = on_thread(STS_TRACK_OPS, frame->link, frame->start, end);
    add_event(&label, &interval);
    if (launches_kernel(call, frame, cost)) {
        label.kind = STS_EVENT_KERNEL;
        add_work(call->device.index, &label, interval);
        frame->has_worked = true;
    }
    if (is_outermost) {
        label.kind = STS_EVENT_STEP;
        interval.track = STS_TRACK_SCRIPT;
        add_event(&label, &interval);
    } else {
        frame[-1].inner_flops += cost.flops;
        frame[-1].has_worked |= frame->has_worked;
    }
}

/* Events can time only the step as a whole, which goes by the step's own name and cost. */
static void end_timed_step(void) {
    if (!sts_gpu_timer_is_running())
        return;
    if (state.work_gpu < 0) {
        sts_gpu_timer_end_step(NULL, NULL);
        return;
    }
    if (state.work.kind == STS_EVENT_KERNEL && state.work.call != state.call)
        state.work = (StsLabel){STS_EVENT_KERNEL, state.frames[0].name};
    StsInterval interval = {STS_TRACK_STREAM, state.work_gpu,
                            sts_gpu_get_stream(sts_gpus_get(state.work_gpu)), state.step,
                            state.frames[0].link};
    sts_gpu_timer_end_step(&state.work, &interval);
}

static void leave_call(const StsCall *call) {
    int64_t end = sts_clock_pause();
    end_traffic();
    if (state.depth <= MAX_DEPTH)
        sts_gpu_timer_pop();
    if (state.depth <= MAX_DEPTH && !state.is_hidden)
        report_call(call, &state.frames[state.depth - 1], end);
    if (--state.depth == 0) {
        end_timed_step();
        state.is_expected = state.is_hidden = false;
        if (state.sinks[SINK_RUN] == NULL) {
            settle_notes();
            sts_gpu_timer_poll();
        }
    }
    sts_clock_resume();
}

void sts_trace_enter_work(const char *name) {
    if (is_tracing())
        open_frame(name, NULL);
}

void sts_trace_leave_work(void) {
    if (!is_tracing() || state.depth == 0)
        return;
    if (state.depth <= MAX_DEPTH)
        sts_gpu_timer_pop();
    if (state.depth <= MAX_DEPTH && !state.is_hidden) {
        const Frame *frame = &state.frames[state.depth - 1];
        StsLabel label = {STS_EVENT_OP, frame->name, .flops = to_count(frame->inner_flops),
                          .site = state.site};
        StsInterval interval = on_thread(STS_TRACK_OPS, frame->link, frame->start, sts_clock_now());
        add_event(&label, &interval);
        label.kind = STS_EVENT_STEP;
        interval.track = STS_TRACK_SCRIPT;
        if (state.depth == 1)
            add_event(&label, &interval);
    }
    if (--state.depth == 0) {
        end_timed_step();
        state.is_expected = state.is_hidden = false;
    }
}

static void on_beginning(void) {
    end_traffic();
    state.begun = sts_clock_now();
    bool is_in_call = state.depth > 0;
    state.traffic_link =
        is_in_call ? state.frames[MIN(state.depth, MAX_DEPTH) - 1].link : take_link();
    sts_gpu_timer_push(is_in_call ? state.step : -1, state.traffic_link, true);
    state.has_pushed = true;
}

static StsLabel label_transfer(const StsTransfer *transfer) {
    StsLabel label = {STS_EVENT_COPY, "Memcpy PtoP", .bytes = transfer->n_bytes,
                      .direction = STS_COPY_BETWEEN_DEVICES};
    bool is_upload = transfer->from.type == STS_DEVICE_CPU;
    if (is_upload || transfer->to.type == STS_DEVICE_CPU) {
        label.name = is_upload ? "Memcpy HtoD" : "Memcpy DtoH";
        label.direction = is_upload ? STS_COPY_TO_DEVICE : STS_COPY_TO_HOST;
        label.host_memory = transfer->is_pinned ? STS_HOST_PINNED : STS_HOST_PAGEABLE;
    }
    return label;
}

/* Returns: the link of the op that is moving values, which is made up if no call is. */
static int32_t blame_transfer(const char *reason, int64_t start, int64_t end) {
    if (state.depth > 0) {
        Frame *frame = &state.frames[MIN(state.depth, MAX_DEPTH) - 1];
        frame->has_transferred = frame->has_worked = true;
        return frame->link;
    }
    StsLabel label = {STS_EVENT_OP, reason, .site = find_site()};
    StsInterval interval = on_thread(STS_TRACK_OPS, state.traffic_link, start, end);
    add_event(&label, &interval);
    return interval.link;
}

static void on_transferred(const StsTransfer *transfer) {
    int64_t start = state.begun, end = sts_clock_pause();
    end_traffic();
    if (state.depth > 0 ? !state.is_hidden : !sts_sites_are_hidden()) {
        int32_t link = blame_transfer(transfer->reason, start, end);
        StsInterval interval = on_thread(STS_TRACK_CALLS, link, start, end);
        StsLabel label = label_transfer(transfer);
        add_work(label.direction == STS_COPY_TO_DEVICE ? transfer->to.index : transfer->from.index,
                 &label, interval);
        const char *name = state.depth > 0 ? state.frames[0].name : transfer->reason;
        if (label.direction == STS_COPY_TO_HOST && transfer->is_blocking)
            add_event(&(StsLabel){STS_EVENT_SYNC, name}, &interval);
    }
    sts_clock_resume();
}

void sts_trace_add_exchange(const char *name, int64_t n_bytes, int64_t start) {
    if (!is_tracing())
        return;
    int64_t end = sts_clock_pause();
    if (state.depth > 0 ? !state.is_hidden : !sts_sites_are_hidden()) {
        StsLabel label = {STS_EVENT_CALL, name, .bytes = n_bytes,
                          .direction = STS_COPY_BETWEEN_DEVICES,
                          .site = state.depth > 0 ? state.site : find_site()};
        StsInterval interval = on_thread(STS_TRACK_CALLS, 0, start, end);
        add_event(&label, &interval);
    }
    if (state.depth > 0)
        state.frames[MIN(state.depth, MAX_DEPTH) - 1].has_worked = true;
    sts_clock_resume();
}

static void on_waited(const char *reason) {
    int64_t start = state.begun, end = sts_clock_pause();
    end_traffic();
    StsLabel label = {STS_EVENT_SYNC, reason, .site = find_site()};
    StsInterval interval = on_thread(STS_TRACK_CALLS, 0, start, end);
    add_event(&label, &interval);
    sts_clock_resume();
}

/* @sink: (nullable) */
static void set_sink(int which, StsSink *sink) {
    static const StsCallTracer tracer = {enter_call, leave_call};
    static const StsTrafficObserver observer = {on_opened, on_memory, on_beginning, on_transferred,
                                                on_waited};
    if (state.notes == NULL) {
        state.notes = g_array_new(FALSE, FALSE, sizeof(StsMemoryNote));
        state.ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    }
    settle_notes();
    state.sinks[which] = sink;
    if (sink != NULL)
        sts_gpu_timer_describe(sink);
    for (int index = 0; sink != NULL && index < sts_gpus_get_count(); index++) {
        if (!sts_gpus_get(index)->is_open)
            continue;
        sts_sink_add_gpu(sink, sts_gpus_get(index));
        time_gpu(sts_gpus_get(index));
    }
    sts_call_set_tracer(is_tracing() ? &tracer : NULL);
    sts_traffic_observer = is_tracing() ? &observer : NULL;
}

static void report_range(StsSink *sink, const Range *range, int64_t end) {
    if (sink != NULL)
        sts_sink_add_event(
            sink, &(StsLabel){STS_EVENT_RANGE, range->name, .site = range->site},
            &(StsInterval){STS_TRACK_OPS, -1, range->thread, -1, 0, range->start, end});
}

/* Returns: (nullable): the sink, which takes nothing more. */
static StsSink *close_sink(int which) {
    StsSink *sink = state.sinks[which];
    if (sink == NULL)
        return NULL;
    int64_t end = sts_clock_now();
    bool is_other_timed = which == SINK_RUN ? state.sinks[SINK_SPAN] != NULL
                                            : state.sinks[SINK_RUN] != NULL && state.is_measured;
    if (is_other_timed)
        sts_gpu_timer_finish();
    else
        sts_gpu_timer_stop();
    for (guint i = 0; i < state.ranges->len; i++)
        report_range(sink, &g_array_index(state.ranges, Range, i), end);
    set_sink(which, NULL);
    if (!is_tracing())
        g_array_set_size(state.ranges, 0);
    return sink;
}

int64_t sts_trace_begin_range(const char *name) {
    if (!is_tracing())
        return 0;
    int64_t start = sts_clock_pause();
    const StsSite *site = find_site();
    Range range = {++state.last_range, start, get_thread(), g_intern_string(name), site};
    g_array_append_val(state.ranges, range);
    sts_clock_resume();
    return range.id;
}

void sts_trace_end_range(int64_t range) {
    for (guint i = is_tracing() ? state.ranges->len : 0; i-- > 0;) {
        const Range *open = &g_array_index(state.ranges, Range, i);
        if (open->id != range)
            continue;
        int64_t end = sts_clock_pause();
        for (int which = 0; which < N_SINKS; which++)
            report_range(state.sinks[which], open, end);
        g_array_remove_index(state.ranges, i);
        sts_clock_resume();
        return;
    }
}

bool sts_trace_begin_span(void) {
    if (state.sinks[SINK_SPAN] != NULL)
        return false;
    int64_t start = sts_clock_pause();
    sts_sites_start_unrecorded();
    state.must_load_blas = !sts_device_get_shapes_only();
    set_sink(SINK_SPAN, sts_sink_new(start, SPAN_BUDGET, !sts_device_get_shapes_only(), true));
    sts_clock_resume();
    return true;
}

StsRecording *sts_trace_end_span(void) {
    StsSink *sink = close_sink(SINK_SPAN);
    if (sink == NULL)
        return NULL;
    sts_clock_pause();
    StsWriter writer = {0};
    sts_writer_put_header_at(&writer, STS_FORMAT_LEVEL_PROFILE);
    sts_sink_drain(sink, &writer);
    sts_sink_free(sink);
    sts_writer_add_ending(&writer, sts_ending_name(STS_ENDING_FINISHED), 0, NULL);
    g_autoptr(StsReader) reader = sts_reader_new();
    sts_reader_feed(reader, writer.bytes, writer.length, NULL);
    sts_writer_clear(&writer);
    sts_clock_resume();
    return sts_recording_ref(sts_reader_get_recording(reader));
}

void sts_trace_start(int64_t budget, bool is_measured) {
    state.must_load_blas = state.is_measured = is_measured;
    state.run = sts_sink_new(0, budget, is_measured, false);
    set_sink(SINK_RUN, state.run);
}

void sts_trace_stop(void) { close_sink(SINK_RUN); }

void sts_trace_expect_call(int step, const StsSite *site) {
    state.is_expected = is_tracing();
    state.is_hidden = site == NULL;
    state.step = step;
    state.site = site;
}

void sts_trace_get_place(int *step, int *line) {
    bool is_known = state.depth > 0 && state.site != NULL;
    *step = is_known ? state.step + 1 : 0;
    *line = is_known ? state.site->span.line : 0;
}

void sts_trace_end_step(void) {
    if (is_tracing())
        settle_notes();
}

void sts_trace_drain(StsWriter *writer) {
    if (state.depth == 0)
        sts_gpu_timer_poll();
    if (state.run != NULL)
        sts_sink_drain(state.run, writer);
}
