/* Ops that reshape, reorder, cut and join. */
#include "engine/export/sts-exporter-private.h"

static Value *write_same(StsExporter *self) { return sts_given_first(self); }

static Value *reshape(StsExporter *self, Value *value, Value *shape) {
    /* A 0 in the shape otherwise means "as before". */
    bool has_zero = self->call->results.items[0]->numel == 0 && self->options.opset >= 14;
    return sts_emit(self, has_zero ? "Reshape(%v, %v, allowzero=1)" : "Reshape(%v, %v)", value,
                    shape);
}

/* Finds a dynamic axis that was written as the number it has in the example. */
static void check_literals(StsExporter *self, const Value *input, const Value *shape) {
    for (int dim = 0; dim < MIN(input->rank, shape->n_items); dim++) {
        int64_t example = self->example.shape[dim];
        bool is_literal = sts_onnx_size_is(shape->items[dim], example);
        /* view(1, -1) flattens, whatever the size of the batch. */
        if (is_literal && (example > 1 || shape->n_items > 2))
            sts_exporter_freeze(self, input->shape[dim], example);
        if (!is_literal && !sts_onnx_size_equal(shape->items[dim], input->shape[dim]))
            return;
    }
}

static Value *write_reshape(StsExporter *self) {
    const StsValue *second = &self->call->args[1];
    if (second->kind == STS_VALUE_DTYPE)
        return sts_exporter_refuse(self, "dtype");
    Value *input = sts_given_first(self);
    Value *shape = second->kind == STS_VALUE_TENSOR
                       ? sts_emit(self, "shape(@other)")
                       : sts_given_sizes(self, self->call->schema->params[1].name);
    Value *result = reshape(self, input, shape);
    check_literals(self, input, shape);
    return result;
}

/* Replaces the axes from @first to @last by @sizes. */
static Value *regroup(StsExporter *self, Value *value, int first, int last, Value *sizes) {
    Value *before = sts_exporter_sizes(self, value, 0, first);
    Value *after = sts_exporter_sizes(self, value, last + 1, value->rank);
    return reshape(self, value, sts_emit(self, "{%v, %v, %v}", before, sizes, after));
}

static Value *write_flatten(StsExporter *self) {
    Value *input = sts_given_first(self);
    int first = sts_given_axis(self, "start_dim", input->rank);
    int last = sts_given_axis(self, "end_dim", input->rank);
    if (input->rank == 0 || sts_exporter_op_is(self, "ravel"))
        return sts_emit(self, "flat(%v)", input);
    if (first == 1 && last == input->rank - 1)
        return sts_emit(self, "Flatten(%v, axis=1)", input);
    return first == last ? input : regroup(self, input, first, last, sts_emit(self, "#-1"));
}

static Value *write_unflatten(StsExporter *self) {
    Value *input = sts_given_first(self);
    int axis = sts_given_axis(self, "dim", input->rank);
    return regroup(self, input, axis, axis, sts_given_sizes(self, "sizes"));
}

static Value *write_squeeze(StsExporter *self) {
    Value *input = sts_given_first(self);
    const StsValue *dims = sts_given(self, "dim");
    int64_t axes[STS_MAX_RANK];
    int count = 0;
    for (int dim = 0; dim < input->rank; dim++) {
        bool is_named = sts_value_is_none(dims);
        for (int i = 0; i < dims->count; i++)
            is_named |= dims->ints[i] == dim || dims->ints[i] == dim - input->rank;
        if (is_named && self->example.shape[dim] == 1) {
            sts_exporter_freeze(self, input->shape[dim], 1);
            axes[count++] = dim;
        } else if (is_named && !sts_onnx_size_is_fixed(input->shape[dim])) {
            sts_exporter_warn(self,
                              _("squeeze() drops the dynamic axis %d whenever its size is 1, but "
                                "the exported model always keeps it; name only the axes to drop"),
                              dim);
        }
    }
    return count > 0 ? sts_emit(self, "Squeeze(%v, %l)", input, count, axes) : input;
}

static Value *permute(StsExporter *self, Value *value, int64_t *order) {
    bool moves = false;
    for (int dim = 0; dim < value->rank; dim++) {
        order[dim] += order[dim] < 0 ? value->rank : 0;
        moves |= order[dim] != dim;
    }
    return moves ? sts_emit(self, "Transpose(%v, perm=%l)", value, value->rank, order) : value;
}

Value *sts_emit_swap(StsExporter *self, Value *value, int a, int b) {
    int64_t order[STS_MAX_RANK];
    a += a < 0 ? value->rank : 0;
    b += b < 0 ? value->rank : 0;
    for (int dim = 0; dim < value->rank; dim++)
        order[dim] = dim == a ? b : dim == b ? a : dim;
    return permute(self, value, order);
}

static Value *write_transpose(StsExporter *self) {
    const StsValue *args = self->call->args;
    Value *input = sts_given_first(self);
    if (self->call->schema->n_params == 3)
        return sts_emit_swap(self, input, (int)args[1].scalar.integer, (int)args[2].scalar.integer);
    return input->rank < 2 ? input : sts_emit_swap(self, input, -2, -1);
}

static Value *write_permute(StsExporter *self) {
    Value *input = sts_given_first(self);
    int64_t order[STS_MAX_RANK];
    for (int dim = 0; dim < input->rank; dim++)
        order[dim] = sts_exporter_op_is(self, "T") ? -1 - dim : sts_given_item(self, "dims", dim);
    return permute(self, input, order);
}

static Value *write_movedim(StsExporter *self) {
    Value *input = sts_given_first(self);
    int rank = input->rank;
    int64_t order[STS_MAX_RANK];
    bool is_moved[STS_MAX_RANK] = {0}, is_filled[STS_MAX_RANK] = {0};
    for (int i = 0; rank > 0 && i < sts_given(self, "source")->count; i++) {
        int64_t source = (sts_given_item(self, "source", i) + rank) % rank;
        int64_t place = (sts_given_item(self, "destination", i) + rank) % rank;
        order[place] = source;
        is_moved[source] = is_filled[place] = true;
    }
    for (int place = 0, source = 0; place < rank; place++) {
        while (!is_filled[place] && is_moved[source])
            source++;
        order[place] = is_filled[place] ? order[place] : source++;
    }
    return permute(self, input, order);
}

static Value *write_expand(StsExporter *self) {
    const StsValue *size = sts_given(self, "size");
    Value *sizes[STS_MAX_RANK];
    for (int i = 0; i < size->count; i++)
        sizes[i] = size->ints[i] == -1 ? sts_emit(self, "#1") : sts_given_size(self, "size", i);
    return sts_emit(self, "Expand(@input, %v)", sts_exporter_list(self, size->count, sizes));
}

/* broadcast_tensors, and meshgrid, which first gives each tensor an axis of its own. */
static Value *write_broadcast(StsExporter *self) {
    const StsValue *tensors = sts_given(self, "tensors");
    int count = tensors->count;
    g_autofree Value **values = g_new0(Value *, count + 1);
    Value *whole = NULL;
    for (int i = 0; i < count; i++) {
        values[i] = sts_tracks_get(self, tensors->tensors[i]);
        if (sts_exporter_op_is(self, "meshgrid")) {
            bool is_swapped = i < 2 && count > 1 && sts_given_equals(self, "indexing", "xy");
            int64_t shape[STS_MAX_RANK];
            for (int dim = 0; dim < count; dim++)
                shape[dim] = dim == (is_swapped ? 1 - i : i) ? -1 : 1;
            values[i] = sts_emit(self, "Reshape(%v, %l)", values[i], count, shape);
        }
        whole = i == 0 ? values[0] : sts_emit(self, "Expand(%v, shape(%v))", whole, values[i]);
    }
    for (int i = 1; i < count; i++)
        sts_exporter_add_result(self, sts_emit(self, "Expand(%v, shape(%v))", values[i], whole));
    return whole;
}

static Value *write_repeat(StsExporter *self) {
    const char *param = self->call->schema->params[1].name;
    int rank = self->call->results.items[0]->rank, n_missing = rank - sts_given(self, param)->count;
    Value *input = sts_given_first(self), *times[STS_MAX_RANK];
    for (int dim = 0; dim < rank; dim++)
        times[dim] =
            dim < n_missing ? sts_emit(self, "#1") : sts_given_size(self, param, dim - n_missing);
    for (int dim = input->rank; dim < rank; dim++)
        input = sts_emit(self, "Unsqueeze(%v, {0})", input);
    return sts_emit(self, "Tile(%v, %v)", input, sts_exporter_list(self, rank, times));
}

Value *sts_emit_repeat_each(StsExporter *self, Value *value, int axis, Value *times) {
    Value *length = sts_emit(self, "Mul(size(%v, %d), %v)", value, axis, times);
    return sts_emit(self, "Gather(%v, Div(Range(#0, %v, #1), %v), axis=%d)", value, length, times,
                    axis);
}

static Value *write_repeat_interleave(StsExporter *self) {
    Value *input = sts_given_tensor(self, "input"), *times = sts_given_tensor(self, "repeats");
    if (input == NULL || (times != NULL && times->rank > 0))
        return sts_exporter_refuse(self, "repeats");
    if (!sts_given_has(self, "dim") || input->rank == 0)
        input = sts_emit(self, "flat(%v)", input);
    /* The length follows from the other arguments. */
    sts_given_take_number(self, "output_size", 0);
    return sts_emit_repeat_each(self, input, sts_given_axis(self, "dim", input->rank),
                                sts_emit(self, times != NULL ? "int(@repeats)" : "&repeats"));
}

static Value *write_flip(StsExporter *self) {
    Value *value = sts_given_first(self);
    bool is_listed = sts_exporter_op_is(self, "flip");
    for (int i = 0; value->rank > 0 && i < (is_listed ? sts_given(self, "dims")->count : 1); i++)
        value = sts_emit(self, "Slice(%v, {-1}, {%D}, {%D}, {-1})", value, -INT64_MAX,
                         is_listed ? sts_given_item(self, "dims", i)
                                   : (int64_t)sts_exporter_op_is(self, "fliplr"));
    return value;
}

static Value *write_roll(StsExporter *self) {
    Value *input = sts_given_first(self);
    bool is_flat = sts_given(self, "dims")->count == 0;
    Value *value = is_flat ? sts_emit(self, "flat(%v)", input) : input;
    for (int i = 0; i < sts_given(self, "shifts")->count; i++) {
        int axis = (int)sts_given_item(self, "dims", i);
        Value *length = sts_exporter_size(self, value, axis);
        value = sts_emit(self, "Gather(%v, Mod(Sub(Range(#0, %v, #1), %v), %2), axis=%d)", value,
                         length, sts_given_size(self, "shifts", i), axis);
    }
    return is_flat ? sts_emit(self, "Reshape(%v, shape(%v))", value, input) : value;
}

static Value *write_join(StsExporter *self) {
    const StsValue *tensors = sts_given(self, "tensors");
    int rank = self->call->results.items[0]->rank;
    int axis = sts_exporter_op_is(self, "hstack") ? rank > 1 : sts_given_axis(self, "dim", rank);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (int i = 0; i < tensors->count; i++) {
        Value *part =
            sts_exporter_cast(self, sts_tracks_get(self, tensors->tensors[i]), self->dtype);
        /* cat passes over an empty 1-d tensor. */
        if (sts_exporter_op_is(self, "cat") && part->rank != rank)
            continue;
        for (int dim = part->rank; dim < rank; dim++)
            part = sts_emit(self, "Unsqueeze(%v, {%d})", part, axis);
        g_ptr_array_add(parts, part);
    }
    return sts_exporter_join(self, axis, (int)parts->len, (Value **)parts->pdata);
}

/* The lengths of all parts but the last, which takes the rest. */
static Value *measure_part(StsExporter *self, Value *input, int axis) {
    if (!sts_exporter_op_is(self, "chunk"))
        return sts_given_size(self, self->call->schema->params[1].name, 0);
    int64_t chunks = sts_given_int(self, "chunks");
    return sts_emit(self, "Div(Add(size(%v, %d), %D), %D)", input, axis, chunks - 1, chunks);
}

static Value *write_split(StsExporter *self) {
    const StsCall *call = self->call;
    Value *input = sts_given_first(self), *lengths;
    int axis = sts_given_axis(self, "dim", input->rank), count = call->results.count;
    if (call->args[1].kind == STS_VALUE_INTS) {
        lengths = sts_given_sizes(self, call->schema->params[1].name);
    } else {
        Value *part = measure_part(self, input, axis);
        g_autofree Value **parts = g_new(Value *, count);
        for (int i = 0; i < count - 1; i++)
            parts[i] = part;
        parts[count - 1] =
            sts_emit(self, "Sub(size(%v, %d), Mul(%v, %d))", input, axis, part, count - 1);
        lengths = sts_exporter_list(self, count, parts);
        /* The number of parts would follow the size. */
        if (part->role == STS_ONNX_CONSTANT ||
            (sts_exporter_op_is(self, "chunk") && count != sts_given_int(self, "chunks")))
            sts_exporter_freeze(self, input->shape[axis], self->example.shape[axis]);
    }
    Value *const *parts =
        sts_emit_many(self, count, "Split(%v, %v, axis=%d)", input, lengths, axis);
    for (int i = 1; i < count; i++)
        sts_exporter_add_result(self, parts[i]);
    return parts[0];
}

static Value *write_unbind(StsExporter *self) {
    Value *input = sts_given_first(self);
    int axis = sts_given_axis(self, "dim", input->rank);
    sts_exporter_freeze(self, input->shape[axis], self->example.shape[axis]);
    for (int i = 1; i < self->call->results.count; i++)
        sts_exporter_add_result(self, sts_emit(self, "Gather(%v, %d, axis=%d)", input, i, axis));
    return sts_emit(self, "Gather(%v, #0, axis=%d)", input, axis);
}

static Value *write_narrow(StsExporter *self) {
    Value *input = sts_given_first(self), *start = sts_given_size(self, "start", 0);
    int axis = sts_given_axis(self, "dim", input->rank);
    if (sts_given_int(self, "start") < 0)
        start = sts_emit(self, "Add(%v, size(%v, %d))", start, input, axis);
    return sts_emit(self, "Slice(%v, {%v}, {Add(%2, &length)}, {%d})", input, start, axis);
}

Value *sts_emit_lower_mask(StsExporter *self, Value *value, Value *diagonal) {
    return sts_emit(self,
                    "LessOrEqual(Sub(Range(#0, size(%v, -1), #1), "
                    "Unsqueeze(Range(#0, size(%1, -2), #1), {1})), %v)",
                    value, diagonal);
}

static Value *write_triangle(StsExporter *self) {
    bool is_upper = sts_exporter_op_is(self, "triu");
    if (self->options.opset >= 14)
        return sts_emit(self, "Trilu($input, &diagonal, upper=%d)", is_upper);
    Value *input = sts_given_first(self), *zero = sts_emit(self, "0");
    Value *lower = sts_emit_lower_mask(self, input, sts_emit(self, "Sub(&diagonal, %d)", is_upper));
    return sts_emit_where(self, lower, is_upper ? zero : input, is_upper ? input : zero);
}

static Value *write_pixel_shuffle(StsExporter *self) {
    Value *input = sts_given_first(self), *value = input;
    int rank = input->rank;
    if (rank != 4)
        value = sts_emit(self, "Reshape(%v, {-1, %v})", input,
                         sts_exporter_sizes(self, input, rank - 3, rank));
    if (sts_exporter_op_is(self, "pixel_shuffle")) {
        value =
            sts_emit(self, "DepthToSpace(%v, blocksize=$upscale_factor, mode=%s)", value, "CRD");
    } else {
        Value *factor = sts_emit(self, "%D", sts_given_int(self, "downscale_factor"));
        Value *blocks = sts_emit(self,
                                 "Transpose(Reshape(%v, {size(%1, 0), size(%1, 1), Div(size(%1, 2),"
                                 " %v), %2, Div(size(%1, 3), %2), %2}), perm=%l)",
                                 value, factor, 6, (int64_t[]){0, 1, 3, 5, 2, 4});
        value = sts_emit(self, "Reshape(%v, {size(%1, 0), -1, size(%1, 4), size(%1, 5)})", blocks);
    }
    return rank == 4 ? value
                     : sts_emit(self, "Reshape(%v, {%v, %v})", value,
                                sts_exporter_sizes(self, input, 0, rank - 3),
                                sts_exporter_sizes(self, value, 1, 4));
}

static Value *write_pad(StsExporter *self) {
    Value *value = sts_given_first(self), *pads[2 * STS_MAX_RANK];
    int rank = value->rank, n_padded = sts_given(self, "pad")->count / 2;
    bool wraps = sts_given_equals(self, "mode", "circular");
    for (int dim = 0; dim < rank; dim++) {
        int pair = rank - 1 - dim;
        for (int side = 0; side < 2; side++)
            pads[side * rank + dim] = pair < n_padded ? sts_given_size(self, "pad", 2 * pair + side)
                                                      : sts_emit(self, "#0");
        if (wraps && pair < n_padded)
            value = sts_emit(self, "Gather(%v, Mod(Range(Neg(%v), Add(%v, %v), #1), %3), axis=%d)",
                             value, pads[dim], sts_exporter_size(self, value, dim),
                             pads[rank + dim], dim);
    }
    if (wraps)
        return value;
    const char *mode = sts_given_equals(self, "mode", "reflect")     ? "reflect"
                       : sts_given_equals(self, "mode", "replicate") ? "edge"
                                                                     : "constant";
    return sts_emit(self, "Pad(%v, %v, $value, mode=%s)", value,
                    sts_exporter_list(self, 2 * rank, pads), mode);
}

static Value *write_windows(StsExporter *self) {
    Value *input = sts_given_first(self);
    if (!sts_given_has(self, "dimension"))
        return sts_emit_columns(self);
    if (input->rank == 0)
        return NULL;
    int axis = sts_given_axis(self, "dimension", input->rank);
    Value *starts =
        sts_emit(self, "Range(#0, Add(Sub(size(%v, %d), &size), #1), &step)", input, axis);
    Value *value =
        sts_emit(self, "Gather(%v, Add(Unsqueeze(%v, {1}), Range(#0, &size, #1)), axis=%d)", input,
                 starts, axis);
    int64_t order[STS_MAX_RANK];
    for (int dim = 0; dim < value->rank; dim++)
        order[dim] = dim == input->rank ? axis + 1 : dim + (dim > axis);
    return permute(self, value, order);
}

const StsOnnxForm sts_layout_forms[] = {
    {"contiguous clone to type_as float double half bfloat16 long int bool short char byte cpu "
     "cuda pin_memory detach data",
     .write = write_same},
    {"view reshape view_as reshape_as", .write = write_reshape},
    {"flatten ravel", .write = write_flatten},
    {"unflatten", .write = write_unflatten},
    {"squeeze", .write = write_squeeze},
    {"unsqueeze", "Unsqueeze(@input, {&dim})"},
    {"transpose swapaxes t mT H mH adjoint", .write = write_transpose},
    {"permute T", .write = write_permute},
    {"movedim", .write = write_movedim},
    {"expand broadcast_to", .write = write_expand},
    {"expand_as", "Expand(@input, shape(@other))"},
    {"broadcast_tensors meshgrid", .write = write_broadcast},
    {"repeat tile", .write = write_repeat},
    {"repeat_interleave", .write = write_repeat_interleave},
    {"flip flipud fliplr", .write = write_flip},
    {"roll", .write = write_roll},
    {"cat stack hstack vstack", .write = write_join},
    {"split split_with_sizes chunk", .write = write_split},
    {"unbind", .write = write_unbind},
    {"select", "Gather(@input, &index, axis=$dim)"},
    {"narrow narrow_copy", .write = write_narrow},
    {"tril triu", .write = write_triangle},
    {"pixel_shuffle pixel_unshuffle", .write = write_pixel_shuffle},
    {"pad constant_pad_nd", .write = write_pad},
    {"unfold", .write = write_windows},
    {NULL},
};
