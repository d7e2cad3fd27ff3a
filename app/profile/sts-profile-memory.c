#include <glib/gi18n-lib.h>
#include <stdio.h>

#include "app/profile/sts-profile-output.h"
#include "engine/explain/devices/sts-traffic-tables.h"
#include "engine/explain/model/sts-training.h"
#include "engine/explain/profile/sts-out-of-memory.h"
#include "engine/explain/sts-facts.h"
#include "engine/explain/sts-replay.h"

static char *dup_heap_name(const StsRecording *recording, const StsHeap *heap) {
    const StsMemory *memory = sts_recording_get_memory(recording);
    g_autofree char *device = sts_recording_dup_device_label(recording, heap->device);
    for (int i = 0; i < sts_memory_get_n_heaps(memory); i++)
        if (sts_memory_get_heap(memory, i)->rank != heap->rank)
            return g_strdup_printf(_("%s of rank %d"), device, heap->rank);
    return g_steal_pointer(&device);
}

static void begin_heap(JsonBuilder *json, const StsHeap *heap) {
    json_builder_begin_object(json);
    sts_json_add_int(json, "rank", heap->rank);
    sts_json_add_string(json, "device", sts_device_name(heap->device).text);
}

static void add_heap(JsonBuilder *json, const StsHeap *heap) {
    StsFragmentation end = sts_heap_get_fragmentation(heap, heap->n_events);
    begin_heap(json, heap);
    sts_json_add_int(json, "peak_allocated_bytes", heap->peak_allocated);
    sts_json_add_int(json, "peak_reserved_bytes", heap->peak_reserved);
    sts_json_add_int(json, "allocated_bytes", sts_heap_get_allocated(heap, heap->n_events));
    sts_json_add_int(json, "reserved_bytes", sts_heap_get_reserved(heap, heap->n_events));
    sts_json_add_int(json, "segment_count", end.n_segments);
    sts_json_add_int(json, "releasable_bytes", end.releasable);
    sts_json_add_int(json, "stranded_bytes", end.stranded);
    json_builder_end_object(json);
}

static void print_heap(const StsRecording *recording, const StsHeap *heap) {
    g_autofree char *name = dup_heap_name(recording, heap);
    StsBytesText peak = sts_bytes_text(heap->peak_allocated);
    StsBytesText end = sts_bytes_text(sts_heap_get_allocated(heap, heap->n_events));
    if (heap->peak_reserved > 0)
        sts_output_paragraph(2, _("%s peaks at %s allocated and %s reserved, and ends with %s."),
                             name, peak.text, sts_bytes_text(heap->peak_reserved).text, end.text);
    else
        sts_output_paragraph(2, _("%s peaks at %s allocated, and ends with %s."), name, peak.text,
                             end.text);
    StsFragmentation state = sts_heap_get_fragmentation(heap, heap->n_events);
    g_autofree char *description = sts_fragmentation_describe(&state);
    if (state.n_segments > 0)
        sts_output_paragraph(4, "%s", description);
}

static void output_heaps(StsProfileOutput *self, const StsRecording *recording) {
    const StsMemory *memory = sts_recording_get_memory(recording);
    if (self->json != NULL)
        sts_json_begin_array(self->json, "memory");
    else if (sts_memory_get_n_heaps(memory) > 0)
        printf("\n%s\n", _("Memory"));
    for (int i = 0; i < sts_memory_get_n_heaps(memory); i++) {
        if (self->json != NULL)
            add_heap(self->json, sts_memory_get_heap(memory, i));
        else
            print_heap(recording, sts_memory_get_heap(memory, i));
    }
    if (self->json != NULL)
        json_builder_end_array(self->json);
}

static int choose_heap(const StsMemory *memory, int rank) {
    int chosen = rank < 0 ? sts_memory_get_main_heap(memory) : -1;
    for (int i = 0; rank >= 0 && i < sts_memory_get_n_heaps(memory); i++) {
        const StsHeap *heap = sts_memory_get_heap(memory, i);
        if (heap->rank == rank && (chosen < 0 || heap->device.type == STS_DEVICE_CUDA))
            chosen = i;
    }
    return chosen;
}

void sts_output_memory(StsProfileOutput *self, const StsRecording *recording, StsPeriod period) {
    const StsMemory *memory = sts_recording_get_memory(recording);
    if (self->only == NULL)
        output_heaps(self, recording);
    int heap = choose_heap(memory, period.rank);
    if (heap < 0) {
        for (const char *const *key =
                 (const char *const[]){"memory_roles", "memory_lines", "alive", "segments", NULL};
             *key != NULL; key++)
            sts_output_report(self, *key, sts_report_new("", NULL, 0, -1));
        return;
    }
    int peak = sts_heap_find_peak(sts_memory_get_heap(memory, heap), period);
    if (sts_output_wants(self, "memory_roles"))
        sts_output_report(self, "memory_roles", sts_report_memory_by_role(recording, heap, peak));
    if (sts_output_wants(self, "memory_lines"))
        sts_output_report(self, "memory_lines", sts_report_memory_by_line(recording, heap, peak));
    if (sts_output_wants(self, "alive"))
        sts_output_report(self, "alive", sts_report_alive(recording, heap, peak));
    if (sts_output_wants(self, "segments"))
        sts_output_report(self, "segments", sts_report_segments(recording, heap, peak));
}

void sts_output_traffic(StsProfileOutput *self, const StsRecording *recording, StsPeriod period) {
    /* With one device it would repeat what is above. */
    if (self->json == NULL && self->only == NULL && !sts_recording_spans_devices(recording))
        return;
    if (sts_output_wants(self, "traffic"))
        sts_output_report(self, "traffic", sts_report_traffic(recording, period.rank));
    if (sts_output_wants(self, "exchanges"))
        sts_output_report(self, "exchanges", sts_report_exchanges(recording, period));
}

static void print_failure(const StsRecording *recording, const StsHeap *heap, const StsFit *fit) {
    if (fit->event < 0) {
        sts_output_paragraph(2, "%s", _("What is alive when the history begins is too much."));
        return;
    }
    StsPlace place;
    sts_recording_locate_memory_event(recording, &heap->events[fit->event], &place);
    g_autofree char *line = sts_place_dup_label(recording, &place);
    sts_output_paragraph(2, _("A request for %s would fail, with %s allocated and %s reserved."),
                         sts_bytes_text(fit->requested).text, sts_bytes_text(fit->allocated).text,
                         sts_bytes_text(fit->reserved).text);
    if (line != NULL)
        sts_output_paragraph(2, _("It is made at %s."), line);
}

static void print_fit(const StsRecording *recording, const StsHeap *heap, int64_t capacity,
                      const StsFit *fit) {
    g_autofree char *name = dup_heap_name(recording, heap);
    printf("\n");
    if (fit->fits) {
        sts_output_paragraph(0, _("The requests of %s would fit in %s, with at most %s reserved."),
                             name, sts_bytes_text(capacity).text,
                             sts_bytes_text(fit->peak_reserved).text);
    } else {
        sts_output_paragraph(0, _("The requests of %s would not fit in %s."), name,
                             sts_bytes_text(capacity).text);
        print_failure(recording, heap, fit);
    }
    sts_output_paragraph(2,
                         _("Replayed through the allocator, they need %s. A real card spends some "
                           "hundreds of MiB more on its context."),
                         sts_bytes_text(sts_replay_find_capacity(heap)).text);
    if (fit->is_incomplete)
        sts_output_paragraph(2, "%s", _("The run itself ran out of memory, and may need more."));
    if (fit->is_incomplete && sts_recording_get_profile_info(recording)->simulated)
        sts_output_paragraph(
            2, "%s", _("Use --device meta without --gpu-memory to see the peak of the whole run."));
    if (heap->n_events == 0)
        sts_output_paragraph(2, "%s", _("There is no history, so this covers only one moment."));
}

static void add_fit(JsonBuilder *json, const StsHeap *heap, const StsFit *fit) {
    begin_heap(json, heap);
    sts_json_add_bool(json, "fits", fit->fits);
    sts_json_add_int(json, "needed_bytes", sts_replay_find_capacity(heap));
    sts_json_add_int(json, "peak_reserved_bytes", fit->peak_reserved);
    sts_json_add_bool(json, "incomplete", fit->is_incomplete);
    if (!fit->fits) {
        sts_json_add_int(json, "failed_event", fit->event);
        sts_json_add_int(json, "requested_bytes", fit->requested);
    }
    json_builder_end_object(json);
}

void sts_output_fit(StsProfileOutput *self, const StsRecording *recording, int64_t capacity) {
    const StsMemory *memory = sts_recording_get_memory(recording);
    StsDeviceType type = sts_memory_get_heap(memory, sts_memory_get_main_heap(memory))->device.type;
    bool fits = true;
    if (self->json != NULL) {
        sts_json_begin_object(self->json, "fit");
        sts_json_add_int(self->json, "capacity_bytes", capacity);
        sts_json_begin_array(self->json, "devices");
    }
    for (int i = 0; i < sts_memory_get_n_heaps(memory); i++) {
        const StsHeap *heap = sts_memory_get_heap(memory, i);
        if (heap->device.type != type)
            continue;
        StsFit fit = sts_replay_fit(heap, capacity);
        fits &= fit.fits;
        if (self->json != NULL)
            add_fit(self->json, heap, &fit);
        else
            print_fit(recording, heap, capacity, &fit);
    }
    if (self->json != NULL) {
        json_builder_end_array(self->json);
        sts_json_add_bool(self->json, "fits", fits);
        json_builder_end_object(self->json);
    }
}
