/* What `stridescope profile` prints: each part as text, as JSON, and its tables as CSV too. */
#pragma once

#include <gio/gio.h>

#include "app/sts-input.h"
#include "app/sts-terminal.h"
#include "engine/explain/profile/sts-report.h"

typedef struct {
    JsonBuilder *json;             /* (nullable): with an object open; NULL for text */
    const char *only;              /* (nullable): the key of the one table that is wanted */
    const char *search, *sort_key; /* (nullable) */
    int max_rows;                  /* 0 for all */
    char *csv;                     /* (owned) (nullable): the first table that had rows */
    bool knows_sort_key;           /* some table had that column */
} StsProfileOutput;

bool sts_output_wants(const StsProfileOutput *self, const char *key);
/* @report: (transfer full) */
void sts_output_report(StsProfileOutput *self, const char *key, StsReport *report);
/* Prints a paragraph, folded and with control characters made visible. */
void sts_output_paragraph(int indent, const char *format, ...) G_GNUC_PRINTF(2, 3);
void sts_json_add_number(JsonBuilder *json, const char *key, double value);

void sts_output_overview(StsProfileOutput *self, const StsRecording *recording, StsPeriod period);
void sts_output_time(StsProfileOutput *self, const StsRecording *recording, StsPeriod period);
void sts_output_memory(StsProfileOutput *self, const StsRecording *recording, StsPeriod period);
void sts_output_traffic(StsProfileOutput *self, const StsRecording *recording, StsPeriod period);
void sts_output_fit(StsProfileOutput *self, const StsRecording *recording, int64_t capacity);
void sts_output_findings(StsProfileOutput *self, const StsRecording *recording);
void sts_output_comparison(StsProfileOutput *self, const StsRecording *before,
                           const StsRecording *after);

/* Runs a script on the CPU and on CUDA, or complains. Returns: the exit status. */
int sts_output_devices(StsProfileOutput *self, const StsInput *input);
/* For waiting on a task. @kept: a GAsyncResult **, which is given a reference. */
void sts_keep_result(GObject *source, GAsyncResult *result, void *kept);

/* As they are given on the command line. */
typedef struct {
    char *steps, *sweep; /* (nullable) */
    int warm_ups, repeats;
} StsBenchmarkOptions;

/* Complains if it fails. */
bool sts_output_benchmark(StsProfileOutput *self, const StsInput *input,
                          const StsBenchmarkOptions *options);
