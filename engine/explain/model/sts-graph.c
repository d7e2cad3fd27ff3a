#include "engine/explain/model/sts-graph.h"

#include "engine/explain/model/sts-gradients.h"
#include "engine/explain/sts-facts.h"
#include "engine/record/sts-index.h"

#define MEMBER (-2)

typedef struct {
    const StsRecording *recording;
    StsOutline *outline;
    StsGraph *graph;
    int n_nodes;
    GArray *members;           /* the nodes of this graph */
    GHashTable *node_vertices; /* a member to its vertex, or to MEMBER until it has one */
    GArray *vertices, *links;
    GHashTable *constants;       /* a tensor's first record to its vertex, plus 1 */
    GHashTable *saving_vertices; /* a storage to the latest vertex that counted it, plus 1 */
} Builder;

static const StsScopeRecord *find_pass(const StsRecording *recording, const StsStep *step) {
    for (int index = step->scope; index >= 0;) {
        const StsScopeRecord *scope = sts_recording_get_scope(recording, index);
        if (scope->kind == STS_SCOPE_BACKWARD)
            return scope;
        index = scope->parent;
    }
    return NULL;
}

static int find_made_node(const StsRecording *recording, const StsStep *step) {
    for (int i = 0; i < step->n_outputs; i++)
        if (sts_recording_get_tensor(recording, step->outputs[i])->node >= 0)
            return sts_recording_get_tensor(recording, step->outputs[i])->node;
    return -1;
}

bool sts_step_has_graph(const StsRecording *recording, int index) {
    const StsStep *step = sts_recording_get_step(recording, index);
    const StsScopeRecord *pass = find_pass(recording, step);
    if (pass == NULL)
        return find_made_node(recording, step) >= 0;
    for (int i = pass->first_step; i < pass->end_step; i++)
        if (sts_recording_get_step(recording, i)->node >= 0)
            return true;
    return false;
}

/* Which nodes belong */

static bool is_member(const Builder *self, int node) {
    return g_hash_table_contains(self->node_vertices, GINT_TO_POINTER(node));
}

static int get_vertex(const Builder *self, int node) {
    return GPOINTER_TO_INT(g_hash_table_lookup(self->node_vertices, GINT_TO_POINTER(node)));
}

static void set_vertex(Builder *self, int node, int vertex) {
    g_hash_table_insert(self->node_vertices, GINT_TO_POINTER(node), GINT_TO_POINTER(vertex));
}

static const StsNodeRecord *member_at(const Builder *self, guint position) {
    return sts_recording_get_node(self->recording, g_array_index(self->members, int, position));
}

/* @node: -1 for none. */
static void add_member(Builder *self, int node) {
    if (node < 0 || is_member(self, node))
        return;
    set_vertex(self, node, MEMBER);
    g_array_append_val(self->members, node);
}

static void mark_descendants(Builder *self, int seed) {
    add_member(self, seed);
    int last = sts_recording_find_last_user(self->recording, seed);
    for (int i = seed + 1; i <= last && i < self->n_nodes; i++) {
        const StsNodeRecord *node = sts_recording_get_node(self->recording, i);
        for (int j = 0; j < node->n_edges; j++)
            if (is_member(self, node->edges[j].node))
                add_member(self, i);
        if (is_member(self, i))
            last = MAX(last, sts_recording_find_last_user(self->recording, i));
    }
}

static int compare_nodes(gconstpointer a, gconstpointer b) {
    return *(const int *)a - *(const int *)b;
}

static void mark_members(Builder *self, const StsStep *step) {
    const StsScopeRecord *pass = self->graph->pass;
    int seed = find_made_node(self->recording, step);
    if (pass == NULL && seed >= 0)
        mark_descendants(self, seed);
    for (int i = pass != NULL ? pass->first_step : 0; pass != NULL && i < pass->end_step; i++)
        add_member(self, sts_recording_get_step(self->recording, i)->node);
    for (guint i = 0; i < self->members->len; i++) {
        const StsNodeRecord *node = member_at(self, i);
        for (int j = 0; j < node->n_edges; j++)
            add_member(self, node->edges[j].node);
    }
    g_array_sort(self->members, compare_nodes);
}

/* Vertices and links */

static StsVertex *vertex_at(const Builder *self, int number) {
    return &g_array_index(self->vertices, StsVertex, number);
}

static int add_vertex(Builder *self, StsVertex vertex) {
    vertex.first_run = vertex.last_run = -1;
    g_array_append_val(self->vertices, vertex);
    return (int)self->vertices->len - 1;
}

static void add_link(Builder *self, int from, int to) {
    bool is_source = vertex_at(self, from)->kind >= STS_VERTEX_LEAF;
    if (from >= to && !is_source)
        return;
    for (guint i = self->links->len; i > 0 && self->links->len - i < 64; i--) {
        const StsLink *link = &g_array_index(self->links, StsLink, i - 1);
        if (link->to == to && link->from == from)
            return;
    }
    g_array_append_val(self->links, ((StsLink){from, to}));
}

static bool is_parameter(const Builder *self, int storage) {
    return storage >= 0 &&
           sts_recording_get_storage(self->recording, storage)->role == STS_MEMORY_ROLE_PARAMETER;
}

static void add_saved(Builder *self, const StsNodeRecord *node, int vertex) {
    for (const StsSavedRecord *saved = node->saved; saved < node->saved + node->n_saved; saved++) {
        gpointer key = GINT_TO_POINTER(saved->storage);
        int counted = saved->storage >= 0
                          ? GPOINTER_TO_INT(g_hash_table_lookup(self->saving_vertices, key))
                          : 0;
        if (is_parameter(self, saved->storage) || counted == vertex + 1)
            continue;
        int64_t n_bytes = CLAMP(saved->n_bytes, 0, STS_MAX_MEMORY_BYTES);
        int64_t *own = &vertex_at(self, vertex)->saved_bytes, *all = &self->graph->saved_bytes;
        *own = MIN(*own + n_bytes, STS_MAX_MEMORY_BYTES);
        *all = MIN(*all + (counted == 0 ? n_bytes : 0), STS_MAX_MEMORY_BYTES);
        g_hash_table_insert(self->saving_vertices, key, GINT_TO_POINTER(vertex + 1));
    }
}

/* A closed layer takes in its parameters; a tied one goes to the first that uses it. */
static void link_leaf(Builder *self, const StsNodeRecord *leaf, int user) {
    int vertex = get_vertex(self, leaf->index);
    bool is_taken_in =
        vertex_at(self, user)->kind == STS_VERTEX_LAYER &&
        is_parameter(self, sts_recording_get_tensor(self->recording, leaf->leaf)->storage);
    if (vertex == MEMBER && is_taken_in) {
        vertex = user;
        vertex_at(self, user)->n_nodes++;
    } else if (vertex == MEMBER) {
        vertex = add_vertex(
            self, (StsVertex){STS_VERTEX_LEAF, leaf->index, NULL, leaf->leaf, -1, .n_nodes = 1});
    }
    set_vertex(self, leaf->index, vertex);
    if (!is_taken_in || vertex_at(self, vertex)->kind == STS_VERTEX_LEAF)
        add_link(self, vertex, user);
}

static void link_constants(Builder *self, const int *tensors, int count, int user) {
    for (int i = 0; i < count; i++) {
        const StsTensorRecord *tensor = sts_recording_get_tensor(self->recording, tensors[i]);
        if (tensor->requires_grad || is_parameter(self, tensor->storage) ||
            sts_tensor_find_name(self->recording, tensor->index) == NULL)
            continue;
        gpointer key = GINT_TO_POINTER(tensor->first);
        int vertex = GPOINTER_TO_INT(g_hash_table_lookup(self->constants, key)) - 1;
        if (vertex < 0)
            vertex = add_vertex(self, (StsVertex){STS_VERTEX_CONSTANT, -1, NULL, tensors[i], -1});
        g_hash_table_insert(self->constants, key, GINT_TO_POINTER(vertex + 1));
        add_link(self, vertex, user);
    }
}

/* @latest is the vertex of the node before, which the nodes of one layer follow. */
static int place_node(Builder *self, const StsNodeRecord *node, int latest) {
    bool has_step = node->step >= 0 && node->step < sts_recording_get_n_steps(self->recording);
    const StsFold *fold = has_step ? sts_outline_find_closed(self->outline, node->step) : NULL;
    int result = sts_node_find_result(self->recording, node->index, 0);
    if (fold == NULL || fold->kind != STS_FOLD_LAYER || fold->scope->module < 0) {
        int vertex =
            add_vertex(self, (StsVertex){STS_VERTEX_NODE, node->index, NULL, result, node->step});
        const StsStep *step = has_step ? sts_recording_get_step(self->recording, node->step) : NULL;
        if (step != NULL && result >= 0)
            link_constants(self, step->inputs, step->n_inputs, vertex);
        return vertex;
    }
    if (latest < 0 || vertex_at(self, latest)->fold != fold) {
        const StsScopeRecord *scope = fold->scope;
        latest = add_vertex(self, (StsVertex){STS_VERTEX_LAYER, .fold = fold,
                                              scope->n_outputs > 0 ? scope->outputs[0] : -1,
                                              fold->end_step - 1});
        link_constants(self, scope->inputs, scope->n_inputs, latest);
    }
    vertex_at(self, latest)->node = node->index;
    return latest;
}

static void add_nodes(Builder *self) {
    int vertex = -1;
    self->graph->n_nodes = (int)self->members->len;
    for (guint i = 0; i < self->members->len; i++) {
        const StsNodeRecord *node = member_at(self, i);
        if (node->leaf >= 0)
            continue;
        vertex = place_node(self, node, vertex);
        set_vertex(self, node->index, vertex);
        vertex_at(self, vertex)->n_nodes++;
        add_saved(self, node, vertex);
        for (const StsEdgeRecord *edge = node->edges; edge < node->edges + node->n_edges; edge++) {
            const StsNodeRecord *input =
                edge->node >= 0 ? sts_recording_get_node(self->recording, edge->node) : NULL;
            if (input != NULL && input->leaf >= 0)
                link_leaf(self, input, vertex);
            else if (input != NULL)
                add_link(self, get_vertex(self, edge->node), vertex);
        }
    }
    /* backward() can be called on a leaf itself. */
    for (guint i = 0; i < self->members->len; i++) {
        const StsNodeRecord *node = member_at(self, i);
        StsVertex leaf = {STS_VERTEX_LEAF, node->index, NULL, node->leaf, -1, 1};
        if (get_vertex(self, node->index) == MEMBER)
            set_vertex(self, node->index, add_vertex(self, leaf));
    }
}

static void add_runs(Builder *self) {
    const StsScopeRecord *pass = self->graph->pass;
    for (int i = pass->first_step; i < pass->end_step; i++) {
        int node = sts_recording_get_step(self->recording, i)->node;
        if (node < 0)
            continue;
        StsVertex *vertex = vertex_at(self, get_vertex(self, node));
        vertex->first_run = vertex->first_run < 0 ? i : vertex->first_run;
        vertex->last_run = i;
    }
}

/* Ranks are filled from the result upwards, so that an input stands just above its first use. */
void sts_graph_assign_ranks(StsGraph *self, int max_abreast) {
    g_autofree int *filled = g_new0(int, self->n_vertices + 1);
    int link = self->n_links - 1;
    for (int are_sources = 0; are_sources < 2; are_sources++) {
        for (int i = self->n_vertices - 1; i >= 0; i--) {
            StsVertex *vertex = &self->vertices[i];
            if ((vertex->kind >= STS_VERTEX_LEAF) != are_sources)
                continue;
            /* One place in each rank is kept for the sources. */
            while (filled[vertex->rank] >= max_abreast - (!are_sources && max_abreast > 2))
                vertex->rank++;
            filled[vertex->rank]++;
            self->n_ranks = MAX(self->n_ranks, vertex->rank + 1);
            for (; link >= 0 && self->links[link].to == i; link--) {
                StsVertex *input = &self->vertices[self->links[link].from];
                input->rank = MAX(input->rank, vertex->rank + 1);
            }
        }
    }
    for (int i = 0; i < self->n_vertices; i++)
        self->vertices[i].rank = self->n_ranks - 1 - self->vertices[i].rank;
}

StsGraph *sts_graph_new(const StsRecording *recording, StsOutline *outline, int index,
                        int max_abreast) {
    const StsStep *step = sts_recording_get_step(recording, index);
    StsGraph *graph = g_new0(StsGraph, 1);
    g_autoptr(GHashTable) constants = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) saving_vertices = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) node_vertices = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(int));
    Builder builder = {recording,
                       outline,
                       graph,
                       sts_recording_get_n_nodes(recording),
                       members,
                       node_vertices,
                       g_array_new(FALSE, FALSE, sizeof(StsVertex)),
                       g_array_new(FALSE, FALSE, sizeof(StsLink)),
                       constants,
                       saving_vertices};
    graph->pass = find_pass(recording, step);
    mark_members(&builder, step);
    add_nodes(&builder);
    if (graph->pass != NULL)
        add_runs(&builder);
    int node = graph->pass != NULL ? step->node : find_made_node(recording, step);
    graph->current = node >= 0 ? get_vertex(&builder, node) : -1;
    graph->n_vertices = (int)builder.vertices->len;
    graph->n_links = (int)builder.links->len;
    graph->vertices = (StsVertex *)g_array_free(builder.vertices, FALSE);
    graph->links = (StsLink *)g_array_free(builder.links, FALSE);
    sts_graph_assign_ranks(graph, max_abreast);
    return graph;
}

void sts_graph_free(StsGraph *self) {
    g_free(self->vertices);
    g_free(self->links);
    g_free(self);
}

int sts_vertex_find_gradient(const StsRecording *recording, const StsVertex *vertex, int step,
                             int *run) {
    *run = vertex->first_run;
    if (*run < 0 || *run > step)
        return -1;
    const StsStep *first = sts_recording_get_step(recording, *run);
    if (vertex->kind == STS_VERTEX_LEAF && first->n_outputs > 0)
        return first->outputs[0];
    return first->n_inputs > 0 ? first->inputs[0] : -1;
}
