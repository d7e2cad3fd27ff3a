/* Steps for the nodes that a backward pass runs. */
#include "app/worker/sts-step-log.h"

#include "app/worker/models/sts-graph.h"
#include "app/worker/sts-ledger.h"
#include "app/worker/sts-surveyor.h"
#include "app/worker/trace/sts-clock.h"
#include "app/worker/trace/sts-trace.h"

#define MAX_NODE_DEPTH 16

typedef struct {
    const StsSite *site; /* NULL if it is hidden */
    bool is_kept;
    int64_t start_ns;
} OpenNode;

static _Thread_local struct {
    OpenNode open[MAX_NODE_DEPTH];
    int depth;
} nodes;

/* The events of a node belong to whichever step is written next: its own, or that of a call which a
 * hook makes meanwhile. */
void sts_nodes_resume(void) {
    const OpenNode *node =
        nodes.depth > 0 && nodes.depth <= MAX_NODE_DEPTH ? &nodes.open[nodes.depth - 1] : NULL;
    if (node == NULL)
        return;
    sts_log.awaits_step |= node->is_kept;
    sts_trace_expect_call(node->is_kept ? sts_log.n_steps : -1, node->site);
}

void sts_recorder_begin_node(const StsNodeRun *run) {
    if (nodes.depth++ >= MAX_NODE_DEPTH)
        return;
    int64_t start = sts_clock_pause();
    StsSiteStack stack;
    sts_stack_capture(&stack, 1);
    const StsSite *site = sts_sites_are_hidden() ? NULL : sts_stack_get_site(&stack);
    bool is_kept =
        site != NULL && sts_log_has_room_at(site, run->node->n_results + run->node->n_edges);
    nodes.open[nodes.depth - 1] = (OpenNode){site, is_kept, start};
    sts_nodes_resume();
    sts_trace_enter_work(run->node->kind == STS_NODE_ACCUMULATE ? STS_OP_ACCUMULATE
                                                                : run->node->name);
    sts_clock_resume();
}

static void add_gradient(StsPendingStep *step, const StsNodeRun *run) {
    const char *leaf = sts_ledger_get_name(run->node->leaf);
    g_autofree char *name = leaf != NULL ? g_strconcat(leaf, ".grad", NULL) : NULL;
    int earlier = sts_ledger_find_tensor(run->gradient);
    if (run->has_added && earlier >= 0) {
        g_array_append_val(step->inputs, earlier);
        step->effect = STS_EFFECT_IN_PLACE;
    }
    sts_log_add_output(step, run->gradient, g_intern_string(name));
}

static void write_node_step(const StsNodeRun *run, int64_t start) {
    StsAutogradNode *node = run->node;
    StsPendingStep step = {node->kind == STS_NODE_ACCUMULATE ? STS_OP_ACCUMULATE : node->name,
                           STS_EFFECT_NEW,
                           run->failed,
                           .run = run,
                           .start_ns = start,
                           .duration_ns = sts_clock_now() - start};
    sts_log_place_step(&step);
    sts_log_reset_tensors(&step);
    sts_graph_note_node(node, sts_log.n_steps);
    for (int i = 0; i < node->n_results; i++)
        if (run->incoming[i] != NULL)
            sts_log_add_input(run->incoming[i], &step);
    for (int i = 0; run->outgoing != NULL && i < node->n_edges; i++)
        if (run->outgoing[i] != NULL)
            sts_log_add_output(&step, run->outgoing[i], NULL);
    if (run->gradient != NULL)
        add_gradient(&step, run);
    sts_log_write_step(&step);
}

void sts_recorder_end_node(const StsNodeRun *run) {
    if (nodes.depth == 0 || --nodes.depth >= MAX_NODE_DEPTH)
        return;
    sts_clock_pause();
    OpenNode node = nodes.open[nodes.depth];
    sts_trace_leave_work();
    bool is_kept_late = !node.is_kept && node.site != NULL &&
                        (run->failed ? sts_log.n_steps < STS_MAX_FAILED_STEPS
                                     : sts_log_can_keep_nan() && sts_surveyor_keeps_node(run));
    if (node.is_kept || is_kept_late)
        write_node_step(run, node.start_ns);
    else if (node.site != NULL)
        sts_log_count_dropped();
    sts_nodes_resume();
    sts_clock_resume();
}
