/* Normalisation, a statistic at a time: its elements are read from memory once, and from a cache
 * for the other passes. A run is the elements of one group of one sample. */
#include "engine/cpu/fused/sts-cpu-fused.h"

#include <math.h>
#include <string.h>

#include "engine/cpu/sts-cpu-primitives.h"

/* The samples are cut into at most this many pieces, each with its own sums for weight and bias. */
#define MOST_PIECES 32
#define LEAST_PIECE_SAMPLES 4
#define PASSES 3

typedef struct {
    StsFusedNorm norm;
    const StsCpuFloatLoops *loops;
    int64_t length;     /* of a run */
    int64_t n_runs;     /* behind a statistic */
    int64_t run_stride; /* between them */
    float *output;      /* (nullable): the result, or the input's gradient */
    const float *grad;
    int64_t n_pieces;
    float *totals; /* (nullable): for each piece, the weight's gradient and then the bias's */
} Sweep;

static Sweep start_sweep(const StsFusedNorm *norm, float *output) {
    const int64_t length = norm->channels * norm->places;
    return (Sweep){*norm,
                   sts_cpu_level->floats,
                   length,
                   norm->spans_batch ? norm->samples : 1,
                   norm->groups * length,
                   output};
}

static const float *of_group(const Sweep *self, const float *parameter, int64_t group) {
    return parameter != NULL ? parameter + group * self->norm.channels : NULL;
}

static StsCpuStandard get_standard(const Sweep *self, int64_t statistic) {
    return (StsCpuStandard){self->norm.mean != NULL ? self->norm.mean[statistic] : 0,
                            self->norm.inverse_deviation[statistic]};
}

static void measure(const Sweep *self, int64_t statistic) {
    const float *x = self->norm.input + statistic * self->length;
    const double count = (double)(self->n_runs * self->length);
    double sum = 0, squares = 0;
    for (int64_t run = 0; self->norm.mean != NULL && run < self->n_runs; run++)
        sum += self->loops->sum(x + run * self->run_stride, self->length);
    const float mean = (float)(sum / count);
    for (int64_t run = 0; run < self->n_runs; run++)
        squares += self->loops->sum_squares(x + run * self->run_stride, self->length, mean);
    if (self->norm.mean != NULL)
        self->norm.mean[statistic] = mean;
    self->norm.variance[statistic] = (float)(squares / count);
}

static void normalise_run(const Sweep *self, int64_t at, int64_t group, StsCpuStandard standard) {
    const StsFusedNorm *norm = &self->norm;
    const float *weight = of_group(self, norm->weight, group);
    const float *bias = of_group(self, norm->bias, group);
    if (norm->places == 1) {
        self->loops->normalise(self->output + at, norm->input + at, self->length, standard, weight,
                               bias);
        return;
    }
    for (int64_t channel = 0; channel < norm->channels; channel++, at += norm->places) {
        const float scale = standard.scale * (weight != NULL ? weight[channel] : 1);
        self->loops->shift(self->output + at, norm->input + at, norm->places,
                           (StsCpuStandard){standard.centre, scale},
                           bias != NULL ? bias[channel] : -0.0f);
    }
}

static void normalise_range(void *context, int64_t first, int64_t end) {
    const Sweep *self = context;
    const StsFusedNorm *norm = &self->norm;
    for (int64_t statistic = first; statistic < end; statistic++) {
        if (!norm->is_given)
            measure(self, statistic);
        norm->inverse_deviation[statistic] =
            1 / sqrtf(norm->variance[statistic] + (float)norm->eps);
        for (int64_t run = 0; run < self->n_runs; run++)
            normalise_run(self, statistic * self->length + run * self->run_stride,
                          statistic % norm->groups, get_standard(self, statistic));
    }
}

gboolean sts_cpu_norm(const StsFusedNorm *norm, float *output, GError **error) {
    if (norm->is_interleaved)
        return sts_cpu_column_norm(norm, output, error);
    Sweep self = start_sweep(norm, output);
    sts_cpu_parallel_for(norm->samples / self.n_runs * norm->groups,
                         PASSES * self.n_runs * self.length, normalise_range, &self);
    return TRUE;
}

/* Adds a run to @sums, as sum_pull gives them, and to its group's place in a piece's @totals. */
static void sum_run(const Sweep *self, int64_t at, int64_t group, StsCpuStandard standard,
                    double sums[2], float *totals) {
    const StsFusedNorm *norm = &self->norm;
    const float *weight = of_group(self, norm->weight, group);
    const int64_t to_bias = norm->groups * norm->channels;
    if (norm->places == 1) {
        self->loops->sum_pull(sums, self->grad + at, norm->input + at, self->length, standard,
                              weight);
        if (totals != NULL)
            self->loops->add_affine_grads(totals, totals + to_bias, self->grad + at,
                                          norm->input + at, self->length, standard);
        return;
    }
    for (int64_t channel = 0; channel < norm->channels; channel++, at += norm->places) {
        double own[2] = {0, 0};
        self->loops->sum_pull(own, self->grad + at, norm->input + at, norm->places, standard, NULL);
        for (int i = 0; i < 2; i++)
            sums[i] += own[i] * (weight != NULL ? weight[channel] : 1);
        if (totals != NULL) {
            totals[channel] += (float)own[1];
            totals[to_bias + channel] += (float)own[0];
        }
    }
}

static void pull_run_back(const Sweep *self, int64_t at, int64_t group, StsCpuStandard standard,
                          const float means[2]) {
    const StsFusedNorm *norm = &self->norm;
    const float *weight = of_group(self, norm->weight, group);
    const bool is_whole = norm->places == 1;
    const int64_t count = is_whole ? self->length : norm->places;
    for (int64_t channel = 0; channel * count < self->length; channel++, at += count) {
        /* With given statistics the input plays no part, not even an infinite one. */
        if (norm->is_given && !is_whole)
            self->loops->shift(
                self->output + at, self->grad + at, count,
                (StsCpuStandard){0, standard.scale * (weight != NULL ? weight[channel] : 1)},
                -0.0f);
        else if (norm->is_given)
            self->loops->normalise(self->output + at, self->grad + at, count,
                                   (StsCpuStandard){0, standard.scale}, weight, NULL);
        else
            self->loops->pull_back(self->output + at, self->grad + at, norm->input + at, count,
                                   standard, is_whole ? weight : NULL,
                                   weight != NULL ? weight[channel] : 1, means);
    }
}

static void differentiate(const Sweep *self, int64_t statistic, int64_t group, float *totals) {
    const StsCpuStandard standard = get_standard(self, statistic);
    const int64_t start = statistic * self->length;
    double sums[2] = {0, 0};
    for (int64_t run = 0; run < self->n_runs; run++)
        sum_run(self, start + run * self->run_stride, group, standard, sums, totals);
    /* What would only scale or shift the input is undone by its statistics. */
    const double count = (double)(self->n_runs * self->length);
    const float means[] = {self->norm.mean != NULL ? (float)(sums[0] / count) : 0,
                           (float)(sums[1] / count)};
    for (int64_t run = 0; self->output != NULL && run < self->n_runs; run++)
        pull_run_back(self, start + run * self->run_stride, group, standard, means);
}

/* A job is one group of one piece. */
static void differentiate_range(void *context, int64_t first, int64_t end) {
    const Sweep *self = context;
    const int64_t groups = self->norm.groups, n_samples = self->norm.samples / self->n_runs;
    for (int64_t job = first; job < end; job++) {
        const int64_t piece = job / groups, group = job % groups;
        float *totals = self->totals != NULL
                            ? self->totals + (2 * piece * groups + group) * self->norm.channels
                            : NULL;
        for (int64_t sample = piece * n_samples / self->n_pieces;
             sample < (piece + 1) * n_samples / self->n_pieces; sample++)
            differentiate(self, sample * groups + group, group, totals);
    }
}

gboolean sts_cpu_norm_backward(const StsFusedNorm *norm, const float *grad, float *to_input,
                               float *to_weight, float *to_bias, GError **error) {
    if (norm->is_interleaved)
        return sts_cpu_column_norm_backward(norm, grad, to_input, to_weight, to_bias, error);
    Sweep self = start_sweep(norm, to_input);
    self.grad = grad;
    self.n_pieces = CLAMP(norm->samples / self.n_runs / LEAST_PIECE_SAMPLES, 1, MOST_PIECES);
    const int64_t width = norm->groups * norm->channels;
    if (to_weight != NULL || to_bias != NULL) {
        self.totals = sts_cpu_allocate_scratch(self.n_pieces * 2 * width, sizeof(float), error);
        if (self.totals == NULL)
            return FALSE;
        memset(self.totals, 0, self.n_pieces * 2 * width * sizeof(float));
    }
    sts_cpu_parallel_for(self.n_pieces * norm->groups,
                         PASSES * (norm->samples / self.n_pieces) * self.length,
                         differentiate_range, &self);
    if (self.totals == NULL)
        return TRUE;
    for (int64_t piece = 1; piece < self.n_pieces; piece++)
        sts_cpu_add_floats(self.totals, self.totals + piece * 2 * width, 2 * width);
    if (to_weight != NULL)
        memcpy(to_weight, self.totals, width * sizeof(float));
    if (to_bias != NULL)
        memcpy(to_bias, self.totals + width, width * sizeof(float));
    sts_cpu_free_scratch(self.totals);
    return TRUE;
}
