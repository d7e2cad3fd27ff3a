/* The shapes that result from operators that make, cut and rearrange tensors. */
#include "engine/formats/onnx/sts-onnx-infer.h"

/* Exporters write "to the end" as a very large number, not always the largest. */
#define FAR G_MAXINT32

static void keep_items(StsInference *self) {
    sts_infer_set_items(self, self->first->n_items, self->first->items);
}

/* The items of input @position, or as many unknown sizes as it has items. */
static bool read_sizes(StsInference *self, const char *name, int position, StsOnnxSizes *sizes) {
    if (sts_infer_list(self, name, position, sizes))
        return true;
    int64_t count = sts_onnx_value_get_numel(sts_infer_input(self, position));
    for (int i = 0; count <= STS_MAX_RANK && i < count; i++)
        sts_onnx_sizes_add(sizes, STS_ONNX_UNKNOWN);
    return count >= 0 && count <= STS_MAX_RANK;
}

static int clamp_axis(int64_t axis, int rank) {
    return (int)CLAMP(axis < 0 ? axis + rank : axis, 0, rank);
}

static void infer_shape(StsInference *self) {
    int rank = self->first->rank;
    if (rank < 0) {
        sts_onnx_graph_set_shape(self->graph, self->result, 1, NULL);
        return;
    }
    int start = clamp_axis(sts_onnx_node_get_int(self->node, "start", 0), rank);
    int count = MAX(clamp_axis(sts_onnx_node_get_int(self->node, "end", rank), rank) - start, 0);
    sts_onnx_graph_set_fixed_shape(self->graph, self->result, 1, &(int64_t){count});
    sts_infer_set_items(self, count, self->first->shape + start);
}

static void infer_size(StsInference *self) {
    sts_onnx_graph_set_shape(self->graph, self->result, 0, NULL);
    StsOnnxSize count = sts_onnx_size_product(self->symbols, self->first->rank, self->first->shape);
    sts_infer_set_items(self, 1, self->first->rank >= 0 ? &count : NULL);
}

static void infer_filled(StsInference *self) {
    const StsOnnxAttribute *fill =
        sts_onnx_node_find(self->node, "value", STS_ONNX_ATTRIBUTE_TENSOR);
    StsOnnxSizes sizes;
    self->result->type = fill != NULL ? fill->tensor->type : STS_ONNX_FLOAT;
    if (!read_sizes(self, "", 0, &sizes))
        return;
    sts_infer_set_shape(self, &sizes);
    int64_t count = sts_onnx_value_get_numel(self->result);
    if (fill == NULL || fill->tensor->n_items != 1 || count < 0 || count > STS_ONNX_MAX_ITEMS)
        return;
    for (int i = 0; i < count; i++)
        sizes.at[i] = fill->tensor->items[0];
    sts_infer_set_items(self, (int)count, sizes.at);
}

static StsOnnxSize count_steps(StsInference *self, StsOnnxSize start, StsOnnxSize end,
                               StsOnnxSize step) {
    if (!sts_onnx_size_is_fixed(step) || step.offset == 0 || step.offset == INT64_MIN)
        return STS_ONNX_UNKNOWN;
    StsOnnxSize span = step.offset > 0 ? sts_onnx_size_subtract(self->symbols, end, start)
                                       : sts_onnx_size_subtract(self->symbols, start, end);
    int64_t stride = ABS(step.offset);
    span = sts_onnx_size_add(self->symbols, span, sts_onnx_number(stride - 1));
    span = sts_onnx_size_divide(self->symbols, span, sts_onnx_number(stride));
    return sts_onnx_size_is_fixed(span) ? sts_onnx_number(MAX(span.offset, 0)) : span;
}

static void infer_range(StsInference *self) {
    StsOnnxSize bounds[3];
    for (int i = 0; i < 3; i++) {
        const StsOnnxValue *input = sts_infer_input(self, i);
        bounds[i] = input->n_items == 1 ? input->items[0] : STS_ONNX_UNKNOWN;
    }
    StsOnnxSize count = count_steps(self, bounds[0], bounds[1], bounds[2]);
    sts_onnx_graph_set_shape(self->graph, self->result, 1, &count);
}

/* Equal axes are struck from both sides first, since their formulas may not divide out. */
static StsOnnxSize find_rest(StsInference *self, const StsOnnxSizes *sizes, int open) {
    StsOnnxSizes held = sts_infer_shape_of(self->first), asked = *sizes;
    asked.at[open] = sts_onnx_number(1);
    for (int i = 0; i < asked.count; i++)
        for (int dim = 0; dim < held.count && !sts_onnx_size_is_fixed(asked.at[i]); dim++)
            if (sts_onnx_size_equal(asked.at[i], held.at[dim]))
                asked.at[i] = held.at[dim] = sts_onnx_number(1);
    return sts_onnx_size_divide(self->symbols,
                                sts_onnx_size_product(self->symbols, held.count, held.at),
                                sts_onnx_size_product(self->symbols, asked.count, asked.at));
}

static void infer_reshape(StsInference *self) {
    StsOnnxSizes sizes;
    if (!read_sizes(self, "shape", 1, &sizes))
        return;
    int open = -1;
    for (int dim = 0; dim < sizes.count; dim++) {
        if (sts_onnx_size_is(sizes.at[dim], 0) &&
            !sts_onnx_node_get_int(self->node, "allowzero", 0))
            sizes.at[dim] = dim < self->first->rank ? self->first->shape[dim] : STS_ONNX_UNKNOWN;
        else if (sts_onnx_size_is(sizes.at[dim], -1))
            open = dim;
    }
    if (open >= 0 && self->first->rank >= 0)
        sizes.at[open] = find_rest(self, &sizes, open);
    else if (self->first->rank >= 0)
        sts_infer_match(self,
                        sts_onnx_size_product(self->symbols, self->first->rank, self->first->shape),
                        sts_onnx_size_product(self->symbols, sizes.count, sizes.at));
    sts_infer_set_shape(self, &sizes);
    keep_items(self);
}

static void infer_flatten(StsInference *self) {
    const StsOnnxValue *input = self->first;
    int axis = clamp_axis(sts_onnx_node_get_int(self->node, "axis", 1), input->rank);
    StsOnnxSize halves[] = {
        sts_onnx_size_product(self->symbols, axis, input->shape),
        sts_onnx_size_product(self->symbols, input->rank - axis, input->shape + axis)};
    sts_onnx_graph_set_shape(self->graph, self->result, 2, halves);
}

static void infer_squeeze(StsInference *self) {
    StsOnnxSizes axes, shape = {0};
    bool marks[STS_MAX_RANK] = {0}, is_listed = sts_infer_has_list(self, "axes", 1);
    if (is_listed && !(sts_infer_list(self, "axes", 1, &axes) &&
                       sts_infer_mark_axes(&axes, self->first->rank, marks)))
        return;
    for (int dim = 0; dim < self->first->rank; dim++)
        if (is_listed ? !marks[dim] : !sts_onnx_size_is(self->first->shape[dim], 1))
            sts_onnx_sizes_add(&shape, self->first->shape[dim]);
    sts_infer_set_shape(self, &shape);
    keep_items(self);
}

static void infer_unsqueeze(StsInference *self) {
    StsOnnxSizes axes, shape = {0};
    bool marks[STS_MAX_RANK] = {0};
    if (!sts_infer_list(self, "axes", 1, &axes))
        return;
    int rank = self->first->rank + axes.count;
    if (rank > STS_MAX_RANK || !sts_infer_mark_axes(&axes, rank, marks))
        return;
    for (int dim = 0, old = 0; dim < rank; dim++)
        sts_onnx_sizes_add(&shape, marks[dim] ? sts_onnx_number(1) : self->first->shape[old++]);
    sts_infer_set_shape(self, &shape);
    keep_items(self);
}

static void infer_transpose(StsInference *self) {
    StsOnnxSizes order, shape = {0};
    int rank = self->first->rank;
    bool is_listed = sts_infer_list(self, "perm", -1, &order);
    if (is_listed &&
        (order.count != rank || !sts_infer_mark_axes(&order, rank, (bool[STS_MAX_RANK]){0})))
        return;
    for (int dim = 0; dim < rank; dim++) {
        int source = is_listed ? sts_infer_wrap(order.at[dim], rank) : rank - 1 - dim;
        sts_onnx_sizes_add(&shape, self->first->shape[source]);
    }
    sts_infer_set_shape(self, &shape);
    if (rank != 2 || self->first->items == NULL)
        return;
    /* PyTorch turns a list of paddings into ONNX's order this way. */
    int64_t rows = self->first->shape[0].offset, columns = self->first->shape[1].offset;
    bool swaps = !is_listed || sts_infer_wrap(order.at[0], rank) == 1;
    for (int i = 0; i < self->first->n_items; i++)
        shape.at[i] = self->first->items[swaps ? i % rows * columns + i / rows : i];
    sts_infer_set_items(self, self->first->n_items, shape.at);
}

static void infer_concat(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first), items = {0};
    int axis = sts_infer_axis(self, 0, shape.count);
    if (axis < 0)
        return;
    shape.at[axis] = sts_onnx_number(0);
    for (int i = 0; i < self->node->n_inputs; i++) {
        const StsOnnxValue *part = sts_infer_input(self, i);
        bool fits = part->rank == shape.count;
        shape.at[axis] = sts_onnx_size_add(self->symbols, shape.at[axis],
                                           fits ? part->shape[axis] : STS_ONNX_UNKNOWN);
        for (int dim = 0; fits && dim < shape.count; dim++)
            if (dim != axis)
                shape.at[dim] = sts_infer_match(self, shape.at[dim], part->shape[dim]);
        int64_t count = MIN(sts_onnx_value_get_numel(part), STS_ONNX_MAX_ITEMS + 1);
        for (int item = 0; item < count; item++)
            sts_onnx_sizes_add(&items, part->items != NULL ? part->items[item] : STS_ONNX_UNKNOWN);
    }
    sts_infer_set_shape(self, &shape);
    if (axis == 0 && self->result->type == STS_ONNX_INT64)
        sts_infer_set_items(self, items.count, items.at);
}

static void infer_split(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first), lengths;
    int axis = sts_infer_axis(self, 0, shape.count), count = self->node->n_outputs;
    if (axis < 0)
        return;
    bool is_listed = sts_infer_has_list(self, "split", 1);
    sts_infer_list(self, "split", 1, &lengths);
    StsOnnxSize rest = shape.at[axis];
    StsOnnxSize even = count_steps(self, sts_onnx_number(0), rest, sts_onnx_number(count));
    for (int i = 0; i < count; i++) {
        StsOnnxValue *part = sts_infer_output(self, i);
        StsScalar length;
        if (!is_listed)
            shape.at[axis] = i + 1 < count ? even : rest;
        else if (sts_onnx_value_read(sts_infer_input(self, 1), i, &length))
            shape.at[axis] = sts_onnx_number(length.integer);
        else
            shape.at[axis] = i < lengths.count ? lengths.at[i] : STS_ONNX_UNKNOWN;
        rest = sts_onnx_size_subtract(self->symbols, rest, shape.at[axis]);
        if (part != NULL)
            part->type = self->first->type;
        sts_onnx_graph_set_shape(self->graph, part, shape.count, shape.at);
    }
}

/* A bound that varies, or lies on an axis that does, is taken to be within the axis. */
static StsOnnxSize place_bound(StsInference *self, StsOnnxSize bound, StsOnnxSize size,
                               bool runs_back) {
    StsOnnxSize last = sts_onnx_size_add(self->symbols, size, sts_onnx_number(-runs_back));
    if (!sts_onnx_size_is_fixed(bound))
        return bound.scale < 0 && bound.offset <= 0 ? sts_onnx_size_add(self->symbols, size, bound)
                                                    : bound;
    if (ABS(MAX(bound.offset, -FAR)) >= FAR)
        return bound.offset > 0 ? last : sts_onnx_number(-runs_back);
    if (bound.offset < 0)
        bound = sts_onnx_size_add(self->symbols, size, bound);
    if (sts_onnx_size_is_fixed(bound) && sts_onnx_size_is_fixed(last))
        bound.offset = MAX(MIN(bound.offset, last.offset), -runs_back);
    return bound;
}

static void slice_items(StsInference *self, StsOnnxSize start, StsOnnxSize step) {
    const StsOnnxValue *input = self->first;
    int64_t count = sts_onnx_value_get_numel(self->result);
    if (input->items == NULL || input->rank < 1 || count <= 0 || count > input->n_items ||
        !sts_onnx_size_is_fixed(start) || ABS(MAX(step.offset, -FAR)) >= FAR)
        return;
    int64_t width = input->n_items / input->shape[0].offset;
    StsOnnxSize items[STS_ONNX_MAX_ITEMS];
    for (int i = 0; i < count; i++) {
        int64_t place = (start.offset + i / width * step.offset) * width + i % width;
        if (place < 0 || place >= input->n_items)
            return;
        items[i] = input->items[place];
    }
    sts_infer_set_items(self, (int)count, items);
}

static void infer_slice(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first), starts, ends, axes, steps;
    bool has_axes = sts_infer_has_list(self, "axes", 3),
         has_steps = sts_infer_has_list(self, "", 4);
    if (!read_sizes(self, "starts", 1, &starts) || !read_sizes(self, "ends", 2, &ends) ||
        ends.count != starts.count ||
        (has_axes && (!sts_infer_list(self, "axes", 3, &axes) || axes.count != starts.count)) ||
        (has_steps && (!read_sizes(self, "", 4, &steps) || steps.count != starts.count))) {
        sts_onnx_graph_set_shape(self->graph, self->result, shape.count, NULL);
        return;
    }
    StsOnnxSize start = {0}, step = {0};
    int axis = -1;
    for (int i = 0; i < starts.count; i++) {
        axis = sts_infer_wrap(has_axes ? axes.at[i] : sts_onnx_number(i), shape.count);
        if (axis < 0)
            return;
        step = has_steps ? steps.at[i] : sts_onnx_number(1);
        start = place_bound(self, starts.at[i], shape.at[axis], step.offset < 0);
        StsOnnxSize length = count_steps(
            self, start, place_bound(self, ends.at[i], shape.at[axis], step.offset < 0), step);
        /* The last 8 of an axis that varies may be fewer. */
        bool may_be_cut = !sts_onnx_size_is_fixed(shape.at[axis]) &&
                          sts_onnx_size_is_fixed(length) && length.offset > 1;
        shape.at[axis] = may_be_cut ? STS_ONNX_UNKNOWN : length;
    }
    sts_infer_set_shape(self, &shape);
    if (starts.count == 1 && axis == 0)
        slice_items(self, start, step);
}

static void infer_gather(StsInference *self) {
    const StsOnnxValue *data = self->first, *indices = sts_infer_input(self, 1);
    int axis = sts_infer_axis(self, 0, data->rank);
    if (axis < 0 || indices->rank < 0)
        return;
    StsOnnxSizes shape = {0};
    for (int dim = 0; dim < data->rank; dim++)
        for (int i = 0; i < (dim == axis ? indices->rank : 1); i++)
            sts_onnx_sizes_add(&shape, dim == axis ? indices->shape[i] : data->shape[dim]);
    sts_infer_set_shape(self, &shape);
    if (data->rank != 1 || data->items == NULL || indices->items == NULL)
        return;
    for (int i = 0; i < indices->n_items; i++) {
        int place = sts_infer_wrap(indices->items[i], data->n_items);
        shape.at[i] = place >= 0 ? data->items[place] : STS_ONNX_UNKNOWN;
    }
    sts_infer_set_items(self, indices->n_items, shape.at);
}

static void infer_gather_elements(StsInference *self) {
    const StsOnnxValue *indices = sts_infer_input(self, 1);
    sts_onnx_graph_set_shape(self->graph, self->result, indices->rank, indices->shape);
}

static void infer_gather_nd(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(sts_infer_input(self, 1));
    int64_t n_batch = sts_onnx_node_get_int(self->node, "batch_dims", 0), rank = self->first->rank;
    if (shape.count == 0 || n_batch < 0 || n_batch > rank)
        return;
    StsOnnxSize depth = shape.at[--shape.count];
    if (!sts_onnx_size_is_fixed(depth) || depth.offset > rank)
        return;
    for (int64_t dim = n_batch + depth.offset; dim < rank; dim++)
        sts_onnx_sizes_add(&shape, self->first->shape[dim]);
    sts_infer_set_shape(self, &shape);
}

static void infer_expand(StsInference *self) {
    StsOnnxSizes shape;
    if (!read_sizes(self, "", 1, &shape))
        return;
    sts_infer_broadcast(self, &shape, self->first->rank, self->first->shape);
    sts_infer_set_shape(self, &shape);
    keep_items(self);
}

static void infer_tile(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first), repeats;
    sts_infer_list(self, "", 1, &repeats);
    for (int dim = 0; dim < shape.count; dim++)
        shape.at[dim] = sts_onnx_size_multiply(
            self->symbols, shape.at[dim], dim < repeats.count ? repeats.at[dim] : STS_ONNX_UNKNOWN);
    sts_infer_set_shape(self, &shape);
}

static void infer_pad(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first), pads, axes;
    bool has_axes = sts_infer_has_list(self, "", 3);
    sts_infer_list(self, "", 3, &axes);
    int count = has_axes ? axes.count : shape.count;
    if (!sts_infer_list(self, "pads", 1, &pads) || pads.count != 2 * count) {
        sts_onnx_graph_set_shape(self->graph, self->result, shape.count, NULL);
        return;
    }
    for (int i = 0; i < count; i++) {
        int axis = has_axes ? sts_infer_wrap(axes.at[i], shape.count) : i;
        if (axis < 0)
            return;
        shape.at[axis] =
            sts_onnx_size_add(self->symbols, shape.at[axis],
                              sts_onnx_size_add(self->symbols, pads.at[i], pads.at[count + i]));
    }
    sts_infer_set_shape(self, &shape);
}

static void infer_nonzero(StsInference *self) {
    StsOnnxSize shape[] = {sts_onnx_number(self->first->rank), STS_ONNX_UNKNOWN};
    sts_onnx_graph_set_shape(self->graph, self->result, 2, shape);
}

static void infer_blocks(StsInference *self) {
    StsOnnxSizes shape = sts_infer_shape_of(self->first);
    StsOnnxSize block = sts_onnx_number(sts_onnx_node_get_int(self->node, "blocksize", 0));
    StsOnnxSize area = sts_onnx_size_multiply(self->symbols, block, block);
    for (int dim = 1; shape.count == 4 && dim < 4; dim++)
        shape.at[dim] = ((dim == 1) == sts_infer_is(self, "DepthToSpace") ? sts_onnx_size_divide
                                                                          : sts_onnx_size_multiply)(
            self->symbols, shape.at[dim], dim == 1 ? area : block);
    sts_infer_set_shape(self, &shape);
}

static void infer_one_hot(StsInference *self) {
    const StsOnnxValue *depth = sts_infer_input(self, 1);
    StsOnnxSizes shape = {0};
    int axis = sts_infer_axis(self, -1, self->first->rank + 1);
    self->result->type = sts_infer_input(self, 2)->type;
    if (axis < 0)
        return;
    for (int dim = 0; dim <= self->first->rank; dim++)
        sts_onnx_sizes_add(&shape, dim != axis           ? self->first->shape[dim - (dim > axis)]
                                   : depth->n_items == 1 ? depth->items[0]
                                                         : STS_ONNX_UNKNOWN);
    sts_infer_set_shape(self, &shape);
}

const StsInferenceRule sts_onnx_layout_rules[] = {
    {"Shape", infer_shape, STS_ONNX_INT64},
    {"Size", infer_size, STS_ONNX_INT64},
    {"NonZero", infer_nonzero, STS_ONNX_INT64},
    {"ConstantOfShape", infer_filled},
    {"Range", infer_range},
    {"Reshape", infer_reshape},
    {"GatherElements", infer_gather_elements},
    {"Flatten", infer_flatten, .needs_shape = true},
    {"Squeeze", infer_squeeze, .needs_shape = true},
    {"Unsqueeze", infer_unsqueeze, .needs_shape = true},
    {"Transpose", infer_transpose, .needs_shape = true},
    {"Concat", infer_concat, .needs_shape = true},
    {"Split", infer_split, .needs_shape = true},
    {"Slice", infer_slice, .needs_shape = true},
    {"Gather", infer_gather, .needs_shape = true},
    {"GatherND", infer_gather_nd, .needs_shape = true},
    {"Expand", infer_expand, .needs_shape = true},
    {"Tile", infer_tile, .needs_shape = true},
    {"Pad", infer_pad, .needs_shape = true},
    {"DepthToSpace SpaceToDepth", infer_blocks, .needs_shape = true},
    {"OneHot", infer_one_hot, .needs_shape = true},
    {NULL},
};
