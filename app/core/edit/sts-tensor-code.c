/* The code that makes the tensor of an StsTensorSpec. */
#include <glib/gi18n-lib.h>
#include <string.h>

#include "app/core/edit/sts-literal.h"
#include "app/core/edit/sts-patch.h"
#include "app/core/edit/sts-tensor-spec.h"

#define MAX_COLUMNS 88

/* A call of torch and the methods chained to it. */
typedef struct {
    const StsTensorSpec *spec;
    StsLayout layout;
    int64_t count;
    GPtrArray *links;
} Chain;

G_GNUC_PRINTF(2, 3) static void add_link(Chain *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(self->links, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* @implied: the dtype that the call gives when none is named. */
static char *format_options(const StsTensorSpec *spec, StsDtype dtype, StsDtype implied) {
    GString *options = g_string_new(NULL);
    if (dtype != implied || spec->spells_dtype)
        g_string_append_printf(options, ", dtype=torch.%s", sts_dtype_name(dtype));
    if (spec->device.type != STS_DEVICE_CPU && spec->fill != STS_FILL_FILE)
        g_string_append_printf(options, ", device=\"%s\"", sts_device_name(spec->device).text);
    return g_string_free(options, FALSE);
}

static void add_view(Chain *self) {
    g_autofree char *sizes = sts_format_sizes(self->layout.rank, self->layout.shape);
    if (self->layout.rank != 1)
        add_link(self, ".view(%s)", sizes);
}

static void write_range(Chain *self) {
    StsDtype dtype = self->spec->dtype;
    StsKind kind = sts_dtype_kind(dtype);
    bool has_range = kind == STS_KIND_INT || kind == STS_KIND_FLOAT;
    bool by_point = dtype == STS_FLOAT32 && !self->spec->spells_dtype;
    g_autofree char *options = format_options(self->spec, has_range ? dtype : STS_INT64,
                                              by_point ? STS_FLOAT32 : STS_INT64);
    add_link(self, "torch.arange(%lld%s%s)", STS_LL(self->count), by_point ? "." : "", options);
    add_view(self);
    if (!has_range)
        add_link(self, ".to(torch.%s)", sts_dtype_name(dtype));
}

static void write_filled(Chain *self) {
    const StsTensorSpec *spec = self->spec;
    if (spec->fill == STS_FILL_RANDOM && sts_dtype_kind(spec->dtype) <= STS_KIND_INT) {
        g_autofree char *size = sts_format_tuple(spec->rank, self->layout.shape);
        g_autofree char *options = format_options(spec, spec->dtype, STS_INT64);
        add_link(self, "torch.randint(%d, %s%s)", spec->dtype == STS_BOOL ? 2 : 10, size, options);
        return;
    }
    const char *function = spec->fill == STS_FILL_ZEROS  ? "zeros"
                           : spec->fill == STS_FILL_ONES ? "ones"
                                                         : "randn";
    g_autofree char *sizes = sts_format_sizes(spec->rank, self->layout.shape);
    g_autofree char *options = format_options(spec, spec->dtype, STS_FLOAT32);
    add_link(self, "torch.%s(%s%s)", function, sizes, options);
}

/* With @column >= 0, each row gets a line, aligned under brackets that start in that column. */
static void append_lists(GString *code, const StsLayout *layout, int dim, char ***next,
                         int column) {
    if (dim == layout->rank) {
        g_string_append(code, *(*next)++);
        return;
    }
    g_string_append_c(code, '[');
    for (int64_t i = 0; i < layout->shape[dim]; i++) {
        if (i > 0 && column >= 0 && dim < layout->rank - 1)
            g_string_append_printf(code, ",\n%*s", column + dim + 1, "");
        else if (i > 0)
            g_string_append(code, ", ");
        append_lists(code, layout, dim + 1, next, column);
    }
    g_string_append_c(code, ']');
}

static GStrv convert_values(const StsTensorSpec *spec, GError **error) {
    g_autofree char *text = sts_tensor_spec_format_values(spec);
    g_auto(GStrv) values = g_strsplit_set(text, " \n", -1);
    for (int i = 0; values[i] != NULL; i++) {
        char *number = sts_literal_convert(values[i], spec->dtype, error);
        if (number == NULL)
            return NULL;
        g_free(values[i]);
        values[i] = number;
    }
    return g_steal_pointer(&values);
}

static gboolean write_values(Chain *self, GError **error) {
    static const StsDtype implied[] = {STS_BOOL, STS_INT64, STS_FLOAT32, STS_COMPLEX64};
    const StsTensorSpec *spec = self->spec;
    if (self->count > STS_MAX_TYPED_VALUES)
        return sts_refuse(error, STS_EDIT_ERROR_INPUT,
                          _("Values can be typed for up to %d elements. Choose File for more."),
                          STS_MAX_TYPED_VALUES);
    g_autofree char *options = format_options(
        spec, spec->dtype, self->count > 0 ? implied[sts_dtype_kind(spec->dtype)] : STS_FLOAT32);
    if (self->count == 0) {
        add_link(self, "torch.tensor([]%s)", options);
        add_view(self);
        return TRUE;
    }
    g_auto(GStrv) values = convert_values(spec, error);
    if (values == NULL)
        return FALSE;
    g_autoptr(GString) lists = g_string_new(NULL);
    char **next = values;
    append_lists(lists, &self->layout, 0, &next, -1);
    if (lists->len < MAX_COLUMNS / 2) {
        add_link(self, "torch.tensor(%s%s)", lists->str, options);
        return TRUE;
    }
    next = values;
    append_lists(g_string_truncate(lists, 0), &self->layout, 0, &next, 4);
    add_link(self, "torch.tensor(\n    %s%s\n)", lists->str, options);
    return TRUE;
}

static gboolean write_file(Chain *self, GError **error) {
    const StsTensorSpec *spec = self->spec;
    if (spec->path == NULL)
        return sts_refuse(error, STS_EDIT_ERROR_INPUT, _("Choose a file of raw numbers."));
    g_autofree char *path = sts_format_string(spec->path);
    g_autofree char *options = format_options(spec, spec->dtype, STS_N_DTYPES);
    add_link(self, "torch.from_file(%s, size=%lld%s)", path, STS_LL(self->count), options);
    add_view(self);
    if (spec->device.type != STS_DEVICE_CPU)
        add_link(self, ".to(\"%s\")", sts_device_name(spec->device).text);
    return TRUE;
}

static void write_order(Chain *self) {
    const StsTensorSpec *spec = self->spec;
    StsMemoryFormat format = sts_tensor_spec_get_format(spec);
    if (format == STS_FORMAT_CONTIGUOUS)
        return;
    if (format != STS_FORMAT_PRESERVE) {
        add_link(self, ".contiguous(memory_format=torch.%s)", sts_memory_format_name(format));
        return;
    }
    int64_t there[STS_MAX_RANK], back[STS_MAX_RANK];
    for (int i = 0; i < spec->rank; i++) {
        there[i] = spec->order[i];
        back[spec->order[i]] = i;
    }
    g_autofree char *there_text = sts_join_ints(spec->rank, there);
    g_autofree char *back_text = sts_join_ints(spec->rank, back);
    add_link(self, ".permute(%s)", there_text);
    add_link(self, ".contiguous()");
    add_link(self, ".permute(%s)", back_text);
}

static char *join_links(const char *name, GPtrArray *links) {
    bool is_chain = links->len > 1;
    g_ptr_array_add(links, NULL);
    g_autofree char *value = g_strjoinv("", (char **)links->pdata);
    if (!is_chain || strchr(value, '\n') != NULL ||
        strlen(name) + strlen(" = ") + strlen(value) <= MAX_COLUMNS)
        return g_strdup_printf("%s = %s", name, value);
    g_autofree char *rows = g_strjoinv("\n    ", (char **)links->pdata);
    return g_strdup_printf("%s = (\n    %s\n)", name, rows);
}

char *sts_tensor_spec_write(const StsTensorSpec *self, GError **error) {
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    Chain chain = {.spec = self, .links = links};
    if (!sts_tensor_spec_get_layout(self, &chain.layout, error))
        return NULL;
    chain.count = sts_shape_numel(self->rank, chain.layout.shape);
    gboolean is_written = TRUE;
    if (self->fill == STS_FILL_RANGE)
        write_range(&chain);
    else if (self->fill == STS_FILL_VALUES)
        is_written = write_values(&chain, error);
    else if (self->fill == STS_FILL_FILE)
        is_written = write_file(&chain, error);
    else
        write_filled(&chain);
    if (!is_written)
        return NULL;
    write_order(&chain);
    return join_links(self->name, links);
}
