#include "engine/explain/devices/sts-traffic-tables.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "engine/explain/profile/sts-events.h"
#include "engine/explain/profile/sts-work.h"
#include "engine/record/sts-collectives.h"

bool sts_recording_spans_devices(const StsRecording *recording) {
    const StsActivity *activity = sts_recording_get_activity(recording);
    const StsMemory *memory = sts_recording_get_memory(recording);
    int n_gpu_heaps = 0;
    for (int i = 0; i < sts_memory_get_n_heaps(memory); i++)
        n_gpu_heaps += sts_memory_get_heap(memory, i)->device.type == STS_DEVICE_CUDA;
    const StsTrack *first = NULL;
    for (int i = 0; i < sts_activity_get_n_tracks(activity); i++) {
        const StsTrack *track = sts_activity_get_track(activity, i);
        if (track->kind != STS_TRACK_STREAM || track->n_events == 0)
            continue;
        if (first != NULL && (first->rank != track->rank || first->device != track->device))
            return true;
        first = track;
    }
    for (uint32_t i = 0; i < sts_activity_get_n_details(activity); i++)
        if (sts_activity_get_detail(activity, i)->collective != 0)
            return true;
    return n_gpu_heaps > 1 || sts_recording_get_n_ranks(recording) > 1;
}

/* Our own ranks log each call of MPI or NCCL so. */
static bool is_library_call(const StsEvents *events, int event) {
    return events->all[event].kind == STS_EVENT_CALL &&
           sts_events_get_detail(events, event)->direction == STS_COPY_BETWEEN_DEVICES;
}

/* An older trace has the size of a collective only on its op. */
static double count_bytes(const StsEvents *events, int event) {
    int64_t own = sts_events_get_detail(events, event)->bytes;
    int op = own == 0 && events->all[event].kind == STS_EVENT_COMMUNICATION
                 ? sts_activity_find_op(events->activity, event)
                 : -1;
    bool op_knows = op >= 0 && sts_events_get_detail(events, op)->collective != 0;
    return (double)(op_knows ? sts_events_get_detail(events, op)->bytes : own);
}

enum { RANK, DEVICE, ALLOCATED, RESERVED, FROM_HOST, TO_HOST, TO_GPUS, GIVEN, N_DEVICE_COLUMNS };

typedef struct {
    int rank;
    StsDevice device;
    StsLandmark peak;
    double amounts[N_DEVICE_COLUMNS]; /* by column; NAN where it is not known */
} Device;

static Device *find_device(StsGroups *devices, int rank, StsDevice device) {
    bool is_new;
    int index = device.type == STS_DEVICE_CUDA ? device.index : -1;
    Device *self =
        sts_groups_find(devices, (StsGroupKey){(uint64_t)rank, (uint64_t)index}, &is_new);
    if (is_new)
        *self = (Device){rank, {device.type, index}, STS_LANDMARK_NONE};
    for (int column = 0; is_new && column < N_DEVICE_COLUMNS; column++)
        self->amounts[column] = NAN;
    return self;
}

static int compare_devices(const void *one, const void *other) {
    const Device *a = one, *b = other;
    return a->rank != b->rank
               ? (a->rank > b->rank) - (a->rank < b->rank)
               : (a->device.index > b->device.index) - (a->device.index < b->device.index);
}

static void set_peaks(Device *self, int64_t allocated, int64_t reserved) {
    self->amounts[ALLOCATED] = (double)allocated;
    self->amounts[RESERVED] = reserved > 0 ? (double)reserved : NAN;
}

/* A rank's own recording calls all its heaps and tracks rank 0. */
static int find_rank(const StsRecording *recording, int rank) {
    return rank == 0 ? sts_recording_get_rank(recording) : rank;
}

static void add_memory(StsGroups *devices, const StsRecording *recording) {
    for (int i = 0; i < sts_recording_get_n_peers(recording); i++) {
        const StsPeerRecord *peer = sts_recording_get_peer(recording, i);
        Device *self = find_device(devices, peer->rank, peer->device);
        set_peaks(self, peer->peak_allocated, peer->peak_reserved);
        self->amounts[GIVEN] = (double)peer->given;
    }
    const StsMemory *memory = sts_recording_get_memory(recording);
    for (int i = 0; i < sts_memory_get_n_heaps(memory); i++) {
        const StsHeap *heap = sts_memory_get_heap(memory, i);
        Device *self = find_device(devices, find_rank(recording, heap->rank), heap->device);
        set_peaks(self, heap->peak_allocated, heap->peak_reserved);
        self->peak = sts_landmark_of_moment(recording, i, heap->peak_moment);
    }
}

/* Returns: the column that the work @event adds to, or -1. */
static int choose_column(const StsEvents *events, int event) {
    if (events->all[event].kind == STS_EVENT_COMMUNICATION)
        return sts_recording_get_n_peers(events->recording) == 0 ? GIVEN : -1;
    switch (sts_events_get_detail(events, event)->direction) {
    case STS_COPY_TO_DEVICE:
        return FROM_HOST;
    case STS_COPY_TO_HOST:
        return TO_HOST;
    case STS_COPY_BETWEEN_DEVICES:
        return TO_GPUS;
    default:
        return -1;
    }
}

static void add_copies(StsGroups *devices, const StsRecording *recording) {
    StsEvents events = sts_events_of(recording);
    for (int event = 0; event < events.count; event++) {
        int column = sts_events_is_work(&events, event) ? choose_column(&events, event) : -1;
        double n_bytes = column >= 0 ? count_bytes(&events, event) : 0;
        if (n_bytes == 0)
            continue;
        const StsTrack *track = sts_events_get_track(&events, event);
        double *amount = &find_device(devices, find_rank(recording, track->rank),
                                      (StsDevice){STS_DEVICE_CUDA, track->device})
                              ->amounts[column];
        *amount = n_bytes + (isnan(*amount) ? 0 : *amount);
    }
}

StsReport *sts_report_traffic(const StsRecording *recording, int rank) {
    const StsColumn columns[N_DEVICE_COLUMNS] = {
        [RANK] = {"rank", C_("process", "Rank"), STS_COLUMN_COUNT},
        [DEVICE] = {"device", _("Device"), STS_COLUMN_TEXT},
        [ALLOCATED] = {"peak_allocated", _("Peak allocated"), STS_COLUMN_BYTES},
        [RESERVED] = {"peak_reserved", _("Peak reserved"), STS_COLUMN_BYTES},
        [FROM_HOST] = {"from_cpu", _("From the CPU"), STS_COLUMN_BYTES},
        [TO_HOST] = {"to_cpu", _("To the CPU"), STS_COLUMN_BYTES},
        [TO_GPUS] = {"to_gpus", _("To other GPUs"), STS_COLUMN_BYTES},
        [GIVEN] = {"to_ranks", _("Given to ranks"), STS_COLUMN_BYTES},
    };
    StsReport *report =
        sts_report_new(_("Memory and traffic by device"), columns, N_DEVICE_COLUMNS, -1);
    g_autoptr(StsGroups) devices = sts_groups_new(sizeof(Device));
    add_memory(devices, recording);
    add_copies(devices, recording);
    sts_groups_sort(devices, compare_devices);
    int count = sts_groups_get_count(devices);
    bool has_ranks = sts_recording_get_n_ranks(recording) > 1 ||
                     (count > 0 && ((Device *)sts_groups_get(devices, count - 1))->rank > 0);
    bool is_simulated = sts_recording_get_profile_info(recording)->simulated;
    for (int i = 0; i < count; i++) {
        const Device *device = sts_groups_get(devices, i);
        if (rank >= 0 && device->rank != rank)
            continue;
        g_autofree char *name = sts_device_dup_label(device->device, is_simulated);
        sts_report_add_row(report, device->peak, STS_EVENT_OTHER);
        sts_report_set_number(report, RANK, has_ranks ? device->rank : (double)NAN);
        sts_report_set_text(report, DEVICE, name);
        for (int column = ALLOCATED; column < N_DEVICE_COLUMNS; column++)
            sts_report_set_number(report, column, device->amounts[column]);
    }
    return report;
}

enum { NAME, LINE, CALLS, BYTES, TIME, N_EXCHANGE_COLUMNS };

typedef struct {
    int first_event;
    double calls, bytes, time;
} Exchange;

static bool is_exchange(const StsEvents *events, int event) {
    return is_library_call(events, event) ||
           (sts_events_is_work(events, event) &&
            (events->all[event].kind == STS_EVENT_COMMUNICATION ||
             sts_events_get_detail(events, event)->direction == STS_COPY_BETWEEN_DEVICES));
}

static void add_exchange_row(StsReport *report, const StsEvents *events, const Exchange *exchange) {
    const StsRecording *recording = events->recording;
    int event = exchange->first_event;
    bool is_call = is_library_call(events, event);
    StsPlace place;
    g_autofree char *name = sts_event_dup_label(recording, event);
    g_autofree char *line = sts_recording_locate_event(recording, event, &place)
                                ? sts_place_dup_label(recording, &place)
                                : NULL;
    sts_report_add_row(report, sts_landmark_of_event(recording, event),
                       is_call ? STS_EVENT_COMMUNICATION : events->all[event].kind);
    sts_report_set_text(report, NAME, name);
    sts_report_set_text(report, LINE, line);
    sts_report_set_number(report, CALLS, exchange->calls);
    /* A kernel that states no size has moved an unknown amount, not none. */
    if (is_call || exchange->bytes > 0)
        sts_report_set_number(report, BYTES, exchange->bytes);
    if (sts_times_are_measured(recording, !is_call))
        sts_report_set_number(report, TIME, exchange->time);
}

StsReport *sts_report_exchanges(const StsRecording *recording, StsPeriod period) {
    const StsColumn columns[N_EXCHANGE_COLUMNS] = {
        [NAME] = {"name", _("Name"), STS_COLUMN_CODE},
        [LINE] = {"line", _("Line"), STS_COLUMN_TEXT},
        [CALLS] = {"calls", _("Calls"), STS_COLUMN_COUNT},
        [BYTES] = {"bytes", _("Bytes given"), STS_COLUMN_BYTES},
        [TIME] = {"time", _("Time, with waiting"), STS_COLUMN_TIME},
    };
    StsReport *report =
        sts_report_new(_("Exchanges between devices"), columns, N_EXCHANGE_COLUMNS, BYTES);
    StsEvents events = sts_events_of(recording);
    g_autoptr(StsGroups) exchanges = sts_groups_new(sizeof(Exchange));
    for (int event = 0; event < events.count; event++) {
        if (!is_exchange(&events, event) || !sts_events_is_within(&events, event, period))
            continue;
        StsPlace place;
        StsGroupKey key = sts_recording_locate_event(recording, event, &place)
                              ? sts_place_get_key(&place, exchanges)
                              : (StsGroupKey){0};
        bool is_new;
        Exchange *exchange = sts_groups_find(
            exchanges, (StsGroupKey){key.second << 32 | events.all[event].name, key.first},
            &is_new);
        if (is_new)
            exchange->first_event = event;
        exchange->calls++;
        exchange->bytes += count_bytes(&events, event);
        exchange->time += (double)sts_events_clip(&events, event, period);
    }
    for (int i = 0; i < sts_groups_get_count(exchanges); i++)
        add_exchange_row(report, &events, sts_groups_get(exchanges, i));
    return report;
}
