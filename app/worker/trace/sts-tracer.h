/* What the files behind sts-trace.h share. */
#pragma once

#include "app/worker/trace/sts-clock.h"
#include "app/worker/trace/sts-gpu-timer.h"
#include "app/worker/trace/sts-trace.h"

#define STS_TRACE_MAX_DEPTH 32

/* A call that is running. */
typedef struct {
    const char *name;
    int64_t start;
    int32_t link;
    double inner_flops;
    bool has_transferred, has_worked; /* by itself, and by itself or through others */
} StsTraceFrame;

enum { STS_SINK_RUN, STS_SINK_SPAN, STS_N_SINKS };

typedef struct {
    StsSink *sinks[STS_N_SINKS]; /* those that take events */
    StsSink *run;                /* also after it has stopped */
    bool must_load_blas; /* before the first product, whose time would otherwise include that */
    bool is_measured;    /* the run is */
    /* Of the outermost call. */
    const StsCall *call;
    StsLabel work; /* what it has had a real GPU do, if `work_gpu` is not -1 */
    int work_gpu;
    bool is_expected, is_hidden;
    int step;
    const StsSite *site;
    StsTraceFrame frames[STS_TRACE_MAX_DEPTH];
    int depth;
    int32_t last_link;
    int64_t last_range;
    int64_t begun;        /* the transfer or wait that is going on */
    int32_t traffic_link; /* of that */
    bool has_pushed;
    int64_t busy_until; /* the end of the last work on a simulated GPU */
    GArray *ranges;
    GArray *notes; /* of memory, waiting for their storages to be numbered */
} StsTracer;

extern StsTracer sts_tracer;

static inline bool sts_tracer_is_on(void) {
    return sts_tracer.sinks[STS_SINK_RUN] || sts_tracer.sinks[STS_SINK_SPAN];
}

/* It may run Python, so the clock must stand and no allocator may be at work. */
const StsSite *sts_tracer_find_site(void);
int32_t sts_tracer_take_link(void);
StsInterval sts_tracer_on_thread(StsTrackKind track, int32_t link, int64_t start, int64_t end);
void sts_tracer_add_event(const StsLabel *label, const StsInterval *interval);
/* Work for the GPU numbered @index. */
void sts_tracer_add_work(int index, const StsLabel *label, StsInterval interval);
void sts_tracer_settle_notes(void);

void sts_tracer_enter_call(const StsCall *call);
void sts_tracer_leave_call(const StsCall *call);

void sts_tracer_begin_traffic(void);
void sts_tracer_end_traffic(void);
void sts_tracer_note_transfer(const StsTransfer *transfer);
void sts_tracer_note_wait(const char *reason);
