/* The members of the CPU's StsFusedBackend, which sts-backend-fused.h describes. Each cuts its work
 * into jobs by the sizes alone, so results do not depend on the number of threads. */
#pragma once

#include "engine/cpu/sts-cpu-level.h"
#include "engine/cpu/sts-cpu-pool.h"
#include "engine/tensor/sts-backend-fused.h"

extern const StsFusedBackend sts_cpu_fused;

gboolean sts_cpu_norm(const StsFusedNorm *norm, float *output, GError **error);
gboolean sts_cpu_norm_backward(const StsFusedNorm *norm, const float *grad, float *to_input,
                               float *to_weight, float *to_bias, GError **error);
gboolean sts_cpu_attention(const StsFusedAttention *attention, GError **error);
gboolean sts_cpu_attention_backward(const StsFusedAttention *attention, StsFusedHeads grad,
                                    const StsFusedHeads results[3], GError **error);
gboolean sts_cpu_make_grid(const StsFusedConvolution *convolution, GError **error);
gboolean sts_cpu_make_image(const StsFusedConvolution *convolution, GError **error);
gboolean sts_cpu_make_weight(const StsFusedConvolution *convolution, GError **error);

/* sts_cpu_norm() and its gradient, for interleaved data. */
gboolean sts_cpu_column_norm(const StsFusedNorm *norm, float *output, GError **error);
gboolean sts_cpu_column_norm_backward(const StsFusedNorm *norm, const float *grad, float *to_input,
                                      float *to_weight, float *to_bias, GError **error);

/* sts_cpu_make_grid() for one channel of the image to a group, if that channel fits a cache. */
bool sts_cpu_is_depthwise(const StsFusedConvolution *convolution);
gboolean sts_cpu_make_depthwise_grid(const StsFusedConvolution *convolution, GError **error);

/* One thread's memory, kept from one job to the next. */
typedef struct {
    void *room;   /* for StsCpuMultiply */
    void *own;    /* the bytes that were asked for, aligned for any vector */
    int64_t note; /* for a job to tell the next what it left there; -1 at first */
} StsCpuBench;

typedef void (*StsCpuJob)(const void *context, int64_t job, StsCpuBench *bench);

/* Shares out @n_jobs, of about @multiplications each, which need @own_bytes. */
gboolean sts_cpu_run_jobs(StsCpuJob run, const void *context, int64_t n_jobs,
                          double multiplications, int64_t own_bytes, GError **error);

static inline void sts_cpu_bench_multiply(const StsCpuBench *self, StsCpuMultiplication job) {
    sts_cpu_level->multiply_f32(&job, self->room);
}

static inline StsCpuMatrix sts_cpu_matrix_transposed(StsCpuMatrix matrix) {
    return (StsCpuMatrix){matrix.data, matrix.stride, matrix.row_stride};
}

/* @total += @part */
void sts_cpu_add_floats(float *total, const float *part, int64_t count);
