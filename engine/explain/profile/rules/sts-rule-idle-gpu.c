/* A GPU that waits for much of the time between its first work and its last. */
#include "engine/explain/profile/rules/sts-survey.h"
#include "engine/explain/profile/sts-groups.h"

#define MIN_IDLE_NS 1000000
#define MIN_WORK_EVENTS 8
#define HINT_SHARE 0.25
#define WARNING_SHARE 0.5
/* Of the idle time, from which one cause is named. */
#define CAUSE_SHARE 0.25
#define PAUSES_SHARE 0.5
#define WHOLE_SHARE 0.9
/* A launch takes some microseconds. */
#define SLOW_NS 1000000

static bool is_data_loader(const StsEvents *events, int event) {
    return g_str_has_prefix(sts_events_get_name(events, event), "enumerate(DataLoader)");
}

static bool is_profiler_step(const StsEvents *events, int event) {
    return g_str_has_prefix(sts_events_get_name(events, event), "ProfilerStep#");
}

/* What a thread is doing, at the level that its author would name. */
static bool is_occupation(const StsEvents *events, int event) {
    const StsEvent *own = &events->all[event];
    switch (sts_events_get_track(events, event)->kind) {
    case STS_TRACK_OPS:
        return is_data_loader(events, event) ||
               (own->kind == STS_EVENT_OP && !is_profiler_step(events, event));
    case STS_TRACK_CALLS:
        return sts_activity_find_op(events->activity, event) < 0;
    default:
        return false;
    }
}

static void add_occupations(const StsSurvey *survey, const StsLane *lane, StsPeriod period,
                            StsCases *cases) {
    const StsEvents *events = &survey->events;
    const StsEvent *outer = NULL;
    for (int event = 0; event < events->count; event++) {
        const StsEvent *own = &events->all[event];
        if ((outer != NULL && outer->track == own->track && own->start < outer->end) ||
            !sts_events_is_within(events, event, period) || !is_occupation(events, event))
            continue;
        outer = own;
        int64_t idle =
            sts_lane_split(lane, MAX(own->start, period.start), MIN(own->end, period.end)).idle;
        if (idle == 0)
            continue;
        StsCase occupation =
            sts_survey_case_of_event(survey, event, sts_events_get_name(events, event));
        occupation.time = (double)idle;
        sts_cases_add(cases, &occupation);
    }
}

static StsLandmark find_longest_gap(const GArray *busy) {
    StsLandmark gap = STS_LANDMARK_NONE;
    for (guint i = 1; i < busy->len; i++) {
        int64_t start = g_array_index(busy, StsStretch, i - 1).end;
        int64_t end = g_array_index(busy, StsStretch, i).start;
        if (end - start > gap.end - gap.start) {
            gap.start = start;
            gap.end = end;
        }
    }
    return gap;
}

/* The idle time of one GPU, for the functions that look for its cause. Each returns
 * (transfer full) (nullable): a sentence, or NULL unless its cause stands out. */
typedef struct {
    const StsEvents *events;
    const StsLane *lane;
    StsPeriod period;
    double total;
} Idleness;

static double share_during(const Idleness *self, int event) {
    const StsEvent *own = &self->events->all[event];
    if (!sts_events_is_within(self->events, event, self->period))
        return 0;
    return (double)sts_lane_split(self->lane, MAX(own->start, self->period.start),
                                  MIN(own->end, self->period.end))
               .idle /
           self->total;
}

static char *blame_data_loader(const Idleness *self) {
    double share = 0;
    for (int i = 0; i < self->events->count; i++)
        share += is_data_loader(self->events, i) ? share_during(self, i) : 0;
    return share < CAUSE_SHARE
               ? NULL
               : g_strdup_printf(_("For %s of the idle time it waited for a DataLoader: give that "
                                   "more num_workers, and pin_memory=True."),
                                 sts_share_text(MIN(share, 1)).text);
}

static char *blame_slow_calls(const Idleness *self) {
    const StsEvents *events = self->events;
    double share = 0, largest = 0;
    int worst = -1;
    for (int i = 0; i < events->count; i++) {
        const StsEvent *own = &events->all[i];
        if (own->kind != STS_EVENT_CALL || sts_event_get_duration(own) < SLOW_NS ||
            (own->parent >= 0 && events->all[own->parent].kind == STS_EVENT_CALL))
            continue;
        double own_share = share_during(self, i);
        share += own_share;
        worst = own_share > largest ? i : worst;
        largest = MAX(largest, own_share);
    }
    if (share < CAUSE_SHARE)
        return NULL;
    return g_strdup_printf(
        _("Slow calls of the GPU’s runtime fill %s of the idle time; one %s took %s. If they are "
          "the first of their kind, libraries or kernels were being loaded: profile after a "
          "warm-up."),
        sts_share_text(MIN(share, 1)).text, sts_events_get_name(events, worst),
        sts_duration_text((double)sts_event_get_duration(&events->all[worst])).text);
}

static char *blame_short_pauses(const Idleness *self) {
    const GArray *busy = self->lane->stretches[STS_BUSY_AT_ALL];
    double share = 0;
    for (guint i = 1; i < busy->len; i++) {
        int64_t pause =
            g_array_index(busy, StsStretch, i).start - g_array_index(busy, StsStretch, i - 1).end;
        share += pause < SLOW_NS ? (double)pause / self->total : 0;
    }
    return share < PAUSES_SHARE
               ? NULL
               : g_strdup_printf(_("Pauses of under 1 ms make up %s of the idle time, as when the "
                                   "CPU launches kernels more slowly than they run: try larger "
                                   "batches, torch.compile or CUDA graphs. Profiling slows the CPU "
                                   "too."),
                                 sts_share_text(share).text);
}

typedef struct {
    int event;
    double share;
} RangeShare;

/* A range that holds nearly all of the idle time is the whole loop, and says nothing. */
static char *blame_range(const Idleness *self) {
    const StsEvents *events = self->events;
    g_autoptr(StsGroups) shares = sts_groups_new(sizeof(RangeShare));
    for (int i = 0; i < events->count; i++) {
        if (events->all[i].kind != STS_EVENT_RANGE ||
            sts_events_get_track(events, i)->kind != STS_TRACK_OPS || is_profiler_step(events, i))
            continue;
        bool is_new;
        RangeShare *range = sts_groups_find(
            shares, (StsGroupKey){events->all[i].name, (uintptr_t)events->all[i].track}, &is_new);
        *range = (RangeShare){i, range->share + share_during(self, i)};
    }
    RangeShare worst = {-1, CAUSE_SHARE};
    for (int i = 0; i < sts_groups_get_count(shares); i++) {
        const RangeShare *range = sts_groups_get(shares, i);
        if (range->share > worst.share && range->share < WHOLE_SHARE)
            worst = *range;
    }
    return worst.event < 0 ? NULL
                           : g_strdup_printf(_("%s of the idle time falls in “%s”."),
                                             sts_share_text(worst.share).text,
                                             sts_events_get_name(events, worst.event));
}

static char *name_cause(const Idleness *self) {
    static char *(*const causes[])(const Idleness *) = {blame_data_loader, blame_slow_calls,
                                                        blame_short_pauses, blame_range};
    char *cause = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(causes) && cause == NULL; i++)
        cause = causes[i](self);
    return cause != NULL ? cause : g_strdup(_("Profiling slows the CPU too."));
}

static void report(StsSurvey *survey, const StsLane *lane, StsPeriod period, StsTimeSplit split) {
    g_autoptr(StsCases) cases = sts_cases_new();
    add_occupations(survey, lane, period, cases);
    double rest = (double)split.idle - sts_cases_keep(cases, 1, 0).time;
    if (rest > 0)
        sts_cases_add(cases,
                      &(StsCase){{-1}, _("Python, or other code between ops"), 1, .time = rest});
    StsLandmark gap = find_longest_gap(lane->stretches[STS_BUSY_AT_ALL]);
    g_autofree char *title =
        g_strdup_printf(_("The GPU is idle %s of the time"),
                        sts_share_text((double)split.idle / (double)split.total).text);
    g_autofree char *wait = g_strdup_printf(
        _("Between its first work and its last, %s waited for %s of %s, and at most %s at once."),
        sts_device_name((StsDevice){STS_DEVICE_CUDA, lane->device}).text,
        sts_duration_text((double)split.idle).text, sts_duration_text((double)split.total).text,
        sts_duration_text((double)(gap.end - gap.start)).text);
    g_autofree char *cause =
        name_cause(&(Idleness){&survey->events, lane, period, (double)split.idle});
    bool is_grave = (double)split.idle > (double)split.total * WARNING_SHARE;
    sts_survey_report(survey, "idle-gpu", is_grave ? STS_PROFILE_WARNING : STS_PROFILE_HINT, cases,
                      title,
                      /* Translators: two whole sentences, then what leads to a list. */
                      _("%s %s Meanwhile the CPU was in:"), wait, cause)
        ->target = gap;
}

void sts_rule_idle_gpu(StsSurvey *survey) {
    for (guint i = 0; survey->has_gpu_times && i < survey->lanes->len; i++) {
        const StsLane *lane = &g_array_index(survey->lanes, StsLane, i);
        const GArray *busy = lane->stretches[STS_BUSY_AT_ALL];
        StsPeriod period = {g_array_index(busy, StsStretch, 0).start,
                            g_array_index(busy, StsStretch, busy->len - 1).end, lane->rank};
        StsTimeSplit split = sts_lane_split(lane, period.start, period.end);
        if (lane->events->len >= MIN_WORK_EVENTS && split.idle >= MIN_IDLE_NS &&
            (double)split.idle > (double)split.total * HINT_SHARE) {
            report(survey, lane, period, split);
            return;
        }
    }
}
