/* Matrix products with a sparse operand. Their work grows with the entries, not with the cells. */
#include "engine/ops/numeric/sts-numeric-gradients.h"
#include "engine/ops/sparse/sts-entries.h"
#include "engine/ops/sts-call-private.h"

#define ZERO STS_INT(0)
#define ONE STS_INT(1)
/* Each entry scales a whole row of the dense operand; this many products are held at a time. */
#define PRODUCTS_AT_ONCE (1 << 20)

static const int64_t swapped[] = {1, 0};

static gboolean check_matrix(StsCall *call, const StsTensor *tensor) {
    if (!sts_tensor_is_sparse(tensor))
        return sts_need_dense(call, tensor);
    return (tensor->rank == 2 && sts_tensor_get_stored(tensor)->rank == 1) ||
           sts_call_fail(call, STS_ERROR_INVALID,
                         _("%s() takes a sparse tensor only as a matrix with two sparse dims, and "
                           "this one has the shape %s; call to_dense() on it first"),
                         call->entry->name, sts_sizes_text(tensor->rank, tensor->shape).text);
}

/* For unrecorded calls. */
static StsValue times_dense(StsCall *call, const StsEntries *entries, StsValue dense) {
    if (call->error != NULL)
        return dense;
    const int64_t width = dense.tensor->shape[1], count = sts_entries_count(entries);
    const StsValue wide = STS_DTYPE(sts_dtype_widen_half(dense.tensor->dtype));
    const StsValue product = OP("new_zeros", dense, STS_SIZES(entries->shape[0], width), wide);
    const int64_t step = call->has_values ? MAX(PRODUCTS_AT_ONCE / MAX(width, 1), 1) : count;
    for (int64_t first = 0; first < count && call->error == NULL; first += step) {
        const int n_held = call->held.count;
        const StsValue start = STS_INT(first), length = STS_INT(MIN(step, count - first));
        StsEntries some = *entries;
        some.indices = OP("narrow", entries->indices, ONE, start, length);
        const StsValue factors = OP("narrow", entries->values, ZERO, start, length);
        const StsValue rows = OP("index_select", dense, ZERO, sts_entries_along(call, &some, 1));
        STS_DO(call, "index_add_", product, ZERO, sts_entries_along(call, &some, 0),
               OP("mul_", OP("to", rows, wide), OP("unsqueeze", factors, ONE)));
        sts_call_release_held(call, n_held);
    }
    return OP("to", product, STS_DTYPE(dense.tensor->dtype));
}

/* Entry (i, k) of one meets every entry (k, j) of the other, and adds to cell (i, j). */
static StsTensor *times_sparse(StsCall *call, StsTensor *left, StsTensor *right) {
    const StsEntries a = sts_entries_of(call, left), b = sts_entries_of(call, right);
    StsValue in_a, in_b;
    sts_keys_join(call, sts_entries_along(call, &a, 1), sts_entries_along(call, &b, 0), &in_a,
                  &in_b);
    const StsEntries from_a = sts_entries_take(call, a, in_a);
    const StsEntries from_b = sts_entries_take(call, b, in_b);
    StsTensor *cells[] = {sts_entries_along(call, &from_a, 0).tensor,
                          sts_entries_along(call, &from_b, 1).tensor};
    const StsEntries products = {OP("stack", STS_TENSORS(2, cells)),
                                 TIMES(from_a.values, from_b.values),
                                 2,
                                 2,
                                 {left->shape[0], right->shape[1]}};
    const StsForm form = sts_sparse_get_form(left) == STS_FORM_COO ? STS_FORM_COO : STS_FORM_CSR;
    return sts_entries_build(call, sts_entries_coalesce(call, products), form);
}

/* The dense operand is seen as a matrix, whatever its rank, and the product gets @result's shape.
 */
static StsTensor *multiply(StsCall *call, StsTensor *a, StsTensor *b, const StsTensor *result) {
    if (sts_tensor_is_sparse(a) && sts_tensor_is_sparse(b))
        return times_sparse(call, a, b);
    StsValue product;
    if (sts_tensor_is_sparse(a)) {
        if (b->rank > 2) {
            sts_call_fail(call, STS_ERROR_INVALID,
                          _("%s() cannot stretch a sparse matrix over a batch; move the batch into "
                            "the columns of the dense operand, or call to_dense()"),
                          call->entry->name);
            return NULL;
        }
        const StsEntries entries = sts_entries_of(call, a);
        product = times_dense(call, &entries,
                              b->rank == 1 ? OP("unsqueeze", STS_TENSOR(b), ONE) : STS_TENSOR(b));
    } else {
        const StsEntries entries = sts_entries_permute(call, sts_entries_of(call, b), swapped);
        const StsValue rows = OP("reshape", STS_TENSOR(a),
                                 STS_SIZES(sts_shape_numel(a->rank - 1, a->shape), b->shape[0]));
        product = OP("t", times_dense(call, &entries, OP("contiguous", OP("t", rows))));
    }
    return STS_DO(call, "detach",
                  OP("view", OP("contiguous", product), STS_INTS(result->rank, result->shape)));
}

static gboolean product(StsCall *call) {
    StsTensor *a = ARG(0).tensor, *b = ARG(1).tensor;
    const StsTensor *result =
        check_matrix(call, a) && check_matrix(call, b) ? sts_call_check_as_dense(call) : NULL;
    return result != NULL && sts_call_return(call, multiply(call, a, b, result));
}

/* beta * input + alpha * (mat1 @ mat2), with the product made by the op @name. */
static gboolean add_product_by(StsCall *call, const char *name) {
    const StsValue scaled = TIMES(OP(name, ARG(1), ARG(2)), ARG(4));
    const StsScalar beta = ARG(3).scalar;
    /* With a beta of 0 the input is not read, so its NaNs do not spread. */
    if (beta.real == 0 && beta.imag == 0)
        return sts_call_return(call, scaled.tensor);
    if (call->error == NULL && sts_tensor_is_sparse(scaled.tensor))
        return STS_RETURN(call, "add", TIMES(ARG(0), ARG(3)), scaled);
    return STS_RETURN(call, "add", scaled, ARG(0), ARG(3));
}

static gboolean add_product(StsCall *call) {
    return sts_call_check_as_dense(call) != NULL && add_product_by(call, "matmul");
}

static gboolean linear(StsCall *call) {
    if (sts_call_check_as_dense(call) == NULL)
        return FALSE;
    const StsValue product = MATMUL(ARG(0), OP("t", ARG(1)));
    return sts_call_return(call,
                           (sts_value_is_none(&ARG(2)) ? product : PLUS(product, ARG(2))).tensor);
}

static gboolean batch_product(StsCall *call) {
    const StsTensor *result = sts_call_check_as_dense(call);
    if (result == NULL || !sts_need_dense(call, ARG(1).tensor))
        return FALSE;
    const int64_t count = result->shape[0];
    if (count == 0 || count > G_MAXINT)
        return sts_call_refuse_compound(call);
    StsTensor **products = sts_call_alloc(call, (size_t)count * sizeof(void *));
    for (int64_t i = 0; i < count && call->error == NULL; i++)
        products[i] = STS_DO(call, "sparse_mm", OP("select", ARG(0), ZERO, STS_INT(i)),
                             OP("select", ARG(1), ZERO, STS_INT(i)));
    return STS_RETURN(call, "stack", STS_TENSORS((int)count, products));
}

const StsCompoundForm sts_sparse_product_forms[] = {
    {"matmul mm mv", product, .keeps_gradient = true},
    {"addmm addmv", add_product},
    {"bmm", batch_product},
    {"linear", linear},
    {NULL},
};

static gboolean sparse_mm(StsCall *call) { return STS_RETURN(call, "mm", ARG(0), ARG(1)); }

static gboolean sparse_addmm(StsCall *call) {
    return add_product_by(call, "sparse_mm") &&
           sts_grad_rename(RESULT(0).tensor, "SparseAddmmBackward0");
}

/* Unlike mm, it gives a sparse operand a gradient only where that has entries. */
static StsTensor *sparse_mm_grad(StsCall *call, int param, StsTensor *grad) {
    if (!sts_tensor_is_sparse(ARG(param).tensor))
        return sts_matmul_gradient(call, ARG(0), ARG(1), GRAD, param == 1).tensor;
    StsTensor *pattern = sts_sparse_coalesce(call, sts_call_share_part(call, ARG(param).tensor));
    if (param == 1 || sts_tensor_is_sparse(ARG(1).tensor) || sts_tensor_is_sparse(grad))
        return STS_DO(call, "sparse_mask",
                      sts_matmul_gradient(call, ARG(0), ARG(1), GRAD, param == 1),
                      STS_TENSOR(pattern));
    const StsEntries entries = sts_entries_of(call, pattern);
    const StsValue terms =
        TIMES(OP("index_select", GRAD, ZERO, sts_entries_along(call, &entries, 0)),
              OP("index_select", CONJUGATE_OF(ARG(1)), ZERO, sts_entries_along(call, &entries, 1)));
    return sts_sparse_with_values(call, pattern, OP("sum", terms, ONE));
}

static double count_flops(const StsCall *call) {
    const StsTensor *a = ARG(call->schema->n_params > 2).tensor;
    return 2 * (double)RESULT(0).tensor->numel * (double)a->shape[1];
}

#define SKIPS_ZEROS N_("%s multiplies matrices, and does no work for the cells without an entry.")

static const StsOp ops[] = {
    STS_SPARSE_OP("sparse_mm(Tensor input, Tensor mat2) -> Tensor", sparse_mm, MATMUL,
                  STS_OP_HIDDEN, .flops = count_flops,
                  .grad = STS_GRADIENT("SparseAddmmBackward0", sparse_mm_grad, "0 1"),
                  .caption = SKIPS_ZEROS),
    STS_SPARSE_OP("spmm(Tensor input, Tensor mat2) -> Tensor", sparse_mm, MATMUL,
                  STS_OP_NO_METHOD | STS_OP_NO_PALETTE, .flops = count_flops,
                  .caption = SKIPS_ZEROS),
    STS_SPARSE_OP("sparse_addmm(Tensor input, Tensor mat1, Tensor mat2, *, Scalar beta=1, "
                  "Scalar alpha=1) -> Tensor",
                  sparse_addmm, MATMUL, STS_OP_HIDDEN, .flops = count_flops,
                  .caption = N_("%s adds a matrix product to a tensor.")),
};

const StsOpFamily sts_sparse_product_family = {N_("Sparse"), ops, G_N_ELEMENTS(ops)};
