/* What the recorder's own files share. */
#pragma once

#include "app/worker/sts-recorder-private.h"

/* Past the first cap a place in the source gets only a few more steps, so that a long loop does
 * not crowd out what follows it. Past the second only the first NaN and failures are kept. */
#define STS_FULL_STEPS 10000
#define STS_MAX_STEPS 19900
#define STS_MAX_NAN_STEPS 19960
#define STS_MAX_FAILED_STEPS 20000
#define STS_LATE_STEPS_PER_SITE 4

/* A step on its way. */
typedef struct {
    const char *op;
    StsEffect effect;
    bool failed;
    const StsCall *call;   /* (nullable): for the arguments */
    const StsNodeRun *run; /* (nullable): in place of a call */
    bool without_grad;
    StsSiteStack stack;
    bool covers_statement; /* all that is known of its place */
    GArray *inputs, *outputs;
    int64_t start_ns, duration_ns;
} StsPendingStep;

typedef struct {
    StsRecorderOptions options;
    StsWriter writer;
    bool is_recording;
    bool has_shared; /* outside code has had a storage to write to */
    int64_t flushed_ns;
    int n_steps, n_tensors, n_late_notes;
    bool awaits_step; /* events have been given the number of a step that is not written yet */
    int64_t n_dropped, n_written_bytes;
    const StsSite *failed_site; /* of the last step, if it failed */
    StsSite *line_site;         /* (nullable): the user's line that is running */
    int n_traced_events;
    int64_t tracing_work;
    GArray *inputs, *outputs;
} StsStepLog;

extern StsStepLog sts_log;

static inline bool sts_log_is_profiling(void) { return sts_log.options.level == STS_LEVEL_PROFILE; }

bool sts_log_has_room_at(const StsSite *site, int n_tensors);
bool sts_log_can_keep_nan(void);
void sts_log_count_dropped(void);

/* A step goes through these in order. */
void sts_log_place_step(StsPendingStep *step);
void sts_log_reset_tensors(StsPendingStep *step);
/* @user_data: the StsPendingStep. */
void sts_log_add_input(StsTensor *tensor, void *user_data);
void sts_log_add_output(StsPendingStep *step, StsTensor *tensor, const char *name);
void sts_log_write_step(const StsPendingStep *step);

/* After a call that a hook made in the middle of a node. */
void sts_nodes_resume(void);

/* @look: points to an StsLook. */
void sts_watch_catch_up(StsTensor *tensor, void *look);
void sts_watch_catch_up_if_known(StsTensor *tensor, void *look);
/* When outside code first gets a storage to write to. */
void sts_watch_start(void);
void sts_watch_lines(StsSite *site);
