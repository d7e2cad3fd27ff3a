/* Recurrent layers and their cells, as ONNX's RNN, GRU and LSTM: one node for each layer. */
#include "engine/export/sts-exporter-private.h"

#define MAX_GATES 4
#define MAX_SETTINGS 4

typedef struct {
    const char *prefix, *op;
    int n_gates, n_states;
    int64_t order[MAX_GATES]; /* for each of ONNX's gates, its place among PyTorch's */
    const char *activation;   /* (nullable): where it is not the operator's default */
} Cell;

static const Cell cells[] = {
    {"lstm", "LSTM", 4, 2, {0, 3, 1, 2}},
    {"gru", "GRU", 3, 1, {1, 0, 2}},
    {"rnn_relu", "RNN", 1, 1, {0}, "Relu"},
    {"rnn_tanh", "RNN", 1, 1, {0}},
};

static const Cell *find_cell(const StsExporter *self) {
    const Cell *cell = cells;
    while (!g_str_has_prefix(self->call->schema->name, cell->prefix))
        cell++;
    return cell;
}

/* Returns: a weight or bias with its gates in ONNX's order, and an axis for the direction. */
static Value *reorder(StsExporter *self, const Cell *cell, Value *param) {
    Value *value = sts_exporter_cast(self, param, self->dtype);
    if (cell->n_gates > 1)
        value = sts_emit(self, "Reshape(Gather(Reshape(%v, {%d, -1}), %l), shape(%1))", value,
                         cell->n_gates, cell->n_gates, cell->order);
    return sts_emit(self, "Unsqueeze(%v, {0})", value);
}

/* @params: for each direction, two weights and two biases, which may be NULL.
 * @states: (nullable items): the first states. Returns: every step's state, then the last ones. */
static Value *const *run_layer(StsExporter *self, const Cell *cell, int n_ways, Value *input,
                               Value *params[2][4], Value *const *states) {
    Value *joined[3] = {0}, *parts[2];
    g_assert(params[0][1] != NULL);
    for (int kind = 0; kind < 2 + (params[0][2] != NULL); kind++) {
        for (int way = 0; way < n_ways; way++) {
            parts[way] = reorder(self, cell, params[way][kind]);
            if (kind == 2)
                parts[way] = sts_emit(self, "Concat(%v, %v, axis=1)", parts[way],
                                      reorder(self, cell, params[way][3]));
        }
        joined[kind] = sts_exporter_join(self, 0, n_ways, parts);
    }
    Value *const *results = sts_emit_many(
        self, 1 + cell->n_states,
        g_str_equal(cell->op, "GRU")
            ? "%s(%v, %v, %v, %v, _, %v, %v, hidden_size=%D, direction=%s, linear_before_reset=1)"
            : "%s(%v, %v, %v, %v, _, %v, %v, hidden_size=%D, direction=%s)",
        cell->op, input, joined[0], joined[1], joined[2], states[0], states[1],
        params[0][1]->shape[1].offset, n_ways == 2 ? "bidirectional" : "forward");
    if (cell->activation != NULL) {
        StsOnnxNode *node = results[0]->producer;
        const char *names[] = {cell->activation, cell->activation};
        StsOnnxAttribute settings[MAX_SETTINGS] = {
            node->attributes[0],
            node->attributes[1],
            {"activations", STS_ONNX_ATTRIBUTE_STRINGS, n_ways,
             .strings = sts_onnx_graph_copy(self->graph, names, 2, sizeof *names)}};
        node->attributes =
            sts_onnx_graph_copy(self->graph, settings, ++node->n_attributes, sizeof *settings);
    }
    return results;
}

static Value *get_state(StsExporter *self, int part) {
    const StsValue *hx = sts_given(self, "hx");
    if (hx->kind == STS_VALUE_TENSORS)
        return sts_exporter_cast(self, sts_tracks_get(self, hx->tensors[part]), self->dtype);
    return hx->kind == STS_VALUE_TENSOR ? sts_emit(self, "$hx") : NULL;
}

static Value *write_stack(StsExporter *self) {
    const Cell *cell = find_cell(self);
    const StsValue *given = sts_given(self, "params");
    int n_layers = (int)sts_given_int(self, "num_layers");
    int n_ways = 1 + (int)sts_given_int(self, "bidirectional");
    int n_params = sts_given_int(self, "has_biases") ? 4 : 2;
    if (sts_given_has(self, "batch_sizes"))
        return sts_exporter_refuse(self, "batch_sizes");
    if (given->count != n_layers * n_ways * n_params)
        return sts_exporter_refuse(self, "proj_size");
    bool is_single = self->example.rank == 2;
    int time_axis = !is_single && sts_given_int(self, "batch_first");
    const char *add_batch = is_single ? "Unsqueeze(%v, {1})" : "%v";
    const char *drop_batch = is_single ? "Squeeze(%v, {1})" : "%v";
    Value *flow = sts_emit_swap(self, sts_emit(self, "$input"), 0, time_axis);
    flow = sts_emit(self, add_batch, flow);
    g_autofree Value **finals = g_new0(Value *, 2 * (size_t)n_layers);
    for (int layer = 0; layer < n_layers; layer++) {
        Value *params[2][4] = {0}, *states[2] = {0};
        for (int i = 0; i < n_ways * n_params; i++)
            params[i / n_params][i % n_params] =
                sts_tracks_get(self, given->tensors[layer * n_ways * n_params + i]);
        for (int part = 0; part < cell->n_states && sts_given_has(self, "hx"); part++)
            states[part] = sts_emit(self, "Slice(%v, {%d}, {%d})",
                                    sts_emit(self, add_batch, get_state(self, part)),
                                    layer * n_ways, (layer + 1) * n_ways);
        if (layer > 0 && sts_given_int(self, "train"))
            flow = sts_emit_dropout(self, flow, sts_given_real(self, "dropout", 0));
        Value *const *results = run_layer(self, cell, n_ways, flow, params, states);
        flow = n_ways == 1 ? sts_emit(self, "Squeeze(%v, {1})", results[0])
                           : sts_emit(self, "Reshape(%v, {0, 0, -1})",
                                      sts_emit_swap(self, results[0], 1, 2));
        for (int part = 0; part < cell->n_states; part++)
            finals[part * n_layers + layer] = results[1 + part];
    }
    for (ptrdiff_t part = 0; part < cell->n_states; part++)
        sts_exporter_add_result(
            self, sts_emit(self, drop_batch,
                           sts_exporter_join(self, 0, n_layers, finals + part * n_layers)));
    return sts_emit_swap(self, sts_emit(self, drop_batch, flow), 0, time_axis);
}

static Value *write_cell(StsExporter *self) {
    static const char *const names[] = {"w_ih", "w_hh", "b_ih", "b_hh"};
    const Cell *cell = find_cell(self);
    Value *params[2][4] = {0}, *states[2] = {0};
    Value *axes = sts_emit(self, self->example.rank == 1 ? "{0, 1}" : "{0}");
    for (int i = 0; i < 4; i++)
        params[0][i] = sts_given_tensor(self, names[i]);
    if ((params[0][2] == NULL) != (params[0][3] == NULL))
        return sts_exporter_refuse(self, "b_hh");
    for (int part = 0; part < cell->n_states && sts_given_has(self, "hx"); part++)
        states[part] = sts_emit(self, "Unsqueeze(%v, %v)", get_state(self, part), axes);
    Value *const *results =
        run_layer(self, cell, 1, sts_emit(self, "Unsqueeze($input, %v)", axes), params, states);
    if (cell->n_states > 1)
        sts_exporter_add_result(self, sts_emit(self, "Squeeze(%v, %v)", results[2], axes));
    return sts_emit(self, "Squeeze(%v, %v)", results[1], axes);
}

const StsOnnxForm sts_recurrent_forms[] = {
    {"lstm gru rnn_tanh rnn_relu", .write = write_stack},
    {"lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell", .write = write_cell},
    {NULL},
};
