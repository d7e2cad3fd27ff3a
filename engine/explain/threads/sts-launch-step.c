#include "engine/explain/threads/sts-launch-step.h"

#include <inttypes.h>

#include "engine/record/sts-launch-steps.h"

static const char *read_text(const StsStep *step, const char *name) {
    const StsArg *arg = sts_step_find_arg(step, name);
    return arg != NULL && arg->kind == STS_ARG_STRING && arg->string != NULL ? arg->string : "";
}

static bool read_sizes(const StsStep *step, const char *name, const int64_t *limits,
                       int64_t *sizes) {
    const StsArg *arg = sts_step_find_arg(step, name);
    if (arg == NULL || arg->kind != STS_ARG_LIST || arg->count != 3)
        return false;
    for (int way = 0; way < 3; way++) {
        const StsArg *item = &arg->items[way];
        if (item->kind != STS_ARG_SCALAR || item->scalar.kind != STS_KIND_INT ||
            item->scalar.integer < 1 || item->scalar.integer > limits[way])
            return false;
        sizes[way] = item->scalar.integer;
    }
    return true;
}

bool sts_launch_step_read(StsLaunchStep *self, const StsStep *step) {
    const bool has_run = g_str_equal(step->op, STS_OP_LAUNCH);
    if (step->failed || !(has_run || g_str_equal(step->op, STS_OP_LAUNCH_SKIPPED)))
        return false;
    const StsArg *loops = sts_step_find_arg(step, "loops");
    *self = (StsLaunchStep){read_text(step, "kernel"), .numbers = read_text(step, "numbers"),
                            .has_loop = loops != NULL && loops->kind == STS_ARG_SCALAR &&
                                        loops->scalar.integer != 0,
                            .has_run = has_run};
    return read_sizes(step, "grid", STS_GRID_LIMITS, self->grid) &&
           read_sizes(step, "block", STS_BLOCK_LIMITS, self->block) &&
           self->block[0] * self->block[1] * self->block[2] <= STS_MOST_THREADS;
}

double sts_launch_step_count_threads(const StsLaunchStep *self) {
    double count = 1;
    for (int way = 0; way < 3; way++)
        count *= (double)(self->grid[way] * self->block[way]);
    return count;
}

bool sts_launch_step_has_number(const StsLaunchStep *self, int64_t number) {
    g_autofree char *digits = g_strdup_printf("%" PRId64, number);
    g_auto(GStrv) words = g_strsplit_set(self->numbers, "=, ", -1);
    return g_strv_contains((const char *const *)words, digits);
}
