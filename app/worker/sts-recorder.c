#include "app/worker/sts-step-log.h"

#include <pthread.h>

#include "app/worker/models/sts-graph.h"
#include "app/worker/models/sts-modules.h"
#include "app/worker/models/sts-scopes.h"
#include "app/worker/sts-ledger.h"
#include "app/worker/sts-repeat.h"
#include "app/worker/sts-step-args.h"
#include "app/worker/sts-surveyor.h"
#include "app/worker/trace/sts-clock.h"
#include "app/worker/trace/sts-trace.h"

/* One step can make or take very many tensors, as `unbind` and `stack` do. */
#define MAX_STEP_TENSORS 10000
#define MAX_TENSORS 200000
#define MAX_WRITTEN_BYTES (INT64_C(128) << 20)
/* Phases and roles go on where steps no longer do, for about as long as events. */
#define MAX_LATE_NOTES 200000
/* For events, which go on where steps no longer do. */
#define INSPECT_TRACE_BYTES (INT64_C(12) << 20)
#define PROFILE_TRACE_BYTES (INT64_C(96) << 20)
/* A system call costs more than a step, so at the profile level steps leave in batches. */
#define BATCH_BYTES (32 << 10)
#define BATCH_NS 2000000
#define DROPPED_PER_REPORT 1024

StsStepLog sts_log;

/* Finding a site can run Python's collector, and so let another thread make a call. */
static _Thread_local struct {
    StsPendingStep step;
    bool is_kept;
} current;

static void flush(void) {
    sts_log.n_written_bytes += (int64_t)sts_log.writer.length;
    sts_log.flushed_ns = sts_clock_now();
    if (!sts_log.awaits_step)
        sts_trace_drain(&sts_log.writer);
    if (sts_log.options.fd >= 0)
        sts_writer_flush(&sts_log.writer, sts_log.options.fd);
    sts_log.writer.length = 0;
}

static bool is_batch_due(void) {
    return sts_log.writer.length >= BATCH_BYTES || sts_clock_now() - sts_log.flushed_ns >= BATCH_NS;
}

static void put_tensors(const GArray *tensors) {
    sts_writer_put_i32(&sts_log.writer, (int)tensors->len);
    for (guint i = 0; i < tensors->len; i++)
        sts_writer_put_i32(&sts_log.writer, g_array_index(tensors, int, i));
}

void sts_log_write_step(const StsPendingStep *step) {
    StsWriter *writer = &sts_log.writer;
    const StsSite *site = sts_stack_get_site(&step->stack);
    sts_writer_begin(writer, STS_TAG_STEP);
    sts_writer_put_string(writer, step->op);
    sts_writer_put_string(writer, sts_effect_name(step->effect));
    sts_writer_put_i32(writer, (step->failed ? STS_STEP_FAILED : 0) |
                                   (step->without_grad ? STS_STEP_WITHOUT_GRAD : 0) |
                                   (step->stack.in_library ? STS_STEP_IN_LIBRARY : 0));
    sts_writer_put_i64(writer, step->start_ns);
    sts_writer_put_i64(writer, step->duration_ns);
    sts_writer_put_span(writer, step->covers_statement ? &site->statement : &site->span);
    sts_writer_put_span(writer, &site->statement);
    sts_writer_put_string(writer, NULL);
    sts_writer_put_i32(writer, step->stack.depth);
    for (int i = step->stack.depth - 1; i >= 0; i--) {
        sts_writer_put_span(writer, &step->stack.sites[i]->span);
        sts_writer_put_string(writer, step->stack.sites[i]->function);
    }
    if (step->call != NULL)
        sts_step_put_args(writer, step->call, (const int *)step->inputs->data);
    else if (step->run != NULL)
        sts_step_put_node_args(writer, step->run->node, step->run->incoming, step->run->outgoing);
    else
        sts_writer_put_i32(writer, 0);
    put_tensors(step->inputs);
    put_tensors(step->outputs);
    if (step->run != NULL)
        sts_writer_put_i32(writer, sts_graph_find_node(step->run->node));
    sts_writer_end(writer);
    sts_log.awaits_step = false;
    sts_trace_end_step();
    /* The nodes of a backward pass follow each other with nothing of the user's between them. */
    if ((!sts_log_is_profiling() && step->run == NULL) || is_batch_due())
        flush();
    sts_log.n_steps++;
    sts_log.failed_site = step->failed ? site : NULL;
}

static void write_dropped(void) {
    sts_writer_begin(&sts_log.writer, STS_TAG_DROPPED);
    sts_writer_put_i64(&sts_log.writer, sts_log.n_dropped);
    sts_writer_end(&sts_log.writer);
    flush();
}

void sts_log_add_input(StsTensor *tensor, void *user_data) {
    int record = sts_ledger_note_input(tensor, sts_log.n_steps);
    g_array_append_val(((StsPendingStep *)user_data)->inputs, record);
}

void sts_log_add_output(StsPendingStep *step, StsTensor *tensor, const char *name) {
    int record = sts_ledger_note_output(tensor, name, sts_log.n_steps);
    if (step->effect == STS_EFFECT_IN_PLACE)
        sts_ledger_note_arrays(tensor->storage);
    g_array_append_val(step->outputs, record);
    sts_log.n_tensors = record + 1;
    sts_log.has_shared |= tensor->storage->borrowed || tensor->storage->exported;
}

void sts_log_reset_tensors(StsPendingStep *step) {
    step->inputs = g_array_set_size(sts_log.inputs, 0);
    step->outputs = g_array_set_size(sts_log.outputs, 0);
}

static void count_tensor(StsTensor *tensor, void *count) { ++*(int *)count; }

bool sts_log_has_room_at(const StsSite *site, int n_tensors) {
    if (sts_log.n_steps >= STS_MAX_STEPS || sts_log.n_tensors >= MAX_TENSORS ||
        n_tensors > MAX_STEP_TENSORS || sts_log.n_written_bytes >= MAX_WRITTEN_BYTES)
        return false;
    return sts_log.n_steps < STS_FULL_STEPS || site->n_late_steps < STS_LATE_STEPS_PER_SITE;
}

static bool has_room_for(const StsCall *call, const StsSite *site) {
    int n_inputs = 0;
    sts_step_foreach_input(call, count_tensor, &n_inputs);
    return sts_log_has_room_at(site, n_inputs);
}

void sts_log_place_step(StsPendingStep *step) {
    sts_scopes_prepare_for_step();
    sts_stack_capture(&step->stack, STS_MAX_FRAMES);
    step->without_grad = !sts_grad_get_enabled();
    StsSite *site = sts_stack_get_site(&step->stack);
    site->n_late_steps += sts_log.n_steps >= STS_FULL_STEPS;
    if (sts_log.line_site == NULL)
        sts_log.line_site = site;
}

static void begin_step(StsPendingStep *step, const StsCall *call) {
    sts_log_place_step(step);
    sts_step_foreach_input(call, sts_watch_catch_up, &(StsLook){STS_LOOK_BEFORE_USE});
    sts_log_reset_tensors(step);
    sts_step_foreach_input(call, sts_log_add_input, step);
    step->start_ns = sts_clock_now();
}

static void prepare_for_call(const StsCall *call) {
    if (sts_log.options.on_call != NULL)
        sts_log.options.on_call(call);
    if (sts_sites_are_hidden()) {
        sts_trace_expect_call(-1, NULL);
        return;
    }
    sts_stack_capture(&current.step.stack, 1);
    current.is_kept = has_room_for(call, sts_stack_get_site(&current.step.stack));
    if (current.is_kept)
        begin_step(&current.step, call);
    if (current.is_kept && sts_log.options.fd >= 0 &&
        sts_repeat_plan_covers(&sts_log.options.repeat, sts_log.n_steps))
        sts_repeat_step(&sts_log.options.repeat, call, sts_log.n_steps, &sts_log.writer);
    sts_trace_expect_call(current.is_kept ? sts_log.n_steps : -1,
                          sts_stack_get_site(&current.step.stack));
}

static void before_call(const StsCall *call, void *user_data) {
    if (!sts_log.is_recording || call->schema == NULL)
        return;
    sts_clock_pause();
    prepare_for_call(call);
    sts_clock_resume();
}

static void note_writes(StsTensor *tensor, void *user_data) {
    sts_ledger_note_writes(tensor->storage, sts_log.n_steps);
}

static void finish_step(StsPendingStep *step, const StsCall *call) {
    step->duration_ns = sts_clock_now() - step->start_ns;
    step->op = call->entry->name;
    step->call = call;
    step->failed = call->error != NULL;
    step->effect = call->effect;
    for (int i = 0; !step->failed && i < MIN(call->results.count, MAX_STEP_TENSORS); i++)
        sts_log_add_output(step, call->results.items[i],
                           sts_stack_name_result(&step->stack, call, i));
    sts_step_foreach_input(call, note_writes, NULL);
    sts_log_write_step(step);
    sts_watch_lines(sts_stack_get_site(&step->stack));
}

void sts_log_count_dropped(void) {
    sts_log.failed_site = NULL;
    sts_trace_end_step();
    if (sts_log.n_dropped++ % DROPPED_PER_REPORT == 0 || is_batch_due())
        write_dropped();
}

static void drop_step(const StsPendingStep *step, const StsCall *call) {
    for (int i = 0; call->effect == STS_EFFECT_IN_PLACE && i < call->results.count; i++)
        sts_ledger_set_writer(call->results.items[i]->storage, sts_stack_get_site(&step->stack));
    sts_log_count_dropped();
}

bool sts_log_can_keep_nan(void) {
    return !sts_log_is_profiling() && sts_log.n_steps < STS_MAX_NAN_STEPS;
}

static bool keeps_late(const StsCall *call) {
    if (call->error != NULL)
        return sts_log.n_steps < STS_MAX_FAILED_STEPS;
    if (!sts_log_can_keep_nan() || call->results.count > MAX_STEP_TENSORS ||
        !sts_surveyor_keeps_call(call))
        return false;
    /* What it overwrote is gone, so its write is shown with those that were left out. */
    for (int i = 0; call->effect == STS_EFFECT_IN_PLACE && i < call->results.count; i++)
        sts_ledger_set_writer(call->results.items[i]->storage,
                              sts_stack_get_site(&current.step.stack));
    return true;
}

static void conclude_call(const StsCall *call) {
    bool is_kept_late = !current.is_kept && keeps_late(call);
    if (is_kept_late)
        begin_step(&current.step, call);
    if (current.is_kept || is_kept_late)
        finish_step(&current.step, call);
    else
        drop_step(&current.step, call);
    if (g_error_matches(call->error, STS_ERROR, STS_ERROR_MEMORY_BOUND) &&
        sts_log.options.on_memory_bound != NULL)
        sts_log.options.on_memory_bound(call->error);
    const StsRepeatPlan *plan = &sts_log.options.repeat;
    if (plan->n_steps > 0 && sts_log.n_steps - (int64_t)plan->n_steps >= plan->first_step &&
        sts_log.options.on_repeated != NULL)
        sts_log.options.on_repeated();
}

StsWriter *sts_recorder_get_writer(void) { return sts_log.is_recording ? &sts_log.writer : NULL; }

void sts_recorder_end_backward(void) {
    if (sts_log.is_recording && !sts_log_is_profiling())
        flush();
}

int sts_recorder_count_steps(void) { return sts_log.n_steps; }

bool sts_recorder_keeps_all(void) {
    return sts_log.n_steps < STS_FULL_STEPS && sts_log.n_dropped == 0;
}

bool sts_recorder_claim_room(void) {
    if (!sts_log.is_recording || sts_log.n_late_notes >= MAX_LATE_NOTES)
        return false;
    sts_log.n_late_notes++;
    return true;
}

static void after_call(const StsCall *call, void *user_data) {
    if (!sts_log.is_recording || call->schema == NULL)
        return;
    sts_clock_pause();
    if (!sts_sites_are_hidden())
        conclude_call(call);
    sts_nodes_resume();
    sts_clock_resume();
}

static void detach_in_child(void) {
    sts_log.is_recording = false;
    sts_log.options.fd = -1;
    sts_graph_stop();
    sts_allocator_set_observer(NULL);
    sts_trace_stop();
}

void sts_recorder_start(const StsRecorderOptions *options) {
    static const StsCallObserver observer = {before_call, after_call};
    sts_log.options = *options;
    sts_log.inputs = g_array_new(FALSE, FALSE, sizeof(int));
    sts_log.outputs = g_array_new(FALSE, FALSE, sizeof(int));
    if (options->writes_header) {
        sts_writer_put_header_at(&sts_log.writer, sts_log_is_profiling()
                                                      ? STS_FORMAT_LEVEL_PROFILE
                                                      : STS_FORMAT_LEVEL_INSPECT);
        sts_writer_add_source(&sts_log.writer, options->path, options->text);
        flush();
    }
    sts_sites_start(&sts_log.writer, options->path, options->text);
    if (options->fd >= 0)
        sts_trace_start(sts_log_is_profiling() ? PROFILE_TRACE_BYTES : INSPECT_TRACE_BYTES,
                        sts_log_is_profiling() && !sts_device_get_shapes_only());
    sts_ledger_start(&sts_log.writer, !sts_log_is_profiling(), options->on_version,
                     sts_watch_start);
    sts_call_set_observer(&observer);
    sts_graph_start();
    pthread_atfork(NULL, NULL, detach_in_child);
    sts_log.is_recording = true;
}

void sts_recorder_finish(void) {
    if (sts_log.is_recording)
        sts_modules_note_rest();
    sts_recorder_stop();
}

void sts_recorder_stop(void) {
    if (!sts_log.is_recording)
        return;
    sts_binding_foreach_shared(sts_watch_catch_up_if_known, &(StsLook){STS_LOOK_AT_THE_END});
    sts_log.is_recording = false;
    sts_graph_stop();
    sts_trace_stop();
    sts_ledger_freeze();
    if (sts_log.n_dropped > 0)
        write_dropped();
    flush();
}

void sts_recorder_add_output(const char *bytes, size_t length) {
    sts_writer_add_output(&sts_log.writer, bytes, length);
    flush();
}

void sts_recorder_add_records(const StsWriter *records) {
    if (records->length > 0)
        sts_writer_put_bytes(&sts_log.writer, records->bytes, records->length);
    flush();
}

int sts_recorder_lend_stream(void) {
    if (!sts_log.is_recording || sts_log.n_steps + sts_log.n_late_notes + sts_log.n_dropped > 0)
        return -1;
    sts_recorder_stop();
    return sts_log.options.fd;
}

void sts_recorder_add_error(const StsErrorRecord *error) {
    StsWriter *writer = &sts_log.writer;
    bool is_of_last_step = sts_log.failed_site != NULL &&
                           memcmp(&sts_log.failed_site->span, &error->span, sizeof(StsSpan)) == 0;
    sts_writer_begin(writer, STS_TAG_ERROR);
    sts_writer_put_string(writer, error->type);
    sts_writer_put_string(writer, error->message);
    sts_writer_put_string(writer, error->traceback);
    sts_writer_put_span(writer, &error->span);
    sts_writer_put_i32(writer, is_of_last_step ? sts_log.n_steps - 1 : -1);
    sts_writer_put_string(writer, error->code);
    sts_writer_put_i32(writer, error->facts.dim);
    sts_writer_put_i64(writer, error->facts.sizes[0]);
    sts_writer_put_i64(writer, error->facts.sizes[1]);
    sts_writer_put_i32(writer, sts_graph_find_id(error->facts.node_id));
    sts_writer_put_i32(writer, sts_ledger_find_id(error->facts.tensor_id));
    sts_writer_end(writer);
    flush();
}

int sts_recorder_end(StsEnding ending, int64_t limit, const char *detail) {
    sts_writer_add_ending(&sts_log.writer, sts_ending_name(ending), limit, detail);
    flush();
    return sts_log.writer.failure;
}
