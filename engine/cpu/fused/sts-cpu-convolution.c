/* Convolution as products with a matrix of windows that is never whole: a band of the grid's places
 * and a bundle of the image's channels are laid out at a time, and used while they are in a cache.
 * A row of that matrix is one tap of one channel. A plane is one group of one sample. */
#include "engine/cpu/fused/sts-cpu-fused.h"

#include <string.h>

#include "engine/cpu/sts-cpu-primitives.h"

#define BAND_PLACES 128
/* With as few channels as a depthwise layer has, a band must be longer to be worth setting up. */
#define FEW_CHANNELS 4
#define LONG_BAND_PLACES 1024
#define BUNDLE_ROWS 288
/* The weight's gradient is summed in pieces, until there are this many jobs. */
#define ENOUGH_JOBS 16
/* So is the grid cut by channels, into parts of no fewer than this. */
#define LEAST_GRID_CHANNELS 96

typedef struct {
    StsFusedConvolution convolution;
    int64_t n_pixels, n_places, n_taps; /* of a channel of the image, the grid and the weight */
    int64_t n_planes, depth;            /* `depth` is the length of a row of the weight */
    int64_t band_places, n_bands;
    int64_t bundle_channels, n_bundles;
    int64_t most_segments; /* in a row */
    int64_t n_pieces;
    float *totals; /* for each piece and group, the weight's gradient transposed */
} Plan;

/* A job's view of its bench. */
typedef struct {
    int64_t first, places;
    float *columns;
    StsCpuSegment *segments; /* `most_segments` for each tap */
    int64_t *n_segments;
} Band;

typedef struct {
    int64_t first, channels;
} Bundle;

static Plan make_plan(const StsFusedConvolution *convolution) {
    Plan plan = {*convolution, 1, 1, 1, convolution->samples * convolution->groups};
    for (int axis = 0; axis < STS_FUSED_AXES; axis++) {
        plan.n_pixels *= convolution->axes[axis].size;
        plan.n_places *= convolution->axes[axis].count;
        plan.n_taps *= convolution->axes[axis].kernel;
    }
    plan.depth = convolution->image_channels * plan.n_taps;
    const bool is_thin =
        MAX(convolution->image_channels, convolution->grid_channels) <= FEW_CHANNELS;
    const int64_t n_bands = sts_ceil_div(plan.n_places, is_thin ? LONG_BAND_PLACES : BAND_PLACES);
    plan.band_places = sts_ceil_div(plan.n_places, n_bands * STS_CPU_MAX_LANES) * STS_CPU_MAX_LANES;
    plan.n_bands = sts_ceil_div(plan.n_places, plan.band_places);
    plan.n_bundles = sts_ceil_div(convolution->image_channels, MAX(BUNDLE_ROWS / plan.n_taps, 1));
    plan.bundle_channels = sts_ceil_div(convolution->image_channels, plan.n_bundles);
    plan.most_segments = plan.band_places / convolution->axes[STS_FUSED_AXES - 1].count + 3;
    return plan;
}

static int64_t count_column_floats(const Plan *plan) {
    return plan->bundle_channels * plan->n_taps * plan->band_places + STS_CPU_MAX_LANES;
}

static gboolean run_jobs(const Plan *plan, StsCpuJob run, int64_t n_jobs, GError **error) {
    const double multiplications = (double)(plan->n_planes * plan->n_places) * (double)plan->depth *
                                   (double)plan->convolution.grid_channels;
    const size_t own_bytes =
        count_column_floats(plan) * sizeof(float) +
        plan->n_taps * (plan->most_segments * sizeof(StsCpuSegment) + sizeof(int64_t));
    return sts_cpu_run_jobs(run, plan, n_jobs, multiplications / (double)n_jobs, (int64_t)own_bytes,
                            error);
}

/* Where @tap of a window is along @axis, if the window is at @place. */
static int64_t locate(const StsFusedAxis *axis, int64_t place, int64_t tap) {
    return place * axis->stride + tap * axis->dilation - axis->before;
}

static int64_t find_segments(const Plan *plan, const Band *band, int64_t tap,
                             StsCpuSegment *found) {
    const StsFusedAxis *outer = plan->convolution.axes, *middle = outer + 1, *inner = outer + 2;
    const int64_t taps[] = {tap / inner->kernel / middle->kernel,
                            tap / inner->kernel % middle->kernel, tap % inner->kernel};
    /* The places of a line of the grid at which the tap is within a line of the image. */
    const int64_t start = locate(inner, 0, taps[2]);
    const int64_t lowest = start < 0 ? sts_ceil_div(-start, inner->stride) : 0;
    const int64_t limit =
        MIN(sts_ceil_div(MAX(inner->size - start, 0), inner->stride), inner->count);

    const int64_t end = band->first + band->places;
    int64_t count = 0, covered = band->first, line = band->first / inner->count;
    int64_t slab = line / middle->count, row = line % middle->count;
    for (int64_t place = line * inner->count; place < end; place += inner->count) {
        const int64_t z = locate(outer, slab, taps[0]), y = locate(middle, row, taps[1]);
        const int64_t from = MAX(place + lowest, band->first), to = MIN(place + limit, end);
        if (z >= 0 && z < outer->size && y >= 0 && y < middle->size && from < to) {
            const int64_t x = locate(inner, from - place, taps[2]);
            found[count++] = (StsCpuSegment){from - covered, to - from,
                                             (z * middle->size + y) * inner->size + x};
            covered = to;
        }
        if (++row == middle->count) {
            row = 0;
            slab++;
        }
    }
    if (covered < end)
        found[count++] = (StsCpuSegment){end - covered};
    return count;
}

static Band get_band(const Plan *plan, int64_t number, StsCpuBench *bench) {
    Band band = {number * plan->band_places, .columns = bench->own};
    band.places = MIN(plan->band_places, plan->n_places - band.first);
    band.n_segments = (int64_t *)(band.columns + count_column_floats(plan));
    band.segments = (StsCpuSegment *)(band.n_segments + plan->n_taps);
    for (int64_t tap = 0; bench->note != number && tap < plan->n_taps; tap++)
        band.n_segments[tap] =
            find_segments(plan, &band, tap, band.segments + tap * plan->most_segments);
    bench->note = number;
    return band;
}

static Bundle get_bundle(const Plan *plan, int64_t number) {
    const int64_t first = number * plan->bundle_channels;
    return (Bundle){first, MIN(plan->bundle_channels, plan->convolution.image_channels - first)};
}

static float *get_pixels(const Plan *plan, int64_t plane, int64_t channel) {
    return plan->convolution.image +
           (plane * plan->convolution.image_channels + channel) * plan->n_pixels;
}

static float *get_places(const Plan *plan, int64_t plane, const Band *band) {
    return plan->convolution.grid + plane * plan->convolution.grid_channels * plan->n_places +
           band->first;
}

static float *get_weights(const Plan *plan, int64_t plane, Bundle bundle) {
    const StsFusedConvolution *convolution = &plan->convolution;
    return convolution->weight +
           plane % convolution->groups * convolution->grid_channels * plan->depth +
           bundle.first * plan->n_taps;
}

/* Fills the band's columns from the image, or with @folds adds them to it. */
static void walk_windows(const Plan *plan, const Band *band, int64_t plane, Bundle bundle,
                         bool folds) {
    const StsCpuFloatLoops *loops = sts_cpu_level->floats;
    const int64_t stride = plan->convolution.axes[STS_FUSED_AXES - 1].stride;
    float *row = band->columns;
    for (int64_t channel = 0; channel < bundle.channels; channel++) {
        float *pixels = get_pixels(plan, plane, bundle.first + channel);
        for (int64_t tap = 0; tap < plan->n_taps; tap++, row += plan->band_places) {
            const StsCpuSegment *segments = band->segments + tap * plan->most_segments;
            if (folds)
                loops->fold(row, pixels, segments, band->n_segments[tap], stride);
            else
                loops->unfold(row, pixels, segments, band->n_segments[tap], stride);
        }
    }
}

/* A job is a piece of the channels of one band of one plane. Those of a band follow each other,
 * since they share its segments. */
static void make_band(const void *context, int64_t job, StsCpuBench *bench) {
    const Plan *plan = context;
    const StsFusedConvolution *convolution = &plan->convolution;
    const int64_t piece = job % plan->n_pieces, plane = job / plan->n_pieces % plan->n_planes;
    const int64_t first = piece * convolution->grid_channels / plan->n_pieces;
    const int64_t channels = (piece + 1) * convolution->grid_channels / plan->n_pieces - first;
    const Band band = get_band(plan, job / plan->n_pieces / plan->n_planes, bench);
    float *out = get_places(plan, plane, &band) + first * plan->n_places;
    for (int64_t number = 0; number < plan->n_bundles; number++) {
        const Bundle bundle = get_bundle(plan, number);
        walk_windows(plan, &band, plane, bundle, false);
        sts_cpu_bench_multiply(
            bench, (StsCpuMultiplication){
                       {channels, bundle.channels * plan->n_taps, band.places},
                       out,
                       plan->n_places,
                       {get_weights(plan, plane, bundle) + first * plan->depth, plan->depth, 1},
                       {band.columns, plan->band_places, 1},
                       1,
                       .adds = number > 0});
    }
    const int64_t bias = plane % convolution->groups * convolution->grid_channels + first;
    for (int64_t i = 0; convolution->bias != NULL && i < channels; i++, out += plan->n_places)
        sts_cpu_level->floats->shift(out, out, band.places, (StsCpuStandard){0, 1},
                                     convolution->bias[bias + i]);
}

gboolean sts_cpu_make_grid(const StsFusedConvolution *convolution, GError **error) {
    if (sts_cpu_is_depthwise(convolution))
        return sts_cpu_make_depthwise_grid(convolution, error);
    Plan plan = make_plan(convolution);
    const int64_t n_bands = plan.n_planes * plan.n_bands;
    plan.n_pieces =
        MAX(MIN(ENOUGH_JOBS / n_bands, convolution->grid_channels / LEAST_GRID_CHANNELS), 1);
    return run_jobs(&plan, make_band, n_bands * plan.n_pieces, error);
}

/* A job is one bundle of one plane, since the windows of two bands may overlap. */
static void make_bundle(const void *context, int64_t job, StsCpuBench *bench) {
    const Plan *plan = context;
    const StsFusedConvolution *convolution = &plan->convolution;
    const int64_t plane = job / plan->n_bundles;
    const Bundle bundle = get_bundle(plan, job % plan->n_bundles);
    const int64_t bias = plane % convolution->groups * convolution->image_channels;
    for (int64_t channel = bundle.first; channel < bundle.first + bundle.channels; channel++) {
        float *pixels = get_pixels(plan, plane, channel);
        const float start = convolution->bias != NULL ? convolution->bias[bias + channel] : 0;
        for (int64_t i = 0; i < plan->n_pixels; i++)
            pixels[i] = start;
    }
    for (int64_t number = 0; number < plan->n_bands; number++) {
        const Band band = get_band(plan, number, bench);
        sts_cpu_bench_multiply(
            bench, (StsCpuMultiplication){
                       {bundle.channels * plan->n_taps, convolution->grid_channels, band.places},
                       band.columns,
                       plan->band_places,
                       {get_weights(plan, plane, bundle), 1, plan->depth},
                       {get_places(plan, plane, &band), plan->n_places, 1},
                       1});
        walk_windows(plan, &band, plane, bundle, true);
    }
}

gboolean sts_cpu_make_image(const StsFusedConvolution *convolution, GError **error) {
    const Plan plan = make_plan(convolution);
    return run_jobs(&plan, make_bundle, plan.n_planes * plan.n_bundles, error);
}

/* A job is one bundle of one group, over a piece of the bands of all samples. The gradient is made
 * transposed, so that it is the grid that must be turned and not the far larger columns. */
static void sum_piece(const void *context, int64_t job, StsCpuBench *bench) {
    const Plan *plan = context;
    const StsFusedConvolution *convolution = &plan->convolution;
    const Bundle bundle = get_bundle(plan, job % plan->n_bundles);
    const int64_t matrix = job / plan->n_bundles, piece = matrix / convolution->groups;
    const int64_t n_bands = convolution->samples * plan->n_bands,
                  width = convolution->grid_channels;
    const int64_t first = piece * n_bands / plan->n_pieces;
    for (int64_t number = first; number < (piece + 1) * n_bands / plan->n_pieces; number++) {
        const int64_t plane =
            number / plan->n_bands * convolution->groups + matrix % convolution->groups;
        const Band band = get_band(plan, number % plan->n_bands, bench);
        walk_windows(plan, &band, plane, bundle, false);
        sts_cpu_bench_multiply(
            bench, (StsCpuMultiplication){
                       {bundle.channels * plan->n_taps, band.places, width},
                       plan->totals + (matrix * plan->depth + bundle.first * plan->n_taps) * width,
                       width,
                       {band.columns, plan->band_places, 1},
                       {get_places(plan, plane, &band), 1, plan->n_places},
                       1,
                       .adds = number > first});
    }
}

gboolean sts_cpu_make_weight(const StsFusedConvolution *convolution, GError **error) {
    Plan plan = make_plan(convolution);
    const int64_t n_jobs = convolution->groups * plan.n_bundles;
    const int64_t width = convolution->grid_channels, size = plan.depth * width;
    const int64_t count = convolution->groups * size;
    plan.n_pieces = CLAMP(ENOUGH_JOBS / n_jobs, 1, convolution->samples * plan.n_bands);
    plan.totals = sts_cpu_allocate_scratch(plan.n_pieces * count, sizeof(float), error);
    gboolean done =
        plan.totals != NULL && run_jobs(&plan, sum_piece, n_jobs * plan.n_pieces, error);
    for (int64_t piece = 1; done && piece < plan.n_pieces; piece++)
        sts_cpu_add_floats(plan.totals, plan.totals + piece * count, count);
    const int64_t shape[] = {convolution->groups, width, plan.depth};
    const int64_t by_rows[] = {size, plan.depth, 1}, by_columns[] = {size, 1, width};
    done = done &&
           sts_cpu_copy((StsOperand){convolution->weight, STS_FLOAT32, 0, 3, shape, by_rows},
                        (StsOperand){plan.totals, STS_FLOAT32, 0, 3, shape, by_columns}, error);
    sts_cpu_free_scratch(plan.totals);
    return done;
}
