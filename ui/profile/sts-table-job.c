#include "ui/profile/sts-table-job.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/devices/sts-traffic-tables.h"
#include "engine/explain/profile/sts-profile-compare.h"
#include "engine/explain/profile/sts-time-tables.h"

const char *sts_table_kind_get_title(StsTableKind kind) {
    static const char *const titles[STS_N_TABLES] = {
        N_("Kernels and copies"),
        N_("Ops"),
        N_("Ops by input shape"),
        N_("Time by line"),
        N_("Profiler steps"),
        N_("Time by phase"),
        N_("Modules"),
        N_("Exchanges between devices"),
        N_("Memory and traffic by device"),
        N_("Live allocations"),
        N_("Memory by purpose"),
        N_("Memory by line"),
        N_("Map of segments"),
        N_("Segments"),
        N_("Change in totals"),
        N_("Change by op"),
        N_("Change by kernel"),
        N_("Change in memory"),
    };
    return _(titles[kind]);
}

bool sts_table_request_is_possible(const StsTableRequest *self) {
    const unsigned work = 1U << STS_EVENT_KERNEL | 1U << STS_EVENT_COPY | 1U << STS_EVENT_MEMSET |
                          1U << STS_EVENT_COMMUNICATION;
    const unsigned ops = 1U << STS_EVENT_OP | 1U << STS_EVENT_RANGE | 1U << STS_EVENT_STEP;
    const unsigned needed_kinds[STS_N_TABLES] = {
        [STS_TABLE_KERNELS] = work,
        [STS_TABLE_OPS] = ops,
        [STS_TABLE_SHAPES] = ops,
        [STS_TABLE_LINES] = 1U << STS_EVENT_STEP | 1U << STS_EVENT_PYTHON,
        [STS_TABLE_PROFILER_STEPS] = 1U << STS_EVENT_RANGE,
        [STS_TABLE_CHANGED_OPS] = ops,
        [STS_TABLE_CHANGED_KERNELS] = work,
    };
    StsTableKind kind = self->kind;
    if (kind >= STS_TABLE_CHANGED_TOTALS && self->baseline == NULL)
        return false;
    if (kind == STS_TABLE_PHASES)
        return self->data->has_phases;
    if (kind == STS_TABLE_MODULES)
        return sts_recording_get_n_modules(self->data->recording) > 0;
    if (kind == STS_TABLE_EXCHANGES && self->data->kinds == 0)
        return false;
    if (kind == STS_TABLE_EXCHANGES || kind == STS_TABLE_TRAFFIC)
        return sts_recording_spans_devices(self->data->recording);
    if (kind == STS_TABLE_MEMORY_ROLES)
        return self->heap >= 0 && self->data->heaps[self->heap].roles != NULL;
    if (needed_kinds[kind] != 0)
        return sts_recording_get_profile_info(self->data->recording)->origin !=
                   STS_ORIGIN_SNAPSHOT &&
               (self->data->kinds & needed_kinds[kind]) != 0;
    if (kind == STS_TABLE_SEGMENT_MAP || kind == STS_TABLE_SEGMENTS)
        return self->heap >= 0 && self->data->heaps[self->heap].heap->n_segments > 0;
    return kind == STS_TABLE_CHANGED_TOTALS || self->heap >= 0;
}

bool sts_table_request_equal(const StsTableRequest *a, const StsTableRequest *b) {
    if (a->kind != b->kind || a->data != b->data)
        return false;
    if (sts_table_is_of_period(a->kind))
        return a->period.start == b->period.start && a->period.end == b->period.end &&
               (a->kind != STS_TABLE_MODULES || a->heap == b->heap);
    return sts_table_is_of_moment(a->kind) ? a->heap == b->heap && a->moment == b->moment
                                           : a->baseline == b->baseline;
}

StsTableJob *sts_table_job_new(const StsTableRequest *request) {
    StsTableJob *self = g_new0(StsTableJob, 1);
    self->request = *request;
    sts_chart_data_ref(request->data);
    if (request->baseline != NULL)
        sts_recording_ref(request->baseline);
    return self;
}

static StsReport *make_report(const StsTableRequest *request) {
    const StsRecording *recording = request->data->recording;
    switch (request->kind) {
    case STS_TABLE_KERNELS:
        return sts_report_by_kernel(recording, request->period);
    case STS_TABLE_OPS:
    case STS_TABLE_SHAPES:
        return sts_report_by_op(recording, request->period, request->kind == STS_TABLE_SHAPES);
    case STS_TABLE_LINES:
        return sts_report_by_line(recording, request->period);
    case STS_TABLE_PROFILER_STEPS:
        return sts_report_by_profiler_step(recording, request->period);
    case STS_TABLE_PHASES:
        return sts_report_by_phase(recording, request->period);
    case STS_TABLE_MODULES:
        return sts_report_by_module(recording, request->period, request->heap);
    case STS_TABLE_EXCHANGES:
        return sts_report_exchanges(recording, request->period);
    case STS_TABLE_TRAFFIC:
        return sts_report_traffic(recording, -1);
    case STS_TABLE_MEMORY_ROLES:
        return sts_report_memory_by_role(recording, request->heap, request->moment);
    case STS_TABLE_ALIVE:
        return sts_report_alive(recording, request->heap, request->moment);
    case STS_TABLE_MEMORY_LINES:
        return sts_report_memory_by_line(recording, request->heap, request->moment);
    case STS_TABLE_SEGMENT_MAP:
    case STS_TABLE_SEGMENTS:
        return sts_report_segments(recording, request->heap, request->moment);
    case STS_TABLE_CHANGED_OPS:
        return sts_compare_ops(request->baseline, recording);
    case STS_TABLE_CHANGED_KERNELS:
        return sts_compare_kernels(request->baseline, recording);
    case STS_TABLE_CHANGED_MEMORY:
        return sts_compare_memory(request->baseline, recording);
    default:
        return sts_compare_totals(request->baseline, recording);
    }
}

void sts_table_job_run(StsTableJob *self) {
    const StsTableRequest *request = &self->request;
    self->report = make_report(request);
    if (sts_table_is_of_period(request->kind))
        self->splits = sts_time_split(request->data->recording, request->period);
    if (sts_table_is_of_period(request->kind) && request->data->has_phases)
        self->phases = sts_time_split_by_phase(request->data->recording, request->period);
    if (request->kind == STS_TABLE_SEGMENT_MAP)
        self->segments =
            sts_segment_state_new(request->data->heaps[request->heap].heap, request->moment);
}

void sts_table_job_free(StsTableJob *self) {
    g_clear_pointer(&self->report, sts_report_unref);
    g_clear_pointer(&self->splits, g_array_unref);
    g_clear_pointer(&self->segments, sts_segment_state_free);
    g_clear_pointer(&self->request.baseline, sts_recording_unref);
    sts_chart_data_unref(self->request.data);
    g_free(self);
}
