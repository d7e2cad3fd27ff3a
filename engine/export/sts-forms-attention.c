/* Attention, as the products and the softmax that every opset has. */
#include "engine/export/sts-exporter-private.h"

#include <math.h>

enum { QUERY, KEY, VALUE, N_INPUTS };

static const char *const inputs[] = {"query", "key", "value"};

static Value *score(StsExporter *self, Value *const *heads) {
    Value *query = heads[QUERY];
    StsOnnxSize width = query->shape[query->rank - 1];
    Value *scale = sts_given_has(self, "scale") ? sts_emit(self, "$scale")
                   : sts_onnx_size_is_fixed(width)
                       ? sts_emit(self, "%f", 1 / sqrt((double)width.offset))
                       : sts_emit(self, "Reciprocal(Sqrt(as(size(%v, -1))))", query);
    return sts_emit(self, "MatMul(Mul(%v, %v), %v)", query, scale,
                    sts_emit_swap(self, heads[KEY], -2, -1));
}

static Value *hide_future(StsExporter *self, Value *scores) {
    return sts_emit(self, "Where(%v, %v, %f)",
                    sts_emit_lower_mask(self, scores, sts_emit(self, "#0")), scores,
                    (double)-INFINITY);
}

/* @may_be_empty: a row with every key masked gives zeros, where a plain softmax gives NaN. */
static Value *weigh(StsExporter *self, Value *scores, bool may_be_empty) {
    Value *weights = sts_emit(self, "Softmax(%v, axis=-1)", scores);
    return may_be_empty ? sts_emit(self, "Where(IsNaN(%v), 0, %1)", weights) : weights;
}

static Value *write_attention(StsExporter *self) {
    Value *heads[N_INPUTS], *mask = sts_given_tensor(self, "attn_mask");
    for (int i = 0; i < N_INPUTS; i++) {
        heads[i] = sts_given_operand(self, inputs[i], self->dtype);
        if (i != QUERY && sts_given_int(self, "enable_gqa") && heads[i]->rank >= 3)
            heads[i] = sts_emit_repeat_each(
                self, heads[i], -3,
                sts_emit(self, "Div(size(%v, -3), size(%v, -3))", heads[QUERY], heads[i]));
    }
    Value *scores = score(self, heads);
    if (sts_given_int(self, "is_causal"))
        scores = hide_future(self, scores);
    if (mask != NULL && mask->type == STS_ONNX_BOOL)
        scores = sts_emit(self, "Where(%v, %v, %f)", mask, scores, (double)-INFINITY);
    else if (mask != NULL)
        scores = sts_emit(self, "Add(%v, as(%v))", scores, mask);
    Value *weights = sts_emit_dropout(self, weigh(self, scores, mask != NULL),
                                      sts_given_real(self, "dropout_p", 0));
    return sts_emit(self, "MatMul(%v, %v)", weights, heads[VALUE]);
}

static Value *take_third(StsExporter *self, const char *param, int third) {
    int64_t width = sts_given_int(self, "embed_dim_to_check");
    Value *whole = sts_given_operand(self, param, self->dtype);
    return whole != NULL
               ? sts_emit(self, "Slice(%v, {%D}, {%D})", whole, third * width, (third + 1) * width)
               : NULL;
}

/* Between the caller's order of axes and (batch, length, features). */
static Value *turn(StsExporter *self, Value *value, bool is_inward) {
    if (self->example.rank == 2)
        return sts_emit(self, is_inward ? "Unsqueeze(%v, {0})" : "Squeeze(%v, {0})", value);
    return sts_given_int(self, "batch_first") ? value : sts_emit_swap(self, value, 0, 1);
}

/* Returns: (batch, heads, length, features). */
static Value *project(StsExporter *self, int input) {
    static const char *const own_weights[] = {"q_proj_weight", "k_proj_weight", "v_proj_weight"};
    Value *flow = turn(self, sts_given_operand(self, inputs[input], self->dtype), true);
    Value *weight = sts_given_int(self, "use_separate_proj_weight")
                        ? sts_given_operand(self, own_weights[input], self->dtype)
                        : take_third(self, "in_proj_weight", input);
    flow = sts_emit_linear(self, flow, weight, take_third(self, "in_proj_bias", input));
    if (input != QUERY && sts_given_has(self, "bias_k"))
        flow = sts_emit(self, "Concat(%v, Expand(%v, {size(%1, 0), 1, 1}), axis=1)", flow,
                        sts_emit(self, input == KEY ? "$bias_k" : "$bias_v"));
    if (input != QUERY && sts_given_int(self, "add_zero_attn"))
        flow = sts_emit(self, "Pad(%v, {0, 0, 0, 0, 1, 0})", flow);
    int64_t n_heads = sts_given_int(self, "num_heads");
    flow = sts_emit(self, "Reshape(%v, {0, 0, %D, %D})", flow, n_heads,
                    sts_given_int(self, "embed_dim_to_check") / n_heads);
    return sts_emit_swap(self, flow, 1, 2);
}

static Value *add_mask(StsExporter *self, Value *scores, const char *param) {
    Value *mask = sts_given_tensor(self, param);
    if (mask == NULL)
        return scores;
    mask = mask->type == STS_ONNX_BOOL ? sts_emit(self, "Where(%v, %f, 0)", mask, (double)-INFINITY)
                                       : sts_emit(self, "as(%v)", mask);
    if (g_str_equal(param, "key_padding_mask"))
        mask = sts_emit(self, "Unsqueeze(%v, {-3, -2})", mask);
    else if (mask->rank == 3)
        mask = sts_emit(self, "Reshape(%v, {-1, %D, size(%1, 1), size(%1, 2)})", mask,
                        sts_given_int(self, "num_heads"));
    int n_extra = sts_given_has(self, "bias_k") + (int)sts_given_int(self, "add_zero_attn");
    if (n_extra > 0)
        mask =
            sts_emit(self, "Pad(%v, {%l, %d})", mask, 2 * mask->rank - 1, (int64_t[8]){0}, n_extra);
    return sts_emit(self, "Add(%v, %v)", scores, mask);
}

static Value *write_multi_head(StsExporter *self) {
    if (sts_given_has(self, "static_k") || sts_given_has(self, "static_v"))
        return sts_exporter_refuse(self, "static_k");
    bool gives_weights = sts_given_int(self, "need_weights");
    bool trusts_hint = sts_given_int(self, "is_causal") && !gives_weights &&
                       !sts_given_has(self, "key_padding_mask");
    Value *heads[N_INPUTS];
    for (int i = 0; i < N_INPUTS; i++)
        heads[i] = project(self, i);
    Value *plain = score(self, heads);
    Value *scores = trusts_hint
                        ? hide_future(self, plain)
                        : add_mask(self, add_mask(self, plain, "attn_mask"), "key_padding_mask");
    Value *weights = weigh(self, scores, scores != plain && !trusts_hint && !gives_weights);
    if (sts_given_int(self, "training"))
        weights = sts_emit_dropout(self, weights, sts_given_real(self, "dropout_p", 0));
    Value *flow =
        sts_emit_swap(self, sts_emit(self, "MatMul(%v, %v)", weights, heads[VALUE]), 1, 2);
    flow = sts_emit(self, "Reshape(%v, {0, 0, &embed_dim_to_check})", flow);
    Value *mixing = sts_emit(self, "$out_proj_weight");
    flow = sts_emit_linear(self, flow, mixing, sts_emit(self, "$out_proj_bias"));
    if (sts_given_int(self, "average_attn_weights"))
        weights = sts_emit(self, "ReduceMean(%v, {1}, keepdims=0)", weights);
    sts_exporter_add_result(self, self->example.rank == 2 ? turn(self, weights, false) : weights);
    return turn(self, flow, false);
}

const StsOnnxForm sts_attention_forms[] = {
    {"scaled_dot_product_attention", .write = write_attention},
    {"multi_head_attention_forward", .write = write_multi_head},
    {NULL},
};
