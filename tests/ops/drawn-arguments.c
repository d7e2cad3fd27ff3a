#include "tests/ops/drawn-arguments.h"

#include <math.h>
#include <string.h>

static int below(Draw *draw, int limit) { return g_rand_int_range(draw->random, 0, limit); }

static int64_t draw_int(Draw *draw) {
    static const int64_t hostile[] = {INT64_MAX, INT64_MIN, INT64_MAX / 2, -65, 65, -3, 7};
    return below(draw, 10) == 0 ? hostile[below(draw, G_N_ELEMENTS(hostile))] : below(draw, 5) - 1;
}

static double draw_float(Draw *draw) {
    static const double choices[] = {0, 0.5, 1, 2, 0.25, -1.5, 1e300, INFINITY, NAN};
    return choices[below(draw, G_N_ELEMENTS(choices))];
}

static StsTensor *draw_tensor(Draw *draw, const char *name) {
    StsLayout layout;
    sts_layout_init(&layout, draw->usual_rank, draw->usual_shape);
    if (below(draw, 3) == 0) {
        int64_t shape[] = {below(draw, 4), below(draw, 3) + 1, below(draw, 3) + 1};
        sts_layout_init(&layout, below(draw, 4), shape);
    }
    for (int dim = 0, stride = 2; dim < layout.rank && below(draw, 4) == 0; dim++, stride *= 9)
        layout.strides[dim] = layout.strides[dim] * stride;
    StsDtype dtype = below(draw, 8) == 0 ? (StsDtype)below(draw, STS_N_DTYPES) : draw->usual_dtype;
    if (strstr(name, "ind") != NULL && below(draw, 8) > 0)
        dtype = STS_INT64;
    else if ((g_str_equal(name, "mask") || g_str_equal(name, "condition")) && below(draw, 8) > 0)
        dtype = STS_BOOL;
    StsTensor *tensor = sts_tensor_new_strided(&layout, dtype, draw->device, NULL);
    g_ptr_array_add(draw->tensors, tensor);
    int64_t size = (int64_t)sts_dtype_size(dtype);
    int64_t n_bytes = sts_tensor_has_values(tensor) ? tensor->storage->n_bytes : 0;
    g_autofree char *values = g_malloc((size_t)n_bytes);
    for (int64_t at = 0; at < n_bytes; at += size)
        sts_scalar_store(sts_scalar_int(at / size % 2), dtype, values + at);
    if (n_bytes > 0)
        g_assert_true(sts_tensor_get_backend(tensor)->upload(0, tensor->storage->data, values,
                                                             n_bytes, NULL));
    return tensor;
}

static StsValue draw_list(Draw *draw, const StsParam *param) {
    int count = below(draw, MOST_ITEMS + 1);
    for (int i = 0; i < count; i++) {
        if (param->type == STS_PARAM_TENSOR)
            draw->lists[draw->count][i] = draw_tensor(draw, param->name);
        else
            draw->ints[draw->count][i] = draw_int(draw);
    }
    return param->type == STS_PARAM_TENSOR ? STS_TENSORS(count, draw->lists[draw->count])
                                           : STS_INTS(count, draw->ints[draw->count]);
}

static StsValue draw_index(Draw *draw) {
    int count = below(draw, MOST_ITEMS + 1);
    for (int i = 0; i < count; i++) {
        StsIndexItem *item = &draw->index[i];
        item->kind = below(draw, STS_INDEX_TENSOR + 1);
        item->start = item->kind == STS_INDEX_BOOL ? below(draw, 2) : draw_int(draw);
        item->stop = draw_int(draw);
        item->step = draw_int(draw);
        item->has_start = below(draw, 2);
        item->has_stop = below(draw, 2);
        item->tensor = draw_tensor(draw, below(draw, 3) == 0 ? "mask" : "index");
    }
    return STS_INDEX(count, draw->index);
}

static StsValue draw_string(Draw *draw, const StsParam *param) {
    static const char *const texts[] = {"ij,jk->ik", "...i->...", "ii", "i,i", "ij->", "sum", "é"};
    if (g_str_equal(param->name, "filename"))
        return STS_STRING("/dev/null"); /* Any other name would leave a file behind. */
    if (param->choices != NULL)
        return STS_STRING(param->choices[below(draw, (int)g_strv_length((char **)param->choices))]);
    return STS_STRING(texts[below(draw, G_N_ELEMENTS(texts))]);
}

static StsValue draw_number(Draw *draw) {
    if (below(draw, 2))
        return STS_INT(draw_int(draw));
    return STS_FLOAT(draw_float(draw));
}

/* Returns: none where the parameter is better left out. */
static StsValue draw_value(Draw *draw, const StsParam *param) {
    if (param->default_text != NULL && below(draw, 2) == 0)
        return STS_NONE;
    if (param->is_list)
        return draw_list(draw, param);
    if (param->choices != NULL && param->type != STS_PARAM_STRING)
        return STS_FORM(draw_string(draw, param).string);
    switch (param->type) {
    case STS_PARAM_OPERAND:
        return below(draw, 4) ? STS_TENSOR(draw_tensor(draw, param->name)) : draw_number(draw);
    case STS_PARAM_TENSOR:
        return STS_TENSOR(draw_tensor(draw, param->name));
    case STS_PARAM_SCALAR:
        return draw_number(draw);
    case STS_PARAM_INT:
    case STS_PARAM_DIM:
        return STS_INT(draw_int(draw));
    case STS_PARAM_FLOAT:
        return STS_FLOAT(draw_float(draw));
    case STS_PARAM_BOOL:
        return STS_FLAG(below(draw, 2));
    case STS_PARAM_STRING:
        return draw_string(draw, param);
    case STS_PARAM_DTYPE:
        return STS_DTYPE(below(draw, STS_N_DTYPES));
    case STS_PARAM_FORMAT:
        return STS_FORMAT(below(draw, STS_N_FORMATS));
    case STS_PARAM_INDEX:
        return draw_index(draw);
    default:
        return STS_NONE;
    }
}

void draw_arguments(Draw *draw, const StsSchema *schema) {
    draw->usual_dtype = below(draw, 2) ? STS_FLOAT32 : below(draw, STS_N_DTYPES);
    draw->usual_rank = below(draw, MOST_ITEMS + 2);
    for (int dim = 0; dim < draw->usual_rank; dim++)
        draw->usual_shape[dim] = below(draw, 12) == 0 ? 0 : below(draw, 3) + 1;
    for (int place = 0; place < schema->n_params; place++) {
        draw->values[draw->count] = draw_value(draw, &schema->params[place]);
        draw->names[draw->count] = schema->params[place].name;
        draw->count += !sts_value_is_none(&draw->values[draw->count]);
    }
}
