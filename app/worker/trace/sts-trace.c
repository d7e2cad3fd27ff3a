#include "app/worker/trace/sts-tracer.h"

#include "engine/record/sts-reader.h"

#define MAX_PENDING_NOTES 4096
#define SPAN_BUDGET (INT64_C(256) << 20)

typedef struct {
    int64_t id, start, thread;
    const char *name;
    const StsSite *site;
} Range;

StsTracer sts_tracer;

/* Not from Python, which frees tensors while it is shutting down. */
static int64_t get_thread(void) {
    static _Thread_local int64_t thread;
    if (thread == 0)
        thread = gettid();
    return thread;
}

const StsSite *sts_tracer_find_site(void) {
    StsSiteStack stack;
    sts_stack_capture(&stack, 1);
    return stack.depth > 0 ? stack.sites[0] : NULL;
}

void sts_tracer_add_event(const StsLabel *label, const StsInterval *interval) {
    for (int i = 0; i < STS_N_SINKS; i++)
        if (sts_tracer.sinks[i] != NULL)
            sts_sink_add_event(sts_tracer.sinks[i], label, interval);
}

StsInterval sts_tracer_on_thread(StsTrackKind track, int32_t link, int64_t start, int64_t end) {
    return (StsInterval){track, -1,    get_thread(), sts_tracer.depth > 0 ? sts_tracer.step : -1,
                         link,  start, end};
}

static void add_gap(const StsNote *note) {
    for (int i = 0; i < STS_N_SINKS; i++)
        if (sts_tracer.sinks[i] != NULL)
            sts_sink_add_gap(sts_tracer.sinks[i], note);
}

static void restate_timer(void) {
    for (int i = 0; i < STS_N_SINKS; i++)
        if (sts_tracer.sinks[i] != NULL)
            sts_gpu_timer_describe(sts_tracer.sinks[i]);
}

/* A GPU may be opened in the middle of a call, whose work must then be timed too. */
static void time_gpu(const StsGpuDevice *gpu) {
    static const StsGpuTimerClient client = {sts_tracer_add_event, add_gap, restate_timer};
    bool is_run_timed = sts_tracer.sinks[STS_SINK_RUN] != NULL && sts_tracer.is_measured;
    if (gpu->simulated || (!is_run_timed && sts_tracer.sinks[STS_SINK_SPAN] == NULL))
        return;
    bool was_running = sts_gpu_timer_is_running();
    /* Outside the script's calls, a run that keeps values is fetching those. */
    sts_gpu_timer_start(&client, is_run_timed || sts_tracer.sinks[STS_SINK_RUN] == NULL);
    for (int depth = 0; !was_running && depth < MIN(sts_tracer.depth, STS_TRACE_MAX_DEPTH); depth++)
        sts_gpu_timer_push(sts_tracer.step, sts_tracer.frames[depth].link, false);
    if (sts_tracer.depth > 0)
        sts_gpu_timer_begin_step(sts_tracer.call);
}

/* A real GPU's work is timed by the GPU. That of a simulated one, or of a run that is not timed, is
 * shown as done a thing at a time, as it is asked for. */
void sts_tracer_add_work(int index, const StsLabel *label, StsInterval interval) {
    if (index < 0 || index >= sts_gpus_get_count())
        return;
    if (sts_gpu_timer_is_running()) {
        if (sts_tracer.work_gpu < 0 || label->kind == STS_EVENT_KERNEL)
            sts_tracer.work = *label;
        sts_tracer.work_gpu = index;
        return;
    }
    interval.track = STS_TRACK_STREAM;
    interval.gpu = index;
    interval.lane = sts_gpu_get_stream(sts_gpus_get(index));
    interval.start = CLAMP(sts_tracer.busy_until, interval.start, interval.end);
    sts_tracer.busy_until = interval.end;
    sts_tracer_add_event(label, &interval);
}

void sts_tracer_settle_notes(void) {
    for (guint note = 0; note < sts_tracer.notes->len; note++)
        for (int i = 0; i < STS_N_SINKS; i++)
            if (sts_tracer.sinks[i] != NULL)
                sts_sink_add_memory(sts_tracer.sinks[i],
                                    &g_array_index(sts_tracer.notes, StsMemoryNote, note));
    sts_tracer.notes->len = 0;
}

static void on_memory(const StsMemoryChange *change) {
    if (sts_tracer.notes->len >= MAX_PENDING_NOTES)
        sts_tracer_settle_notes();
    bool is_in_call = sts_tracer.depth > 0;
    StsMemoryNote note = {*change,      sts_clock_now(),
                          get_thread(), is_in_call ? sts_tracer.step : -1,
                          -1,           is_in_call ? sts_tracer.site : NULL};
    g_array_append_val(sts_tracer.notes, note);
}

void sts_trace_number_storage(const StsStorage *storage, int number, int step) {
    for (guint i = sts_tracer_is_on() && !storage->borrowed ? sts_tracer.notes->len : 0; i-- > 0;) {
        StsMemoryNote *note = &g_array_index(sts_tracer.notes, StsMemoryNote, i);
        if (note->change.action == STS_CACHE_ALLOC && note->change.address == storage->address &&
            note->change.gpu == storage->device.index) {
            note->storage = number;
            note->step = MAX(note->step, step);
            return;
        }
    }
}

static void on_opened(const StsGpuDevice *gpu) {
    for (int i = 0; i < STS_N_SINKS; i++)
        if (sts_tracer.sinks[i] != NULL)
            sts_sink_add_gpu(sts_tracer.sinks[i], gpu);
    time_gpu(gpu);
}

int32_t sts_tracer_take_link(void) {
    return sts_tracer.last_link = sts_tracer.last_link % G_MAXINT32 + 1;
}

/* @sink: (nullable) */
static void set_sink(int which, StsSink *sink) {
    static const StsCallTracer tracer = {sts_tracer_enter_call, sts_tracer_leave_call};
    static const StsTrafficObserver observer = {on_opened, on_memory, sts_tracer_begin_traffic,
                                                sts_tracer_note_transfer, sts_tracer_note_wait};
    if (sts_tracer.notes == NULL) {
        sts_tracer.notes = g_array_new(FALSE, FALSE, sizeof(StsMemoryNote));
        sts_tracer.ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    }
    sts_tracer_settle_notes();
    sts_tracer.sinks[which] = sink;
    if (sink != NULL)
        sts_gpu_timer_describe(sink);
    for (int index = 0; sink != NULL && index < sts_gpus_get_count(); index++) {
        if (!sts_gpus_get(index)->is_open)
            continue;
        sts_sink_add_gpu(sink, sts_gpus_get(index));
        time_gpu(sts_gpus_get(index));
    }
    sts_call_set_tracer(sts_tracer_is_on() ? &tracer : NULL);
    sts_traffic_observer = sts_tracer_is_on() ? &observer : NULL;
}

static void report_range(StsSink *sink, const Range *range, int64_t end) {
    if (sink != NULL)
        sts_sink_add_event(
            sink, &(StsLabel){STS_EVENT_RANGE, range->name, .site = range->site},
            &(StsInterval){STS_TRACK_OPS, -1, range->thread, -1, 0, range->start, end});
}

/* Returns: (nullable): the sink, which takes nothing more. */
static StsSink *close_sink(int which) {
    StsSink *sink = sts_tracer.sinks[which];
    if (sink == NULL)
        return NULL;
    int64_t end = sts_clock_now();
    bool is_other_timed = which == STS_SINK_RUN
                              ? sts_tracer.sinks[STS_SINK_SPAN] != NULL
                              : sts_tracer.sinks[STS_SINK_RUN] != NULL && sts_tracer.is_measured;
    if (is_other_timed)
        sts_gpu_timer_finish();
    else
        sts_gpu_timer_stop();
    for (guint i = 0; i < sts_tracer.ranges->len; i++)
        report_range(sink, &g_array_index(sts_tracer.ranges, Range, i), end);
    set_sink(which, NULL);
    if (!sts_tracer_is_on())
        g_array_set_size(sts_tracer.ranges, 0);
    return sink;
}

int64_t sts_trace_begin_range(const char *name) {
    if (!sts_tracer_is_on())
        return 0;
    int64_t start = sts_clock_pause();
    const StsSite *site = sts_tracer_find_site();
    Range range = {++sts_tracer.last_range, start, get_thread(), g_intern_string(name), site};
    g_array_append_val(sts_tracer.ranges, range);
    sts_clock_resume();
    return range.id;
}

void sts_trace_end_range(int64_t range) {
    for (guint i = sts_tracer_is_on() ? sts_tracer.ranges->len : 0; i-- > 0;) {
        const Range *open = &g_array_index(sts_tracer.ranges, Range, i);
        if (open->id != range)
            continue;
        int64_t end = sts_clock_pause();
        for (int which = 0; which < STS_N_SINKS; which++)
            report_range(sts_tracer.sinks[which], open, end);
        g_array_remove_index(sts_tracer.ranges, i);
        sts_clock_resume();
        return;
    }
}

bool sts_trace_begin_span(void) {
    if (sts_tracer.sinks[STS_SINK_SPAN] != NULL)
        return false;
    int64_t start = sts_clock_pause();
    sts_sites_start_unrecorded();
    sts_tracer.must_load_blas = !sts_device_get_shapes_only();
    set_sink(STS_SINK_SPAN, sts_sink_new(start, SPAN_BUDGET, !sts_device_get_shapes_only(), true));
    sts_clock_resume();
    return true;
}

StsRecording *sts_trace_end_span(void) {
    StsSink *sink = close_sink(STS_SINK_SPAN);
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
    sts_tracer.must_load_blas = sts_tracer.is_measured = is_measured;
    sts_tracer.run = sts_sink_new(0, budget, is_measured, false);
    set_sink(STS_SINK_RUN, sts_tracer.run);
}

void sts_trace_stop(void) { close_sink(STS_SINK_RUN); }

void sts_trace_end_step(void) {
    if (sts_tracer_is_on())
        sts_tracer_settle_notes();
}

void sts_trace_drain(StsWriter *writer) {
    if (sts_tracer.depth == 0)
        sts_gpu_timer_poll();
    if (sts_tracer.run != NULL)
        sts_sink_drain(sts_tracer.run, writer);
}
