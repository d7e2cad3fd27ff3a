/* This process as one of the ranks of a run. A run without ranks is rank 0 of 1. */
#pragma once

#include "app/worker/sts-python.h"

#include "app/core/sts-direct-run.h"
#include "app/worker/ranks/sts-board.h"
#include "engine/record/sts-writer.h"

/* Read the fields freely. */
extern struct StsRank {
    StsDirectRun run; /* how it was started, for starting others like it */
    const char *text; /* (nullable): the script, if it is not to be read from its file */
    int number, n_ranks;
    StsBoard *board; /* NULL unless a supervisor started it */
} sts_rank;

/* Call it once Python has started. Copies @run, whose strings must last. */
void sts_rank_start(const StsDirectRun *run, const char *text);
/* Returns: the line of the script or of its own modules that is running, or 0. */
int sts_rank_get_line(void);
/* Counts bytes that were handed to a collective or a send. */
void sts_rank_note_given(StsDevice device, int64_t n_bytes);

/* The script has ended on @exception. */
void sts_rank_note_exception(PyObject *exception);
/* Says that it takes part in nothing more. If @writer is given, it adds its memory to that, and
 * rank 0 waits for the others to add theirs too.
 * Returns: (transfer full) (nullable): in that case, a sentence on another rank that failed. */
char *sts_rank_leave(StsWriter *writer);
