/* Turns the calls of a run into a recording. There is one in a process, and it needs the GIL. */
#pragma once

#include "app/worker/sts-python.h"

#include "app/core/sts-run-options.h"
#include "engine/ops/sts-call.h"
#include "engine/record/sts-recording.h"
#include "engine/record/sts-writer.h"

typedef struct {
    int fd;             /* -1 to write nothing */
    bool writes_header; /* and the script's source, unless the reader has those already */
    const char *path, *text;
    StsRunLevel level;
    StsRepeatPlan repeat;
    /* (nullable): called before each call, recorded or not. */
    void (*on_call)(const StsCall *call);
    /* (nullable): called whenever a storage's values have been noted. */
    void (*on_version)(void);
    /* (nullable): called after the step that the allocator's limit refused. */
    void (*on_memory_bound)(const GError *error);
    /* (nullable): called after the last step that was to be repeated. */
    void (*on_repeated)(void);
} StsRecorderOptions;

/* Call it once sys.path is complete. The forked children of this process do not record. */
void sts_recorder_start(const StsRecorderOptions *options);
/* Records no more steps, and holds the storages that are left for the questions to come. */
void sts_recorder_stop(void);
/* The same once the script has ended, when Python may run: adds the models that it never called. */
void sts_recorder_finish(void);

void sts_recorder_add_output(const char *bytes, size_t length);
/* @records: whole ones. */
void sts_recorder_add_records(const StsWriter *records);
/* If nothing has been numbered yet, stops recording steps, so that another process can go on with
 * the stream. Returns: its descriptor, or else -1. */
int sts_recorder_lend_stream(void);
/* Ties @error to the last step, if that failed at the same span; its own `step` is ignored. */
void sts_recorder_add_error(const StsErrorRecord *error);
/* The last record; it needs no interpreter. Returns: 0, or the errno of a write that failed. */
int sts_recorder_end(StsEnding ending, int64_t limit, const char *detail);
