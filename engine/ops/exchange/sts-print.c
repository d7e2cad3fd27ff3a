#include "engine/ops/exchange/sts-print-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#include "engine/ops/autograd/sts-node.h"
#include "engine/tensor/sts-compound.h"

/* Beyond this the text alone would take gigabytes. */
#define MAX_SHOWN_ELEMENTS 1e8

typedef struct {
    char text[STS_PRINT_MAX_PRECISION + 320]; /* a double has up to 309 digits before the point */
} Digits;

/* How the real parts, or the imaginary ones, are written. One style serves the whole tensor, so
 * that columns line up; it is chosen from the finite values other than 0. */
typedef struct {
    double least, greatest; /* magnitudes; `greatest` is 0 until a value counts */
    bool has_fraction;
    bool is_scientific;
    int64_t width;
} Style;

typedef struct {
    const StsTensor *tensor; /* on the CPU */
    const StsPrintOptions *options;
    bool is_summary;
    int n_parts;
    Style styles[2];
    char fixed_format[16], scientific_format[16];
    GString *text;
} Printer;

typedef void (*PartVisitor)(const Printer *self, Style *style, StsScalar part);

static StsScalar read_part(const Printer *self, int64_t position, int part) {
    StsDtype dtype = self->tensor->dtype;
    const char *first = sts_tensor_get_data(self->tensor);
    StsScalar value = sts_scalar_load(dtype, first + position * (int64_t)sts_dtype_size(dtype));
    return self->n_parts == 1 ? value : sts_scalar_float(part == 0 ? value.real : value.imag);
}

static bool is_elided(const Printer *self, int dim) {
    int64_t edge = self->options->edge_items;
    return self->is_summary && self->tensor->shape[dim] - edge > edge;
}

/* Along an axis there is an entry for each index that is shown, and one for the gap. */
static int64_t count_entries(const Printer *self, int dim) {
    return is_elided(self, dim) ? 2 * self->options->edge_items + 1 : self->tensor->shape[dim];
}

/* Returns: the index that @entry shows, or -1 for the gap. */
static int64_t entry_index(const Printer *self, int dim, int64_t entry) {
    int64_t edge = self->options->edge_items;
    if (!is_elided(self, dim) || entry < edge)
        return entry;
    return entry == edge ? -1 : self->tensor->shape[dim] - (count_entries(self, dim) - entry);
}

static void visit_shown(Printer *self, int dim, int64_t position, PartVisitor visit) {
    if (dim == self->tensor->rank) {
        for (int part = 0; part < self->n_parts; part++)
            visit(self, &self->styles[part], read_part(self, position, part));
        return;
    }
    for (int64_t entry = 0; entry < count_entries(self, dim); entry++) {
        int64_t index = entry_index(self, dim, entry);
        if (index >= 0)
            visit_shown(self, dim + 1, position + index * self->tensor->strides[dim], visit);
    }
}

static void write_digits(const Printer *self, const Style *style, StsScalar part, Digits *digits) {
    char *text = digits->text;
    int size = sizeof digits->text;
    if (part.kind == STS_KIND_BOOL)
        g_strlcpy(text, part.integer ? "True" : "False", size);
    else if (part.kind == STS_KIND_INT)
        g_snprintf(text, size, "%lld", STS_LL(part.integer));
    else if (!isfinite(part.real))
        g_strlcpy(text, isnan(part.real) ? "nan" : part.real < 0 ? "-inf" : "inf", size);
    else if (style->is_scientific)
        g_ascii_formatd(text, size, self->scientific_format, part.real);
    else if (style->has_fraction)
        g_ascii_formatd(text, size, self->fixed_format, part.real);
    else
        g_strlcat(g_ascii_formatd(text, size, "%.0f", part.real), ".", size);
}

static bool shapes_the_style(StsScalar part) {
    return part.kind != STS_KIND_FLOAT || (isfinite(part.real) && part.real != 0);
}

static void note_magnitude(const Printer *self, Style *style, StsScalar part) {
    if (!shapes_the_style(part))
        return;
    style->least = fmin(style->least, fabs(part.real));
    style->greatest = fmax(style->greatest, fabs(part.real));
    style->has_fraction |= part.real != floor(part.real);
}

static void note_width(const Printer *self, Style *style, StsScalar part) {
    if (!shapes_the_style(part))
        return;
    Digits digits;
    write_digits(self, style, part, &digits);
    style->width = MAX(style->width, (int64_t)strlen(digits.text));
}

static bool wants_scientific(const Style *style, StsScientific choice) {
    if (style->greatest == 0)
        return false;
    if (choice != STS_SCIENTIFIC_AUTO)
        return choice == STS_SCIENTIFIC_ALWAYS;
    return style->greatest / style->least > 1e3 || style->greatest > 1e8 || style->least < 1e-4;
}

static void choose_styles(Printer *self) {
    int precision = self->options->precision;
    g_snprintf(self->fixed_format, sizeof self->fixed_format, "%%.%df", precision);
    g_snprintf(self->scientific_format, sizeof self->scientific_format, "%%.%de", precision);
    self->styles[0] = self->styles[1] = (Style){.least = INFINITY, .width = 1};
    visit_shown(self, 0, 0, note_magnitude);
    for (int part = 0; part < self->n_parts; part++)
        self->styles[part].is_scientific =
            wants_scientific(&self->styles[part], self->options->scientific);
    visit_shown(self, 0, 0, note_width);
}

static void append_repeated(GString *text, char character, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        g_string_append_c(text, character);
}

static void append_element(Printer *self, int64_t position) {
    Digits digits;
    write_digits(self, &self->styles[0], read_part(self, position, 0), &digits);
    append_repeated(self->text, ' ', self->styles[0].width - (int64_t)strlen(digits.text));
    g_string_append(self->text, digits.text);
    if (self->n_parts == 1)
        return;
    write_digits(self, &self->styles[1], read_part(self, position, 1), &digits);
    g_string_append_printf(self->text, "%s%sj", digits.text[0] == '-' ? "" : "+", digits.text);
}

static int64_t count_per_line(const Printer *self, int64_t indent) {
    int64_t width = self->styles[0].width + 2;
    if (self->n_parts == 2)
        width += self->styles[1].width + 1;
    return MAX(1, (MAX(self->options->line_width, 0) - indent) / width);
}

/* @indent is the column of the opening bracket. */
static void append_axis(Printer *self, int dim, int64_t position, int64_t indent) {
    int axes_inside = self->tensor->rank - dim - 1;
    if (axes_inside < 0) {
        append_element(self, position);
        return;
    }
    int64_t per_line = axes_inside > 0 ? 1 : count_per_line(self, indent);
    g_string_append_c(self->text, '[');
    for (int64_t entry = 0; entry < count_entries(self, dim); entry++) {
        if (entry % per_line != 0) {
            g_string_append(self->text, ", ");
        } else if (entry > 0) {
            g_string_append_c(self->text, ',');
            append_repeated(self->text, '\n', MAX(axes_inside, 1));
            append_repeated(self->text, ' ', indent + 1);
        }
        int64_t index = entry_index(self, dim, entry);
        if (index >= 0)
            append_axis(self, dim + 1, position + index * self->tensor->strides[dim], indent + 1);
        else
            g_string_append(self->text, axes_inside == 0 && entry > 0 ? " ..." : "...");
    }
    g_string_append_c(self->text, ']');
}

gboolean sts_print_append_values(GString *text, StsTensor *tensor, const StsPrintOptions *options,
                                 GError **error) {
    if (!sts_tensor_has_values(tensor) || tensor->numel == 0) {
        g_string_append(text, sts_tensor_has_values(tensor) ? "[]" : "...");
        return TRUE;
    }
    /* Strides are followed in place on the CPU, so that a summary reads only what it shows. */
    bool on_host = sts_tensor_get_device(tensor).type == STS_DEVICE_CPU;
    g_autoptr(StsTensor) host =
        on_host ? sts_tensor_ref(tensor) : sts_tensor_read(tensor, "print", error);
    if (host == NULL)
        return FALSE;
    Printer printer = {
        .tensor = host,
        .options = options,
        .is_summary = (double)host->numel > options->threshold,
        .n_parts = sts_dtype_kind(host->dtype) == STS_KIND_COMPLEX ? 2 : 1,
        .text = text,
    };
    double n_shown = 1;
    for (int dim = 0; dim < host->rank; dim++)
        n_shown *= (double)count_entries(&printer, dim);
    if (n_shown > MAX_SHOWN_ELEMENTS)
        return sts_fail(error, STS_ERROR_INVALID,
                        _("a tensor of shape %s is too large to print; print a slice of it"),
                        sts_sizes_text(host->rank, host->shape).text);
    choose_styles(&printer);
    const char *last_break = strrchr(text->str, '\n');
    append_axis(&printer, 0, 0, (int64_t)strlen(last_break != NULL ? last_break + 1 : text->str));
    return TRUE;
}

char *sts_print_describe_size(const StsTensor *tensor) {
    GString *text = g_string_new("size=(");
    for (int dim = 0; dim < tensor->rank; dim++)
        g_string_append_printf(text, "%s%lld", dim > 0 ? ", " : "", STS_LL(tensor->shape[dim]));
    return g_string_free(g_string_append(text, tensor->rank == 1 ? ",)" : ")"), FALSE);
}

/* What the values alone do not tell. */
static gboolean print_dense(GString *text, GPtrArray *suffixes, StsTensor *tensor,
                            const StsPrintOptions *options, GError **error) {
    bool shows_values = sts_tensor_has_values(tensor) && tensor->numel > 0;
    bool is_empty_vector = sts_tensor_has_values(tensor) && tensor->rank == 1;
    if (shows_values ? options->edge_items == 0 : !is_empty_vector)
        g_ptr_array_add(suffixes, sts_print_describe_size(tensor));

    StsKind apparent = shows_values ? sts_dtype_kind(tensor->dtype) : STS_KIND_FLOAT;
    if (tensor->dtype != sts_dtype_for_kind(apparent))
        g_ptr_array_add(suffixes, g_strconcat("dtype=torch.", sts_dtype_name(tensor->dtype), NULL));
    return sts_print_append_values(text, tensor, options, error);
}

static void append_suffixes(GString *text, const GPtrArray *suffixes, int64_t indent,
                            int64_t line_width, bool starts_line) {
    const char *last_break = strrchr(text->str, '\n');
    /* PyTorch reckons the last line of the values two columns longer than it is. */
    int64_t column = (int64_t)strlen(last_break != NULL ? last_break + 1 : text->str) + 2;
    for (guint i = 0; i < suffixes->len; i++) {
        const char *suffix = suffixes->pdata[i];
        int64_t length = (int64_t)strlen(suffix);
        bool wraps = column + 2 + length > line_width || (starts_line && i == 0);
        g_string_append(text, wraps ? ",\n" : ",");
        append_repeated(text, ' ', wraps ? indent : 1);
        g_string_append(text, suffix);
        column = (wraps ? indent : column + 2) + length;
    }
}

char *sts_print_tensor(StsTensor *tensor, const char *name, const StsPrintOptions *options,
                       GError **error) {
    g_autoptr(GString) text = g_string_append_c(g_string_new(name), '(');
    int64_t indent = (int64_t)text->len;
    g_autoptr(GPtrArray) suffixes = g_ptr_array_new_with_free_func(g_free);
    StsDevice device = sts_tensor_get_device(tensor);
    if (device.type != STS_DEVICE_CPU)
        g_ptr_array_add(suffixes, g_strdup_printf("device='%s'", sts_device_name(device).text));
    const StsCompound *compound = sts_tensor_get_compound(tensor);
    if (!(compound != NULL ? sts_print_compound : print_dense)(text, suffixes, tensor, options,
                                                               error))
        return NULL;
    if (tensor->grad_fn != NULL)
        g_ptr_array_add(suffixes, g_strconcat("grad_fn=<", tensor->grad_fn->name, ">", NULL));
    else if (tensor->requires_grad)
        g_ptr_array_add(suffixes, g_strdup("requires_grad=True"));
    append_suffixes(text, suffixes, indent, options->line_width,
                    compound != NULL && compound->encoding.form == STS_FORM_COO);
    g_string_append_c(text, ')');
    return g_string_free(g_steal_pointer(&text), FALSE);
}
