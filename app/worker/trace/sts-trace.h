/* Records where a run's time and memory go: ops, ranges, transfers, waits and allocator events.
 * All of it needs the GIL. Its clock stands still while it, or the recorder, is at work. */
#pragma once

#include "app/worker/sts-python.h"

#include "app/worker/sts-sites.h"
#include "engine/record/sts-recording.h"

/* A named stretch of one thread, as `record_function` marks. These cost next to nothing while
 * nothing is recorded. Returns: what to end it with; ranges may end in any order. */
int64_t sts_trace_begin_range(const char *name);
/* Does nothing for a range that has ended already. */
void sts_trace_end_range(int64_t range);

/* A call of MPI or NCCL that ran from @start until now, and was given @n_bytes. @name: static. */
void sts_trace_add_exchange(const char *name, int64_t n_bytes, int64_t start);

/* Starts to record into memory, whether or not the run itself is being recorded.
 * Returns false if that is already going on. */
bool sts_trace_begin_span(void);
/* Returns: (transfer full) (nullable): the activity and memory since then, with the lines that they
 * came from but no steps; NULL if no span had begun. Ranges that are still open are cut here. */
StsRecording *sts_trace_end_span(void);

/* For the recorder, whose recording gets the same with its steps and storages. */

/* @budget: the bytes after which events are only counted. */
void sts_trace_start(int64_t budget, bool is_measured);
/* Ends the ranges that are open, and takes nothing more. What it holds can still be drained. */
void sts_trace_stop(void);
/* Says what the coming call is. @step: -1 if it will have none. @site: NULL to hide the call. */
void sts_trace_expect_call(int step, const StsSite *site);
/* Makes the calls between these two parts of one step, the one that is expected. They nest.
 * @name: static or interned. */
void sts_trace_enter_work(const char *name);
void sts_trace_leave_work(void);
/* Says what number @storage has been given, and the @step that made it. */
void sts_trace_number_storage(const StsStorage *storage, int number, int step);
/* Says that the call's step is complete, so its storages have their numbers. */
void sts_trace_end_step(void);
/* Of the call under way. Both count from 1, and are 0 if unknown. */
void sts_trace_get_place(int *step, int *line);
/* Adds whole records to @writer, which must hold the steps so far. */
void sts_trace_drain(StsWriter *writer);
