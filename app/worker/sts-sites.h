/* Where in the user's files the interpreter is. All of it needs the GIL. */
#pragma once

#include "app/worker/sts-python.h"

#include "app/worker/sts-syntax.h"
#include "engine/ops/sts-call.h"
#include "engine/record/sts-writer.h"

#define STS_MAX_FRAMES 32

/* One instruction of the user's code. Sites last as long as the process. */
typedef struct {
    StsSpan span, statement;
    const char *path, *function;
    const StsTarget *target; /* (nullable) */
    int n_late_steps;        /* the recorder's count of those it kept after its cap */
    bool is_hidden;
} StsSite;

/* The user's frames, the innermost first. */
typedef struct {
    int depth;
    bool in_library; /* a class or package lies between the innermost and the call */
    bool in_model;   /* that is a module or optimizer, whose steps make no value for the line */
    StsSite *sites[STS_MAX_FRAMES];
} StsSiteStack;

/* The script is file 0. Other files of the user's are added to @writer as they are met, so call
 * the functions below only between records. Call this once sys.path is complete. */
void sts_sites_start(StsWriter *writer, const char *script_path, const char *script_text);
/* Unless that has been called: finds the sites of a run that is not being recorded. */
void sts_sites_start_unrecorded(void);

/* Returns: (nullable): the path of the user's file number @index, if that has been met. */
const char *sts_sites_get_file(int index, const char **text);
/* @offset: of the instruction, in bytes. Returns: (nullable): NULL outside the user's files. */
StsSite *sts_sites_find(PyFrameObject *frame, int offset);
/* Whether this thread is inside a function marked with STS_HIDE_COMMENT. */
bool sts_sites_are_hidden(void);
/* Takes up to @max_depth frames of this thread. */
void sts_stack_capture(StsSiteStack *self, int max_depth);
/* Returns: the innermost site, or one whose spans are unknown. */
StsSite *sts_stack_get_site(const StsSiteStack *self);
/* Returns: (nullable): the interned name that result number @position of @call is assigned to. */
const char *sts_stack_name_result(const StsSiteStack *self, const StsCall *call, int position);
/* The same for the result of a layer or, unless @is_single, the first of its results. */
const char *sts_stack_name_first(const StsSiteStack *self, bool is_single);
