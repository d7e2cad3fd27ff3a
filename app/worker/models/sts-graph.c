#include "app/worker/models/sts-graph.h"

#include "app/worker/models/sts-scopes.h"
#include "app/worker/sts-ledger.h"
#include "app/worker/sts-recorder-private.h"
#include "app/worker/trace/sts-clock.h"
#include "engine/tensor/sts-compound.h"

#define MAX_NODES 200000
/* How far back from a step its nodes are followed. Further ones are of steps that were left out. */
#define MAX_DEPTH 256
#define MAX_NODES_PER_WALK 4096
#define MAX_LATE_NODES_PER_WALK 16

static struct {
    GArray *ids; /* of each node that has a record */
    int n_left;  /* that this walk may still write */
    StsTensor *gradient;
    bool has_added;
} state;

int sts_graph_find_id(uint64_t id) {
    for (guint i = state.ids != NULL && id != 0 ? state.ids->len : 0; i-- > 0;)
        if (g_array_index(state.ids, uint64_t, i) == id)
            return (int)i;
    return -1;
}

static void put_saved(StsWriter *writer, const StsSaved *saved) {
    const StsTensor *tensor = saved->tensor;
    sts_writer_put_i32(writer, saved->result < 0 ? sts_ledger_find_id(saved->tensor_id) : -1);
    sts_writer_put_i32(writer, sts_ledger_find_storage(tensor->storage));
    sts_writer_put_i64(writer, sts_tensor_count_storage_bytes(tensor));
}

static void write_node(StsWriter *writer, StsAutogradNode *node, int step) {
    int leaf = node->leaf != NULL ? sts_ledger_note_input(node->leaf, step) : -1;
    sts_writer_begin(writer, STS_TAG_NODE);
    sts_writer_put_string(writer,
                          node->kind == STS_NODE_ACCUMULATE ? STS_OP_ACCUMULATE : node->name);
    sts_writer_put_i32(writer, leaf);
    sts_writer_put_i32(writer, node->n_edges);
    for (int i = 0; i < node->n_edges; i++) {
        sts_writer_put_i32(writer, sts_graph_find_node(node->edges[i].node));
        sts_writer_put_i32(writer, node->edges[i].node != NULL ? node->edges[i].slot : 0);
    }
    int n_saved = 0;
    for (int i = 0; i < node->n_saved; i++)
        n_saved += node->saved[i].tensor != NULL;
    sts_writer_put_i32(writer, n_saved);
    for (int i = 0; i < node->n_saved; i++)
        if (node->saved[i].tensor != NULL)
            put_saved(writer, &node->saved[i]);
    sts_writer_end(writer);
    g_array_append_val(state.ids, node->id);
    node->record_tag = state.ids->len;
}

static void walk(StsWriter *writer, StsAutogradNode *node, int step, int depth) {
    if (node == NULL || node->record_tag != 0 || depth > MAX_DEPTH || state.n_left <= 0)
        return;
    state.n_left--;
    for (int i = 0; i < node->n_edges; i++)
        walk(writer, node->edges[i].node, step, depth + 1);
    write_node(writer, node, step);
}

int sts_graph_note_node(StsAutogradNode *node, int step) {
    if (node != NULL && node->record_tag == 0 && state.ids->len < MAX_NODES) {
        state.n_left = sts_recorder_keeps_all() ? MAX_NODES_PER_WALK : MAX_LATE_NODES_PER_WALK;
        walk(sts_recorder_get_writer(), node, step, 0);
    }
    return sts_graph_find_node(node);
}

static void write_end(const StsAutogradNode *node, int flags) {
    StsWriter *writer = sts_recorder_get_writer();
    if (writer == NULL || node->record_tag == 0)
        return;
    sts_writer_begin(writer, STS_TAG_NODE_END);
    sts_writer_put_i32(writer, sts_graph_find_node(node));
    sts_writer_put_i32(writer, flags);
    sts_writer_end(writer);
}

static void on_freed(StsAutogradNode *node, void *user_data) {
    write_end(node, STS_NODE_DESTROYED);
}

static void on_released(StsAutogradNode *node, void *user_data) {
    if (!node->is_released)
        write_end(node, 0);
}

static void on_backward_begun(const StsBackwardInfo *info, void *user_data) {
    sts_clock_pause();
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    for (int i = 0; i < info->n_roots; i++)
        if (info->roots[i] != NULL)
            g_ptr_array_add(roots, info->roots[i]);
    int flags = info->retain_graph || info->create_graph ? STS_SCOPE_KEEPS_GRAPH : 0;
    sts_scopes_enter(STS_SCOPE_BACKWARD, NULL, flags, roots);
    sts_clock_resume();
}

static void on_backward_ended(const StsBackwardInfo *info, const GError *error, void *user_data) {
    sts_scopes_leave(error != NULL, NULL, false);
}

static void on_node_begun(StsAutogradNode *node, StsTensor *const *incoming, void *user_data) {
    state.gradient = NULL;
    sts_recorder_begin_node(&(StsNodeRun){node, incoming});
}

static void on_node_ended(StsAutogradNode *node, StsTensor *const *incoming,
                          StsTensor *const *outgoing, const GError *error, void *user_data) {
    /* A hook may have taken the gradient away since. */
    bool has_gradient = node->leaf != NULL && error == NULL && state.gradient == node->leaf->grad;
    sts_recorder_end_node(&(StsNodeRun){node, incoming, error == NULL ? outgoing : NULL,
                                        has_gradient ? state.gradient : NULL, state.has_added,
                                        error != NULL});
}

static void on_grad_changed(StsTensor *tensor, StsGradChange change, void *user_data) {
    state.gradient = tensor->grad;
    state.has_added = change == STS_GRAD_ADDED;
    if (change == STS_GRAD_ASSIGNED && tensor->grad != NULL && sts_recorder_claim_room())
        sts_ledger_note_role(sts_tensor_get_stored(tensor->grad)->storage,
                             STS_MEMORY_ROLE_GRADIENT);
}

void sts_graph_start(void) {
    static const StsAutogradObserver observer = {
        .node_freed = on_freed,
        .backward_begun = on_backward_begun,
        .backward_ended = on_backward_ended,
        .node_begun = on_node_begun,
        .node_ended = on_node_ended,
        .saved_released = on_released,
        .grad_changed = on_grad_changed,
    };
    state.ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    sts_autograd_set_observer(&observer);
}

void sts_graph_stop(void) { sts_autograd_set_observer(NULL); }
