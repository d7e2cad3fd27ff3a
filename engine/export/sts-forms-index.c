/* Subscripts, gathers and scatters. */
#include "engine/export/sts-exporter-private.h"

#include "engine/ops/layout/sts-subscript.h"

#define PARTS_PER_ITEM 3

/* The axes that tensors of positions pick along, once ints, slices and None have been applied. */
typedef struct {
    int count;
    int axes[STS_MAX_RANK];
    Value *positions[STS_MAX_RANK];
} Picks;

static Value *read_part(StsExporter *self, int item, int part, int64_t number) {
    Value *varying = sts_given_take_number(self, "index", item * PARTS_PER_ITEM + part);
    return varying != NULL ? sts_emit(self, "int(%v)", varying) : sts_emit(self, "%D", number);
}

static Value *cut(StsExporter *self, Value *value, int axis, const StsIndexItem *item, int place) {
    if (!item->has_start && !item->has_stop && item->step == 1)
        return value;
    Value *start = read_part(self, place, 0, item->start);
    Value *stop = read_part(self, place, 1, item->has_stop ? item->stop : INT64_MAX);
    return sts_emit(self, "Slice(%v, {%v}, {%v}, {%d}, {%v})", value, start, stop, axis,
                    read_part(self, place, 2, item->step));
}

static int count_axes(const StsIndexItem *item) {
    if (item->kind == STS_INDEX_TENSOR)
        return sts_index_item_is_mask(item) ? item->tensor->rank : 1;
    return item->kind == STS_INDEX_INT || item->kind == STS_INDEX_SLICE;
}

static void add_picks(StsExporter *self, Picks *picks, const StsIndexItem *item, int axis) {
    Value *given = sts_tracks_get(self, item->tensor);
    Value *places = sts_index_item_is_mask(item) ? sts_emit(self, "NonZero(%v)", given) : NULL;
    for (int i = 0; i < count_axes(item); i++) {
        picks->axes[picks->count] = axis + i;
        picks->positions[picks->count++] = places != NULL
                                               ? sts_emit(self, "Gather(%v, %d)", places, i)
                                               : sts_emit(self, "int(%v)", given);
    }
}

static Value *pick(StsExporter *self, Value *value, const Picks *picks) {
    int count = picks->count, first = picks->axes[0], rank = value->rank;
    if (count == 1)
        return sts_emit(self, "Gather(%v, %v, axis=%d)", value, picks->positions[0], first);
    Value *whole = picks->positions[0], *columns[STS_MAX_RANK];
    int64_t order[STS_MAX_RANK];
    for (int i = 1; i < count; i++)
        whole = sts_emit(self, "Add(%v, %v)", whole, picks->positions[i]);
    for (int i = 0; i < count; i++)
        columns[i] =
            sts_emit(self, "Unsqueeze(Expand(%v, shape(%v)), {-1})", picks->positions[i], whole);
    for (int dim = 0, n_picked = 0; dim < rank; dim++) {
        bool is_picked = n_picked < count && picks->axes[n_picked] == dim;
        order[is_picked ? n_picked : count + dim - n_picked] = dim;
        n_picked += is_picked;
    }
    if (picks->axes[count - 1] >= count)
        value = sts_emit(self, "Transpose(%v, perm=%l)", value, rank, order);
    value = sts_emit(self, "GatherND(%v, %v)", value, sts_exporter_join(self, -1, count, columns));
    /* Neighbouring picks leave their axes where they were; others put them first. */
    if (first == 0 || picks->axes[count - 1] != first + count - 1)
        return value;
    for (int dim = 0; dim < value->rank; dim++)
        order[dim] = dim < first                 ? whole->rank + dim
                     : dim < first + whole->rank ? dim - first
                                                 : dim;
    return sts_emit(self, "Transpose(%v, perm=%l)", value, value->rank, order);
}

static Value *apply_subscript(StsExporter *self, Value *value) {
    const StsValue *index = sts_given(self, "index");
    int n_skipped = value->rank, axis = 0;
    Picks picks = {0};
    for (int i = 0; i < index->count; i++)
        n_skipped -= count_axes(&index->index[i]);
    for (int i = 0; i < index->count; i++) {
        const StsIndexItem *item = &index->index[i];
        bool is_tensor = item->kind == STS_INDEX_TENSOR;
        if (item->kind == STS_INDEX_BOOL || (is_tensor && count_axes(item) == 0))
            return sts_exporter_refuse(self, "index");
        if (item->kind == STS_INDEX_INT) {
            value = sts_emit(self, "Gather(%v, %v, axis=%d)", value,
                             read_part(self, i, 0, item->start), axis);
        } else if (is_tensor && item->tensor->rank == 0) {
            value = sts_emit(self, "Gather(%v, int(%v), axis=%d)", value,
                             sts_tracks_get(self, item->tensor), axis);
        } else if (is_tensor) {
            add_picks(self, &picks, item, axis);
            axis += count_axes(item);
        } else if (item->kind == STS_INDEX_SLICE) {
            value = cut(self, value, axis++, item, i);
        } else if (item->kind == STS_INDEX_NEW_AXIS) {
            value = sts_emit(self, "Unsqueeze(%v, {%d})", value, axis++);
        } else {
            axis += n_skipped;
            n_skipped = 0;
        }
    }
    return picks.count > 0 ? pick(self, value, &picks) : value;
}

static Value *write_getitem(StsExporter *self) {
    return apply_subscript(self, sts_given_first(self));
}

static Value *write_setitem(StsExporter *self) {
    const StsValue *index = sts_given(self, "index");
    Value *input = sts_given_first(self), *update = sts_emit(self, "$value");
    if (index->count == 1 && index->index[0].kind == STS_INDEX_TENSOR && update->rank == 0 &&
        sts_index_item_is_mask(index->index)) {
        Value *mask = sts_emit(self, "bool(%v)", sts_tracks_get(self, index->index[0].tensor));
        for (int dim = mask->rank; dim < input->rank; dim++)
            mask = sts_emit(self, "Unsqueeze(%v, {-1})", mask);
        return sts_emit_where(self, mask, update, input);
    }
    Value *all = sts_exporter_number_elements(self, input), *positions = apply_subscript(self, all);
    if (positions == NULL)
        return NULL;
    for (int dim = update->rank; dim > positions->rank; dim--)
        update = sts_emit(self, "Squeeze(%v, {0})", update);
    update = sts_emit(self, "Expand(%v, shape(%v))", update, positions);
    return positions == all ? update : sts_exporter_put(self, input, positions, update);
}

static Value *write_take_along(StsExporter *self) {
    if (!sts_given_has(self, "dim"))
        return sts_emit(self, "Gather(flat(@input), flat(@indices))");
    Value *operands[] = {sts_given_first(self), sts_given_tensor(self, "indices")}, *stretched[2];
    int rank = operands[0]->rank, axis = sts_given_axis(self, "dim", rank);
    for (int i = 0; i < 2; i++) {
        Value *before = sts_exporter_sizes(self, operands[1 - i], 0, axis);
        stretched[i] = sts_emit(self, "Expand(%v, {%v, 1, %v})", operands[i], before,
                                sts_exporter_sizes(self, operands[1 - i], axis + 1, rank));
    }
    return sts_emit(self, "GatherElements(%v, %v, axis=%d)", stretched[0], stretched[1], axis);
}

/* Returns: (nullable): ONNX's name for how the op combines what it writes with what is there. */
static const char *choose_reduction(StsExporter *self) {
    const StsValue *given = sts_given(self, "reduce");
    if (sts_value_is_none(given))
        return g_str_has_suffix(self->call->schema->name, "_add") ? "add" : "none";
    if (sts_given_has(self, "include_self") && !sts_given_int(self, "include_self"))
        return NULL;
    const char *name = given->string;
    if (g_str_has_suffix(name, "max") || g_str_has_suffix(name, "min"))
        return self->options.opset >= 18 ? name + (*name == 'a') : NULL;
    if (g_str_equal(name, "add") || g_str_equal(name, "sum"))
        return "add";
    return g_str_equal(name, "mean") ? NULL : "mul";
}

static Value *scatter(StsExporter *self, Value *positions, Value *update) {
    const char *reduction = choose_reduction(self);
    if (reduction != NULL && g_str_equal(reduction, "none"))
        return sts_emit(self, "ScatterElements(@input, %v, %v, axis=$dim)", positions, update);
    if (reduction == NULL || self->options.opset < 16)
        return sts_exporter_refuse(self, "reduce");
    return sts_emit(self, "ScatterElements(@input, %v, %v, axis=$dim, reduction=%s)", positions,
                    update, reduction);
}

static Value *write_scatter(StsExporter *self) {
    Value *positions = sts_emit(self, "int(@index)");
    if (positions->rank == 0 || self->example.rank == 0)
        return NULL;
    if (!sts_given_has(self, "src"))
        return scatter(self, positions, sts_emit(self, "Expand($value, shape(%v))", positions));
    Value *update = sts_emit(self, "$src");
    /* The source may be larger than the index. */
    if (!sts_tensor_same_shape(sts_given(self, "src")->tensor, sts_given(self, "index")->tensor))
        update = sts_emit(self, "Slice(%v, %l, shape(%v))", update, update->rank,
                          (int64_t[STS_MAX_RANK]){0}, positions);
    return scatter(self, positions, update);
}

static Value *write_index_write(StsExporter *self) {
    int rank = self->example.rank, axis = sts_given_axis(self, "dim", rank);
    int64_t column[STS_MAX_RANK];
    for (int dim = 0; dim < rank; dim++)
        column[dim] = dim == axis ? -1 : 1;
    if (rank == 0)
        return NULL;
    Value *shape = sts_emit(self, "shape(Gather(@input, flat(@index), axis=$dim))");
    Value *update = sts_emit(self, sts_given_has(self, "value")            ? "$value"
                                   : sts_given_real(self, "alpha", 1) != 1 ? "Mul($source, $alpha)"
                                                                           : "$source");
    Value *positions = sts_emit(self, "Expand(Reshape(int(@index), %l), %v)", rank, column, shape);
    return scatter(self, positions, sts_emit(self, "Expand(%v, %v)", update, shape));
}

static Value *write_nonzero(StsExporter *self) {
    Value *places = sts_emit(self, "NonZero(bool(@input))");
    if (!sts_given_int(self, "as_tuple"))
        return sts_emit_swap(self, places, 0, 1);
    for (int dim = 1; dim < self->call->results.count; dim++)
        sts_exporter_add_result(self, sts_emit(self, "Gather(%v, %d)", places, dim));
    return sts_emit(self, "Gather(%v, #0)", places);
}

static Value *write_one_hot(StsExporter *self) {
    Value *count = sts_emit(self, sts_given_int(self, "num_classes") < 0
                                      ? "Add(ReduceMax(@tensor, keepdims=0), #1)"
                                      : "&num_classes");
    return sts_emit(self, "Equal(Unsqueeze(@tensor, {-1}), Range(#0, %v, #1))", count);
}

static Value *write_embedding(StsExporter *self) {
    return sts_given_has(self, "max_norm") ? sts_exporter_refuse(self, "max_norm")
                                           : sts_emit(self, "Gather(@weight, @input)");
}

static Value *write_diagonal(StsExporter *self) {
    Value *input = sts_given_first(self);
    int rows = sts_given_axis(self, "dim1", input->rank);
    int columns = sts_given_axis(self, "dim2", input->rank), count = 0;
    int64_t offset = sts_given_int(self, "offset"), order[STS_MAX_RANK];
    int64_t top = MAX(-offset, 0), left = MAX(offset, 0);
    for (int dim = 0; dim < input->rank; dim++)
        if (dim != rows && dim != columns)
            order[count++] = dim;
    order[count] = rows;
    order[count + 1] = columns;
    Value *last = sts_emit(self, "Transpose(%v, perm=%l)", input, input->rank, order);
    Value *steps = sts_emit(
        self, "Range(#0, Min(Sub(size(%v, -2), %D), Sub(size(%1, -1), %D)), #1)", last, top, left);
    return sts_emit(
        self,
        "Gather(Reshape(%v, {%v, -1}), Add(Mul(Add(%v, %D), size(%1, -1)), Add(%3, %D)),"
        " axis=-1)",
        last, sts_exporter_sizes(self, last, 0, count), steps, top, left);
}

const StsOnnxForm sts_index_forms[] = {
    {"getitem", .write = write_getitem},
    {"setitem", .write = write_setitem},
    {"gather", "GatherElements(@input, @index, axis=$dim)"},
    {"index_select", "Gather(@input, flat(@index), axis=$dim)"},
    {"take", "Gather(flat(@input), @index)"},
    {"take_along_dim", .write = write_take_along},
    {"scatter scatter_add scatter_reduce", .write = write_scatter},
    {"index_fill index_copy index_add index_reduce", .write = write_index_write},
    {"masked_select", "Gather(flat(Expand(@input, shape(@mask))), "
                      "flat(NonZero(flat(Expand(@mask, shape(@input))))))"},
    {"nonzero argwhere", .write = write_nonzero},
    {"one_hot", .write = write_one_hot},
    {"embedding", .write = write_embedding},
    {"diagonal", .write = write_diagonal},
    {NULL},
};
