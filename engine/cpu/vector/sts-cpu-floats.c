/* The loops of StsCpuFloatLoops. */
#include <math.h>

#include "engine/cpu/vector/sts-vector.h"

/* A sum is kept in floats for this many elements, and in a double from one such block to the next.
 */
#define BLOCK 1024
#define STRANDS 4
#define TAP_STRANDS 8

typedef struct {
    float *out;
    const float *x, *y, *weight;
    StsCpuStandard standard;
} Inputs;

/* Gives the terms from @at on, of which the first @count are used. */
typedef Floats (*Terms)(const Inputs *in, int64_t at, int64_t count);

STS_INLINE float add_lanes(Floats values) {
    typedef float Four __attribute__((vector_size(16)));
    Four parts[LANES / 4];
    memcpy(parts, &values, sizeof parts);
    UNROLLED
    for (int part = 1; part < LANES / 4; part++)
        parts[0] += parts[part];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

STS_INLINE double add_up(Terms terms, const Inputs *in, int64_t count) {
    double total = 0;
    for (int64_t at = 0; at < count;) {
        const int64_t end = count - at > BLOCK ? at + BLOCK : count;
        Floats sums[STRANDS] = {0};
        for (; at + STRANDS * LANES <= end; at += STRANDS * LANES) {
            UNROLLED
            for (int strand = 0; strand < STRANDS; strand++)
                sums[strand] += terms(in, at + strand * LANES, LANES);
        }
        for (; at + LANES <= end; at += LANES)
            sums[0] += terms(in, at, LANES);
        if (at < end)
            sums[1] += (Floats)((Ints)terms(in, at, end - at) & first_lanes(end - at));
        total += add_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
        at = end;
    }
    return total;
}

STS_INLINE Floats plain(const Inputs *in, int64_t at, int64_t count) {
    return load(in->x + at, count);
}

STS_INLINE Floats centred(const Inputs *in, int64_t at, int64_t count) {
    return plain(in, at, count) - in->standard.centre;
}

STS_INLINE Floats product(const Inputs *in, int64_t at, int64_t count) {
    return plain(in, at, count) * load(in->y + at, count);
}

STS_INLINE Floats square(const Inputs *in, int64_t at, int64_t count) {
    const Floats distance = centred(in, at, count);
    return distance * distance;
}

STS_INLINE Floats stored_exponential(const Inputs *in, int64_t at, int64_t count) {
    const Floats values = exponential(centred(in, at, count));
    store(in->out + at, values, count);
    return values;
}

STS_INLINE Floats leverage(const Inputs *in, int64_t at, int64_t count) {
    return centred(in, at, count) * in->standard.scale * load(in->y + at, count);
}

STS_INLINE Floats weighted_leverage(const Inputs *in, int64_t at, int64_t count) {
    return leverage(in, at, count) * load(in->weight + at, count);
}

static double sum(const float *x, int64_t count) { return add_up(plain, &(Inputs){.x = x}, count); }

static double dot(const float *x, const float *y, int64_t count) {
    return add_up(product, &(Inputs){.x = x, .y = y}, count);
}

static double sum_squares(const float *x, int64_t count, float centre) {
    return add_up(square, &(Inputs){.x = x, .standard = {centre}}, count);
}

static double exponentiate(float *out, const float *x, int64_t count, float centre) {
    return add_up(stored_exponential, &(Inputs){out, x, .standard = {centre}}, count);
}

static void sum_pull(double sums[2], const float *grad, const float *x, int64_t count,
                     StsCpuStandard standard, const float *weight) {
    const Inputs in = {NULL, x, grad, weight, standard};
    sums[0] += weight != NULL ? dot(grad, weight, count) : sum(grad, count);
    sums[1] +=
        weight != NULL ? add_up(weighted_leverage, &in, count) : add_up(leverage, &in, count);
}

static float largest(const float *x, int64_t count) {
    const Floats nothing = splat(-INFINITY);
    Floats tops[2] = {nothing, nothing};
    int64_t at = 0;
    for (; at + 2 * LANES <= count; at += 2 * LANES) {
        tops[0] = larger(load(x + at, LANES), tops[0]);
        tops[1] = larger(load(x + at + LANES, LANES), tops[1]);
    }
    for (; at < count; at += LANES) {
        const int64_t rest = count - at < LANES ? count - at : LANES;
        tops[0] = larger(choose(first_lanes(rest), load(x + at, rest), nothing), tops[0]);
    }
    float lanes[LANES];
    store(lanes, larger(tops[0], tops[1]), LANES);
    UNROLLED
    for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLLED
        for (int lane = 0; lane < half; lane++)
            lanes[lane] = lanes[lane] > lanes[lane + half] ? lanes[lane] : lanes[lane + half];
    }
    return lanes[0];
}

#define EACH STS_CPU_INDEPENDENT for (int64_t i = 0; i < count; i++)
#define STANDARDISED ((x[i] - standard.centre) * standard.scale)

static void weigh(float *pull, const float *weights, int64_t count, float centre) {
    EACH pull[i] = (pull[i] - centre) * weights[i];
}

static void shift(float *out, const float *x, int64_t count, StsCpuStandard standard, float by) {
    EACH out[i] = STANDARDISED + by;
}

static void normalise(float *out, const float *x, int64_t count, StsCpuStandard standard,
                      const float *weight, const float *bias) {
    EACH out[i] =
        STANDARDISED * (weight != NULL ? weight[i] : 1) + (bias != NULL ? bias[i] : -0.0f);
}

static void add_affine_grads(float *to_weight, float *to_bias, const float *grad, const float *x,
                             int64_t count, StsCpuStandard standard) {
    EACH {
        to_weight[i] += grad[i] * STANDARDISED;
        to_bias[i] += grad[i];
    }
}

static void pull_back(float *out, const float *grad, const float *x, int64_t count,
                      StsCpuStandard standard, const float *weight, float gain,
                      const float means[2]) {
    const float offset = means[0], slope = means[1];
    EACH out[i] = (grad[i] * (weight != NULL ? weight[i] : gain) - offset - STANDARDISED * slope) *
                  standard.scale;
}

#define EACH_ROW for (int64_t at = 0; at < columns.rows * count; at += count)
#define CENTRED (columns.x[at + i] - columns.centres[i])

static void measure_columns(float *means, float *rests, float *squares, StsCpuColumns columns) {
    const int64_t count = columns.width;
    EACH means[i] = rests[i] = squares[i] = 0;
    EACH_ROW { EACH means[i] += columns.x[at + i]; }
    EACH means[i] /= (float)columns.rows;
    columns.centres = means;
    EACH_ROW {
        EACH {
            rests[i] += CENTRED;
            squares[i] += CENTRED * CENTRED;
        }
    }
}

static void sum_column_pulls(float *pulls, float *leverages, const float *grad,
                             StsCpuColumns columns) {
    const int64_t count = columns.width;
    EACH pulls[i] = leverages[i] = 0;
    EACH_ROW {
        EACH {
            pulls[i] += grad[at + i];
            leverages[i] += grad[at + i] * CENTRED;
        }
    }
}

static void map_columns(float *out, const float *grad, StsCpuColumns columns, StsCpuColumnMap map) {
    const int64_t count = columns.width;
    EACH_ROW {
        if (grad == NULL) {
            EACH out[at + i] = CENTRED * map.slopes[i] + map.offsets[i];
        } else if (map.slopes == NULL) {
            EACH out[at + i] = grad[at + i] * map.gains[i];
        } else {
            EACH out[at + i] =
                CENTRED * map.slopes[i] + map.offsets[i] + grad[at + i] * map.gains[i];
        }
    }
}

static void unfold(float *row, const float *channel, const StsCpuSegment *segments,
                   int64_t n_segments, int64_t stride) {
    for (const StsCpuSegment *run = segments; run < segments + n_segments; run++) {
        const int64_t gap = run->gap, count = run->length;
        const float *from = channel + run->source;
        for (int64_t at = 0; at < gap; at += LANES)
            store(row + at, splat(0), LANES);
        row += gap;
        if (stride == 1) {
            int64_t at = 0;
            for (; at + LANES <= count; at += LANES)
                store(row + at, load(from + at, LANES), LANES);
            if (at < count)
                store(row + at, load(from + at, count - at), LANES);
        } else if (stride == 2) {
            EACH row[i] = from[2 * i];
        } else {
            EACH row[i] = from[i * stride];
        }
        row += count;
    }
}

static void fold(const float *row, float *channel, const StsCpuSegment *segments,
                 int64_t n_segments, int64_t stride) {
    for (const StsCpuSegment *run = segments; run < segments + n_segments; run++) {
        const int64_t count = run->length;
        float *to = channel + run->source;
        row += run->gap;
        if (stride == 1) {
            EACH to[i] += row[i];
        } else {
            EACH to[i * stride] += row[i];
        }
        row += count;
    }
}

/* For @n_vectors, of which each has @count places. */
STS_INLINE void add_taps_at(float *out, const float *x, int n_vectors, int64_t count,
                            const StsCpuTaps *taps) {
    Floats sums[TAP_STRANDS];
    UNROLLED
    for (int i = 0; i < n_vectors; i++)
        sums[i] = splat(taps->bias);
    for (int64_t tap = 0; tap < taps->count; tap++) {
        const Floats weight = splat(taps->weights[tap]);
        const float *from = x + taps->distances[tap];
        UNROLLED
        for (int i = 0; i < n_vectors; i++)
            sums[i] = fma_f32(load(from + i * LANES, count), weight, sums[i]);
    }
    UNROLLED
    for (int i = 0; i < n_vectors; i++)
        store(out + i * LANES, sums[i], count);
}

static void add_taps(float *out, const float *x, int64_t count, StsCpuTaps taps) {
    int64_t at = 0;
    for (; at + TAP_STRANDS * LANES <= count; at += TAP_STRANDS * LANES)
        add_taps_at(out + at, x + at, TAP_STRANDS, LANES, &taps);
    for (; at + LANES <= count; at += LANES)
        add_taps_at(out + at, x + at, 1, LANES, &taps);
    if (at < count)
        add_taps_at(out + at, x + at, 1, count - at, &taps);
}

const StsCpuFloatLoops STS_AT_LEVEL(sts_float_loops) = {
    sum,
    dot,
    sum_squares,
    largest,
    exponentiate,
    weigh,
    shift,
    normalise,
    sum_pull,
    add_affine_grads,
    pull_back,
    measure_columns,
    sum_column_pulls,
    map_columns,
    unfold,
    fold,
    add_taps,
};
