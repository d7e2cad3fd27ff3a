/* The tables that the Profile page offers, and working one out. Needs no GTK. */
#pragma once

#include "engine/explain/model/sts-training.h"
#include "engine/explain/profile/sts-time-split.h"
#include "ui/scene/profile/sts-chart-data.h"
#include "ui/scene/profile/sts-segment-map.h"

typedef enum {
    STS_TABLE_KERNELS,
    STS_TABLE_OPS,
    STS_TABLE_SHAPES,
    STS_TABLE_LINES,
    STS_TABLE_PROFILER_STEPS,
    STS_TABLE_PHASES,
    STS_TABLE_MODULES,
    STS_TABLE_EXCHANGES,
    /* This is of the whole recording. */
    STS_TABLE_TRAFFIC,
    /* These are of one moment. */
    STS_TABLE_ALIVE,
    STS_TABLE_MEMORY_ROLES,
    STS_TABLE_MEMORY_LINES,
    STS_TABLE_SEGMENT_MAP,
    STS_TABLE_SEGMENTS,
    /* These compare with a baseline. */
    STS_TABLE_CHANGED_TOTALS,
    STS_TABLE_CHANGED_OPS,
    STS_TABLE_CHANGED_KERNELS,
    STS_TABLE_CHANGED_MEMORY,
    STS_N_TABLES,
} StsTableKind;

static inline bool sts_table_is_of_period(StsTableKind kind) { return kind < STS_TABLE_TRAFFIC; }
static inline bool sts_table_is_of_moment(StsTableKind kind) {
    return kind >= STS_TABLE_ALIVE && kind < STS_TABLE_CHANGED_TOTALS;
}
/* Translated. */
const char *sts_table_kind_get_title(StsTableKind kind);

typedef struct {
    StsTableKind kind;
    StsChartData *data;
    StsRecording *baseline; /* (nullable) */
    StsPeriod period;
    int heap, moment;
} StsTableRequest;

bool sts_table_request_is_possible(const StsTableRequest *self);
/* Whether both have the same answer. */
bool sts_table_request_equal(const StsTableRequest *a, const StsTableRequest *b);

/* The results are NULL until it has run, and the last two where they do not apply. */
typedef struct {
    StsTableRequest request;
    StsReport *report;
    GArray *splits; /* of StsTimeSplit */
    StsSegmentState *segments;
    StsPhaseSplit phases; /* all 0 where it does not apply */
} StsTableJob;

/* Keeps what @request points to alive. */
StsTableJob *sts_table_job_new(const StsTableRequest *request);
/* On any thread. */
void sts_table_job_run(StsTableJob *self);
void sts_table_job_free(StsTableJob *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsTableJob, sts_table_job_free)
