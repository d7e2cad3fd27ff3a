/* Tables of vectors, looked up by id. */
#include "engine/ops/nn/kernels/sts-work-area.h"
#include "engine/ops/nn/sts-nn.h"

enum { IDS, WEIGHT };

static gboolean check_table(StsCall *call) {
    if (!sts_nn_need_ids(call, "input") ||
        !sts_nn_need_rank(call, STS_ERROR_RANK, "weight", 2, 2, "(num_embeddings, embedding_dim)"))
        return FALSE;
    const StsNnSize rows = sts_nn_axis(call, "weight", 0);
    const int64_t padding = sts_nn_int(call, "padding_idx", 0);
    if (padding != 0 && (padding >= rows.size || padding < -rows.size))
        return sts_nn_fail(call, STS_ERROR_ASSERTION, STS_MISTAKE_INDEX,
                           sts_nn_number("padding_idx", 0, padding), rows,
                           _("padding_idx is %lld, but the table has only %lld rows"),
                           STS_LL(padding), STS_LL(rows.size));
    return TRUE;
}

/* Returns: -1 if there is none. */
static int64_t get_padding_row(const StsCall *call) {
    const StsValue padding = sts_nn_arg(call, "padding_idx");
    if (sts_value_is_none(&padding))
        return -1;
    return padding.scalar.integer +
           (padding.scalar.integer < 0 ? call->args[WEIGHT].tensor->shape[0] : 0);
}

static gboolean embedding_meta(StsCall *call) {
    const StsTensor *weight = call->args[WEIGHT].tensor;
    if (!check_table(call) ||
        !sts_nn_need_rank(call, STS_ERROR_RANK, "input", 0, STS_MAX_RANK - 1, "(…)"))
        return FALSE;
    StsLayout shape;
    sts_tensor_get_layout(call->args[IDS].tensor, &shape);
    shape.shape[shape.rank] = weight->shape[1];
    return sts_call_new_result(call, shape.rank + 1, shape.shape, weight->dtype) != NULL;
}

/* Shortens the vectors that were looked up and are longer than max_norm, in the table too. */
static void limit_norms(StsCall *call, StsArray rows, StsArray ids) {
    const StsValue result = STS_TENSOR(call->results.items[0]), most = sts_nn_arg(call, "max_norm");
    const StsValue norms =
        STS_THEN(call, "norm", result, sts_nn_arg(call, "norm_type"), STS_INT(-1), STS_FLAG(true));
    const StsValue factors =
        STS_THEN(call, "div", most, STS_THEN(call, "add", norms, STS_FLOAT(1e-7)));
    STS_DO(call, "mul_", result,
           STS_THEN(call, "where", STS_THEN(call, "gt", norms, most), factors, STS_INT(1)));
    sts_array_scatter(call, sts_array_of(call->args[WEIGHT].tensor), rows, 0, ids,
                      STS_COMBINE_REPLACE);
    call->args[WEIGHT].tensor->storage->version++;
}

static gboolean embedding_kernel(StsCall *call) {
    const StsTensor *ids = call->args[IDS].tensor, *weight = call->args[WEIGHT].tensor;
    g_auto(StsWorkArea) work = {call};
    const StsArray index = sts_work_area_reshape(&work, ids, STS_INT64, STS_DIMS(ids->numel, 1));
    const StsArray rows = sts_work_area_reshape(&work, call->results.items[0], weight->dtype,
                                                STS_DIMS(ids->numel, weight->shape[1]));
    sts_array_gather(call, rows, sts_array_of(weight), 0, index);
    if (!sts_value_is_none(sts_call_find_arg(call, "max_norm")))
        limit_norms(call, rows, index);
    return sts_nn_restate_range_error(call, "input", sts_nn_axis(call, "weight", 0));
}

/* The gradient as a sparse tensor, with an entry for each id that was looked up. */
static StsTensor *list_rows(StsCall *call, StsValue ids, StsValue rows) {
    if (get_padding_row(call) >= 0 && call->has_values) {
        const StsValue is_real = STS_THEN(call, "ne", ids, STS_INT(get_padding_row(call)));
        const StsValue kept = STS_THEN(call, "flatten", STS_THEN(call, "nonzero", is_real));
        ids = STS_THEN(call, "index_select", ids, STS_INT(0), kept);
        rows = STS_THEN(call, "index_select", rows, STS_INT(0), kept);
    }
    return STS_DO(call, "sparse_coo_tensor", STS_THEN(call, "unsqueeze", ids, STS_INT(0)), rows,
                  STS_NN_SHAPE(call->args[WEIGHT].tensor));
}

static StsTensor *embedding_grad(StsCall *call, int param, StsTensor *grad) {
    const StsTensor *weight = call->args[WEIGHT].tensor;
    const StsValue ids = STS_THEN(call, "reshape", call->args[IDS], STS_SIZES(-1));
    StsValue rows = STS_TENSOR(sts_nn_as_rows(call, grad));
    if (sts_call_get_flag(call, "scale_grad_by_freq")) {
        const StsValue ones =
            STS_THEN(call, "new_ones", rows, STS_SIZES(call->args[IDS].tensor->numel, 1));
        const StsValue uses = STS_THEN(
            call, "index_add_", STS_THEN(call, "new_zeros", rows, STS_SIZES(weight->shape[0], 1)),
            STS_INT(0), ids, ones);
        rows = STS_THEN(call, "div", rows, STS_THEN(call, "index_select", uses, STS_INT(0), ids));
    }
    if (sts_call_get_flag(call, "sparse"))
        return list_rows(call, ids, rows);
    StsTensor *table =
        STS_DO(call, "index_add_", STS_TENSOR(sts_grad_zeros(call, weight)), STS_INT(0), ids, rows);
    if (get_padding_row(call) >= 0)
        STS_DO(call, "zero_",
               STS_THEN(call, "select", STS_TENSOR(table), STS_INT(0),
                        STS_INT(get_padding_row(call))));
    return table;
}

static gboolean check_bags(StsCall *call) {
    const StsTensor *ids = call->args[IDS].tensor, *offsets = sts_nn_tensor(call, "offsets");
    if (!check_table(call) ||
        !sts_nn_need_rank(call, STS_ERROR_VALUE, "input", 1, 2, "(N,) / (bags, N)") ||
        !sts_nn_need_rank(call, STS_ERROR_VALUE, "offsets", 1, 1, "(bags,)") ||
        !sts_nn_need_ids(call, "offsets") ||
        !sts_nn_need_same_shape(call, STS_ERROR_VALUE, "per_sample_weights", "input") ||
        !sts_nn_need_same_dtype(call, STS_ERROR_DTYPE, "per_sample_weights", "weight"))
        return FALSE;
    if ((ids->rank == 1) != (offsets != NULL))
        return sts_call_fail(
            call, STS_ERROR_VALUE,
            _("embedding_bag() takes either a bag in each row, or a list of ids with "
              "the offsets at which its bags start"));
    if (sts_nn_tensor(call, "per_sample_weights") != NULL && !sts_nn_is(call, "mode", "sum"))
        return sts_call_fail(call, STS_ERROR_NOT_IMPLEMENTED, _("mode '%s' takes no “%s”"),
                             sts_nn_arg(call, "mode").string, "per_sample_weights");
    StsScalar first = {0};
    if (offsets != NULL && offsets->numel > 0 && call->has_values)
        sts_call_read(call,
                      STS_DO(call, "select", sts_nn_arg(call, "offsets"), STS_INT(0), STS_INT(0)),
                      &first);
    return first.integer == 0 ||
           sts_call_fail(call, STS_ERROR_INVALID, _("the first offset must be 0, not %lld"),
                         STS_LL(first.integer));
}

static gboolean embedding_bag(StsCall *call) {
    if (!check_bags(call))
        return FALSE;
    const StsTensor *input = call->args[IDS].tensor, *offsets = sts_nn_tensor(call, "offsets");
    const StsValue ids = STS_THEN(call, "flatten", call->args[IDS]), weight = call->args[WEIGHT];
    StsValue rows = STS_THEN(call, "embedding", ids, weight, STS_NONE, sts_nn_arg(call, "max_norm"),
                             sts_nn_arg(call, "norm_type"), sts_nn_arg(call, "scale_grad_by_freq"),
                             sts_nn_arg(call, "sparse"));
    if (!sts_nn_restate_range_error(call, "input", sts_nn_axis(call, "weight", 0))) {
        call->error->code =
            call->error->code == STS_ERROR_INDEX ? STS_ERROR_INVALID : call->error->code;
        return FALSE;
    }
    if (sts_nn_tensor(call, "per_sample_weights") != NULL)
        rows = STS_THEN(call, "mul", rows,
                        STS_THEN(call, "reshape", sts_nn_arg(call, "per_sample_weights"),
                                 STS_SIZES(input->numel, 1)));

    /* Padding, and what lies past the last offset, goes into one more bag that is left out. */
    const int64_t n_bags =
        offsets == NULL ? input->shape[0]
                        : MAX(offsets->numel - sts_call_get_flag(call, "include_last_offset"), 0);
    StsValue bags = STS_THEN(call, "arange", STS_INT(input->numel));
    if (offsets == NULL)
        bags = STS_THEN(call, "floor_divide", bags, STS_INT(MAX(input->shape[1], 1)));
    else
        bags = STS_THEN(call, "sub",
                        STS_THEN(call, "bucketize", bags, sts_nn_arg(call, "offsets"),
                                 STS_FLAG(false), STS_FLAG(true)),
                        STS_INT(1));
    bags = STS_THEN(call, "masked_fill", bags,
                    STS_THEN(call, "eq", ids, STS_INT(get_padding_row(call))), STS_INT(n_bags));
    StsValue result =
        STS_THEN(call, "new_zeros", weight, STS_SIZES(n_bags + 1, weight.tensor->shape[1]));
    if (sts_nn_is(call, "mode", "sum"))
        result = STS_THEN(call, "index_add", result, STS_INT(0), bags, rows);
    else
        result = STS_THEN(
            call, "scatter_reduce", result, STS_INT(0),
            STS_THEN(call, "expand_as", STS_THEN(call, "unsqueeze", bags, STS_INT(1)), rows), rows,
            STS_STRING(sts_nn_is(call, "mode", "max") ? "amax" : "mean"), STS_FLAG(false));
    return STS_RETURN(call, "narrow_copy", result, STS_INT(0), STS_INT(0), STS_INT(n_bags));
}

static const StsOp ops[] = {
    {"embedding(Tensor input, Tensor weight, int? padding_idx=None, float? max_norm=None, "
     "float norm_type=2, bool scale_grad_by_freq=False, bool sparse=False) -> Tensor",
     .meta = embedding_meta, .kernel = embedding_kernel,
     .grad = STS_GRADIENT("EmbeddingBackward0", embedding_grad, "input"),
     .explain = STS_EXPLAIN_EMBEDDING, .flags = STS_NN_LAYER,
     .caption = N_("%s replaces each id by its row of the table.")},
    {"embedding_bag(Tensor input, Tensor weight, Tensor? offsets=None, float? max_norm=None, "
     "float norm_type=2, bool scale_grad_by_freq=False, str{sum|mean|max} mode='mean', bool "
     "sparse=False, "
     "Tensor? per_sample_weights=None, bool include_last_offset=False, int? padding_idx=None) -> "
     "Tensor",
     .compose = embedding_bag, .flags = STS_NN_LAYER,
     .caption = N_("%s looks up each bag of ids and merges its rows into one.")},
};

STS_NN_FAMILY(embedding, ops);
