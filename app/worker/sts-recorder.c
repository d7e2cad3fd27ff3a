#include "app/worker/sts-recorder-private.h"

#include <pthread.h>

#include "app/worker/models/sts-graph.h"
#include "app/worker/models/sts-modules.h"
#include "app/worker/models/sts-scopes.h"
#include "app/worker/sts-ledger.h"
#include "app/worker/sts-repeat.h"
#include "app/worker/sts-sites.h"
#include "app/worker/sts-step-args.h"
#include "app/worker/sts-surveyor.h"
#include "app/worker/trace/sts-clock.h"
#include "app/worker/trace/sts-trace.h"

/* Past the first cap a place in the source gets only a few more steps, so that a long loop does
 * not crowd out what follows it. Past the second only the first NaN and failures are kept. */
#define FULL_STEPS 10000
#define MAX_STEPS 19900
#define MAX_NAN_STEPS 19960
#define MAX_FAILED_STEPS 20000
#define LATE_STEPS_PER_SITE 4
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
#define MAX_NODE_DEPTH 16
#define DROPPED_PER_REPORT 1024
/* How long after a step each line is watched for writes from outside. Tracing slows Python. */
#define TRACED_EVENTS 2000
/* Each look goes over the script's tensors, so this bounds the product of lines and tensors. */
#define MAX_TRACING_WORK 50000000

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
} Step;

static struct {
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
} state;

/* Finding a site can run Python's collector, and so let another thread make a call. */
static _Thread_local struct {
    Step step;
    bool is_kept;
} current;

typedef struct {
    const StsSite *site; /* NULL if it is hidden */
    bool is_kept;
    int64_t start_ns;
} OpenNode;

static _Thread_local struct {
    OpenNode open[MAX_NODE_DEPTH];
    int depth;
} nodes;

static bool is_profiling(void) { return state.options.level == STS_LEVEL_PROFILE; }

static void flush(void) {
    state.n_written_bytes += (int64_t)state.writer.length;
    state.flushed_ns = sts_clock_now();
    if (!state.awaits_step)
        sts_trace_drain(&state.writer);
    if (state.options.fd >= 0)
        sts_writer_flush(&state.writer, state.options.fd);
    state.writer.length = 0;
}

static bool is_batch_due(void) {
    return state.writer.length >= BATCH_BYTES || sts_clock_now() - state.flushed_ns >= BATCH_NS;
}

static void put_tensors(const GArray *tensors) {
    sts_writer_put_i32(&state.writer, (int)tensors->len);
    for (guint i = 0; i < tensors->len; i++)
        sts_writer_put_i32(&state.writer, g_array_index(tensors, int, i));
}

static void write_step(const Step *step) {
    StsWriter *writer = &state.writer;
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
    state.awaits_step = false;
    sts_trace_end_step();
    /* The nodes of a backward pass follow each other with nothing of the user's between them. */
    if ((!is_profiling() && step->run == NULL) || is_batch_due())
        flush();
    state.n_steps++;
    state.failed_site = step->failed ? site : NULL;
}

static void write_dropped(void) {
    sts_writer_begin(&state.writer, STS_TAG_DROPPED);
    sts_writer_put_i64(&state.writer, state.n_dropped);
    sts_writer_end(&state.writer);
    flush();
}

static void add_input(StsTensor *tensor, void *user_data) {
    int record = sts_ledger_note_input(tensor, state.n_steps);
    g_array_append_val(((Step *)user_data)->inputs, record);
}

static void add_output(Step *step, StsTensor *tensor, const char *name) {
    int record = sts_ledger_note_output(tensor, name, state.n_steps);
    if (step->effect == STS_EFFECT_IN_PLACE)
        sts_ledger_note_arrays(tensor->storage);
    g_array_append_val(step->outputs, record);
    state.n_tensors = record + 1;
    state.has_shared |= tensor->storage->borrowed || tensor->storage->exported;
}

static void reset_tensors(Step *step) {
    step->inputs = g_array_set_size(state.inputs, 0);
    step->outputs = g_array_set_size(state.outputs, 0);
}

/* Gives a change that no recorded step made a step of its own. Were it added to the last one, that
 * step would show values that it never made. */
static void catch_up(StsTensor *tensor, void *look) {
    StsChange change = sts_ledger_find_change(tensor->storage, *(StsLook *)look);
    bool can_wait = change == STS_CHANGE_BY_OPS && *(StsLook *)look != STS_LOOK_BEFORE_USE;
    if (change == STS_CHANGE_NONE || can_wait)
        return;
    Step step = {
        .op = change == STS_CHANGE_BY_OPS ? STS_OP_OMITTED_WRITES : STS_OP_OUTSIDE_WRITE,
        .effect = STS_EFFECT_IN_PLACE,
        .covers_statement = true,
        .start_ns = sts_clock_now(),
    };
    StsSite *writer = sts_ledger_get_writer(tensor->storage);
    step.stack.sites[0] = writer != NULL ? writer : state.line_site;
    step.stack.depth = step.stack.sites[0] != NULL;
    reset_tensors(&step);
    add_input(tensor, &step);
    sts_ledger_set_writer(tensor->storage, sts_stack_get_site(&step.stack));
    add_output(&step, tensor, NULL);
    write_step(&step);
}

/* A tensor that no step has shown has no name to show the write under. */
static void catch_up_if_known(StsTensor *tensor, void *look) {
    if (tensor->record_tag != 0 && state.n_steps < FULL_STEPS)
        catch_up(tensor, look);
}

static bool can_trace(void) {
    return state.is_recording && !is_profiling() && state.has_shared &&
           state.n_steps < FULL_STEPS && state.tracing_work < MAX_TRACING_WORK;
}

static int trace(PyObject *object, PyFrameObject *frame, int event, PyObject *argument) {
    if (!can_trace() || ++state.n_traced_events > TRACED_EVENTS) {
        state.line_site = NULL;
        PyEval_SetTrace(NULL, NULL);
        return 0;
    }
    StsSite *site = event == PyTrace_LINE ? sts_sites_find(frame, PyFrame_GetLasti(frame)) : NULL;
    if (site != NULL) {
        sts_binding_foreach_shared(catch_up_if_known, &(StsLook){STS_LOOK_IN_PASSING});
        state.line_site = site;
        state.tracing_work += state.n_tensors;
    }
    return 0;
}

/* A debugger's own trace function is left alone. */
static void watch_lines(StsSite *site) {
    state.line_site = site;
    state.n_traced_events = 0;
    if (PyThreadState_Get()->c_tracefunc == NULL && can_trace())
        PyEval_SetTrace(trace, NULL);
}

static void start_watching(void) {
    StsSiteStack stack;
    sts_stack_capture(&stack, 1);
    state.has_shared = true;
    watch_lines(sts_stack_get_site(&stack));
}

static void count_tensor(StsTensor *tensor, void *count) { ++*(int *)count; }

static bool has_room_at(const StsSite *site, int n_tensors) {
    if (state.n_steps >= MAX_STEPS || state.n_tensors >= MAX_TENSORS ||
        n_tensors > MAX_STEP_TENSORS || state.n_written_bytes >= MAX_WRITTEN_BYTES)
        return false;
    return state.n_steps < FULL_STEPS || site->n_late_steps < LATE_STEPS_PER_SITE;
}

static bool has_room_for(const StsCall *call, const StsSite *site) {
    int n_inputs = 0;
    sts_step_foreach_input(call, count_tensor, &n_inputs);
    return has_room_at(site, n_inputs);
}

static void place_step(Step *step) {
    sts_scopes_prepare_for_step();
    sts_stack_capture(&step->stack, STS_MAX_FRAMES);
    step->without_grad = !sts_grad_get_enabled();
    StsSite *site = sts_stack_get_site(&step->stack);
    site->n_late_steps += state.n_steps >= FULL_STEPS;
    if (state.line_site == NULL)
        state.line_site = site;
}

static void begin_step(Step *step, const StsCall *call) {
    place_step(step);
    sts_step_foreach_input(call, catch_up, &(StsLook){STS_LOOK_BEFORE_USE});
    reset_tensors(step);
    sts_step_foreach_input(call, add_input, step);
    step->start_ns = sts_clock_now();
}

static void prepare_for_call(const StsCall *call) {
    if (state.options.on_call != NULL)
        state.options.on_call(call);
    if (sts_sites_are_hidden()) {
        sts_trace_expect_call(-1, NULL);
        return;
    }
    sts_stack_capture(&current.step.stack, 1);
    current.is_kept = has_room_for(call, sts_stack_get_site(&current.step.stack));
    if (current.is_kept)
        begin_step(&current.step, call);
    if (current.is_kept && state.options.fd >= 0 &&
        sts_repeat_plan_covers(&state.options.repeat, state.n_steps))
        sts_repeat_step(&state.options.repeat, call, state.n_steps, &state.writer);
    sts_trace_expect_call(current.is_kept ? state.n_steps : -1,
                          sts_stack_get_site(&current.step.stack));
}

static void before_call(const StsCall *call, void *user_data) {
    if (!state.is_recording || call->schema == NULL)
        return;
    sts_clock_pause();
    prepare_for_call(call);
    sts_clock_resume();
}

static void note_writes(StsTensor *tensor, void *user_data) {
    sts_ledger_note_writes(tensor->storage, state.n_steps);
}

static void finish_step(Step *step, const StsCall *call) {
    step->duration_ns = sts_clock_now() - step->start_ns;
    step->op = call->entry->name;
    step->call = call;
    step->failed = call->error != NULL;
    step->effect = call->effect;
    for (int i = 0; !step->failed && i < MIN(call->results.count, MAX_STEP_TENSORS); i++)
        add_output(step, call->results.items[i], sts_stack_name_result(&step->stack, call, i));
    sts_step_foreach_input(call, note_writes, NULL);
    write_step(step);
    watch_lines(sts_stack_get_site(&step->stack));
}

static void count_dropped(void) {
    state.failed_site = NULL;
    sts_trace_end_step();
    if (state.n_dropped++ % DROPPED_PER_REPORT == 0 || is_batch_due())
        write_dropped();
}

static void drop_step(const Step *step, const StsCall *call) {
    for (int i = 0; call->effect == STS_EFFECT_IN_PLACE && i < call->results.count; i++)
        sts_ledger_set_writer(call->results.items[i]->storage, sts_stack_get_site(&step->stack));
    count_dropped();
}

static bool can_keep_nan(void) { return !is_profiling() && state.n_steps < MAX_NAN_STEPS; }

static bool keeps_late(const StsCall *call) {
    if (call->error != NULL)
        return state.n_steps < MAX_FAILED_STEPS;
    if (!can_keep_nan() || call->results.count > MAX_STEP_TENSORS || !sts_surveyor_keeps_call(call))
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
        state.options.on_memory_bound != NULL)
        state.options.on_memory_bound(call->error);
    const StsRepeatPlan *plan = &state.options.repeat;
    if (plan->n_steps > 0 && state.n_steps - (int64_t)plan->n_steps >= plan->first_step &&
        state.options.on_repeated != NULL)
        state.options.on_repeated();
}

/* The events of a node belong to whichever step is written next: its own, or that of a call which a
 * hook makes meanwhile. */
static void resume_node(void) {
    const OpenNode *node =
        nodes.depth > 0 && nodes.depth <= MAX_NODE_DEPTH ? &nodes.open[nodes.depth - 1] : NULL;
    if (node == NULL)
        return;
    state.awaits_step |= node->is_kept;
    sts_trace_expect_call(node->is_kept ? state.n_steps : -1, node->site);
}

void sts_recorder_begin_node(const StsNodeRun *run) {
    if (nodes.depth++ >= MAX_NODE_DEPTH)
        return;
    int64_t start = sts_clock_pause();
    StsSiteStack stack;
    sts_stack_capture(&stack, 1);
    const StsSite *site = sts_sites_are_hidden() ? NULL : sts_stack_get_site(&stack);
    bool is_kept = site != NULL && has_room_at(site, run->node->n_results + run->node->n_edges);
    nodes.open[nodes.depth - 1] = (OpenNode){site, is_kept, start};
    resume_node();
    sts_trace_enter_work(run->node->kind == STS_NODE_ACCUMULATE ? STS_OP_ACCUMULATE
                                                                : run->node->name);
    sts_clock_resume();
}

static void add_gradient(Step *step, const StsNodeRun *run) {
    const char *leaf = sts_ledger_get_name(run->node->leaf);
    g_autofree char *name = leaf != NULL ? g_strconcat(leaf, ".grad", NULL) : NULL;
    int earlier = sts_ledger_find_tensor(run->gradient);
    if (run->has_added && earlier >= 0) {
        g_array_append_val(step->inputs, earlier);
        step->effect = STS_EFFECT_IN_PLACE;
    }
    add_output(step, run->gradient, g_intern_string(name));
}

static void write_node_step(const StsNodeRun *run, int64_t start) {
    StsAutogradNode *node = run->node;
    Step step = {node->kind == STS_NODE_ACCUMULATE ? STS_OP_ACCUMULATE : node->name,
                 STS_EFFECT_NEW,
                 run->failed,
                 .run = run,
                 .start_ns = start,
                 .duration_ns = sts_clock_now() - start};
    place_step(&step);
    reset_tensors(&step);
    sts_graph_note_node(node, state.n_steps);
    for (int i = 0; i < node->n_results; i++)
        if (run->incoming[i] != NULL)
            add_input(run->incoming[i], &step);
    for (int i = 0; run->outgoing != NULL && i < node->n_edges; i++)
        if (run->outgoing[i] != NULL)
            add_output(&step, run->outgoing[i], NULL);
    if (run->gradient != NULL)
        add_gradient(&step, run);
    write_step(&step);
}

void sts_recorder_end_node(const StsNodeRun *run) {
    if (nodes.depth == 0 || --nodes.depth >= MAX_NODE_DEPTH)
        return;
    sts_clock_pause();
    OpenNode node = nodes.open[nodes.depth];
    sts_trace_leave_work();
    bool is_kept_late = !node.is_kept && node.site != NULL &&
                        (run->failed ? state.n_steps < MAX_FAILED_STEPS
                                     : can_keep_nan() && sts_surveyor_keeps_node(run));
    if (node.is_kept || is_kept_late)
        write_node_step(run, node.start_ns);
    else if (node.site != NULL)
        count_dropped();
    resume_node();
    sts_clock_resume();
}

StsWriter *sts_recorder_get_writer(void) { return state.is_recording ? &state.writer : NULL; }

void sts_recorder_end_backward(void) {
    if (state.is_recording && !is_profiling())
        flush();
}

int sts_recorder_count_steps(void) { return state.n_steps; }

bool sts_recorder_keeps_all(void) { return state.n_steps < FULL_STEPS && state.n_dropped == 0; }

bool sts_recorder_claim_room(void) {
    if (!state.is_recording || state.n_late_notes >= MAX_LATE_NOTES)
        return false;
    state.n_late_notes++;
    return true;
}

static void after_call(const StsCall *call, void *user_data) {
    if (!state.is_recording || call->schema == NULL)
        return;
    sts_clock_pause();
    if (!sts_sites_are_hidden())
        conclude_call(call);
    resume_node();
    sts_clock_resume();
}

static void detach_in_child(void) {
    state.is_recording = false;
    state.options.fd = -1;
    sts_graph_stop();
    sts_allocator_set_observer(NULL);
    sts_trace_stop();
}

void sts_recorder_start(const StsRecorderOptions *options) {
    static const StsCallObserver observer = {before_call, after_call};
    state.options = *options;
    state.inputs = g_array_new(FALSE, FALSE, sizeof(int));
    state.outputs = g_array_new(FALSE, FALSE, sizeof(int));
    if (options->writes_header) {
        sts_writer_put_header_at(&state.writer, is_profiling() ? STS_FORMAT_LEVEL_PROFILE
                                                               : STS_FORMAT_LEVEL_INSPECT);
        sts_writer_add_source(&state.writer, options->path, options->text);
        flush();
    }
    sts_sites_start(&state.writer, options->path, options->text);
    if (options->fd >= 0)
        sts_trace_start(is_profiling() ? PROFILE_TRACE_BYTES : INSPECT_TRACE_BYTES,
                        is_profiling() && !sts_device_get_shapes_only());
    sts_ledger_start(&state.writer, !is_profiling(), options->on_version, start_watching);
    sts_call_set_observer(&observer);
    sts_graph_start();
    pthread_atfork(NULL, NULL, detach_in_child);
    state.is_recording = true;
}

void sts_recorder_finish(void) {
    if (state.is_recording)
        sts_modules_note_rest();
    sts_recorder_stop();
}

void sts_recorder_stop(void) {
    if (!state.is_recording)
        return;
    sts_binding_foreach_shared(catch_up_if_known, &(StsLook){STS_LOOK_AT_THE_END});
    state.is_recording = false;
    sts_graph_stop();
    sts_trace_stop();
    sts_ledger_freeze();
    if (state.n_dropped > 0)
        write_dropped();
    flush();
}

void sts_recorder_add_output(const char *bytes, size_t length) {
    sts_writer_add_output(&state.writer, bytes, length);
    flush();
}

void sts_recorder_add_records(const StsWriter *records) {
    if (records->length > 0)
        sts_writer_put_bytes(&state.writer, records->bytes, records->length);
    flush();
}

int sts_recorder_lend_stream(void) {
    if (!state.is_recording || state.n_steps + state.n_late_notes + state.n_dropped > 0)
        return -1;
    sts_recorder_stop();
    return state.options.fd;
}

void sts_recorder_add_error(const StsErrorRecord *error) {
    StsWriter *writer = &state.writer;
    bool is_of_last_step = state.failed_site != NULL &&
                           memcmp(&state.failed_site->span, &error->span, sizeof(StsSpan)) == 0;
    sts_writer_begin(writer, STS_TAG_ERROR);
    sts_writer_put_string(writer, error->type);
    sts_writer_put_string(writer, error->message);
    sts_writer_put_string(writer, error->traceback);
    sts_writer_put_span(writer, &error->span);
    sts_writer_put_i32(writer, is_of_last_step ? state.n_steps - 1 : -1);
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
    sts_writer_add_ending(&state.writer, sts_ending_name(ending), limit, detail);
    flush();
    return state.writer.failure;
}
