/* Events for copies between devices, exchanges between ranks, and waits. */
#include "app/worker/trace/sts-tracer.h"

/* A transfer or a wait that fails has no end of its own. */
void sts_tracer_end_traffic(void) {
    if (sts_tracer.has_pushed)
        sts_gpu_timer_pop();
    sts_tracer.has_pushed = false;
}

void sts_tracer_begin_traffic(void) {
    sts_tracer_end_traffic();
    sts_tracer.begun = sts_clock_now();
    bool is_in_call = sts_tracer.depth > 0;
    sts_tracer.traffic_link =
        is_in_call ? sts_tracer.frames[MIN(sts_tracer.depth, STS_TRACE_MAX_DEPTH) - 1].link
                   : sts_tracer_take_link();
    sts_gpu_timer_push(is_in_call ? sts_tracer.step : -1, sts_tracer.traffic_link, true);
    sts_tracer.has_pushed = true;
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
    if (sts_tracer.depth > 0) {
        StsTraceFrame *frame = &sts_tracer.frames[MIN(sts_tracer.depth, STS_TRACE_MAX_DEPTH) - 1];
        frame->has_transferred = frame->has_worked = true;
        return frame->link;
    }
    StsLabel label = {STS_EVENT_OP, reason, .site = sts_tracer_find_site()};
    StsInterval interval = sts_tracer_on_thread(STS_TRACK_OPS, sts_tracer.traffic_link, start, end);
    sts_tracer_add_event(&label, &interval);
    return interval.link;
}

void sts_tracer_note_transfer(const StsTransfer *transfer) {
    int64_t start = sts_tracer.begun, end = sts_clock_pause();
    sts_tracer_end_traffic();
    if (sts_tracer.depth > 0 ? !sts_tracer.is_hidden : !sts_sites_are_hidden()) {
        int32_t link = blame_transfer(transfer->reason, start, end);
        StsInterval interval = sts_tracer_on_thread(STS_TRACK_CALLS, link, start, end);
        StsLabel label = label_transfer(transfer);
        sts_tracer_add_work(label.direction == STS_COPY_TO_DEVICE ? transfer->to.index
                                                                  : transfer->from.index,
                            &label, interval);
        const char *name = sts_tracer.depth > 0 ? sts_tracer.frames[0].name : transfer->reason;
        if (label.direction == STS_COPY_TO_HOST && transfer->is_blocking)
            sts_tracer_add_event(&(StsLabel){STS_EVENT_SYNC, name}, &interval);
    }
    sts_clock_resume();
}

void sts_trace_add_exchange(const char *name, int64_t n_bytes, int64_t start) {
    if (!sts_tracer_is_on())
        return;
    int64_t end = sts_clock_pause();
    if (sts_tracer.depth > 0 ? !sts_tracer.is_hidden : !sts_sites_are_hidden()) {
        StsLabel label = {STS_EVENT_CALL, name, .bytes = n_bytes,
                          .direction = STS_COPY_BETWEEN_DEVICES,
                          .site = sts_tracer.depth > 0 ? sts_tracer.site : sts_tracer_find_site()};
        StsInterval interval = sts_tracer_on_thread(STS_TRACK_CALLS, 0, start, end);
        sts_tracer_add_event(&label, &interval);
    }
    if (sts_tracer.depth > 0)
        sts_tracer.frames[MIN(sts_tracer.depth, STS_TRACE_MAX_DEPTH) - 1].has_worked = true;
    sts_clock_resume();
}

void sts_tracer_note_wait(const char *reason) {
    int64_t start = sts_tracer.begun, end = sts_clock_pause();
    sts_tracer_end_traffic();
    StsLabel label = {STS_EVENT_SYNC, reason, .site = sts_tracer_find_site()};
    StsInterval interval = sts_tracer_on_thread(STS_TRACK_CALLS, 0, start, end);
    sts_tracer_add_event(&label, &interval);
    sts_clock_resume();
}
