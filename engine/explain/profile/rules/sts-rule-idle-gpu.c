/* A GPU that waits for much of the time between its first work and its last. */
#include "engine/explain/profile/rules/sts-survey.h"

#define MIN_IDLE_NS 1000000
#define MIN_WORK_EVENTS 8
#define HINT_SHARE 0.25
#define WARNING_SHARE 0.5
/* Of the idle time, from which one cause is named. */
#define CAUSE_SHARE 0.25

static bool is_data_loader(const StsEvents *events, int event) {
    return g_str_has_prefix(sts_events_get_name(events, event), "enumerate(DataLoader)");
}

/* What a thread is doing, at the level that its author would name. */
static bool is_occupation(const StsEvents *events, int event) {
    const StsEvent *own = &events->all[event];
    switch (sts_events_get_track(events, event)->kind) {
    case STS_TRACK_OPS:
        return is_data_loader(events, event) ||
               (own->kind == STS_EVENT_OP &&
                !g_str_has_prefix(sts_events_get_name(events, event), "ProfilerStep#"));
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

static double sum_loading(const StsEvents *events, const StsLane *lane, StsPeriod period) {
    double idle = 0;
    for (int i = 0; i < events->count; i++)
        if (sts_events_is_within(events, i, period) && is_data_loader(events, i))
            idle += (double)sts_lane_split(lane, MAX(events->all[i].start, period.start),
                                           MIN(events->all[i].end, period.end))
                        .idle;
    return idle;
}

/* Returns: the call of the GPU's runtime that fills most of @gap, or -1. */
static int find_long_call(const StsEvents *events, StsPeriod gap) {
    int found = -1;
    int64_t longest = (gap.end - gap.start) / 2;
    for (int i = 0; i < events->count; i++) {
        if (events->all[i].kind == STS_EVENT_CALL && sts_events_is_within(events, i, gap) &&
            sts_events_clip(events, i, gap) > longest) {
            longest = sts_events_clip(events, i, gap);
            found = i;
        }
    }
    return found;
}

/* Returns: (transfer full) (nullable): NULL unless one cause stands out. */
static char *name_cause(const StsSurvey *survey, const StsLane *lane, StsPeriod period, double idle,
                        StsLandmark gap) {
    const StsEvents *events = &survey->events;
    double loading = sum_loading(events, lane, period);
    if (loading >= idle * CAUSE_SHARE)
        return g_strdup_printf(_("For %s of that it waited for a DataLoader: give that more "
                                 "num_workers, and pin_memory=True."),
                               sts_share_text(loading / idle).text);
    if ((double)(gap.end - gap.start) < idle * CAUSE_SHARE)
        return NULL;
    int call = find_long_call(events, (StsPeriod){gap.start, gap.end, period.rank});
    if (call < 0)
        return NULL;
    return g_strdup_printf(
        _("One call of %s took %s. If it is the first of its kind, libraries or "
          "kernels were being loaded: profile after a warm-up."),
        sts_events_get_name(events, call),
        sts_duration_text((double)sts_event_get_duration(&events->all[call])).text);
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
    g_autofree char *cause = name_cause(survey, lane, period, (double)split.idle, gap);
    bool is_grave = (double)split.idle > (double)split.total * WARNING_SHARE;
    sts_survey_report(survey, "idle-gpu", is_grave ? STS_PROFILE_WARNING : STS_PROFILE_HINT, cases,
                      title,
                      /* Translators: two whole sentences, then what leads to a list. */
                      _("%s %s Meanwhile the CPU was in:"), wait,
                      cause != NULL ? cause : _("Profiling slows the CPU too."))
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
