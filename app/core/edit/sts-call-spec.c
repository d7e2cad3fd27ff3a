/* The arguments that a call starts with, chosen so that its first preview shows a result. */
#include "app/core/edit/sts-call-spec.h"

#include <string.h>

#include "app/core/edit/sts-patch.h"

/* In a template, these stand for the subject or something made from it:
 *   $x  itself     $f  as floats     $i  as integers     $c  as complex numbers
 *   $1  as a vector     $2  as a matrix     $3  as a batch of matrices
 *   $m  itself, or as a matrix if it has fewer axes
 *   $o  another tensor of its shape, or itself     $O  the same, or the number 2
 *   $F  as float32     $M  as a matrix of float32
 *   $Q  quantized     $C  as a sparse tensor     $W, $V  as CSR, CSC
 *   $z  a list of one index, 0     $Z  indices of 0 in its shape
 * and these for numbers:
 *   $a  its first size     $h  half of that     $H  the same, and in a list the rest too
 *   $s  its sizes     $t  its strides     $S  other sizes with the same count
 *   $R  its rank     $r  its last dim     $p  its dims, with the last two swapped     $k  a 1 for
 * each dim */
typedef struct {
    const char *ops;    /* NULL for any */
    const char *params; /* NULL for every tensor that is required */
    const char *template;
} Start;

/* The first row that fits counts. Rows for any op apply to required parameters only. */
static const Start starts[] = {
    {"permute", "dims", "$p"},
    {"view reshape", "size shape", "$S"},
    {"expand broadcast_to", "size", "2, $s"},
    {"repeat tile", "repeats size dims", "2, $k"},
    {"unflatten", "sizes", "1, $a"},
    {"as_strided", "size", "$s"},
    {"as_strided", "stride", "$t"},
    {"empty_strided", "stride", "1, 2"},
    {"narrow narrow_copy unfold", "length size", "$h"},
    {"split split_with_sizes", "split_size split_sizes", "$H"},
    {"hsplit vsplit dsplit", "sections", "1"},
    {"view", "dtype", "torch.uint8"},
    {"view_as_real imag", "input", "$c"},
    {"view_as_complex", "input", "torch.stack([$f, $f], dim=-1)"},
    {"meshgrid", "indexing", "\"ij\""},
    {"meshgrid cartesian_prod", "tensors", "$1, $1"},
    {"t mm mv diag diagflat trace fill_diagonal_ cov corrcoef", "input", "$2"},
    {"mT rot90 diagonal tril triu", "input", "$m"},
    {"pixel_shuffle pixel_unshuffle", "input", "$3"},
    {"mm addmm", "mat2", "$2.T"},
    {"addmm addmv addr", "input", "$1[0]"},
    {"addmm addmv", "mat1 mat", "$2"},
    {"mv addmv", "vec", "$2[0]"},
    {"bmm baddbmm addbmm", "mat2 batch2", "$3.mT"},
    {"baddbmm addbmm", "input", "$1[0]"},
    {"bmm baddbmm addbmm", "input batch1", "$3"},
    {"dot vdot outer addr", NULL, "$1"},
    {"tensordot", "dims", "$R"},
    {"cdist", NULL, "$M"},
    {"cross", NULL, "$1[:3]"},
    {"cosine_similarity", NULL, "$m.float()"},
    {"einsum", "equation", "\"...i,...i->...\""},
    {"bernoulli", "input", "$f.sigmoid()"},
    {"multinomial", "input", "$2.float().softmax(-1)"},
    {"quantile nanquantile", "q", "0.5"},
    {"bucketize", "boundaries", "$1.sort().values"},
    {"bincount", "input", "$1.long().abs()"},
    {"mean nanmean std var std_mean var_mean norm dist quantile nanquantile histc softmax "
     "log_softmax logsumexp logcumsumexp logaddexp logaddexp2 lerp addcdiv hypot nextafter round "
     "frac hardshrink complex polar rand_like randn_like bernoulli_ uniform_ normal_ exponential_ "
     "log_normal_ cauchy_ selu celu",
     NULL, "$f"},
    {"bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift", "other", "1"},
    {"bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_left_shift bitwise_right_shift gcd "
     "lcm",
     NULL, "$i"},
    {"clamp", "min", "1"},
    {"clamp", "max", "5"},
    {"where", "other", "0"},
    {"gather scatter scatter_add scatter_reduce take_along_dim", "index indices", "$Z"},
    {"index_add index_copy", "source tensor", "$x[:1]"},
    {"to_sparse_csr to_sparse_csc", "input", "$2"},
    {"to_dense coalesce indices values", "input", "$C"},
    {"crow_indices col_indices", "input", "$W"},
    {"ccol_indices row_indices", "input", "$V"},
    {"sparse_mask", "mask", "($x > 2).to_sparse()"},
    {"sparse_coo_tensor", "indices", "[[0, 1, 1], [2, 0, 2]]"},
    {"sparse_csr_tensor sparse_csc_tensor", "crow_indices ccol_indices", "[0, 1, 3]"},
    {"sparse_csr_tensor sparse_csc_tensor", "col_indices row_indices", "[2, 0, 2]"},
    {"sparse_coo_tensor sparse_csr_tensor sparse_csc_tensor", "values", "[3.0, 4.0, 5.0]"},
    {"quantize_per_tensor quantize_per_tensor_dynamic fake_quantize_per_tensor_affine", "input",
     "$F"},
    {"quantize_per_tensor fake_quantize_per_tensor_affine", "scale", "0.1"},
    {"quantize_per_tensor fake_quantize_per_tensor_affine", "zero_point", "0"},
    {"quantize_per_channel", "input", "$2.float()"},
    {"quantize_per_channel", "scales", "$M.abs().amax(1).clamp(min=0.001) / 127"},
    {"quantize_per_channel", "zero_points", "torch.zeros(len($2), dtype=torch.int64)"},
    {"quantize_per_tensor quantize_per_tensor_dynamic quantize_per_channel", "dtype",
     "torch.qint8"},
    {"fake_quantize_per_tensor_affine", "quant_min", "-128"},
    {"fake_quantize_per_tensor_affine", "quant_max", "127"},
    {"dequantize int_repr", "input", "$Q"},
    {"arange", "end", "6"},
    {"linspace logspace", "steps", "5"},
    {"randint randint_like random_", "high to", "10"},
    {NULL, "condition mask", "$x > 2"},
    {NULL, "tensors operands", "$x, $o"},
    {NULL, "dim1 axis1 destination", "$r"},
    {NULL, "size", "2, 3"},
    {NULL, "start low from", "0"},
    {NULL, "chunks sections repeats", "2"},
    {NULL, "n", "4"},
    {NULL, "dtype", "torch.float16"},
    {NULL, "data", "[[1, 2], [3, 4]]"},
};

typedef struct {
    const StsScope *scope;
    const char *name;
    const StsTensorRecord *tensor;
    const StsPartsRecord *parts; /* (nullable) */
    bool is_list;                /* the parameter that is being filled in */
} Subject;

static const char *find_partner(const Subject *subject) {
    const StsTensorRecord *tensor = subject->tensor;
    for (int i = 0; i < sts_scope_get_count(subject->scope); i++) {
        const StsTensorRecord *other = sts_scope_get_tensor(subject->scope, i);
        if (other != tensor && other->dtype == tensor->dtype &&
            sts_device_equal(other->device, tensor->device) &&
            sts_records_share_shape(other, tensor))
            return sts_scope_get_name(subject->scope, i);
    }
    return NULL;
}

static char *spell_tensor(const Subject *subject, char key);

/* The subject itself if it has that form already. */
static char *spell_compound(const Subject *subject, char key) {
    const StsPartsRecord *parts = subject->parts;
    const bool is_sparse = parts != NULL && sts_form_is_sparse(parts->encoding.form);
    if (key == 'Q') {
        g_autofree char *floats = spell_tensor(subject, 'F');
        return parts != NULL && !is_sparse
                   ? g_strdup(subject->name)
                   : g_strdup_printf("torch.quantize_per_tensor(%s, 0.1, 0, torch.qint8)", floats);
    }
    const StsForm form = key == 'C' ? STS_FORM_COO : key == 'W' ? STS_FORM_CSR : STS_FORM_CSC;
    if (is_sparse && (key == 'C' || parts->encoding.form == form))
        return g_strdup(subject->name);
    g_autofree char *dense = spell_tensor(subject, key == 'C' ? 'x' : '2');
    return g_strdup_printf("%s.to_%s()", dense, key == 'C' ? "sparse" : sts_form_name(form));
}

static char *spell_tensor(const Subject *subject, char key) {
    const char *name = subject->name, *partner = find_partner(subject);
    int rank = subject->tensor->rank;
    StsKind kind = sts_dtype_kind(subject->tensor->dtype);
    const char *suffix = "";
    switch (key) {
    case 'o':
    case 'O':
        return g_strdup(partner != NULL ? partner : key == 'o' ? name : "2");
    case 'z':
        return subject->tensor->device.type == STS_DEVICE_CPU
                   ? g_strdup("torch.tensor([0])")
                   : g_strdup_printf("torch.tensor([0], device=%s.device)", name);
    case 'Z':
        return g_strdup_printf("torch.zeros_like(%s, dtype=torch.int64)", name);
    case 'Q':
    case 'C':
    case 'W':
    case 'V':
        return spell_compound(subject, key);
    case 'M': {
        g_autofree char *matrix = spell_tensor(subject, '2');
        return g_strconcat(matrix, subject->tensor->dtype == STS_FLOAT32 ? "" : ".float()", NULL);
    }
    case 'F':
        suffix = subject->tensor->dtype == STS_FLOAT32 ? "" : ".float()";
        break;
    case 'f':
        suffix = kind == STS_KIND_FLOAT ? "" : ".float()";
        break;
    case 'i':
        suffix = kind == STS_KIND_INT ? "" : ".long()";
        break;
    case 'c':
        suffix = kind == STS_KIND_COMPLEX ? "" : ".to(torch.complex64)";
        break;
    case '1':
        suffix = rank == 1 ? "" : ".flatten()";
        break;
    case '2':
        suffix = rank == 2 ? "" : rank > 2 ? ".flatten(0, -2)" : ".reshape(1, -1)";
        break;
    case 'm':
        suffix = rank >= 2 ? "" : ".reshape(1, -1)";
        break;
    case '3':
        suffix = rank == 3   ? ""
                 : rank > 3  ? ".flatten(0, -3)"
                 : rank == 2 ? ".unsqueeze(0)"
                             : ".reshape(1, 1, -1)";
        break;
    default:
        break;
    }
    return g_strconcat(name, suffix, NULL);
}

/* Merges the first two axes, or else splits the only one as evenly as it goes. */
static char *spell_other_shape(const StsTensorRecord *tensor) {
    int64_t shape[STS_MAX_RANK] = {1, sts_tensor_record_get_numel(tensor)};
    if (tensor->rank >= 2) {
        memcpy(shape, tensor->shape + 1, (tensor->rank - 1) * sizeof *shape);
        shape[0] *= tensor->shape[0];
        return sts_join_ints(tensor->rank - 1, shape);
    }
    int64_t count = shape[1];
    for (int64_t rows = 2; rows <= 64 && rows * rows <= count; rows++)
        shape[0] = count % rows == 0 ? rows : shape[0];
    shape[1] = count / shape[0];
    return sts_join_ints(2, shape);
}

static char *spell_numbers(const StsTensorRecord *tensor, char key, bool is_list) {
    int rank = tensor->rank;
    int64_t numbers[STS_MAX_RANK] = {0}, first = rank > 0 ? tensor->shape[0] : 1;
    switch (key) {
    case 's':
        return sts_join_ints(rank, tensor->shape);
    case 't':
        return sts_join_ints(rank, tensor->strides);
    case 'S':
        return spell_other_shape(tensor);
    case 'p':
    case 'k':
        for (int i = 0; i < rank; i++)
            numbers[i] = key == 'k' ? 1 : rank < 2 || i < rank - 2 ? i : 2 * rank - 3 - i;
        return sts_join_ints(rank, numbers);
    case 'a':
        numbers[0] = first;
        break;
    case 'h':
    case 'H':
        numbers[0] = (first + 1) / 2;
        numbers[1] = first / 2;
        return sts_join_ints(key == 'H' && is_list ? 2 : 1, numbers);
    case 'R':
        numbers[0] = rank;
        break;
    default:
        numbers[0] = MAX(0, rank - 1);
    }
    return sts_join_ints(1, numbers);
}

/* Returns: (nullable): NULL if @template needs a subject and there is none. */
static char *expand(const char *template, const Subject *subject) {
    if (subject->tensor == NULL)
        return strchr(template, '$') == NULL ? g_strdup(template) : NULL;
    GString *text = g_string_new(NULL);
    for (const char *c = template; *c != '\0'; c++) {
        if (*c != '$') {
            g_string_append_c(text, *c);
            continue;
        }
        char key = *++c;
        g_autofree char *part = strchr("ahHstSrRpk", key) != NULL
                                    ? spell_numbers(subject->tensor, key, subject->is_list)
                                    : spell_tensor(subject, key);
        g_string_append(text, part);
    }
    return g_string_free(text, FALSE);
}

static const char *template_for_type(const StsParam *param, int position) {
    switch (param->type) {
    case STS_PARAM_TENSOR:
        if (sts_is_among(param->name, "index indices"))
            return "$z";
        return position == 0 || g_str_equal(param->name, "input") ? "$x" : "$o";
    case STS_PARAM_OPERAND:
        return position == 0 || g_str_equal(param->name, "input") ? "$x" : "$O";
    case STS_PARAM_DIM:
        return "0";
    case STS_PARAM_INT:
        return g_str_equal(param->name, "index") ? "0" : "1";
    case STS_PARAM_SCALAR:
        return "2";
    case STS_PARAM_FLOAT:
        return "0.5";
    case STS_PARAM_BOOL:
        return "False";
    case STS_PARAM_INDEX:
        return "..., 0";
    default:
        return NULL;
    }
}

static bool works_along_an_axis(const StsSchema *schema, const StsParam *param) {
    return schema->op->explain == STS_EXPLAIN_REDUCE && g_str_equal(param->name, "dim");
}

static bool fits(const Start *start, const StsSchema *schema, const StsParam *param) {
    bool is_required = param->default_text == NULL;
    if (start->ops != NULL ? !sts_is_among(schema->name, start->ops) : !is_required)
        return false;
    return start->params != NULL ? sts_is_among(param->name, start->params)
                                 : is_required && param->type <= STS_PARAM_OPERAND;
}

static char *choose_start(const StsSchema *schema, int position, const Subject *subject) {
    const StsParam *param = &schema->params[position];
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (fits(&starts[i], schema, param))
            return expand(starts[i].template, subject);
    if (works_along_an_axis(schema, param))
        return expand("$r", subject);
    if (param->default_text != NULL)
        return NULL;
    if (param->choices != NULL)
        return sts_format_string(param->choices[0]);
    if (g_str_equal(schema->name, "matmul") && position == 1 && subject->tensor != NULL)
        return expand(subject->tensor->rank >= 2 ? "$x.mT" : "$x", subject);
    const char *template = template_for_type(param, position);
    return template != NULL ? expand(template, subject) : NULL;
}

StsCallSpec *sts_call_spec_new(const StsSchema *schema, const StsScope *scope, int position) {
    Subject subject = {scope};
    if (position < sts_scope_get_count(scope)) {
        subject.name = sts_scope_get_name(scope, position);
        subject.tensor = sts_scope_get_tensor(scope, position);
        subject.parts = sts_scope_get_parts(scope, position);
    }
    StsCallSpec *self = g_new0(StsCallSpec, 1);
    self->schema = schema;
    self->name = sts_scope_suggest_name(scope);
    for (int i = 0; i < schema->n_params; i++) {
        subject.is_list = schema->params[i].is_list;
        self->args[i] = choose_start(schema, i, &subject);
    }
    return self;
}

void sts_call_spec_free(StsCallSpec *self) {
    for (int i = 0; i < STS_MAX_PARAMS; i++)
        g_free(self->args[i]);
    g_free(self->name);
    g_free(self);
}
