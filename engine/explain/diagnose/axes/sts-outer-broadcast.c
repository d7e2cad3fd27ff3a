/* (N, 1) meets (N,), and every element is paired with every other where pairs were meant. */
#include <glib/gi18n-lib.h>

#include "engine/explain/diagnose/axes/sts-axis-rules.h"
#include "engine/explain/stages/sts-broadcast.h"

#define MAX_DEPTH 5
#define MAX_READERS 3

/* `column` has more axes than `row`, and one of size 1 where `row` has its `row_dim`. */
typedef struct {
    const StsStep *step;
    const StsTensorRecord *column, *row;
    int long_dim, one_dim; /* of `column` */
    int row_dim;
} Meeting;

/* What becomes of the result, from the weakest sign that a table was meant to the strongest. */
typedef enum { USE_UNKNOWN, USE_AVERAGED, USE_ALONG_AXIS, USE_AS_TABLE } Use;

static bool find_meeting(Meeting *self) {
    const StsTensorRecord *column = self->column, *row = self->row;
    int n_padded = column->rank - row->rank;
    self->long_dim = self->row_dim = -1;
    for (int dim = column->rank - 1; dim >= 0 && n_padded > 0; dim--)
        if (column->shape[dim] > 1 && (dim < n_padded || row->shape[dim - n_padded] == 1))
            self->long_dim = dim;
    for (int dim = row->rank - 1; dim >= 0 && n_padded > 0; dim--)
        if (row->shape[dim] > 1 && column->shape[n_padded + dim] == 1)
            self->row_dim = dim;
    self->one_dim = n_padded + self->row_dim;
    return self->long_dim >= 0 && self->row_dim >= 0 && self->long_dim < self->one_dim;
}

/* Whether both have the same sizes, once the 1s are left out. */
static bool would_pair_up(const StsTensorRecord *a, const StsTensorRecord *b) {
    for (int i = 0, j = 0;; i++, j++) {
        while (i < a->rank && a->shape[i] == 1)
            i++;
        while (j < b->rank && b->shape[j] == 1)
            j++;
        if (i == a->rank || j == b->rank || a->shape[i] != b->shape[j])
            return i == a->rank && j == b->rank;
    }
}

static const StsTensorRecord *find_base(const StsInquiry *inquiry, const StsTensorRecord *tensor) {
    for (int hop = 0; hop < STS_MAX_HOPS; hop++) {
        const StsStep *maker = sts_ancestry_get_maker(inquiry, tensor);
        const StsTensorRecord *input = sts_ancestry_get_input(inquiry, maker, 0);
        if (input == NULL || !sts_step_only_rearranges(maker) ||
            sts_tensor_record_get_numel(input) != sts_tensor_record_get_numel(tensor))
            break;
        tensor = input;
    }
    return tensor;
}

/* Whether @tensor has its shape from something other than a broadcast. */
static bool is_true_table(const StsInquiry *inquiry, const StsTensorRecord *tensor) {
    for (int hop = 0; hop < STS_MAX_HOPS && tensor != NULL; hop++) {
        const StsStep *maker = sts_ancestry_get_maker(inquiry, tensor);
        StsExplainKind kind = sts_step_get_kind(maker);
        if (kind != STS_EXPLAIN_BROADCAST && kind != STS_EXPLAIN_SAME && kind != STS_EXPLAIN_LIKE)
            return true;
        const StsTensorRecord *full = NULL;
        for (int i = maker->n_inputs; i-- > 0;)
            if (sts_records_share_shape(sts_ancestry_get_input(inquiry, maker, i), tensor))
                full = sts_ancestry_get_input(inquiry, maker, i);
        tensor = full;
    }
    return false;
}

static Use find_use(const StsInquiry *inquiry, const StsTensorRecord *tensor, int depth);

static Use find_use_in(const StsInquiry *inquiry, const StsStep *step,
                       const StsTensorRecord *tensor, int depth) {
    const StsTensorRecord *result = sts_ancestry_get_result(inquiry, step);
    StsExplainKind kind = sts_step_get_kind(step);
    if (result == NULL)
        return USE_UNKNOWN;
    if (kind == STS_EXPLAIN_SOFTMAX || sts_is_among(step->op, "triu tril fill_diagonal_ diagonal"))
        return USE_AS_TABLE;
    if (kind == STS_EXPLAIN_MATMUL || kind == STS_EXPLAIN_LINEAR || kind == STS_EXPLAIN_CAT)
        return USE_ALONG_AXIS;
    if (kind == STS_EXPLAIN_REDUCE || kind == STS_EXPLAIN_LOSS)
        return result->rank == 0 || kind == STS_EXPLAIN_LOSS ? USE_AVERAGED : USE_ALONG_AXIS;
    for (int i = 0; kind == STS_EXPLAIN_BROADCAST && i < step->n_inputs; i++) {
        const StsTensorRecord *other = sts_ancestry_get_input(inquiry, step, i);
        if (other != tensor && sts_records_share_shape(other, tensor) &&
            is_true_table(inquiry, other))
            return USE_AS_TABLE;
    }
    return kind == STS_EXPLAIN_BROADCAST || kind == STS_EXPLAIN_SAME
               ? find_use(inquiry, result, depth + 1)
               : USE_UNKNOWN;
}

static Use find_use(const StsInquiry *inquiry, const StsTensorRecord *tensor, int depth) {
    int n_readers;
    const int *readers = sts_inquiry_get_readers(inquiry, tensor->index, &n_readers);
    Use use = USE_UNKNOWN;
    for (int i = 0; i < MIN(n_readers, MAX_READERS) && depth < MAX_DEPTH; i++) {
        const StsStep *reader = sts_recording_get_step(inquiry->recording, readers[i]);
        Use found = find_use_in(inquiry, reader, tensor, depth);
        use = MAX(use, found);
    }
    return use;
}

/* Frequencies, thresholds and learnt offsets are the same for every sample. Made-up labels come
 * from a range too, but end in a loss. */
static bool is_grid(const StsInquiry *inquiry, StsAxisRef axis, Use use) {
    const StsTensorRecord *born = sts_ancestry_find_birth(inquiry, axis).tensor;
    const StsStep *maker = sts_ancestry_get_maker(inquiry, born);
    return (maker != NULL && use != USE_AVERAGED &&
            sts_is_among(maker->op, "arange linspace logspace")) ||
           (axis.tensor->requires_grad && axis.tensor->node < 0) ||
           sts_recording_get_storage(inquiry->recording, born->storage)->role ==
               STS_MEMORY_ROLE_PARAMETER;
}

static bool is_unintended(StsAxisSurvey *survey, const Meeting *self) {
    const StsInquiry *inquiry = survey->inquiry;
    const StsTensorRecord *result = sts_ancestry_get_result(inquiry, self->step);
    bool is_loss = sts_step_get_kind(self->step) == STS_EXPLAIN_LOSS;
    if (is_loss && result->rank == 0)
        return true;
    StsAxisRef birth = sts_ancestry_find_birth(inquiry, (StsAxisRef){self->column, self->one_dim});
    bool is_inserted = sts_ancestry_is_inserted(inquiry, birth);
    if (is_inserted && memcmp(&sts_ancestry_get_maker(inquiry, birth.tensor)->statement,
                              &self->step->statement, sizeof(StsSpan)) == 0)
        return false;
    Use use = find_use(inquiry, result, 0);
    if (use == USE_AS_TABLE || find_base(inquiry, self->column) == find_base(inquiry, self->row))
        return false;

    StsAxisRef row_axis = {self->row, self->row_dim};
    bool is_kin =
        sts_kinship_relates(survey->kinship, (StsAxisRef){self->column, self->long_dim}, row_axis);
    bool is_score =
        use == USE_AVERAGED && (is_loss || sts_is_among(self->step->op, "sub subtract eq ne"));
    if (is_inserted)
        return is_score && (is_kin || result->requires_grad);
    if (is_score || sts_ancestry_is_made_by_layer(inquiry, birth))
        return is_score || is_kin || (use != USE_ALONG_AXIS && !is_grid(inquiry, row_axis, use));
    /* A typed column of whole numbers is how a table is made by hand. */
    bool is_whole = sts_dtype_kind(self->column->dtype) <= STS_KIND_INT &&
                    sts_dtype_kind(self->row->dtype) <= STS_KIND_INT;
    return use != USE_ALONG_AXIS &&
           (is_kin || (!is_whole && !is_grid(inquiry, row_axis, USE_UNKNOWN)));
}

static void judge(StsAxisSurvey *survey, const StsStep *step) {
    bool is_loss = sts_is_among(
        step->op, "mse_loss l1_loss smooth_l1_loss huber_loss kl_div poisson_nll_loss");
    if (!is_loss && (step->in_library || sts_step_get_kind(step) != STS_EXPLAIN_BROADCAST))
        return;
    int count = MIN(step->n_inputs, is_loss ? 2 : STS_MAX_BROADCAST_OPERANDS);
    for (int i = 0; i < count * count; i++) {
        Meeting meeting = {step, sts_ancestry_get_input(survey->inquiry, step, i / count),
                           sts_ancestry_get_input(survey->inquiry, step, i % count)};
        if (!find_meeting(&meeting))
            continue;
        if (!would_pair_up(meeting.column, meeting.row)) {
            /* The same code makes oblong tables, so a square one is chance. */
            sts_axis_survey_get_site(survey, step)->is_cleared = true;
        } else if (sts_axis_survey_get_site(survey, step)->n_times > 0 ||
                   is_unintended(survey, &meeting)) {
            sts_axis_survey_suspect(
                survey, &(StsSite){.step = step, .tensor = meeting.column, .other = meeting.row});
            return;
        }
    }
}

static void add_fixes(StsInquiry *inquiry, const Meeting *self, StsFinding *finding) {
    const StsExhibit *const *exhibits = (const StsExhibit **)finding->exhibits->pdata;
    bool is_column_first = exhibits[0]->tensor == self->column->index;
    StsExpr column = sts_source_find_operand(inquiry->source, self->step, self->column->index);
    StsExpr row = sts_source_find_operand(inquiry->source, self->step, self->row->index);
    g_autoptr(GString) squeezes = g_string_new(NULL);
    g_autoptr(GString) subscript = g_string_new(NULL);
    int n_missing = self->column->rank - self->row->rank;
    for (int dim = 0, n_done = 0; n_done < n_missing && dim < self->column->rank; dim++) {
        bool is_extra = dim > self->long_dim && self->column->shape[dim] == 1;
        g_string_append_printf(subscript, "%s%s", dim > 0 ? ", " : "", is_extra ? "None" : ":");
        if (is_extra)
            g_string_append_printf(squeezes, ".squeeze(%d)", dim - n_done++);
    }
    bool prefers_squeeze =
        sts_step_get_kind(self->step) == STS_EXPLAIN_LOSS || sts_is_among(self->step->op, "eq ne");
    for (int turn = 0; turn < 2; turn++) {
        if ((turn == 0) == prefers_squeeze)
            sts_finding_add_fix(finding,
                                g_strdup_printf(_("Drop the axis of size 1 from %s"),
                                                exhibits[!is_column_first]->label),
                                NULL, sts_expr_get_file(column),
                                sts_expr_append(column, "%s", squeezes->str));
        else
            sts_finding_add_fix(finding,
                                g_strdup_printf(_("Give %s an axis of size 1 too"),
                                                exhibits[is_column_first]->label),
                                NULL, sts_expr_get_file(row),
                                sts_expr_append(row, "[%s]", subscript->str));
    }
}

static const StsExhibit *add_table(StsFinding *finding, StsInquiry *inquiry, const Meeting *self) {
    const StsTensorRecord *result = sts_ancestry_get_result(inquiry, self->step);
    if (result->rank == self->column->rank) {
        StsExhibit *table = sts_axis_exhibit(inquiry, finding, NULL, result, self->one_dim);
        table->marked |= UINT64_C(1) << self->long_dim;
        return table;
    }
    StsExhibit *table =
        sts_finding_add_exhibit(finding, g_strdup(_("all pairs")), NULL,
                                UINT64_C(1) << self->one_dim | UINT64_C(1) << self->long_dim);
    table->rank = self->column->rank;
    for (int dim = 0, own = self->row->rank - table->rank; dim < table->rank; dim++, own++)
        table->shape[dim] = MAX(self->column->shape[dim], own >= 0 ? self->row->shape[own] : 1);
    return table;
}

static void report(StsInquiry *inquiry, const StsSite *site, StsFinding *finding) {
    Meeting self = {site->step, site->tensor, site->other};
    if (!find_meeting(&self))
        g_assert_not_reached();
    bool is_column_first = self.step->inputs[0] != self.row->index;
    const StsExhibit *column = NULL;
    if (is_column_first)
        column = sts_axis_exhibit(inquiry, finding, self.step, self.column, self.one_dim);
    const StsExhibit *row = sts_axis_exhibit(inquiry, finding, self.step, self.row, self.row_dim);
    if (!is_column_first)
        column = sts_axis_exhibit(inquiry, finding, self.step, self.column, self.one_dim);
    const StsExhibit *table = add_table(finding, inquiry, &self);

    StsBroadcast broadcast;
    if (sts_broadcast_init(&broadcast, inquiry->recording, self.step->index))
        finding->symbol = sts_broadcast_get_sign(&broadcast);
    double n_pairs = 1;
    for (int dim = 0; dim < table->rank; dim++)
        n_pairs *= (double)table->shape[dim];
    StsSizesText shape = sts_sizes_text(table->rank, table->shape);
    finding->picture = STS_PICTURE_BROADCAST;
    finding->title = g_strdup_printf(_("%lld values became %.0f"),
                                     STS_LL(sts_tensor_record_get_numel(self.row)), n_pairs);
    finding->hint = g_strdup_printf("%s ?", shape.text);
    finding->message = g_strdup_printf(
        _("%s is %s and %s is %s, so they broadcast to %s: each of the %lld is paired with all of "
          "the other’s, not just with its own."),
        column->label, sts_sizes_text(column->rank, column->shape).text, row->label,
        sts_sizes_text(row->rank, row->shape).text, shape.text,
        STS_LL(self.column->shape[self.long_dim]));

    StsAxisRef birth = sts_ancestry_find_birth(inquiry, (StsAxisRef){self.column, self.one_dim});
    const StsStep *maker = sts_ancestry_get_maker(inquiry, birth.tensor);
    if (maker != NULL)
        sts_axis_add_clue(
            sts_finding_add_trail(finding, g_strdup(_("Where the 1 comes from"))), maker,
            /* Translators: an operation, and the shape of its result. */
            g_strdup_printf(_("%s gives %s"), maker->op,
                            sts_sizes_text(birth.tensor->rank, birth.tensor->shape).text));
    add_fixes(inquiry, &self, finding);
}

const StsAxisRule sts_outer_broadcast_rule = {"outer-broadcast", judge, report};
