/* The inner loops, which are built from the sources in vector/ once for each level of processor.
 *
 * The best level that the processor has is used, unless STS_CPU_LEVEL names a lower one. */
#pragma once

#include "engine/cpu/sts-cpu-rows.h"

#define STS_CPU_LEVEL_VARIABLE "STS_CPU_LEVEL"

/* A product of @rows by @inner and @inner by @columns matrices. */
typedef struct {
    int64_t rows, inner, columns;
} StsCpuProduct;

typedef struct {
    const void *data;
    int64_t row_stride, stride; /* in elements */
} StsCpuMatrix;

/* out = scale * a * b, or with `adds` that much more than it was. An element's value depends on
 * its own row and column alone, so the result is the same however it is cut up. */
typedef struct {
    StsCpuProduct sizes;
    void *out;
    int64_t out_row_stride;
    StsCpuMatrix a, b;
    double scale;
    bool adds;
} StsCpuMultiplication;

#define STS_CPU_PRODUCT_ROOM (396 << 10)
/* @room: STS_CPU_PRODUCT_ROOM bytes from sts_cpu_allocate_scratch(). */
typedef void (*StsCpuMultiply)(const StsCpuMultiplication *job, void *room);

/* What a normalisation does to each element: (x - centre) * scale. */
typedef struct {
    float centre, scale;
} StsCpuStandard;

/* Packed rows, whose columns are normalised each by itself. */
typedef struct {
    const float *x;
    int64_t rows, width;
    const float *centres;
} StsCpuColumns;

/* For each column: (x - centre) * slope + offset + grad * gain. Without @slopes, only the last term
 * is left, and without a gradient only the others. */
typedef struct {
    const float *slopes, *offsets, *gains;
} StsCpuColumnMap;

/* A run of a row of a convolution's columns: @gap places on padding, then @length on the image,
 * from the element @source of a channel on. */
typedef struct {
    int64_t gap, length, source;
} StsCpuSegment;

/* A window whose taps are @distances ahead of its place. */
typedef struct {
    const float *weights;
    const int64_t *distances;
    int64_t count;
    float bias;
} StsCpuTaps;

/* The most floats that a vector holds at any level. */
#define STS_CPU_MAX_LANES 16

/* The pieces of fused layers, on packed floats. An output may be the input. */
typedef struct {
    double (*sum)(const float *x, int64_t count);
    double (*dot)(const float *x, const float *y, int64_t count);
    double (*sum_squares)(const float *x, int64_t count, float centre);
    /* Passes over NaN. Returns: -infinity if there is nothing else. */
    float (*largest)(const float *x, int64_t count);
    /* exp(x - centre). Returns: the sum of that. */
    double (*exponentiate)(float *out, const float *x, int64_t count, float centre);
    /* (pull - centre) * weights, in place. */
    void (*weigh)(float *pull, const float *weights, int64_t count, float centre);
    /* The standardised x, plus @shift. */
    void (*shift)(float *out, const float *x, int64_t count, StsCpuStandard standard, float shift);
    /* The standardised x, times @weight plus @bias, either of which may be NULL. */
    void (*normalise)(float *out, const float *x, int64_t count, StsCpuStandard standard,
                      const float *weight, const float *bias);
    /* With pull = grad * weight (nullable), adds to @sums that of the pull, and that of the pull
     * times the standardised x. */
    void (*sum_pull)(double sums[2], const float *grad, const float *x, int64_t count,
                     StsCpuStandard standard, const float *weight);
    /* Adds the gradients of a weight and a bias that have an element for each of x. */
    void (*add_affine_grads)(float *to_weight, float *to_bias, const float *grad, const float *x,
                             int64_t count, StsCpuStandard standard);
    /* (grad * weight * gain - means[0] - standardised x * means[1]) * standard.scale */
    void (*pull_back)(float *out, const float *grad, const float *x, int64_t count,
                      StsCpuStandard standard, const float *weight, float gain,
                      const float means[2]);
    /* Each column's mean, and the sums of its distances from that and of their squares. Reads no
     * centres. */
    void (*measure_columns)(float *means, float *rests, float *squares, StsCpuColumns columns);
    /* Each column's sums of @grad, and of @grad times x - centre. */
    void (*sum_column_pulls)(float *pulls, float *leverages, const float *grad,
                             StsCpuColumns columns);
    void (*map_columns)(float *out, const float *grad, StsCpuColumns columns, StsCpuColumnMap map);
    /* Writes a row from a channel whose elements are @stride apart along a segment. It may spoil
     * up to STS_CPU_MAX_LANES floats after the row. */
    void (*unfold)(float *row, const float *channel, const StsCpuSegment *segments,
                   int64_t n_segments, int64_t stride);
    /* The reverse, which adds to the channel. */
    void (*fold)(const float *row, float *channel, const StsCpuSegment *segments,
                 int64_t n_segments, int64_t stride);
    /* The weighted sum of the window at each of @count places of @x, which @out is apart from. */
    void (*add_taps)(float *out, const float *x, int64_t count, StsCpuTaps taps);
} StsCpuFloatLoops;

typedef struct {
    const char *name;
    const StsCpuLoops *loops[STS_N_DTYPES]; /* for the working dtypes */
    const StsCpuFloatLoops *floats;
    StsCpuCast (*find_cast)(StsDtype to, StsDtype from);
    /* Copies between planes of one dtype, which are not empty. */
    void (*move)(StsCpuPlane to, StsCpuPlane from, StsCpuExtent extent);
    StsCpuMultiply multiply_f32, multiply_f64;
    double blas_from; /* the multiplications in a product from which OpenBLAS is preferred */
} StsCpuLevel;

extern const StsCpuLevel *sts_cpu_level;

/* Returns: (nullable): a level that this build and this processor have; 0 is the lowest. */
const StsCpuLevel *sts_cpu_level_get(int number);
/* Returns: the level called @name (nullable) if there is one, otherwise the highest. */
const StsCpuLevel *sts_cpu_level_find(const char *name);

#define STS_CPU_DECLARE_LEVEL(level)                                                               \
    extern const StsCpuLoops sts_loops_u8_##level, sts_loops_i32_##level, sts_loops_i64_##level,   \
        sts_loops_f32_##level, sts_loops_f64_##level;                                              \
    extern const StsCpuFloatLoops sts_float_loops_##level;                                         \
    StsCpuCast sts_find_cast_##level(StsDtype to, StsDtype from);                                  \
    void sts_move_##level(StsCpuPlane to, StsCpuPlane from, StsCpuExtent extent);                  \
    void sts_multiply_f32_##level(const StsCpuMultiplication *job, void *room);                    \
    void sts_multiply_f64_##level(const StsCpuMultiplication *job, void *room)

STS_CPU_DECLARE_LEVEL(portable);
STS_CPU_DECLARE_LEVEL(avx2);
STS_CPU_DECLARE_LEVEL(avx512);
extern const StsCpuLoops sts_loops_c128;

/* The build defines STS_LEVEL for the files in vector/, and STS_NARROW_LEVEL as the level that
 * serves it with loops that gain nothing from vectors wider than 32 bytes. */
#define STS_PASTE_LEVEL(name, level) name##_##level
#define STS_WITH_LEVEL(name, level) STS_PASTE_LEVEL(name, level)
#define STS_AT_LEVEL(name) STS_WITH_LEVEL(name, STS_LEVEL)
