/* What the program works out from a recording once the reader has accepted it. */
#include <pango/pango.h>
#include <stdio.h>

#include "engine/explain/diagnose/sts-diagnose.h"
#include "engine/explain/profile/sts-memory-tables.h"
#include "engine/explain/profile/sts-profile-findings.h"
#include "engine/explain/profile/sts-time-split.h"
#include "engine/explain/profile/sts-time-tables.h"
#include "engine/explain/provenance/sts-provenance.h"
#include "engine/explain/sts-captions.h"
#include "engine/explain/sts-lineage.h"
#include "engine/explain/sts-replay.h"
#include "engine/formats/sts-chrome-writer.h"
#include "tests/fuzz/fuzz-targets.h"

#define MOST_STEPS_EXPLAINED 200
#define MOST_TERMS 6

void fuzz_take_markup(char *markup) {
    g_autoptr(GError) error = NULL;
    if (markup != NULL)
        pango_parse_markup(markup, -1, 0, NULL, NULL, NULL, &error);
    g_assert_no_error(error);
    g_free(markup);
}

static void trace_last_element(StsRecording *recording, StsValues *values, int step) {
    g_autoptr(StsProvenance) provenance = sts_provenance_new(recording, values, step, 0);
    int64_t numel = sts_tensor_record_get_numel(provenance->result);
    if (provenance->state == STS_TRACING_READY && numel > 0)
        sts_derivation_free(sts_provenance_derive(provenance, numel - 1, MOST_TERMS));
}

static void explain_steps(StsRecording *recording) {
    g_autoptr(StsValues) values = sts_values_new(recording);
    g_autoptr(StsLineage) lineage = sts_lineage_new(recording);
    for (int i = 0; i < MIN(sts_recording_get_n_steps(recording), MOST_STEPS_EXPLAINED); i++) {
        const StsStep *step = sts_recording_get_step(recording, i);
        fuzz_take_markup(sts_caption_step(recording, i));
        g_free(sts_recording_dup_text(recording, &step->span));
        if (step->n_outputs == 0)
            continue;
        sts_lineage_get_axes(lineage, step->outputs[step->n_outputs - 1]);
        g_free(sts_caption_shape(recording, step->outputs[0]));
        g_free(sts_caption_layout(recording, step->outputs[0], ""));
        trace_last_element(recording, values, i);
    }
}

static void take_report(StsReport *report) {
    g_free(sts_report_to_csv(report, NULL));
    for (int i = 0; sts_report_get_n_rows(report) > 0 && i < sts_report_get_n_columns(report); i++)
        g_free(sts_report_format_cell(report, 0, i));
    sts_report_unref(report);
}

static void explain_profile(StsRecording *recording) {
    StsPeriod period = sts_find_active_period(recording, -1);
    take_report(sts_report_by_kernel(recording, period));
    take_report(sts_report_by_op(recording, period, true));
    take_report(sts_report_by_line(recording, period));
    take_report(sts_report_by_device(recording, period));
    take_report(sts_report_by_profiler_step(recording, period));
    const StsMemory *memory = sts_recording_get_memory(recording);
    for (int heap = 0; heap < sts_memory_get_n_heaps(memory); heap++) {
        int peak = sts_heap_find_peak(sts_memory_get_heap(memory, heap), period);
        take_report(sts_report_alive(recording, heap, peak));
        take_report(sts_report_memory_by_line(recording, heap, peak));
        take_report(sts_report_segments(recording, heap, peak));
        sts_replay_fit(sts_memory_get_heap(memory, heap), INT64_C(1) << 30);
    }
    sts_replay_predict(memory);
    g_ptr_array_unref(sts_profile_find(recording));
    FILE *sink = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    sts_chrome_trace_write(recording, sink);
    (void)fclose(sink);
}

void fuzz_explain(StsRecording *recording) {
    sts_recording_get_activity(recording);
    sts_recording_get_memory(recording);
    g_free(sts_recording_describe_ending(recording));
    explain_steps(recording);
    g_ptr_array_unref(sts_diagnose(recording));
    explain_profile(recording);
}
