/* Provenance is true. Each row of the op table is called with random shapes, strides and arguments
 * in a real run, and again with one cell changed. What the rules claim is then checked against the
 * values that the kernels gave. */
#include <math.h>

#include "engine/explain/provenance/sts-provenance.h"
#include "engine/explain/sts-slots.h"
#include "engine/explain/sts-step-call.h"
#include "tests/explain/script-fixture.h"

#define ROWS_PER_SCRIPT 20
#define ALL_TERMS 1000

/* No result of these can be traced to cells; the view says so. */
static const char not_covered[] =
    " multinomial cartesian_prod combinations set_ repeat_interleave allclose equal dist cdist "
    "cosine_similarity cov corrcoef searchsorted bucketize unique unique_consecutive bincount "
    "histc "
    "poisson isin cross linalg_cross ";
/* These need a GPU, a file or Python data. Nor can a script call the parts of gradients. */
static const char not_called[] = " cuda from_file from_numpy frombuffer ";

/* Lines of check() are appended to it. Sums that name an op which Python lacks are passed over. */
static const char calculator[] =
    "import math\n"
    "names = {'max': lambda *a: max(a), 'min': lambda *a: min(a), 'exp': math.exp,\n"
    "         'log': math.log, 'sqrt': math.sqrt, 'abs': abs, 'int': int, '__builtins__': {}}\n"
    "n_checked = 0\n"
    "def check(op, sum, want):\n"
    "    global n_checked\n"
    "    for sign, python in ('×', '*'), ('−', '-'), ('²', '**2'):\n"
    "        sum = sum.replace(sign, python)\n"
    "    try:\n"
    "        got = complex(eval(sum, names))\n"
    "    except (NameError, AttributeError, TypeError, ValueError, ArithmeticError):\n"
    "        return\n"
    "    if abs(got) < 1e15:\n"
    "        assert abs(got - want) <= 1e-5 * (1 + abs(want)), (op, sum, got, want)\n"
    "        n_checked += 1\n";

typedef struct {
    char *walker;
    int first_line, again_line;
    GString *sums;
    GHashTable *traced; /* the rows that some call was traced for */
    int n_calls, n_changes, n_copies;
} Walk;

static bool lists(const char *names, const char *name) {
    g_autofree char *spaced = g_strdup_printf(" %s ", name);
    return strstr(names, spaced) != NULL;
}

/* Random arguments seldom fit a layer, and none is traced to cells. */
static bool is_layer(const StsSchema *row) { return g_str_equal(row->family->title, "Layers"); }

/* Sparse and quantized tensors have views of their own, which link cells to parts. */
static bool is_of_compounds(const StsSchema *row) {
    return lists(" Sparse Quantization ", row->family->title);
}

/* Only the shells call these, with devices and groups that the walk has not. */
static bool needs_others(const StsSchema *row) {
    return g_str_equal(row->family->title, "Several GPUs");
}

static const char *name_type(StsParamType type) {
    static const char *const names[] = {
        [STS_PARAM_TENSOR] = "Tensor", [STS_PARAM_OPERAND] = "Operand",
        [STS_PARAM_SCALAR] = "Scalar", [STS_PARAM_INT] = "int",
        [STS_PARAM_FLOAT] = "float",   [STS_PARAM_BOOL] = "bool",
        [STS_PARAM_DIM] = "Dim",       [STS_PARAM_STRING] = "str",
        [STS_PARAM_DTYPE] = "Dtype",   [STS_PARAM_INDEX] = "Index",
    };
    return type < G_N_ELEMENTS(names) && names[type] != NULL ? names[type] : "other";
}

static const char *in_python(bool value) { return value ? "True" : "False"; }

/* The rules for indices have the most cases. */
static int count_calls(const StsOpEntry *entry, const StsSchema *schema) {
    StsExplainKind kind = schema->op->explain;
    int count = kind == STS_EXPLAIN_INDEX || kind == STS_EXPLAIN_EINSUM ? 150
                : kind == STS_EXPLAIN_BROADCAST || kind == STS_EXPLAIN_SAME ||
                        kind == STS_EXPLAIN_CREATE || kind == STS_EXPLAIN_LIKE
                    ? 3
                    : 10;
    return entry->is_in_place ? count / 2 : count;
}

static void write_walk(GString *text, const StsOpEntry *entry, const StsSchema *schema) {
    /* What is neither a function nor a method is in torch.nn.functional or torch.linalg. */
    bool is_function = (schema->is_function || !schema->is_method) && !entry->is_in_place;
    g_string_append_printf(text, "walk('%s', '%s', '%s', %s, %d, [", entry->name, schema->name,
                           entry->is_property && !schema->is_function ? "property"
                           : is_function                              ? "function"
                                                                      : "method",
                           in_python(is_function && (schema->op->flags & STS_OP_OUT)),
                           count_calls(entry, schema));
    for (const StsParam *param = schema->params; param < schema->params + schema->n_params;
         param++) {
        g_autofree char *choices =
            param->choices != NULL ? g_strjoinv(" ", (char **)param->choices) : g_strdup("");
        bool is_setting = lists(" requires_grad pin_memory sparse_grad output_size ", param->name);
        g_string_append_printf(
            text, "('%s', '%s', %s, '%s'.split(), %s, %s), ", param->name,
            is_setting ? "other" : name_type(param->type), in_python(param->is_list), choices,
            in_python(param->default_text != NULL), in_python(param->is_keyword_only));
    }
    g_string_append(text, "])\n");
}

/* Values. */

static int64_t numel_of(const StsTensorRecord *tensor) {
    return sts_tensor_record_get_numel(tensor);
}

static StsScalar read_element(const Script *script, const StsTensorRecord *tensor, int step,
                              int64_t element) {
    GBytes *bytes = sts_recording_get_bytes(script->recording, tensor->storage, step);
    g_assert_nonnull(bytes);
    size_t size = sts_dtype_size(tensor->dtype);
    return sts_scalar_load(
        tensor->dtype,
        g_bytes_get_region(bytes, size, sts_element_to_slot(tensor, element) * size, 1));
}

static bool is_same_number(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static bool is_same(StsScalar a, StsScalar b) {
    return is_same_number(a.real, b.real) && is_same_number(a.imag, b.imag);
}

/* One result of one call. */
typedef struct {
    const Script *script;
    const StsStep *step;
    StsProvenance *provenance;
    GPtrArray *derivations; /* of each element */
} Traced;

static void traced_clear(Traced *self) {
    g_clear_pointer(&self->provenance, sts_provenance_free);
    g_clear_pointer(&self->derivations, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Traced, traced_clear)

static Traced trace(const Script *script, const StsStep *step, int position) {
    Traced self = {script, step,
                   sts_provenance_new(script->recording, script->values, step->index, position),
                   g_ptr_array_new_with_free_func((GDestroyNotify)sts_derivation_free)};
    for (int64_t element = 0;
         self.provenance->state == STS_TRACING_READY && element < numel_of(self.provenance->result);
         element++)
        g_ptr_array_add(self.derivations,
                        sts_provenance_derive(self.provenance, element, ALL_TERMS));
    return self;
}

static StsScalar read_cell(const Traced *self, StsCell cell) {
    return read_element(self->script, self->provenance->operands[cell.operand].tensor,
                        self->step->index - 1, cell.element);
}

static StsScalar read_result(const Traced *self, int64_t element) {
    return read_element(self->script, self->provenance->result, self->step->index, element);
}

static bool claims(const Traced *self, int64_t element, StsCell cell) {
    return sts_derivation_get_role(self->derivations->pdata[element], cell) != STS_CAUSE_NONE;
}

static void complain(const Traced *self, int64_t element, const char *fault) {
    g_autoptr(GString) shapes = g_string_new(NULL);
    for (int i = 0; i < self->provenance->n_operands; i++) {
        const StsTensorRecord *tensor = self->provenance->operands[i].tensor;
        g_string_append_printf(shapes, " %s", sts_sizes_text(tensor->rank, tensor->shape).text);
    }
    const StsTensorRecord *result = self->provenance->result;
    g_test_message("%s of%s giving %s, element %lld: %s", self->step->op, shapes->str,
                   sts_sizes_text(result->rank, result->shape).text, STS_LL(element), fault);
    g_test_fail();
}

/* The properties. */

static void check_copies(Walk *walk, const Traced *self) {
    for (guint element = 0; element < self->derivations->len; element++) {
        const StsDerivation *derivation = self->derivations->pdata[element];
        walk->n_copies += derivation->is_copy;
        if (derivation->is_copy &&
            !is_same(read_result(self, element), read_cell(self, derivation->origin))) {
            complain(self, element, "differs from the cell that it names");
            return;
        }
    }
}

static void check_directions_agree(const Traced *self, StsCell cell) {
    g_autoptr(StsReach) reach = sts_provenance_reach(self->provenance, cell);
    int64_t n_claims = 0;
    for (guint element = 0; element < self->derivations->len; element++)
        n_claims += claims(self, element, cell);
    bool agree = !reach->is_partial && reach->count == n_claims;
    for (int64_t i = 0; i < reach->count && agree; i++)
        agree = claims(self, sts_reach_get(reach, i), cell) &&
                sts_reach_contains(reach, sts_reach_get(reach, i));
    if (!agree)
        complain(self, cell.element, "of an operand reaches other elements than claim it");
}

static bool append_number(GString *text, StsScalar number) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (number.kind <= STS_KIND_INT)
        g_string_append_printf(text, "(%lld)", STS_LL(number.integer));
    else
        g_string_append_printf(text, "(%s)", g_ascii_dtostr(digits, sizeof digits, number.real));
    return isfinite(number.real) && number.imag == 0;
}

static void write_sum(Walk *walk, const Traced *self, int64_t element) {
    const StsDerivation *derivation = self->derivations->pdata[element];
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "check('%s', \"", self->step->op);
    bool is_real = derivation->terms->len > 0;
    for (guint i = 0; i < derivation->terms->len; i++) {
        const StsTerm *term = &g_array_index(derivation->terms, StsTerm, i);
        if (term->kind == STS_TERM_CELL && !claims(self, element, term->cell))
            complain(self, element, "has a cell in its arithmetic that is not among its causes");
        if (term->kind == STS_TERM_TEXT)
            g_string_append(line, term->text);
        else
            is_real &= append_number(line, term->kind == STS_TERM_CELL ? read_cell(self, term->cell)
                                                                       : term->number);
    }
    g_string_append(line, "\", ");
    /* Python neither rounds an operand to an integer first, nor has their negative powers. */
    StsScalar want = read_result(self, element);
    bool is_cast = sts_step_find_arg(self->step, "dtype") != NULL;
    bool is_cut = want.kind == STS_KIND_INT && strstr(line->str, "**") != NULL;
    if (append_number(line, want) && is_real && !is_cast && !is_cut)
        g_string_append_printf(walk->sums, "%s)\n", line->str);
}

static void check_call(Walk *walk, const Traced *self) {
    g_autoptr(StsStepCall) call = sts_step_call_new(self->script->recording, self->step);
    const StsSchema *schema = sts_step_call_get(call)->schema;
    if (self->provenance->state != STS_TRACING_READY) {
        if (self->provenance->kind != STS_PROVENANCE_UNKNOWN)
            complain(self, 0, "has a rule that gave up");
        return;
    }
    g_hash_table_add(walk->traced, (void *)schema);
    walk->n_calls++;
    check_copies(walk, self);
    for (int operand = 0; operand < self->provenance->n_operands; operand++) {
        int64_t numel = numel_of(self->provenance->operands[operand].tensor);
        for (int64_t element = 0; element < numel; element += 1 + numel / 6)
            check_directions_agree(self, (StsCell){operand, element});
    }
    for (guint element = 0; element < self->derivations->len;
         element += 1 + self->derivations->len / 3)
        write_sum(walk, self, element);
}

static StsCell find_changed_cell(const Traced *before, const Traced *after) {
    for (StsCell cell = {0}; cell.operand < before->provenance->n_operands; cell.operand++) {
        int64_t numel = numel_of(before->provenance->operands[cell.operand].tensor);
        for (cell.element = 0; cell.element < numel; cell.element++)
            if (!is_same(read_cell(before, cell), read_cell(after, cell)))
                return cell;
    }
    return (StsCell){STS_NO_OPERAND};
}

/* A changed index takes a value away from one element and gives it to another, so an element may
 * claim the cell before the change or after it. */
static void check_change(Walk *walk, const Traced *before, const Traced *after) {
    const StsTensorRecord *one = before->provenance->result, *other = after->provenance->result;
    StsCell cell = find_changed_cell(before, after);
    /* What empty() and a growing resize_() give was never written. */
    bool is_unset = strstr(before->step->op, "empty") || strstr(before->step->op, "resize");
    if (cell.operand == STS_NO_OPERAND || is_unset ||
        before->derivations->len != after->derivations->len ||
        !sts_shape_equal(one->rank, one->shape, other->rank, other->shape))
        return;
    for (guint element = 0; element < before->derivations->len; element++) {
        if (is_same(read_result(before, element), read_result(after, element)))
            continue;
        walk->n_changes++;
        if (!claims(before, element, cell) && !claims(after, element, cell)) {
            complain(before, element, "changed with a cell that it does not claim");
            return;
        }
    }
}

static void check_script(Walk *walk, const char *text) {
    g_auto(Script) script = script_run(text);
    g_assert_cmpint(sts_recording_get_n_dropped_steps(script.recording), ==, 0);
    const StsStep *first = NULL;
    for (int i = 0; i < sts_recording_get_n_steps(script.recording); i++) {
        const StsStep *step = sts_recording_get_step(script.recording, i);
        int line = (int)step->span.line;
        /* A list in a subscript is made into a tensor on the same line. */
        if (step->n_inputs == 0 && line == walk->again_line)
            continue;
        first = line == walk->first_line ? step : first;
        bool is_again = line == walk->again_line && step->n_outputs == first->n_outputs &&
                        g_str_equal(step->op, first->op);
        for (int position = 0; position < step->n_outputs && (first == step || is_again);
             position++) {
            g_auto(Traced) traced = trace(&script, step, position);
            g_auto(Traced) before = is_again ? trace(&script, first, position) : (Traced){0};
            if (is_again)
                check_change(walk, &before, &traced);
            else
                check_call(walk, &traced);
        }
    }
}

/* The fixture puts one line before the script. */
static int find_line(const char *text, const char *mark) {
    int line = 2;
    for (const char *end = strstr(text, mark); text < end; text++)
        line += *text == '\n';
    return line;
}

static GPtrArray *walk_table(Walk *walk, int seed) {
    GPtrArray *rows = g_ptr_array_new();
    g_autoptr(GString) calls = g_string_new(NULL);
    int n_entries, n_walks = 0;
    const StsOpEntry *const *entries = sts_op_table_get_entries(&n_entries);
    for (int i = 0; i < n_entries; i++) {
        const StsOpEntry *entry = entries[i];
        for (int j = 0; j < entry->n_schemas && !entry->is_alias; j++, n_walks++) {
            if (is_layer(entry->schemas[j]) || needs_others(entry->schemas[j]) ||
                is_of_compounds(entry->schemas[j]) || lists(not_called, entry->name) ||
                g_str_has_suffix(entry->name, "_backward"))
                continue;
            write_walk(calls, entry, entry->schemas[j]);
            if (!g_ptr_array_find(rows, entry->schemas[j], NULL))
                g_ptr_array_add(rows, (void *)entry->schemas[j]);
        }
        if (n_walks < ROWS_PER_SCRIPT && i < n_entries - 1)
            continue;
        g_autofree char *text =
            g_strdup_printf("%srng.seed(%d)\n%s", walk->walker, seed + i, calls->str);
        check_script(walk, text);
        g_string_truncate(calls, 0);
        n_walks = 0;
    }
    return rows;
}

/* Overloads share their rules, so a name counts as covered if any of its rows was traced. */
/* Every cell of such a result depends on the whole matrix. */
static bool is_factorisation(const StsSchema *row) {
    return row->op->explain == STS_EXPLAIN_OTHER &&
           g_str_equal(row->family->title, "Linear algebra");
}

static void check_coverage(const Walk *walk, GPtrArray *rows) {
    g_autoptr(GHashTable) covered = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rows->len; i++)
        if (g_hash_table_contains(walk->traced, rows->pdata[i]))
            g_hash_table_add(covered, (void *)((const StsSchema *)rows->pdata[i])->name);
    for (guint i = 0; i < rows->len; i++) {
        const StsSchema *row = rows->pdata[i];
        if (g_hash_table_contains(covered, row->name) || row->op->explain == STS_EXPLAIN_CREATE ||
            lists(not_covered, row->name) || is_factorisation(row) ||
            g_str_equal(row->family->title, "Training"))
            continue;
        g_test_message("no call of %s was traced", row->name);
        if (!g_test_thorough())
            g_test_fail();
    }
    g_test_message("%u ops covered; not covered:%s", g_hash_table_size(covered), not_covered);
}

static void test_walk(void) {
    /* In thorough mode the seed is the one that the test prints, and any can be given. */
    int seed = g_test_thorough() ? g_test_rand_int_range(0, 1000000) : 1;
    g_autofree char *walker = NULL;
    g_autofree char *path =
        g_test_build_filename(G_TEST_DIST, "explain", "provenance-walk.py", NULL);
    g_assert_true(g_file_get_contents(path, &walker, NULL, NULL));
    g_autoptr(GString) sums = g_string_new(calculator);
    g_autoptr(GHashTable) traced = g_hash_table_new(NULL, NULL);
    Walk walk = {walker, find_line(walker, "# first call"), find_line(walker, "# call again"), sums,
                 traced};
    g_autoptr(GPtrArray) rows = walk_table(&walk, seed);
    check_coverage(&walk, rows);

    g_string_append(sums, "print(n_checked)");
    g_auto(Script) calculated = script_run(sums->str);
    gint64 n_sums = g_ascii_strtoll(sts_recording_get_output(calculated.recording), NULL, 10);
    g_test_message("%d results, %d copied elements, %d changed elements, %lld sums", walk.n_calls,
                   walk.n_copies, walk.n_changes, STS_LL(n_sums));
    g_assert_cmpint(MIN(MIN(walk.n_copies, walk.n_changes), n_sums), >, 1000);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/provenance/walk", test_walk);
    return g_test_run();
}
