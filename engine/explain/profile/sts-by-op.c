/* The tables by op and by line, which group the same events in two ways. */
#include <glib/gi18n-lib.h>

#include "engine/explain/profile/sts-time-tally.h"

enum { NAME, SUBJECT, CALLS, CPU_SELF, CPU_TOTAL, GPU_SELF, GPU_TOTAL, SHARE, KERNELS, EXTRA };

/* What the launches of one op cost. */
typedef struct {
    double self, total; /* within the period */
    double whole;       /* the total, whatever the period */
    int n_launches;     /* its own, within the period */
    int track;          /* of any of them */
} Launched;

typedef struct {
    StsTimeTally tally;
    double cpu_self, cpu_total, gpu_self, gpu_total;
    int64_t n_launches;
    int outer; /* the last event that no other of this group is around */
} Group;

typedef struct {
    StsEvents events;
    StsPeriod period;
    Launched *launched; /* for each event; NULL without device work */
    double *nested;     /* for each event: the time of those directly within it */
    StsGroups *groups, *works;
    const StsGpuLimits **limits;
    bool ranks_by_gpu;
    bool counts_inner; /* as calls, those within another of their row */
    double total;      /* of the self times that rank the rows */
} Sums;

static bool is_listed(const StsEvents *events, int event) {
    return sts_events_get_track(events, event)->kind == STS_TRACK_OPS;
}

static void trace_launches(Sums *self) {
    const StsEvents *events = &self->events;
    self->launched = g_new0(Launched, events->count);
    for (int event = 0; event < events->count; event++) {
        int host = sts_events_is_work(events, event) ? sts_events_find_host(events, event) : -1;
        if (host < 0)
            continue;
        Launched *launched = &self->launched[host];
        launched->self += (double)sts_events_clip(events, event, self->period);
        launched->total = launched->self;
        launched->whole += (double)sts_event_get_duration(&events->all[event]);
        launched->n_launches += sts_events_is_within(events, event, self->period);
        launched->track = events->all[event].track;
    }
    for (int event = events->count - 1; event >= 0; event--) {
        const Launched *inner = &self->launched[event];
        if (inner->whole == 0 || events->all[event].parent < 0)
            continue;
        Launched *outer = &self->launched[events->all[event].parent];
        outer->total += inner->total;
        outer->whole += inner->whole;
        outer->track = inner->track;
    }
}

static bool is_work_within(const Sums *self, int event) {
    return sts_events_is_work(&self->events, event) &&
           sts_events_is_within(&self->events, event, self->period);
}

/* In a gap between kernels, what matters is where the CPU was. */
static bool has_work(const Sums *self) {
    for (int event = 0; event < self->events.count; event++)
        if (is_work_within(self, event) && sts_events_clip(&self->events, event, self->period) > 0)
            return true;
    return false;
}

static void sums_init(Sums *self, const StsRecording *recording, StsPeriod period) {
    *self = (Sums){sts_events_of(recording), period, .groups = sts_groups_new(sizeof(Group)),
                   .works = sts_groups_new(sizeof(StsWork))};
    const StsEvents *events = &self->events;
    self->limits = sts_events_list_limits(events);
    self->nested = g_new0(double, events->count + 1);
    for (int event = 0; event < events->count; event++)
        if (events->all[event].parent >= 0 && is_listed(events, event))
            self->nested[events->all[event].parent] +=
                (double)sts_events_clip(events, event, period);
    if (events->has_streams)
        trace_launches(self);
    self->ranks_by_gpu =
        events->has_streams && sts_times_are_measured(recording, true) && has_work(self);
}

static void sums_clear(Sums *self) {
    g_free(self->launched);
    g_free(self->nested);
    g_free(self->limits);
    sts_groups_free(self->groups);
    sts_groups_free(self->works);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sums, sums_clear)

static bool takes_part(const Sums *self, int event) {
    return is_listed(&self->events, event) &&
           (sts_events_is_within(&self->events, event, self->period) ||
            (self->launched != NULL && self->launched[event].total > 0));
}

/* The time in which an op did its work, or 0. On the host, an op that launches does none of it. */
static double working_time(const Sums *self, int event, const Launched *launched) {
    const StsEvents *events = &self->events;
    if (!sts_times_are_measured(events->recording, launched->whole > 0))
        return 0;
    if (launched->whole > 0 || (!events->is_run && (events->has_calls || events->has_streams)))
        return launched->whole;
    return (double)sts_event_get_duration(&events->all[event]);
}

static void add_event(Sums *self, StsGroupKey key, int event) {
    const StsEvents *events = &self->events;
    const StsEvent *own = &events->all[event];
    Launched launched = self->launched != NULL ? self->launched[event] : (Launched){0};
    double time = (double)sts_events_clip(events, event, self->period);
    double own_time = MAX(time - self->nested[event], 0);
    bool is_new;
    Group *group = sts_groups_find(self->groups, key, &is_new);
    group->cpu_self += own_time;
    group->gpu_self += launched.self;
    group->n_launches += launched.n_launches;
    self->total += self->ranks_by_gpu ? launched.self : own_time;
    const StsEvent *outer = &events->all[group->outer];
    bool is_inner =
        !is_new && outer->track == own->track && own->start < outer->end && own->end <= outer->end;
    if (!is_inner || self->counts_inner)
        sts_time_tally_count(&group->tally, event, self->ranks_by_gpu ? launched.total : time);
    if (is_inner)
        return;
    group->outer = event;
    group->cpu_total += time;
    group->gpu_total += launched.total;
    double working = working_time(self, event, &launched);
    /* An op whose kernels the trace lacks would spoil the rate of the rest. */
    if (working > 0 || events->is_run)
        sts_time_tally_add_work(&group->tally, sts_events_get_work(events, event, self->works),
                                working, launched.whole > 0 ? self->limits[launched.track] : NULL);
}

/* Device work that no op launched itself, as a Triton kernel or the replay of a graph is. */
static void add_loose_work(Sums *self, StsGroupKey key, int event) {
    double time = (double)sts_events_clip(&self->events, event, self->period);
    bool is_new;
    Group *group = sts_groups_find(self->groups, key, &is_new);
    if (is_new)
        group->outer = event;
    group->gpu_self += time;
    group->gpu_total += time;
    group->n_launches++;
    self->total += self->ranks_by_gpu ? time : 0;
    sts_time_tally_count(&group->tally, event, time);
}

static StsReport *new_report(const Sums *self, const char *title, const StsColumn own[3]) {
    const StsRecording *recording = self->events.recording;
    bool nests = !self->events.is_run;
    StsColumn columns[] = {
        [NAME] = own[0],
        [SUBJECT] = own[1],
        [CALLS] = {"calls", _("Calls"), STS_COLUMN_COUNT},
        [CPU_SELF] = {"cpu_time", _("CPU time"), STS_COLUMN_TIME},
        [CPU_TOTAL] = {"cpu_total", _("CPU total"), STS_COLUMN_TIME, !nests},
        [GPU_SELF] = sts_device_time_column(recording, false),
        [GPU_TOTAL] = sts_device_time_column(recording, true),
        [SHARE] = {"share", _("Share"), STS_COLUMN_SHARE},
        [KERNELS] = {"launches", _("Launches"), STS_COLUMN_COUNT, true},
        [EXTRA] = own[2],
    };
    columns[GPU_TOTAL].detail |= !nests;
    const StsProfileInfo *info = sts_recording_get_profile_info(recording);
    columns[GPU_SELF].detail = info->simulated && !info->emulated;
    int main_column = !sts_times_are_measured(recording, false) ? CALLS
                      : self->ranks_by_gpu                      ? GPU_SELF
                                                                : CPU_SELF;
    return sts_time_report_new(title, columns, G_N_ELEMENTS(columns), main_column);
}

static void add_row(const Sums *self, StsReport *report, const Group *group) {
    const StsRecording *recording = self->events.recording;
    sts_report_add_row(report, sts_landmark_of_event(recording, group->tally.sample),
                       self->events.all[group->tally.sample].kind);
    sts_report_set_number(report, CALLS, (double)group->tally.calls);
    sts_time_report_set_rates(report, &group->tally);
    if (self->launched != NULL)
        sts_report_set_number(report, KERNELS, (double)group->n_launches);
    if (!sts_times_are_measured(recording, false))
        return;
    sts_report_set_number(report, CPU_SELF, group->cpu_self);
    sts_report_set_number(report, CPU_TOTAL, group->cpu_total);
    double ranking = self->ranks_by_gpu ? group->gpu_self : group->cpu_self;
    sts_report_set_number(report, SHARE, self->total > 0 ? ranking / self->total : 0);
    if (group->gpu_total > 0) {
        sts_report_set_number(report, GPU_SELF, group->gpu_self);
        sts_report_set_number(report, GPU_TOTAL, group->gpu_total);
    }
}

/* Shapes that differ only in what is no tensor read the same, so they are one row. */
static const char *shapes_of(Sums *self, int event, StsGroups *texts) {
    const StsEventDetail *detail = sts_events_get_detail(&self->events, event);
    bool is_new;
    const char **text =
        sts_groups_find(texts, (StsGroupKey){detail->shapes, detail->dtypes}, &is_new);
    if (is_new) {
        g_autofree char *shapes =
            sts_detail_dup_shapes(self->events.activity, self->events.all[event].detail);
        *text = sts_groups_intern(texts, shapes);
    }
    return *text;
}

StsReport *sts_report_by_op(const StsRecording *recording, StsPeriod period, bool by_shape) {
    g_auto(Sums) sums;
    sums_init(&sums, recording, period);
    sums.counts_inner = true;
    const StsEvents *events = &sums.events;
    g_autoptr(StsGroups) texts = sts_groups_new(sizeof(const char *));
    for (int event = 0; event < events->count; event++) {
        if (is_work_within(&sums, event) && sts_events_find_host(events, event) < 0)
            add_loose_work(&sums, (StsGroupKey){G_MAXUINT64}, event);
        if (!takes_part(&sums, event))
            continue;
        const char *shapes = by_shape ? shapes_of(&sums, event, texts) : NULL;
        add_event(&sums, (StsGroupKey){events->all[event].name, (uintptr_t)shapes}, event);
    }
    StsReport *report = new_report(&sums, by_shape ? _("Ops by input shape") : _("Ops"),
                                   (StsColumn[]){{"name", _("Op"), STS_COLUMN_CODE},
                                                 {"shapes", _("Input shapes"), STS_COLUMN_CODE},
                                                 {"kind", _("Kind"), STS_COLUMN_TEXT, true}});
    for (int i = 0; i < sts_groups_get_count(sums.groups); i++) {
        const Group *group = sts_groups_get(sums.groups, i);
        int sample = group->tally.sample;
        add_row(&sums, report, group);
        if (sts_events_is_work(events, sample)) {
            sts_report_set_text(report, NAME, _("outside any op"));
            continue;
        }
        sts_report_set_text(report, NAME, sts_events_get_name(events, sample));
        sts_report_set_text(report, SUBJECT, by_shape ? shapes_of(&sums, sample, texts) : NULL);
        sts_report_set_text(report, EXTRA, sts_event_kind_name(events->all[sample].kind));
    }
    return report;
}

/* A range that is within no op spans many lines. */
static bool is_in_op(const StsEvents *events, int event) {
    return event >= 0 && sts_activity_find_op(events->activity, event) >= 0;
}

static void add_to_line(Sums *self, int event) {
    const StsEvents *events = &self->events;
    bool is_loose =
        is_work_within(self, event) && !is_in_op(events, sts_events_find_host(events, event));
    StsPlace place;
    if ((is_loose || (takes_part(self, event) && is_in_op(events, event))) &&
        sts_recording_locate_event(events->recording, event, &place))
        (is_loose ? add_loose_work : add_event)(self, sts_place_get_key(&place, self->groups),
                                                event);
}

/* A trace's Python frames say where a function starts, not which of its lines was running. */
static bool knows_only_functions(const Sums *self) {
    if (sts_groups_get_count(self->groups) == 0)
        return false;
    const Group *first = sts_groups_get(self->groups, 0);
    StsPlace place;
    return sts_recording_locate_event(self->events.recording, first->tally.sample, &place) &&
           place.line_is_of_function;
}

StsReport *sts_report_by_line(const StsRecording *recording, StsPeriod period) {
    g_auto(Sums) sums;
    sums_init(&sums, recording, period);
    for (int event = 0; event < sums.events.count; event++)
        add_to_line(&sums, event);
    const char *subject =
        knows_only_functions(&sums) ? _("Function, by its first line") : _("Line");
    StsReport *report = new_report(&sums, _("Lines"),
                                   (StsColumn[]){{"line", subject, STS_COLUMN_TEXT},
                                                 {"code", _("Code"), STS_COLUMN_CODE},
                                                 {"file", _("File"), STS_COLUMN_CODE, true}});
    for (int i = 0; i < sts_groups_get_count(sums.groups); i++) {
        Group group = *(const Group *)sts_groups_get(sums.groups, i);
        /* In a trace only some of a line's ops have a known cost. */
        if (!sums.events.is_run)
            group.tally.flops = group.tally.bytes = 0;
        StsPlace place;
        sts_recording_locate_event(recording, group.tally.sample, &place);
        g_autofree char *line = sts_place_dup_label(recording, &place);
        g_autofree char *code = sts_place_dup_code(recording, &place);
        add_row(&sums, report, &group);
        sts_report_set_text(report, NAME, line);
        sts_report_set_text(report, SUBJECT, code);
        sts_report_set_text(report, EXTRA, place.file);
    }
    return report;
}
