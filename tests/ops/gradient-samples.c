#include "tests/ops/gradient-samples.h"

#include <glib.h>

// clang-format off

const char gradient_rows_left_out[] =
    /* As in PyTorch, the backward pass fails or passes zeros. */
    " floor_divide heaviside nextafter normal bernoulli bernoulli_ poisson resize_ resize_as_ set_"
    /* Rounding is flat, so the gradient that passes is not its slope. */
    " fake_quantize_per_tensor_affine fake_quantize_per_channel_affine"
    /* They take or give sparse tensors, whose gradients tests/oracle/cases/sparse.py checks. */
    " to_sparse to_sparse_coo to_sparse_csr to_sparse_csc to_dense coalesce sparse_mask values"
    " sparse_coo_tensor sparse_csr_tensor sparse_csc_tensor sparse_values sparse_with_values"
    " sparse_sum sparse_softmax sparse_log_softmax"
    /* They take only integers, or need a GPU. */
    " bitwise_not one_hot unravel_index cuda ";
const char gradient_rows_with_free_phase[] = " linalg_svd svd linalg_eigh linalg_eig ";
const char gradient_rows_of_first_order[] = " ";

#define RESHAPES "(2,3,2) [4,3]", "(1,1) []"
#define SCATTERS "(3,4) 1 (3,2)i4 (3,2)", "(3,4) 0 (2,2)i3 (3,4)"
#define REDUCTIONS(start) \
    start " 'prod'", start " 'mean'", start " 'amax'", start " 'prod' include_self=False", \
    start " 'mean' include_self=False", start " 'amin' include_self=False"
#define RECURRENT(state, rows) \
    "(3,1,3) " state " {(" rows ",3);(" rows ",2)} False 1 0.0 False False False", \
    "(2,3) (2)n1 " state " {(" rows ",3);(" rows ",2)} False 1 0.0 False False"
#define SQUARES "(3,3)d", "(2,2,2)d"
#define MATRICES "(3,3)", "(4,2)", "(2,2,4)"
#define SYSTEMS "(3,3)d (3,2)", "(2,3,3)d (3)", "(2,3,3)d (2,3)", "(3,3)d (2,4,3) left=False"
#define NORMS "(3,4) 2", "(3,4) -2", "(3,4) 1", "(3,4) inf", "(3,4) 'fro'", "(3,4) 'nuc'"

static const struct {
    const char *names;
    const char *samples[14];
} table[] = {
    {"sparse_mm spmm", {"(2,3) (3,4)"}},
    {"sparse_addmm", {"(2,4) (2,3) (3,4)"}},
    {"view reshape", {RESHAPES}},
    {"view_as reshape_as", {"(2,3) (3,2)k"}},
    {"expand broadcast_to", {"(3,1) [2,3,4]"}},
    {"expand_as", {"(3,1) (2,3,4)k"}},
    {"unflatten", {"(2,6) 1 [2,3]"}},
    {"sum_to_size", {"(2,3,4) [3,1]"}},
    {"permute", {"(2,3,4) [2,0,-2]"}},
    {"split", {"(5,2) 2", "(2,5) [1,4] 1"}},
    {"comm_scatter", {"(5,2) [-1,-1]", "(2,5) [-1,-1] [1,4] 1"}},
    {"comm_gather", {"{(2,3);(1,3)}", "{(2,1);(2,3)} -1"}},
    {"comm_broadcast", {"(2,3) [-1,-1,-1]"}},
    {"comm_reduce_add", {"{(2,3);(2,3)}"}},
    {"split_with_sizes", {"(2,5) [1,4] 1"}},
    {"tensor_split", {"(5,2) 2", "(2,5) [3,1] 1", "(5) (2)i5"}},
    {"vsplit hsplit dsplit", {"(2,4,2) 2", "(3,3,3) [1]"}},
    {"unfold", {"(2,5) 1 3 1", "(6,2) 0 2 3", "() 0 1 1", "(2,3,4) [2] padding=[1,0]"}},
    {"as_strided", {"(3,4) [2,2] [1,1] 1", "(6) [2,3] [3,1]", "(4) [3,2] [0,2]"}},
    {"view_as_complex", {"(3,2)"}},
    {"getitem", {"(3,4) <1>", "(3,4) <1:;None;-1>", "(3,4) <...>", "(3,4) <(5)i3>", "(3,4) <(3,4)b>",
                 "(2,3,4) <(2,1)i2;:;(3)i4>", "(3,4) <1;(6)i4>", "(3) <True>", "(3,2) <()i3>"}},
    {"setitem", {"(3,4) <1> (4)", "(3,4) <:;1:> (1,3,1)", "(3,4) <(2)u3> (2,4)", "(3,4) <(3,4)b> ()",
                 "(3,4) <(3)b;1:> 2"}},
    {"getitem_backward", {"(3,4) <(5)i3> (5,4)"}},
    {"index_put", {"(3,4) {(2)u3} (4)", "(3,4) {(6)i3;(6)i4} (6) True"}},
    {"gather", {"(3,4) 1 (2,6)i4", "(3,4) 0 (1,4)i3"}},
    {"take_along_dim", {"(3,4) (3,2)i4 1"}},
    {"index_select", {"(3,4) 1 (6)i4", "(3,4) 0 ()i3"}},
    {"scatter", {"(3,4) 1 (1,3)u4 (2,4)", "(3,4) 0 (2,2)i3 1.5", "(3,4) 1 (3,2)i4 (3,2) reduce='add'",
                 "(3,4) 1 (3,5)i4 (3,5) reduce='multiply'"}},
    {"scatter_add", {SCATTERS}},
    {"scatter_reduce", {REDUCTIONS("(3,4) 1 (2,4)i4 (3,4)"), "(3) 0 (4)i3 (4) 'sum' include_self=False"}},
    {"index_reduce", {REDUCTIONS("(3,4) 1 (4)i4 (3,4)")}},
    {"index_add", {"(3,4) 1 (5)i4 (3,5) alpha=2.5"}},
    {"index_copy", {"(3,4) 0 (2)u3 (2,4)"}},
    {"index_fill", {"(3,4) 1 (5)i3 ()", "(3,4) 0 (1)i3 2"}},
    {"put", {"(2,3) (3)u6 (3)", "(2,3) (8)i6 (8) True"}},
    {"masked_fill", {"(2,3) (3)b ()", "(2,3) (2,3)b 2"}},
    {"masked_scatter", {"(2,3) (2,3)b (7)"}},
    {"select_scatter", {"(2,3) (2) 1 1"}},
    {"diagonal_scatter", {"(3,3) (2) 1"}},
    {"slice_scatter", {"(2,5) (2,2) 1 1 None 2"}},
    {"cat", {"{(2,3);(0);(2,1);(2,2)k} -1", "{(2);(3)}"}},
    {"stack", {"{(2,3);(2,3)} -1", "{(2);(2)k;(2)}"}},
    {"pad", {"(2,3) [1,-1,0,2] value=2.0", "(2,4) [2,1] 'reflect'", "(1,2,3) [1,2,1,0] 'replicate'",
             "(2,4) [2,1] 'circular'"}},
    {"repeat", {"(2,3) [2,1,3]", "(2) [0]"}},
    {"repeat_interleave", {"(2,3) 2 1", "(2,3) (3)i3 1", "(3)i3"}},
    {"rot90", {"(2,3) 1", "(2,3,2) -2 [0,2]"}},
    {"pixel_shuffle", {"(1,4,2,3) 2"}},
    {"pixel_unshuffle", {"(1,2,4) 2"}},
    {"fill_ fill", {"(2,3) ()", "(2,3) 2"}},
    {"bincount", {"(5)i3 (5)"}},
    {"quantile nanquantile", {"(3,4) 0.3 1", "(6) (2)"}},

    {"matmul linalg_matmul", {"(2,3) (3,4)", "(3) (3)", "(2,3) (3)", "(3) (3,2)", "(2,2,3) (3,4)",
                              "(2,3) (2,3,4)", "(2,1,2,3) (3,3,2)", "(3) (2,3,4)", "(2,2,3) (3)"}},
    {"mm", {"(2,3) (3,4)"}},
    {"bmm", {"(2,2,3) (2,3,4)"}},
    {"mv", {"(2,3) (3)"}},
    {"dot vdot", {"(3) (3)"}},
    {"addmm", {"(4) (2,3) (3,4) beta=0.5 alpha=2", "(2,4) (2,3) (3,4)"}},
    {"addmv", {"(2) (2,3) (3) beta=0.5 alpha=2"}},
    {"addr", {"(2,3) (2) (3) beta=0.5 alpha=2"}},
    {"baddbmm addbmm", {"(2,4) (3,2,3) (3,3,4) beta=0.5 alpha=2"}},
    {"tensordot", {"(2,3,4) (3,4,2) 2", "(2,3) (3,2) [0] [1]"}},
    {"cross linalg_cross", {"(2,3) (1,3) dim=1"}},
    {"cdist", {"(2,3) (4,3)", "(2,2,3) (4,3) 1.0"}},
    {"einsum", {"'ij,jk->ki' {(2,3);(3,4)}", "'ii->i' {(3,3)}", "'bij,j,bk' {(2,3,4);(4);(2,2)}",
                "'ij->j' {(2,3)}"}},
    {"linalg_multi_dot", {"{(2,3);(3,4);(4)}"}},
    {"norm linalg_vector_norm", {"(3,4) 2 1", "(3,4) 1", "(3,4) 3.0 [0,1] True", "(3,4) inf 0",
                                 "(3,4) -inf", "(3,4) 0.5 1", "(3,4) 0", "(3,4) 'fro'", "(3,4) 'nuc'"}},
    {"linalg_norm linalg_matrix_norm", {NORMS}},
    {"linalg_cond", {"(3,3)d", "(3,3)d 1", "(3,3)d 'fro'"}},

    {"inverse linalg_inv linalg_inv_ex det linalg_det slogdet linalg_slogdet logdet linalg_eig "
     "linalg_eigvals matrix_exp linalg_matrix_exp", {SQUARES, "(3,3)"}},
    {"matrix_power linalg_matrix_power", {"(2,3,3) 5", "(3,3)d -2"}},
    {"linalg_solve linalg_solve_ex", {SYSTEMS}},
    {"linalg_solve_triangular", {"(3,3)d (2,3,2) upper=True",
                                 "(3,3)d (2,3) upper=False left=False unitriangular=True"}},
    {"linalg_lu linalg_lu_factor linalg_lu_factor_ex linalg_qr qr linalg_svdvals svd pinverse",
     {MATRICES}},
    {"linalg_pinv", {MATRICES, "(4,2) 0.00001"}},
    {"linalg_svd", {"(3,3)", "(4,2) False", "(2,2,4) False"}},
    {"linalg_lu_solve", {"(3,3)d (3)p (2,3,2)", "(3,3)d (3)p (3,2) adjoint=True",
                         "(3,3)d (3)p (2,3) left=False", "(3,3)d (3)p (2,3) left=False adjoint=True"}},
    {"lu_unpack", {"(3,4) (3)p"}},
    {"cholesky linalg_cholesky linalg_cholesky_ex", {"(3,3)h", "(2,3,3)h upper=True"}},
    {"cholesky_solve", {"(3,2) (3,3)d", "(3,2) (3,3)d True"}},
    {"cholesky_inverse", {"(3,3)d", "(3,3)d True"}},
    {"linalg_eigh linalg_eigvalsh", {"(3,3)h", "(2,3,3)h 'U'"}},
    {"linalg_lstsq", {"(4,2) (4,3)", "(2,4) (2)", "(4,2) (4) driver='gels'"}},
    {"linear", {"(2,3) (4,3) (4)", "(2,2,3) (2,3)", "(3) (3)"}},
    {"bilinear", {"(2,3) (2,2) (2,3,2) (2)"}},
    {"conv1d", {"(2,4,6) (2,2,3) (2) [2] [1] [1] 2", "(2,5) (2,2,2) None [1] 'same'"}},
    {"conv2d", {"(2,2,4,5) (3,2,2,2) (3) [1,2] [1,0] [2,1]", "(2,3,3) (1,2,2,3) (1) [1] 'same'"}},
    {"conv3d", {"(1,2,3,3,3) (2,1,2,2,1) (2) groups=2", "(1,2,2,2) (1,1,2,1,2) None [1] 'same'"}},
    {"conv_transpose1d", {"(2,2,3) (2,2,3) (4) [2] [1] [1] 2"}},
    {"conv_transpose2d", {"(2,2,3) (2,1,2,2) (1) [1,2] dilation=[2]"}},
    {"conv_transpose3d", {"(1,1,2,2,2) (1,2,2,1,2)"}},
    {"convolution_product", {"(2,2,5) None (2,3,4) [3,2,2] [1] [0] [1] 1"}},
    {"fold", {"(4,6) [3,4] [2]"}},
    {"max_pool1d avg_pool1d adaptive_max_pool1d adaptive_avg_pool1d", {"(2,2,5) [2]"}},
    {"max_pool2d avg_pool2d adaptive_max_pool2d adaptive_avg_pool2d", {"(2,3,5) [2]"}},
    {"max_pool3d avg_pool3d adaptive_max_pool3d adaptive_avg_pool3d", {"(1,3,2,4) [2]"}},
    {"avg_pool_backward", {"(2,3) [3] [2] [1] count_include_pad=False size=[5]"}},
    {"lp_pool1d", {"(2,4) 2 [2]"}},
    {"lp_pool2d", {"(2,2,4) 2 [2]"}},
    {"lp_pool3d", {"(1,2,2,4) 2 [2]"}},
    {"max_unpool1d", {"(1,3) (1,3)u6 [2]"}},
    {"max_unpool2d", {"(1,1,2) (1,1,2)u8 [2]"}},
    {"max_unpool3d", {"(1,1,1,2) (1,1,1,2)u16 [2]"}},
    {"interpolate", {"(1,2,3) [5]", "(1,1,3,4) [5,3] mode='bicubic'"}},
    {"resample", {"(2,3,4) [4,2] 'linear' antialias=True", "(2,5) [3] 'area' is_backward=True"}},
    {"batch_norm", {"(4,2,2) None None (2) (2) True", "(3,2) (2)k (2)k (2) (2) eps=9.0"}},
    {"instance_norm", {"(2,2,4) None None (2) (2)"}},
    {"layer_norm", {"(2,2,3) [2,3] (2,3) (2,3)"}},
    {"group_norm", {"(2,4,2) 2 (4) (4)"}},
    {"rms_norm", {"(2,3) [3] (3)"}},
    {"embedding", {"(2,3)i4 (4,2)"}},
    {"embedding_bag", {"(2,3)i4 (4,2)", "(2,3)i4 (4,2) mode='sum' per_sample_weights=(2,3)"}},
    {"dropout dropout_ dropout1d dropout1d_ dropout2d dropout2d_ dropout3d dropout3d_ alpha_dropout "
     "alpha_dropout_ feature_alpha_dropout feature_alpha_dropout_ native_dropout",
     {"(3,4,2) 0.3 True"}},
    {"prelu", {"(2,3,2) (3)", "(3) (1)"}},
    {"glu softmin", {"(3,4) 1"}},
    {"gumbel_softmax", {"(2,3)"}},
    {"scaled_dot_product_attention fused_attention",
     {"(1,2,3,2) (1,1,4,2) (1,1,4,2) is_causal=True", "(1,2,2,3) (1,2,3,3) (1,2,3,3) (2,3)k",
      "(2,3) (4,3) (4,2) (2,4)"}},
    {"multi_head_attention_forward",
     {"(2,1,4) (3,1,4) (3,1,4) 4 2 (12,4) (12) None None False 0.0 (4,4) (4)"}},
    {"rnn_tanh rnn_relu", {RECURRENT("(1,1,2)", "2")}},
    {"gru", {RECURRENT("(1,1,2)", "6")}},
    {"lstm", {RECURRENT("{(1,1,2);(1,1,2)}", "8")}},
    {"rnn_tanh_cell rnn_relu_cell", {"(2,3) (2,2) (2,3) (2,2) (2) (2)"}},
    {"gru_cell", {"(2,3) (2,2) (6,3) (6,2) (6) (6)"}},
    {"lstm_cell", {"(2,3) {(2,2);(2,2)} (8,3) (8,2) (8) (8)"}},
    {"_pack_padded_sequence", {"(3,1,2) (1)n3 False"}},
    {"_pad_packed_sequence", {"(2,2) (2)n1 False 0 3"}},
    {"pad_sequence", {"{(2,2);(3,2)}"}},
    {"nll_loss cross_entropy", {"(4,3) (4)i3 (3)k 1", "(2,3,2) (2,2)i3 reduction='none'", "(2,3) (2,3)"}},
    {"mse_loss l1_loss smooth_l1_loss huber_loss soft_margin_loss multilabel_soft_margin_loss kl_div "
     "poisson_nll_loss pairwise_distance hinge_embedding_loss binary_cross_entropy "
     "binary_cross_entropy_with_logits", {"(2,3) (2,3)"}},
    {"margin_ranking_loss triplet_margin_loss gaussian_nll_loss", {"(2,3) (2,3) (2,3)"}},
    {"cosine_embedding_loss", {"(4,3) (4,3) (4)i2"}},
    {"multi_margin_loss", {"(2,3) (2)i3"}},
};

// clang-format on

const char *const *gradient_samples_lookup(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        g_auto(GStrv) names = g_strsplit(table[i].names, " ", -1);
        if (g_strv_contains((const char *const *)names, name))
            return table[i].samples;
    }
    return NULL;
}
