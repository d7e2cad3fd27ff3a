/* The text of sparse and quantized tensors. */
#include <math.h>
#include <string.h>

#include "engine/ops/exchange/sts-print-private.h"
#include "engine/ops/sts-compound-call.h"

#define MOST_DIGITS 17

static gboolean print_sparse(GString *text, GPtrArray *suffixes, const StsTensor *tensor,
                             const StsPrintOptions *options, GError **error) {
    const StsCompound *compound = sts_tensor_get_compound(tensor);
    const StsForm form = compound->encoding.form;
    const int count = sts_encoding_count_parts(&compound->encoding), indent = (int)text->len;
    /* The values, which are the first part, come last. */
    for (int i = 1; i <= count; i++) {
        StsTensor *part = compound->parts[i % count];
        if (i > 1)
            g_string_append_printf(text, ",\n%*s", indent, "");
        g_string_append_printf(text, "%s=tensor(", sts_form_part_name(form, i % count));
        if (!sts_print_append_values(text, part, options, error))
            return FALSE;
        g_autofree char *size = sts_print_describe_size(part);
        if (part->numel == 0 || !sts_tensor_has_values(part))
            g_string_append_printf(text, ", %s", size);
        g_string_append_c(text, ')');
    }
    const StsTensor *values = compound->parts[STS_PART_STORED];
    g_ptr_array_add(suffixes, sts_print_describe_size(tensor));
    if (sts_tensor_get_device(tensor).type != STS_DEVICE_META)
        g_ptr_array_add(suffixes, g_strdup_printf("nnz=%lld", STS_LL(values->shape[0])));
    if (tensor->dtype != sts_dtype_for_kind(sts_dtype_kind(tensor->dtype)))
        g_ptr_array_add(suffixes, g_strconcat("dtype=torch.", sts_dtype_name(tensor->dtype), NULL));
    g_ptr_array_add(suffixes, g_strconcat("layout=torch.", sts_form_name(form), NULL));
    return TRUE;
}

/* Returns: (transfer full): the shortest text that reads back as @number, as Python writes it. */
static char *format_float(double number) {
    if (!isfinite(number))
        return g_strdup(isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
    char format[16], digits[G_ASCII_DTOSTR_BUF_SIZE];
    int n_decimals = -1;
    do {
        g_snprintf(format, sizeof format, "%%.%de", ++n_decimals);
        g_ascii_formatd(digits, sizeof digits, format, number);
    } while (n_decimals < MOST_DIGITS && g_ascii_strtod(digits, NULL) != number);
    const int exponent = (int)g_ascii_strtoll(strchr(digits, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= 16)
        return g_strdup(digits);
    g_snprintf(format, sizeof format, "%%.%df", MAX(n_decimals - exponent, 1));
    return g_strdup(g_ascii_formatd(digits, sizeof digits, format, number));
}

/* Returns: (transfer full) (nullable). It is no step of the script's. */
static StsTensor *dequantize(StsTensor *tensor, GError **error) {
    StsCall call;
    sts_call_begin_quiet();
    bool done = sts_call_bind(&call, sts_op_table_lookup("dequantize"),
                              &(StsArguments){&STS_TENSOR(tensor), 1}) &&
                sts_call_run(&call);
    sts_call_end_quiet();
    StsTensor *values = done ? sts_tensor_ref(call.results.items[0]) : NULL;
    if (!done)
        g_propagate_error(error, g_steal_pointer(&call.error));
    sts_call_clear(&call);
    return values;
}

static gboolean print_quantized(GString *text, GPtrArray *suffixes, StsTensor *tensor,
                                const StsPrintOptions *options, GError **error) {
    const StsCompound *compound = sts_tensor_get_compound(tensor);
    const StsEncoding *encoding = &compound->encoding;
    g_autoptr(StsTensor) values = dequantize(tensor, error);
    if (values == NULL || !sts_print_append_values(text, values, options, error))
        return FALSE;
    g_ptr_array_add(suffixes, sts_print_describe_size(tensor));
    g_ptr_array_add(suffixes, g_strconcat("dtype=torch.", sts_form_name(encoding->form), NULL));
    g_ptr_array_add(suffixes, g_strconcat("quantization_scheme=torch.",
                                          sts_compound_name_scheme(compound), NULL));
    if (encoding->axis == STS_PER_TENSOR) {
        g_autofree char *scale = format_float(encoding->scale);
        g_ptr_array_add(suffixes, g_strconcat("scale=", scale, NULL));
        g_ptr_array_add(suffixes, g_strdup_printf("zero_point=%lld", STS_LL(encoding->zero_point)));
        return TRUE;
    }
    for (int part = STS_PART_SCALES; part <= STS_PART_ZERO_POINTS; part++) {
        g_autofree char *numbers =
            sts_print_tensor(compound->parts[part], "tensor", options, error);
        if (numbers == NULL)
            return FALSE;
        g_ptr_array_add(suffixes, g_strconcat(part == STS_PART_SCALES ? "scale=" : "zero_point=",
                                              numbers, NULL));
    }
    g_ptr_array_add(suffixes, g_strdup_printf("axis=%d", encoding->axis));
    return TRUE;
}

gboolean sts_print_compound(GString *text, GPtrArray *suffixes, StsTensor *tensor,
                            const StsPrintOptions *options, GError **error) {
    return sts_tensor_is_sparse(tensor) ? print_sparse(text, suffixes, tensor, options, error)
                                        : print_quantized(text, suffixes, tensor, options, error);
}
