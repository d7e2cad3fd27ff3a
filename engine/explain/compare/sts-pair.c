#include "engine/explain/compare/sts-pair.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/sts-step-call.h"
#include "engine/record/sts-parts.h"

#define MAX_NAME_CHARS 14

static bool can_partner(const StsRecording *recording, const StsTensorRecord *other, int first) {
    return other->first != first && sts_recording_get_parts(recording, other->index) == NULL;
}

int sts_pair_find_partner(const StsRecording *recording, int tensor) {
    int first = sts_recording_get_tensor(recording, tensor)->first, unnamed = -1;
    for (int index = tensor - 1; index >= 0; index--) {
        const StsTensorRecord *other = sts_recording_get_tensor(recording, index);
        if (can_partner(recording, other, first) && other->name != NULL)
            return index;
        if (can_partner(recording, other, first) && unnamed < 0)
            unnamed = index;
    }
    for (int index = tensor + 1; index < sts_recording_get_n_tensors(recording); index++) {
        const StsTensorRecord *other = sts_recording_get_tensor(recording, index);
        if (can_partner(recording, other, first) && other->name != NULL)
            return index;
    }
    return unnamed;
}

/* Axes of one size keep their order. FALSE if no order gives the shape. */
static bool find_order(const StsTensorRecord *input, const StsTensorRecord *output, int *order) {
    bool is_taken[STS_MAX_RANK] = {false};
    for (int dim = 0; dim < output->rank; dim++) {
        int from = 0;
        while (from < input->rank && (is_taken[from] || input->shape[from] != output->shape[dim]))
            from++;
        if (from == input->rank)
            return false;
        is_taken[from] = true;
        order[dim] = from;
    }
    return input->rank == output->rank;
}

/* Returns: (nullable): the input of the permute or reshape that made @tensor. */
static const StsTensorRecord *find_input(const StsRecording *recording,
                                         const StsTensorRecord *tensor, bool *permutes) {
    if (tensor->step < 0 || tensor->step >= sts_recording_get_n_steps(recording))
        return NULL;
    const StsStep *step = sts_recording_get_step(recording, tensor->step);
    const StsOp *op = step->n_inputs > 0 ? sts_step_find_op(recording, step) : NULL;
    if (op == NULL || (op->explain != STS_EXPLAIN_PERMUTE && op->explain != STS_EXPLAIN_RESHAPE))
        return NULL;
    *permutes = op->explain == STS_EXPLAIN_PERMUTE;
    return sts_recording_get_tensor(recording, step->inputs[0]);
}

bool sts_pair_has_other_way(const StsRecording *recording, int tensor) {
    const StsTensorRecord *output = sts_recording_get_tensor(recording, tensor);
    bool permutes;
    const StsTensorRecord *input = find_input(recording, output, &permutes);
    int order[STS_MAX_RANK];
    if (input == NULL || output->rank < 2 || input->dtype != output->dtype ||
        !find_order(input, output, order))
        return false;
    return permutes || !sts_records_share_shape(input, output);
}

static void set_layout(StsSide *side) {
    side->tensor.rank = side->layout.rank;
    side->tensor.shape = side->layout.shape;
    side->tensor.strides = side->layout.strides;
    side->tensor.offset = side->layout.offset;
}

static char *dup_code(const StsRecording *recording, const StsTensorRecord *tensor) {
    const char *name = sts_tensor_find_name(recording, tensor->index);
    if (tensor->step < 0 || tensor->step >= sts_recording_get_n_steps(recording))
        return sts_tensor_dup_display_name(recording, tensor->index);
    const StsStep *step = sts_recording_get_step(recording, tensor->step);
    bool is_written = step->effect == STS_EFFECT_IN_PLACE;
    g_autofree char *text =
        sts_span_dup_one_line(recording, is_written ? &step->statement : &step->span);
    if (*text == '\0')
        return sts_tensor_dup_display_name(recording, tensor->index);
    return name != NULL && !is_written ? g_strconcat(name, " = ", text, NULL)
                                       : g_steal_pointer(&text);
}

static char *dup_short(const char *name) {
    if (g_utf8_strlen(name, -1) <= MAX_NAME_CHARS)
        return g_strdup(name);
    g_autofree char *start = g_utf8_substring(name, 0, MAX_NAME_CHARS - 1);
    return g_strconcat(start, "…", NULL);
}

static void init_side(StsPair *self, StsLineage *lineage, int which, int tensor) {
    StsSide *side = &self->sides[which];
    side->tensor = *sts_recording_get_tensor(self->recording, tensor);
    sts_tensor_record_get_layout(&side->tensor, &side->layout);
    set_layout(side);
    memcpy(side->axes, sts_lineage_get_axes(lineage, tensor), side->tensor.rank * sizeof(StsAxis));
    side->role = sts_role_of_tensor(self->recording, tensor);
    const char *name = sts_tensor_find_name(self->recording, tensor);
    /* Translators: these stand for the names of two tensors that are shown side by side. */
    side->name = dup_short(name != NULL ? name : which == 0 ? _("left") : _("right"));
    side->code = dup_code(self->recording, &side->tensor);
    side->chain = sts_chain_new_between(self->recording, self->ancestor, tensor);
}

static StsPair *start(const StsRecording *recording, StsLineage *lineage, int ancestor) {
    StsPair *self = g_new0(StsPair, 1);
    self->recording = recording;
    self->ancestor = ancestor;
    self->is_picture =
        ancestor >= 0 &&
        sts_picture_axes_find(&self->picture, sts_recording_get_tensor(recording, ancestor),
                              sts_lineage_get_axes(lineage, ancestor));
    return self;
}

/* `x = x.permute(…)` gives both sides one name. */
static void part_namesakes(StsSide *sides) {
    if (!g_str_equal(sides[0].name, sides[1].name))
        return;
    g_autofree char *name = sides[1].name;
    sides[1].name = g_strconcat(name, "′", NULL);
}

StsPair *sts_pair_new(const StsRecording *recording, StsLineage *lineage, int a, int b, int step) {
    StsPair *self = start(recording, lineage, sts_find_common_ancestor(recording, a, b));
    init_side(self, lineage, 0, MIN(a, b));
    init_side(self, lineage, 1, MAX(a, b));
    part_namesakes(self->sides);
    const StsTensorRecord *left = &self->sides[0].tensor, *right = &self->sides[1].tensor;
    self->step = MAX(step, MAX(left->step, right->step));
    self->has_same_shape = sts_records_share_shape(left, right);
    self->has_same_count = sts_tensor_record_get_numel(left) == sts_tensor_record_get_numel(right);
    return self;
}

static void imagine_permute(StsSide *side, const StsTensorRecord *input, const StsAxis *axes,
                            const StsTensorRecord *output, int64_t *arguments) {
    int order[STS_MAX_RANK] = {0};
    find_order(input, output, order);
    for (int dim = 0; dim < input->rank; dim++) {
        side->layout.shape[dim] = input->shape[order[dim]];
        side->layout.strides[dim] = input->strides[order[dim]];
        side->axes[dim] = axes[order[dim]];
        arguments[dim] = order[dim];
    }
    sts_chain_add_permute(side->chain, order);
}

static void imagine_reshape(StsSide *side, const StsTensorRecord *input, const StsAxis *axes,
                            const StsTensorRecord *output, int64_t *arguments) {
    StsLayout before = side->layout;
    if (!sts_layout_view(&before, output->rank, output->shape, &side->layout)) {
        sts_layout_init(&side->layout, output->rank, output->shape);
        side->role = STS_ROLE_COPY;
        side->tensor.storage = -1;
    }
    for (int dim = 0; dim < output->rank; dim++) {
        bool is_whole = input->shape[dim] == output->shape[dim] &&
                        sts_shape_numel(dim, input->shape) == sts_shape_numel(dim, output->shape);
        side->axes[dim] = is_whole ? axes[dim] : (StsAxis){STS_AXIS_GREY, NULL, -1, -1};
        arguments[dim] = output->shape[dim];
    }
    sts_chain_add_reshape(side->chain, output->rank, output->shape);
}

StsPair *sts_pair_new_other_way(const StsRecording *recording, StsLineage *lineage, int tensor) {
    const StsTensorRecord *output = sts_recording_get_tensor(recording, tensor);
    bool permutes = false;
    const StsTensorRecord *input = find_input(recording, output, &permutes);
    g_return_val_if_fail(input != NULL, NULL);
    StsPair *self = start(recording, lineage, input->index);
    init_side(self, lineage, 0, tensor);
    self->step = output->step;
    self->has_same_shape = self->has_same_count = true;

    StsSide *side = &self->sides[1];
    *side = (StsSide){*input, .is_imagined = true, .role = STS_ROLE_VIEW};
    sts_tensor_record_get_layout(input, &side->layout);
    side->chain = sts_chain_new(input->rank, input->shape);
    int64_t arguments[STS_MAX_RANK];
    (permutes ? imagine_reshape : imagine_permute)(
        side, input, sts_lineage_get_axes(lineage, input->index), output, arguments);
    set_layout(side);
    g_autofree char *name = sts_tensor_dup_display_name(recording, input->index);
    side->code = g_strconcat(name, permutes ? ".reshape" : ".permute",
                             sts_sizes_text(output->rank, arguments).text, NULL);
    /* Translators: the name of a tensor that is shown beside the script's own. */
    side->name = g_strdup(_("other"));
    part_namesakes(self->sides);
    return self;
}

void sts_pair_free(StsPair *self) {
    for (int which = 0; which < 2; which++) {
        g_free(self->sides[which].name);
        g_free(self->sides[which].code);
        g_clear_pointer(&self->sides[which].chain, sts_chain_free);
    }
    sts_difference_clear(&self->difference);
    g_free(self);
}

void sts_pair_read_values(StsPair *self, StsValues *values) {
    if (!self->has_same_count)
        return;
    StsWindow windows[2];
    for (int which = 0; which < 2; which++) {
        /* A copy that was never made would hold the ancestor's values in their order. */
        const StsTensorRecord *tensor = &self->sides[which].tensor;
        if (tensor->storage < 0)
            tensor = sts_recording_get_tensor(self->recording, self->ancestor);
        sts_window_init(&windows[which], tensor, self->step);
    }
    sts_difference_clear(&self->difference);
    sts_difference_init(&self->difference, values, windows);
}

int sts_pair_get_channel(const StsPair *self, int side, int64_t element) {
    const StsChain *chain = self->sides[side].chain;
    int dim = self->picture.channels;
    if (chain == NULL || !self->is_picture || dim < 0)
        return -1;
    return (int)(sts_chain_trace(chain, element) / chain->start.strides[dim] %
                 chain->start.shape[dim]);
}

StsPictureReplay *sts_pair_replay(const StsPair *self, int side, int height, int width) {
    const StsChain *chain = self->sides[side].chain, *other = self->sides[!side].chain;
    if (!self->is_picture || chain == NULL ||
        (chain->moves->len == 0 && (other == NULL || other->moves->len == 0)))
        return NULL;
    return sts_picture_replay_new(chain, self->picture, height, width);
}

int sts_pair_find_permuted(const StsPair *self) {
    for (int which = 0; which < 2 && self->has_same_shape; which++) {
        const StsChain *one = self->sides[which].chain, *other = self->sides[!which].chain;
        if (one != NULL && other != NULL && sts_chain_has_permute(one) &&
            sts_chain_has_reshape(other) && !sts_chain_has_permute(other))
            return which;
    }
    return -1;
}
