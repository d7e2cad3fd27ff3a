/* The format asks for nodes in an order in which they can be computed, but tools that edit a graph
 * often leave them in another, and runtimes accept that. */
#include "engine/formats/onnx/sts-onnx-decode.h"

typedef struct {
    GPtrArray *names;
    GHashTable *known; /* made inside, or listed already */
} Captures;

static void capture(Captures *self, char *name) {
    if (name != NULL && *name != '\0' && g_hash_table_add(self->known, name))
        g_ptr_array_add(self->names, name);
}

static void define(Captures *self, char *name) {
    if (name != NULL)
        g_hash_table_add(self->known, name);
}

static void search_node(Captures *self, const Onnx__NodeProto *node);

static void search_graph(Captures *self, const Onnx__GraphProto *graph) {
    for (size_t i = 0; i < graph->n_input; i++)
        define(self, graph->input[i]->name);
    for (size_t i = 0; i < graph->n_initializer; i++)
        define(self, graph->initializer[i]->name);
    for (size_t i = 0; i < graph->n_sparse_initializer; i++)
        if (graph->sparse_initializer[i]->values != NULL)
            define(self, graph->sparse_initializer[i]->values->name);
    for (size_t i = 0; i < graph->n_node; i++)
        for (size_t output = 0; output < graph->node[i]->n_output; output++)
            define(self, graph->node[i]->output[output]);
    for (size_t i = 0; i < graph->n_node; i++) {
        for (size_t input = 0; input < graph->node[i]->n_input; input++)
            capture(self, graph->node[i]->input[input]);
        search_node(self, graph->node[i]);
    }
    for (size_t i = 0; i < graph->n_output; i++)
        capture(self, graph->output[i]->name);
}

static void search_node(Captures *self, const Onnx__NodeProto *node) {
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = node->attribute[i];
        if (attribute->g != NULL)
            search_graph(self, attribute->g);
        for (size_t graph = 0; graph < attribute->n_graphs; graph++)
            search_graph(self, attribute->graphs[graph]);
    }
}

GPtrArray *sts_onnx_list_captures(const Onnx__NodeProto *node) {
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    Captures captures = {g_ptr_array_new(), known};
    search_node(&captures, node);
    return captures.names;
}

typedef enum { UNSEEN, WAITING, PLACED } Progress;

/* A node that waits for the nodes that make its inputs. */
typedef struct {
    guint node, next;
    GPtrArray *needs;
} Visit;

static void clear_visit(gpointer visit) { g_ptr_array_unref(((Visit *)visit)->needs); }

static void begin_visit(GArray *stack, const Onnx__GraphProto *graph, guint node) {
    Visit visit = {node, 0, sts_onnx_list_captures(graph->node[node])};
    for (size_t i = 0; i < graph->node[node]->n_input; i++)
        g_ptr_array_add(visit.needs, graph->node[node]->input[i]);
    g_array_append_val(stack, visit);
}

GArray *sts_onnx_order_nodes(const Onnx__GraphProto *graph, GError **error) {
    g_autoptr(GHashTable) makers = g_hash_table_new(g_str_hash, g_str_equal); /* from 1 */
    for (size_t i = 0; i < graph->n_node; i++)
        for (size_t output = 0; output < graph->node[i]->n_output; output++)
            g_hash_table_insert(makers, graph->node[i]->output[output], GSIZE_TO_POINTER(i + 1));
    g_hash_table_remove(makers, "");
    g_autofree Progress *progress = g_new0(Progress, graph->n_node + 1);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Visit));
    g_array_set_clear_func(stack, clear_visit);
    for (guint root = 0; root < graph->n_node; root++) {
        if (progress[root] == UNSEEN)
            begin_visit(stack, graph, root);
        while (stack->len > 0) {
            Visit *visit = &g_array_index(stack, Visit, stack->len - 1);
            progress[visit->node] = visit->next < visit->needs->len ? WAITING : PLACED;
            if (progress[visit->node] == PLACED) {
                g_array_append_val(order, visit->node);
                g_array_set_size(stack, stack->len - 1);
                continue;
            }
            const char *name = visit->needs->pdata[visit->next++];
            guint maker = GPOINTER_TO_UINT(g_hash_table_lookup(makers, name));
            if (maker > 0 && progress[maker - 1] == WAITING) {
                g_autofree char *shown = sts_onnx_dup_printable(name);
                return sts_formats_fail(error, STS_FORMATS_ERROR_DAMAGED,
                                        _("Its graph has a cycle: “%s” is computed from itself."),
                                        shown);
            }
            if (maker > 0 && progress[maker - 1] == UNSEEN)
                begin_visit(stack, graph, maker - 1);
        }
    }
    return g_steal_pointer(&order);
}
