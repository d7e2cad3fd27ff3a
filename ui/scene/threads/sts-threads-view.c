/* Which launch a subject stands for, and when the view applies. */
#include "ui/scene/threads/sts-threads-view.h"

#include <glib/gi18n-lib.h>

#include "engine/record/sts-parts.h"
#include "ui/scene/threads/sts-threads-private.h"

/* A variant is the threads of a block times this, plus the order from 1; 0 leaves either open. */
#define VARIANT_STEP (STS_N_THREAD_ORDERS + 1)
#define LARGEST_CHOSEN_BLOCK 1024

int sts_threads_variant_with_order(int variant, StsThreadOrder order) {
    return variant - variant % VARIANT_STEP + (int)order + 1;
}

int sts_threads_variant_with_block(int variant, int n_threads) {
    return n_threads * VARIANT_STEP + variant % VARIANT_STEP;
}

static const StsTensorRecord *get_tensor(const StsSubject *subject, int tensor) {
    return sts_recording_get_tensor(subject->recording, tensor);
}

/* A tensor that the kernel may write is both an input and an output. */
static int find_latest(const StsSubject *subject, const StsStep *step, int input) {
    const int object = get_tensor(subject, input)->first;
    if (get_tensor(subject, subject->tensor)->first == object)
        return subject->tensor;
    for (int i = 0; i < step->n_outputs; i++)
        if (get_tensor(subject, step->outputs[i])->first == object)
            return step->outputs[i];
    return input;
}

/* Returns: whether the subject's tensor is one of them. */
static bool list_operands(StsThreadsChoice *self, const StsSubject *subject, const StsStep *step) {
    bool has_own = false;
    for (int i = 0; i < step->n_inputs; i++) {
        const int tensor = find_latest(subject, step, step->inputs[i]);
        bool is_wanted = sts_tensor_record_get_numel(get_tensor(subject, tensor)) > 0;
        for (int j = 0; j < self->n_operands; j++)
            is_wanted &= self->operands[j] != tensor;
        has_own |= tensor == subject->tensor;
        if (is_wanted && self->n_operands < STS_MAX_LAUNCH_OPERANDS)
            self->operands[self->n_operands++] = tensor;
        else if (is_wanted && tensor == subject->tensor)
            self->operands[self->n_operands - 1] = tensor;
    }
    return has_own;
}

static void map_tensor(const StsThreadsChoice *self, const StsTensorRecord *tensor,
                       StsThreadOrder order, StsThreadMap *map) {
    sts_thread_map_init(map, tensor, self->is_launch ? self->launch.grid : NULL, self->launch.block,
                        order);
}

/* A launch whose x suits the rows and whose y suits the columns was meant that way round. */
static StsThreadOrder guess_order(const StsThreadsChoice *self, const StsTensorRecord *tensor) {
    StsThreadMap along, down;
    map_tensor(self, tensor, STS_THREADS_ALONG_ROWS, &along);
    map_tensor(self, tensor, STS_THREADS_DOWN_COLUMNS, &down);
    const int64_t numel = sts_tensor_record_get_numel(tensor);
    return sts_thread_map_count_taken(&along) < numel && sts_thread_map_count_taken(&down) == numel
               ? STS_THREADS_DOWN_COLUMNS
               : STS_THREADS_ALONG_ROWS;
}

void sts_threads_choice_init(StsThreadsChoice *self, const StsSubject *subject) {
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    const StsTensorRecord *tensor = get_tensor(subject, subject->tensor);
    const int order = MAX(subject->variant, 0) % VARIANT_STEP - 1;
    const int n_threads = subject->variant / VARIANT_STEP;
    *self = (StsThreadsChoice){0};
    self->is_launch =
        sts_launch_step_read(&self->launch, step) && list_operands(self, subject, step);
    if (!self->is_launch) {
        const bool is_chosen = n_threads >= STS_WARP_SIZE && n_threads <= LARGEST_CHOSEN_BLOCK;
        *self = (StsThreadsChoice){
            .launch.block = {is_chosen ? n_threads : sts_thread_choose_block(tensor), 1, 1}};
    }
    self->order = order >= 0 && (sts_thread_orders_of(tensor) >> order & 1)
                      ? (StsThreadOrder)order
                      : guess_order(self, tensor);
    map_tensor(self, tensor, self->order, &self->map);
}

StsSectorCount sts_threads_choice_count(const StsThreadsChoice *self, const StsTensorRecord *tensor,
                                        StsThreadOrder order) {
    StsThreadMap map;
    map_tensor(self, tensor, order, &map);
    return sts_thread_map_count_sectors(&map);
}

static StsFit fit(const StsSubject *subject) {
    StsLaunchStep launch;
    if (subject->tensor < 0 || sts_recording_get_parts(subject->recording, subject->tensor) != NULL)
        return STS_FIT_NONE;
    const int64_t numel = sts_tensor_record_get_numel(get_tensor(subject, subject->tensor));
    if (numel > 0 &&
        sts_launch_step_read(&launch, sts_recording_get_step(subject->recording, subject->step)))
        return STS_FIT_BEST;
    return numel > 1 ? STS_FIT_OFFERED : STS_FIT_NONE;
}

int sts_threads_view_get_block_size(const StsSubject *subject) {
    StsThreadsChoice choice;
    if (fit(subject) == STS_FIT_NONE)
        return STS_WARP_SIZE;
    sts_threads_choice_init(&choice, subject);
    return sts_thread_map_get_block_size(&choice.map);
}

static char *dup_caption(const StsSubject *subject) {
    StsThreadsChoice choice;
    sts_threads_choice_init(&choice, subject);
    if (choice.is_launch)
        return NULL;
    const StsSectorCount count = sts_thread_map_count_sectors(&choice.map);
    g_autofree char *name = sts_tensor_dup_display_name(subject->recording, subject->tensor);
    if (count.n_sectors == count.n_needed)
        return g_markup_printf_escaped(
            _("With a thread for each element of <b>%s</b>, no warp touches a sector too many."),
            name);
    return g_markup_printf_escaped(_("With a thread for each element of <b>%s</b>, warps touch "
                                     "<b>%.3g</b> times as many sectors as they need."),
                                   name, (double)count.n_sectors / count.n_needed);
}

const StsViewKind sts_threads_view = {"threads", N_("Threads"), &sts_threads_scene_class, fit,
                                      .dup_caption = dup_caption};
