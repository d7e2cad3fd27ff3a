/* Convolution in which each group has one channel of the image. There is nothing to multiply
 * matrices over, so the taps are summed where they lie.
 *
 * A channel is first laid out with its padding, and dealt into a phase for each remainder of the
 * strides. Each tap is then one packed run, a fixed distance from the place that it is for. The
 * sums come out in lines as long as a phase's, and the surplus of each line is dropped. */
#include "engine/cpu/fused/sts-cpu-fused.h"

#include <string.h>

/* Beyond this the laid-out channel leaves the cache. */
#define MOST_FLOATS 131072

typedef struct {
    const StsFusedConvolution *convolution;
    int64_t extents[STS_FUSED_AXES]; /* of a phase */
    int64_t n_phases, phase_floats;
    int64_t n_pixels, n_places, n_taps;
    int64_t *distances; /* of each tap */
    StsCpuSegment *segments;
    int64_t n_segments;
} Plan;

static int64_t measure_phase(const StsFusedAxis *axis) {
    return axis->count + (axis->kernel - 1) * axis->dilation / axis->stride;
}

bool sts_cpu_is_depthwise(const StsFusedConvolution *convolution) {
    double n_floats = 1;
    for (const StsFusedAxis *axis = convolution->axes; axis < convolution->axes + STS_FUSED_AXES;
         axis++)
        n_floats *= (double)measure_phase(axis) * (double)axis->stride;
    return convolution->image_channels == 1 && convolution->groups > 1 && n_floats <= MOST_FLOATS;
}

static int64_t find_distance(const Plan *plan, int64_t tap) {
    int64_t distance = 0, place_step = 1, phase_step = plan->phase_floats;
    for (int i = STS_FUSED_AXES - 1; i >= 0; i--) {
        const StsFusedAxis *axis = &plan->convolution->axes[i];
        const int64_t reach = tap % axis->kernel * axis->dilation;
        distance += reach / axis->stride * place_step + reach % axis->stride * phase_step;
        tap /= axis->kernel;
        place_step *= plan->extents[i];
        phase_step *= axis->stride;
    }
    return distance;
}

/* Returns: the run of the image in a @line of a @phase, which may be empty, with its gap counted
 * from the start of the line. */
static StsCpuSegment find_run(const Plan *plan, int64_t phase, int64_t line) {
    const StsFusedAxis *outer = plan->convolution->axes, *middle = outer + 1, *inner = outer + 2;
    const int64_t x = phase % inner->stride - inner->before;
    const int64_t y = line % plan->extents[1] * middle->stride +
                      phase / inner->stride % middle->stride - middle->before;
    const int64_t z = line / plan->extents[1] * outer->stride +
                      phase / inner->stride / middle->stride - outer->before;
    const int64_t first = x < 0 ? sts_ceil_div(-x, inner->stride) : 0;
    const int64_t end = MIN(sts_ceil_div(MAX(inner->size - x, 0), inner->stride), plan->extents[2]);
    if (z < 0 || z >= outer->size || y < 0 || y >= middle->size || first >= end)
        return (StsCpuSegment){0};
    return (StsCpuSegment){first, end - first,
                           (z * middle->size + y) * inner->size + x + first * inner->stride};
}

static void find_segments(Plan *plan) {
    const int64_t n_lines = plan->extents[0] * plan->extents[1];
    int64_t covered = 0;
    plan->segments = g_new(StsCpuSegment, plan->n_phases * n_lines + 1);
    for (int64_t line = 0; line < plan->n_phases * n_lines; line++) {
        StsCpuSegment run = find_run(plan, line / n_lines, line % n_lines);
        if (run.length == 0)
            continue;
        run.gap += line * plan->extents[2] - covered;
        covered += run.gap + run.length;
        plan->segments[plan->n_segments++] = run;
    }
    plan->segments[plan->n_segments++] =
        (StsCpuSegment){plan->n_phases * plan->phase_floats - covered};
}

/* A job is one group of one sample. */
static void make_plane(const void *context, int64_t plane, StsCpuBench *bench) {
    const Plan *plan = context;
    const StsFusedConvolution *convolution = plan->convolution;
    const StsFusedAxis *outer = convolution->axes, *middle = outer + 1, *inner = outer + 2;
    const int64_t line = plan->extents[2], slab = plan->extents[1] * line;
    const int64_t n_sums = (outer->count - 1) * slab + (middle->count - 1) * line + inner->count;
    float *phases = bench->own;
    float *sums = phases + plan->n_phases * plan->phase_floats + STS_CPU_MAX_LANES;
    sts_cpu_level->floats->unfold(phases, convolution->image + plane * plan->n_pixels,
                                  plan->segments, plan->n_segments, inner->stride);
    float *out = convolution->grid + plane * convolution->grid_channels * plan->n_places;
    for (int64_t i = 0; i < convolution->grid_channels; i++) {
        const int64_t channel = plane % convolution->groups * convolution->grid_channels + i;
        sts_cpu_level->floats->add_taps(
            sums, phases, n_sums,
            (StsCpuTaps){convolution->weight + channel * plan->n_taps, plan->distances,
                         plan->n_taps, convolution->bias != NULL ? convolution->bias[channel] : 0});
        for (int64_t z = 0; z < outer->count; z++)
            for (int64_t y = 0; y < middle->count; y++, out += inner->count)
                memcpy(out, sums + z * slab + y * line, inner->count * sizeof *out);
    }
}

gboolean sts_cpu_make_depthwise_grid(const StsFusedConvolution *convolution, GError **error) {
    Plan plan = {convolution, .n_phases = 1, 1, 1, 1, 1};
    for (int i = 0; i < STS_FUSED_AXES; i++) {
        const StsFusedAxis *axis = &convolution->axes[i];
        plan.extents[i] = measure_phase(axis);
        plan.n_phases *= axis->stride;
        plan.phase_floats *= plan.extents[i];
        plan.n_pixels *= axis->size;
        plan.n_places *= axis->count;
        plan.n_taps *= axis->kernel;
    }
    plan.distances = g_new(int64_t, plan.n_taps);
    for (int64_t tap = 0; tap < plan.n_taps; tap++)
        plan.distances[tap] = find_distance(&plan, tap);
    find_segments(&plan);
    const int64_t n_floats = (plan.n_phases + 1) * plan.phase_floats + STS_CPU_MAX_LANES;
    const gboolean done =
        sts_cpu_run_jobs(make_plane, &plan, convolution->samples * convolution->groups,
                         (double)(plan.n_places * plan.n_taps * convolution->grid_channels),
                         n_floats * (int64_t)sizeof(float), error);
    g_free(plan.distances);
    g_free(plan.segments);
    return done;
}
