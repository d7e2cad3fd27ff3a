/* The command line of a worker that runs one script itself, or that starts the ranks of one. */
#pragma once

#include <glib.h>

#include "app/core/sts-run-options.h"

/* What another process writes of the recording. */
enum { STS_OMIT_HEADER = 1 << 0, STS_OMIT_OUTPUT = 1 << 1, STS_OMIT_ENDING = 1 << 2 };

/* Borrows everything. A descriptor is -1 if there is none. */
typedef struct {
    StsRunOptions options; /* its device, GPUs, ranks, level and import paths count */
    char *const *script;   /* and its arguments; ends with NULL */
    int text_fd;           /* the script's text, in place of its file */
    int recording_fd;
    int omitted;
    const char *recording_path; /* (nullable): the files of other ranks are named after it */
    int rank;                   /* -1 unless a supervisor started it */
    int board_fd;               /* what the ranks and their supervisor share */
    int task_fd;                /* what torch.multiprocessing.spawn() has each rank call */
} StsDirectRun;

#define STS_DIRECT_RUN_INIT                                                                        \
    { .text_fd = -1, .recording_fd = -1, .rank = -1, .board_fd = -1, .task_fd = -1 }

/* Returns: (transfer full): the worker's path and its arguments. */
char **sts_direct_run_dup_argv(const StsDirectRun *self);
/* The way back. @self starts as STS_DIRECT_RUN_INIT, and its strings last as long as the process.
 */
bool sts_direct_run_parse(StsDirectRun *self, int argc, char **argv);
/* Lets a program that this process becomes keep the descriptors. Safe between fork and exec. */
void sts_direct_run_pass_fds(const StsDirectRun *self);

/* Returns: a descriptor from which another process can map @bytes, or -1 with errno. */
int sts_lend_bytes(const void *bytes, size_t length);
