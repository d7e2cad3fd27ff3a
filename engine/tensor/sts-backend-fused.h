/* Whole layers that a back end may provide, because it can keep their intermediate values in a
 * cache. They serve the usual case, float32 data in the usual order; every other case, and every
 * back end without them, is composed of the primitives in engine/ops/nn/kernels.
 *
 * All pointers are device addresses, aligned for a float. No size is 0. */
#pragma once

#include "engine/tensor/sts-backend.h"

/* Data is contiguous, as (samples, groups, channels of a group, places). */
typedef struct {
    int64_t samples, groups, channels, places;
    bool spans_batch; /* a statistic is of one group of every sample, rather than of one sample */
    bool is_given;    /* `mean` and `variance` are read, and do not depend on the input */
    double eps;
    /* The data is (samples, places, groups) instead. Such a norm spans the batch, and has a mean
     * and one channel to a group. */
    bool is_interleaved;
    const float *input;
    const float *weight, *bias; /* (nullable): one for each channel */
    /* One for each statistic. Without a mean nothing is taken away. The gradient needs no
     * variance. */
    float *mean, *variance, *inverse_deviation;
} StsFusedNorm;

/* An array of (batch, heads, length, features); strides are in elements, and the last is 1. */
typedef struct {
    float *data;
    int64_t batch_stride, head_stride, row_stride;
} StsFusedHeads;

typedef struct {
    int64_t batch, heads, key_heads; /* `key_heads` divides `heads` */
    int64_t n_queries, n_keys, width, value_width;
    StsFusedHeads query, key, value, output;
    StsFusedHeads mask; /* added to the scores, unless its data is NULL */
    float *logsumexp;   /* contiguous (batch, heads, queries) */
    bool is_causal;
    float scale;
} StsFusedAttention;

#define STS_FUSED_AXES 3

typedef struct {
    int64_t size, count; /* of the image, and of the grid that the window moves over */
    int64_t kernel, stride, dilation, before;
} StsFusedAxis;

/* All contiguous: the image (samples, groups, image channels, sizes), the grid (samples, groups,
 * grid channels, counts) and the weight (groups, grid channels, image channels, kernels). */
typedef struct {
    int64_t samples, groups, image_channels, grid_channels;
    StsFusedAxis axes[STS_FUSED_AXES];
    float *image, *weight, *grid;
    const float *bias; /* (nullable): for the channels of the grid or the image that is made */
} StsFusedConvolution;

struct StsFusedBackend {
    gboolean (*norm)(const StsFusedNorm *norm, float *output, GError **error);
    /* Each of the three gradients may be NULL. */
    gboolean (*norm_backward)(const StsFusedNorm *norm, const float *grad, float *to_input,
                              float *to_weight, float *to_bias, GError **error);

    /* Fills `output` and `logsumexp`. A query that may see no key gives zeros. */
    gboolean (*attention)(const StsFusedAttention *attention, GError **error);
    /* @results: the gradients of query, key and value. */
    gboolean (*attention_backward)(const StsFusedAttention *attention, StsFusedHeads grad,
                                   const StsFusedHeads results[3], GError **error);

    /* Each makes one of the three arrays from the other two. */
    gboolean (*make_grid)(const StsFusedConvolution *convolution, GError **error);
    gboolean (*make_image)(const StsFusedConvolution *convolution, GError **error);
    gboolean (*make_weight)(const StsFusedConvolution *convolution, GError **error);
};
