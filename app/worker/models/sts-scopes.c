#include "app/worker/models/sts-scopes.h"

#include "app/worker/models/sts-modules.h"
#include "app/worker/sts-ledger.h"
#include "app/worker/sts-recorder-private.h"
#include "app/worker/trace/sts-clock.h"

/* Layers that make no step, such as Identity, cannot be bounded by the steps. */
#define MAX_EAGER_LAYERS 20000
#define MAX_TENSORS 16

typedef struct {
    int count;
    int32_t items[MAX_TENSORS];
} Records;

typedef struct {
    StsScopeKind kind;
    PyObject *module;
    int flags;
    int64_t start_ns;
    StsSite *site;
    bool is_direct; /* the user's line made this call, not a layer that it called */
    bool is_written;
    Records inputs;
} Scope;

static struct {
    Scope open[STS_MAX_SCOPE_DEPTH];
    int depth;
    int n_layers;
} state;

/* Of this thread: how many of the open scopes are its own, and how many more were passed over. */
static _Thread_local int n_own, n_skipped;

static Records find_records(const GPtrArray *tensors) {
    Records records = {0};
    for (guint i = 0; tensors != NULL && i < tensors->len && records.count < MAX_TENSORS; i++) {
        int record = sts_ledger_find_tensor(tensors->pdata[i]);
        if (record >= 0)
            records.items[records.count++] = record;
    }
    return records;
}

static void put_records(StsWriter *writer, const Records *records) {
    sts_writer_put_i32(writer, records->count);
    sts_writer_put_i32s(writer, records->items, records->count);
}

static void write_beginning(StsWriter *writer, Scope *scope) {
    int module = scope->module != NULL ? sts_modules_note(scope->module, scope->site) : -1;
    if (scope->module != NULL && module < 0)
        return;
    sts_writer_begin(writer, STS_TAG_SCOPE_BEGIN);
    sts_writer_put_string(writer, sts_scope_kind_name(scope->kind));
    sts_writer_put_i32(writer, module);
    sts_writer_put_i32(writer, scope->flags);
    sts_writer_put_i64(writer, scope->start_ns);
    sts_writer_put_span(writer, &scope->site->span);
    put_records(writer, &scope->inputs);
    sts_writer_end(writer);
    scope->is_written = true;
    state.n_layers += scope->kind == STS_SCOPE_LAYER;
}

void sts_scopes_prepare_for_step(void) {
    StsWriter *writer = sts_recorder_get_writer();
    int first = state.depth;
    while (first > 0 && !state.open[first - 1].is_written)
        first--;
    for (int i = first; writer != NULL && i < state.depth; i++)
        write_beginning(writer, &state.open[i]);
}

void sts_scopes_enter(StsScopeKind kind, PyObject *module, int flags, const GPtrArray *inputs) {
    if (n_skipped > 0 || n_own != state.depth || state.depth == STS_MAX_SCOPE_DEPTH ||
        sts_recorder_get_writer() == NULL || sts_sites_are_hidden()) {
        n_skipped++;
        return;
    }
    StsSiteStack stack;
    sts_stack_capture(&stack, 1);
    /* Finding the site can run Python, and with it another thread. */
    if (n_own != state.depth) {
        n_skipped++;
        return;
    }
    StsSite *site = sts_stack_get_site(&stack);
    bool is_direct = state.depth == 0 || state.open[state.depth - 1].site != site;
    state.open[state.depth] =
        (Scope){kind, module, flags, sts_clock_now(), site, is_direct, false, find_records(inputs)};
    n_own = ++state.depth;
    bool is_eager = kind == STS_SCOPE_LAYER
                        ? sts_recorder_keeps_all() && state.n_layers < MAX_EAGER_LAYERS
                        : sts_recorder_claim_room();
    if (is_eager)
        sts_scopes_prepare_for_step();
}

/* The steps inside a layer cannot know which of them makes its result. */
static void name_result(StsTensor *tensor, bool is_single) {
    StsSiteStack stack;
    sts_stack_capture(&stack, STS_MAX_FRAMES);
    const char *name = sts_stack_name_first(&stack, is_single);
    if (name != NULL)
        sts_ledger_name_if_unnamed(tensor, name);
}

void sts_scopes_leave(bool failed, const GPtrArray *outputs, bool is_single) {
    if (n_skipped > 0 || n_own == 0) {
        n_skipped -= n_skipped > 0;
        return;
    }
    const Scope *scope = &state.open[state.depth - 1];
    StsWriter *writer = sts_recorder_get_writer();
    if (scope->is_written && writer != NULL) {
        if (scope->is_direct && outputs != NULL && outputs->len > 0)
            name_result(outputs->pdata[0], is_single);
        Records records = find_records(outputs);
        sts_writer_begin(writer, STS_TAG_SCOPE_END);
        sts_writer_put_i32(writer, failed ? STS_SCOPE_FAILED : 0);
        sts_writer_put_i64(writer, sts_clock_now());
        put_records(writer, &records);
        sts_writer_end(writer);
    }
    if (scope->kind == STS_SCOPE_BACKWARD)
        sts_recorder_end_backward();
    n_own = --state.depth;
}
