/* Sorting, and looking values up in what is sorted. */
#include "engine/ops/numeric/sts-numeric-gradients.h"
#include "engine/ops/numeric/sts-reduction.h"
#include "engine/ops/sts-notation.h"

typedef struct {
    int dim;
    bool descending;
} Order;

static Order *plan_order(StsCall *call, int kinds, const char *descending) {
    Order *order = call->plan = sts_call_alloc(call, sizeof *order);
    order->descending = sts_call_get_flag(call, descending);
    return sts_call_get_dim(call, &order->dim) &&
                   sts_check_kind(call, call->args[0].tensor->dtype, kinds)
               ? order
               : NULL;
}

static gboolean add_results(StsCall *call, const StsLayout *layout) {
    return sts_call_new_result_strided(call, layout, call->args[0].tensor->dtype) &&
           sts_call_new_result_strided(call, layout, STS_INT64);
}

static gboolean sort_meta(StsCall *call) {
    StsLayout model, layout;
    sts_tensor_get_layout(call->args[0].tensor, &model);
    sts_layout_init_like(&layout, &model);
    return plan_order(call, STS_ORDERED, "descending") != NULL && add_results(call, &layout);
}

static gboolean topk_meta(StsCall *call) {
    const StsTensor *input = call->args[0].tensor;
    const int64_t k = call->args[1].scalar.integer;
    const Order *order = plan_order(call, STS_REALS, "largest");
    if (order == NULL)
        return FALSE;
    const int64_t size = sts_size_along(input, order->dim);
    if (k < 0 || k > size)
        return sts_fail_with_facts(
            &call->error, STS_ERROR_SIZE_MISMATCH, (StsErrorFacts){order->dim, {k, size}},
            _("topk() cannot take %lld from dim %d of the shape %s; k must be from 0 to %lld"),
            STS_LL(k), order->dim, sts_sizes_text(input->rank, input->shape).text, STS_LL(size));
    StsLayout layout;
    sts_tensor_get_layout(input, &layout);
    layout.shape[order->dim] = k;
    sts_layout_init(&layout, layout.rank, layout.shape);
    return add_results(call, &layout);
}

static gboolean sort_kernel(StsCall *call) {
    const Order *order = call->plan;
    return sts_call_get_backend(call)->sort(
        sts_tensor_operand(call->results.items[0]), sts_tensor_operand(call->results.items[1]),
        sts_tensor_operand(call->args[0].tensor), order->dim, order->descending, &call->error);
}

static gboolean argsort(StsCall *call) {
    StsValue both;
    return STS_DO_ALL(call, &both, "sort", call->args[0], call->args[1], call->args[2]) &&
           sts_call_return(call, both.tensors[1]);
}

static gboolean msort(StsCall *call) { return STS_RETURN(call, "sort", call->args[0], STS_INT(0)); }

typedef struct {
    StsTensor *sorted, *values;
    bool right;
} Search;

static gboolean plan_search(StsCall *call, StsTensor *sorted, StsValue values, bool right) {
    StsTensor *tensor =
        values.kind == STS_VALUE_TENSOR
            ? values.tensor
            : sts_call_constant(call, values.scalar, sts_dtype_for_kind(values.scalar.kind));
    if (tensor == NULL)
        return FALSE;
    if (sorted->rank != 1 &&
        (sorted->rank == 0 ||
         !sts_shape_equal(sorted->rank - 1, sorted->shape, tensor->rank - 1, tensor->shape)))
        return sts_call_fail(
            call, STS_ERROR_SIZE_MISMATCH,
            _("%s() needs a sorted sequence that is 1-d, or that matches the values "
              "in all dims but the last; it got %s and %s"),
            call->entry->name, sts_sizes_text(sorted->rank, sorted->shape).text,
            sts_sizes_text(tensor->rank, tensor->shape).text);
    StsPromotion promotion = {0};
    sts_promotion_add(&promotion, STS_TIER_DIMENSIONED, sorted->dtype);
    sts_promotion_add(&promotion, tensor->rank > 0 ? STS_TIER_DIMENSIONED : STS_TIER_ZERO_DIM,
                      tensor->dtype);
    const StsDtype dtype = sts_promotion_result(&promotion);

    Search *search = call->plan = sts_call_alloc(call, sizeof *search);
    *search = (Search){sts_call_convert(call, sorted, dtype), sts_call_convert(call, tensor, dtype),
                       right};
    return sts_check_kernel_exists(call, dtype, STS_REALS) &&
           sts_call_new_result(call, tensor->rank, tensor->shape,
                               sts_call_get_flag(call, "out_int32") ? STS_INT32 : STS_INT64);
}

static gboolean searchsorted_meta(StsCall *call) {
    const StsValue *side = sts_call_find_arg(call, "side"),
                   *sorter = sts_call_find_arg(call, "sorter");
    bool right = sts_call_get_flag(call, "right");
    if (!sts_value_is_none(side)) {
        if (right && g_str_equal(side->string, "left"))
            return sts_call_fail(call, STS_ERROR_INVALID, _("side='left' contradicts right=True"));
        right = g_str_equal(side->string, "right");
    }
    StsTensor *sorted = sts_value_is_none(sorter)
                            ? call->args[0].tensor
                            : STS_DO(call, "gather", call->args[0], STS_INT(-1), *sorter);
    return sorted != NULL && plan_search(call, sorted, call->args[1], right);
}

static gboolean bucketize_meta(StsCall *call) {
    return sts_check_rank(call, "boundaries", call->args[1].tensor, 1) &&
           plan_search(call, call->args[1].tensor, call->args[0], sts_call_get_flag(call, "right"));
}

static gboolean search_kernel(StsCall *call) {
    const Search *search = call->plan;
    StsTensor *values = search->values, *result = call->results.items[0];
    if (search->sorted->rank == 1) {
        values = STS_DO(call, "flatten", STS_TENSOR(values));
        result = STS_DO(call, "flatten", STS_TENSOR(result));
    }
    return result != NULL &&
           sts_call_get_backend(call)->search(
               sts_tensor_operand(result), sts_tensor_operand(search->sorted),
               sts_tensor_operand(values), values->rank - 1, search->right, &call->error);
}

#define SORTING " Dim dim=-1, bool descending=False, *, bool? stable=False)"
#define SEARCH(rule, ...)                                                                          \
    {                                                                                              \
        .meta = (rule), .kernel = search_kernel, .flags = STS_OP_OUT | STS_OP_NO_METHOD,           \
        .signature = __VA_ARGS__                                                                   \
    }

static const StsOp ops[] = {
    {"sort(Tensor input," SORTING STS_WITH_INDICES, .meta = sort_meta, .kernel = sort_kernel,
     .explain = STS_EXPLAIN_SORT, .flags = STS_OP_OUT,
     .grad = STS_GRADIENT(NULL, sts_grad_by_indices, "result1"),
     .caption = N_("%s orders the elements along an axis, and tells where each came from.")},
    {"argsort(Tensor input," SORTING " -> Tensor", .compose = argsort, .explain = STS_EXPLAIN_SORT,
     .caption = N_("%s gives the indices that would sort an axis.")},
    {"topk(Tensor input, int k, Dim dim=-1, bool largest=True, bool sorted=True)" STS_WITH_INDICES,
     .meta = topk_meta, .kernel = sort_kernel, .explain = STS_EXPLAIN_SORT, .flags = STS_OP_OUT,
     .grad = STS_GRADIENT(NULL, sts_grad_by_indices, "result1"),
     .caption = N_("%s takes the k largest or smallest elements along an axis.")},
    {"msort(Tensor input) -> Tensor", .compose = msort, .flags = STS_OP_OUT | STS_OP_NO_PALETTE,
     .caption = N_("%s orders the elements along the first axis.")},
    SEARCH(searchsorted_meta,
           "searchsorted(Tensor sorted_sequence, Operand input, *, bool out_int32=False, bool "
           "right=False, str{left|right}? side=None, Tensor? sorter=None) -> Tensor",
           .caption = N_("%s finds where each value would go in a sorted sequence.")),
    SEARCH(bucketize_meta,
           "bucketize(Operand input, Tensor boundaries, *, bool out_int32=False, bool right=False) "
           "-> Tensor",
           .caption = N_("%s finds between which boundaries each element lies.")),
};

STS_NUMERIC_FAMILY(sort, N_("Sort and count"), ops);
