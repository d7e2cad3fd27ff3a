/* What the ops of torch.linalg share. Like the functions of sts-call.h, these do nothing once the
 * call has an error, and the call holds what they return. */
#pragma once

#include "engine/ops/numeric/sts-numeric.h"
#include "engine/tensor/sts-backend-linalg.h"

static inline int64_t sts_count_rows(const StsTensor *a) { return a->shape[a->rank - 2]; }
static inline int64_t sts_count_columns(const StsTensor *a) { return a->shape[a->rank - 1]; }
static inline int64_t sts_shorter_side(const StsTensor *a) {
    return MIN(sts_count_rows(a), sts_count_columns(a));
}

/* The argument at @place is a batch of matrices that LAPACK can take. */
gboolean sts_check_matrices(StsCall *call, int place);
/* The same, and they are square. */
gboolean sts_check_square(StsCall *call, int place);
/* The shape rule of AX = B, or unless @left of XA = B. @batch gets the dims that both share. */
gboolean sts_check_system(StsCall *call, const StsTensor *a, const StsTensor *b, bool left,
                          StsLayout *batch);
/* Whether B is a vector, or one for each matrix of A, rather than matrices. */
bool sts_is_vectors_for(const StsTensor *b, const StsTensor *a);

/* The shape of @a without its last two dims. */
StsLayout sts_get_batch(const StsTensor *a);
/* Uninitialised: for each element of @batch, a matrix stored by columns, a vector or an int32. */
StsTensor *sts_new_matrices(StsCall *call, const StsLayout *batch, int64_t rows, int64_t columns,
                            StsDtype dtype);
StsTensor *sts_new_vectors(StsCall *call, const StsLayout *batch, int64_t length, StsDtype dtype);
StsTensor *sts_new_infos(StsCall *call, const StsLayout *batch);
/* A copy of @a that is stored by columns. */
StsTensor *sts_copy_by_columns(StsCall *call, StsTensor *a);
/* For reading: @a broadcast to @batch and stored by columns, which may take a copy. */
StsTensor *sts_pack_by_columns(StsCall *call, StsTensor *a, const StsLayout *batch);
/* @count rows or columns of @a from @start on. */
StsValue sts_take_rows(StsCall *call, StsValue a, int64_t start, int64_t count);
StsValue sts_take_columns(StsCall *call, StsValue a, int64_t start, int64_t count);
StsValue sts_get_diagonal(StsCall *call, StsValue a);
/* A⁻¹B, or unless @left BA⁻¹, for the triangle @a. */
StsValue sts_divide_by_triangle(StsCall *call, StsValue a, StsValue b, bool upper, bool left);
/* An identity matrix of the dtype of @model. */
StsValue sts_identity(StsCall *call, int64_t size, const StsTensor *model);

/* The gradient of A, given X and the gradient of B, where AX = B or, unless @left, XA = B. */
StsValue sts_system_gradient(StsCall *call, StsValue x, StsValue b_grad, bool left);
/* The Hermitian matrix that has the lower triangle of @a, but for imaginary parts on the diagonal.
 */
StsValue sts_mirror_lower(StsCall *call, StsValue a);
/* For each vector, the matrix of values[column] - values[row], with 1 on its diagonal. */
StsValue sts_tabulate_gaps(StsCall *call, StsValue values);

/* Waits for @infos, and fails with STS_ERROR_LINALG if one is not 0. */
typedef enum { STS_SINGULAR, STS_NOT_POSITIVE, STS_NOT_CONVERGED } StsFlaw;
gboolean sts_check_infos(StsCall *call, StsTensor *infos, StsFlaw flaw);

/* The same, if the op's `check_errors` is true. */
gboolean sts_check_infos_if_asked(StsCall *call, StsTensor *infos, StsFlaw flaw);

/* Adds the first @count of a list to the results. */
gboolean sts_return_first(StsCall *call, StsValue list, int count);
/* An estimate: the cube that every factorisation of the first argument costs a multiple of. */
double sts_count_factoring_flops(const StsCall *call);

#define STS_SITE_TENSORS 5

/* Where one primitive runs: on the call's device or, if its back end lacks that one, on copies in
 * main memory, whose transfers show in the recording. */
typedef struct {
    StsCall *call;
    const StsLinalgBackend *backend;
    int n_written;
    StsTensor *originals[STS_SITE_TENSORS], *used[STS_SITE_TENSORS];
} StsSite;

/* @tensors: packed as the primitive needs them, or NULL; those that it writes to come first.
 * Returns: whether there is work to do: no error, and elements in the first tensor. */
bool sts_site_open(StsSite *self, StsCall *call, size_t primitive_offset, int n_written,
                   StsTensor *const tensors[STS_SITE_TENSORS]);
/* The tensor at @place among them. */
void *sts_site_data(const StsSite *self, int place);
StsMatrices sts_site_matrices(const StsSite *self, int place);
/* Brings the copies back. */
gboolean sts_site_close(StsSite *self);

#define STS_SITE_OPEN(self, call, primitive, n_written, ...)                                       \
    sts_site_open((self), (call), offsetof(StsLinalgBackend, primitive), (n_written),              \
                  (StsTensor *[STS_SITE_TENSORS]){__VA_ARGS__})
#define STS_SITE_RUN(self, primitive, ...)                                                         \
    ((self)->backend->primitive(__VA_ARGS__, &(self)->call->error) && sts_site_close(self))

#define STS_LINALG_FLAGS (STS_OP_OUT | STS_OP_NO_FUNCTION | STS_OP_NO_METHOD | STS_OP_NO_PALETTE)
/* Rows of torch.linalg; their names get the prefix. LAPACK has no half types, so autocast widens
 * the arguments of the second kind. */
#define STS_LINALG_COMPOSED(...)                                                                   \
    { .flags = STS_LINALG_FLAGS, .signature = "linalg_" __VA_ARGS__ }
#define STS_LINALG(...)                                                                            \
    { .flags = STS_LINALG_FLAGS | STS_OP_AUTOCAST_FLOAT32_CPU, .signature = "linalg_" __VA_ARGS__ }
/* Calls the op that the row's data names, with the same arguments, and gives all its results. */
gboolean sts_forward_call(StsCall *call);

#define STS_LINALG_FAMILY(name, ops) STS_NUMERIC_FAMILY(name, N_("Linear algebra"), ops)

extern const StsOpFamily sts_norm_family, sts_lu_family, sts_solve_family, sts_determinant_family,
    sts_cholesky_family, sts_qr_family, sts_svd_family, sts_rank_family, sts_eigen_family,
    sts_chain_family;
