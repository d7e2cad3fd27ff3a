#include "app/core/edit/sts-edit-kernel.h"

#include <glib/gi18n-lib.h>

#include "app/core/edit/sts-place.h"

typedef struct {
    StsDtype dtype;
    const char *name, *header; /* the second may be NULL */
} CType;

/* Returns: (nullable) */
static const CType *find_type(StsDtype dtype) {
    static const CType types[] = {
        {STS_BOOL, "bool"},
        {STS_UINT8, "unsigned char"},
        {STS_INT8, "signed char"},
        {STS_INT16, "short"},
        {STS_INT32, "int"},
        {STS_INT64, "long long"},
        {STS_FLOAT16, "__half", "cuda_fp16.h"},
        {STS_BFLOAT16, "__nv_bfloat16", "cuda_bf16.h"},
        {STS_FLOAT32, "float"},
        {STS_FLOAT64, "double"},
        {STS_COMPLEX64, "float2"},
        {STS_COMPLEX128, "double2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i].dtype == dtype)
            return &types[i];
    return NULL;
}

static char *choose_kernel_name(const StsScript *script) {
    char *name = g_strdup("my_copy");
    for (int number = 2; !sts_edit_check_name(script, name, NULL); number++) {
        g_free(name);
        name = g_strdup_printf("my_copy%d", number);
    }
    return name;
}

static void append_parameters(GString *code, const CType *type, int rank) {
    g_string_append_printf(code, "\n    const %s* in, %s* out, int n", type->name, type->name);
    for (int dim = 1; dim < rank; dim++)
        g_string_append_printf(code, ",%sint size%d", dim == 1 ? "\n    " : " ", dim);
    for (int dim = 0; dim < rank; dim++)
        g_string_append_printf(code, ",%sint stride%d", dim == 0 && rank > 1 ? "\n    " : " ", dim);
}

/* A line for each axis, from the last: that axis's part of the element's index, times its stride.
 */
static void append_slot(GString *code, int rank) {
    g_autoptr(GString) rest = g_string_new("i");
    g_string_append(code, "    long long slot = 0;\n");
    for (int dim = rank - 1; dim >= 0; dim--) {
        g_string_append_printf(code, "    slot += %s", rest->str);
        if (dim > 0)
            g_string_append_printf(code, " %% size%d", dim);
        g_string_append_printf(code, " * stride%d;\n", dim);
        g_string_append_printf(rest, " / size%d", dim);
    }
}

static void append_kernel(GString *code, const char *name, const CType *type, int rank) {
    g_string_append_printf(code, "%s = torch.cuda._compile_kernel(\"\"\"\n", name);
    if (type->header != NULL)
        g_string_append_printf(code, "#include <%s>\n", type->header);
    g_string_append_printf(code, "__global__ void %s(", name);
    append_parameters(code, type, rank);
    g_string_append(code, ") {\n"
                          "    long long i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                          "    if (i >= n) return;\n");
    append_slot(code, rank);
    g_string_append_printf(code, "    out[i] = in[slot];\n}\"\"\", \"%s\")\n", name);
}

static void append_launch(GString *code, const char *kernel, const char *in, const char *out,
                          int rank, int n_threads) {
    g_string_append_printf(code, "%s = %s.new_empty(%s.shape)\n", out, in, in);
    g_string_append_printf(code, "%s(\n    grid=((%s.numel() + %d) // %d, 1, 1),\n", kernel, in,
                           n_threads - 1, n_threads);
    g_string_append_printf(code, "    block=(%d, 1, 1),\n    args=[%s, %s, %s.numel()", n_threads,
                           in, out, in);
    if (rank > 1)
        g_string_append_printf(code, ", *%s.shape[1:]", in);
    if (rank > 0)
        g_string_append_printf(code, ", *%s.stride()", in);
    g_string_append(code, "],\n)");
}

static gboolean check_tensor(const StsTensorRecord *tensor, GError **error) {
    const int64_t numel = sts_tensor_record_get_numel(tensor);
    if (find_type(tensor->dtype) == NULL)
        return sts_refuse(error, STS_EDIT_ERROR_INPUT, _("CUDA C has no type for %s."),
                          sts_dtype_name(tensor->dtype));
    return (numel >= 1 && numel <= INT32_MAX) ||
           sts_refuse(error, STS_EDIT_ERROR_INPUT,
                      _("This kernel takes from 1 to %d elements, and the tensor has %lld."),
                      INT32_MAX, STS_LL(numel));
}

StsEdit *sts_edit_add_kernel(const StsScript *script, int tensor, int n_threads, GError **error) {
    g_auto(StsPlace) place = {0};
    if (!sts_place_find(&place, script, tensor, error))
        return NULL;
    const StsTensorRecord *record = sts_recording_get_tensor(script->recording, tensor);
    if (!check_tensor(record, error))
        return NULL;
    g_autofree char *kernel = choose_kernel_name(script);
    g_autofree char *in = g_strconcat(kernel, "_in", NULL);
    g_autofree char *out = sts_edit_suggest_name(script, place.name);
    if (!sts_edit_check_name(script, in, error))
        return NULL;
    g_autoptr(GString) code = g_string_new(NULL);
    append_kernel(code, kernel, find_type(record->dtype), record->rank);
    g_string_append_printf(code, "%s = %s.cuda()\n", in, place.name);
    append_launch(code, kernel, in, out, record->rank, n_threads);
    return sts_place_insert(&place, script, code->str);
}
