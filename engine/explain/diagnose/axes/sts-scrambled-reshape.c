/* A reshape that was to move an axis: an old size reappears where the new axes cut across the old.
 */
#include <glib/gi18n-lib.h>

#include "engine/explain/diagnose/axes/sts-axis-rules.h"
#include "engine/explain/diagnose/axes/sts-regrouping.h"

#define MAX_DEPTH 6
#define MAX_READERS 3

static StsShapeRef shape_of(const StsTensorRecord *tensor) {
    return (StsShapeRef){tensor->rank, tensor->shape};
}

static const char *get_parameter(const StsStep *step) {
    return sts_step_find_arg(step, "size") != NULL ? "size" : "shape";
}

static bool keeps_places(StsExplainKind kind) {
    return kind == STS_EXPLAIN_BROADCAST || kind == STS_EXPLAIN_SAME || kind == STS_EXPLAIN_NORM;
}

/* Whether @tensor had the shape of @result before an earlier reshape. */
static bool undoes(const StsInquiry *inquiry, const StsTensorRecord *tensor,
                   const StsTensorRecord *result) {
    for (int hop = 0; hop < MAX_DEPTH; hop++) {
        const StsStep *maker = sts_ancestry_get_maker(inquiry, tensor);
        tensor = sts_ancestry_get_input(inquiry, maker, 0);
        if (tensor == NULL || !keeps_places(sts_step_get_kind(maker)))
            return tensor != NULL && sts_step_get_kind(maker) == STS_EXPLAIN_RESHAPE &&
                   sts_records_share_shape(tensor, result);
    }
    return false;
}

/* Whether the values go back to @original's shape, as after a norm over groups. */
static bool is_undone(const StsInquiry *inquiry, const StsTensorRecord *tensor,
                      const StsTensorRecord *original, int depth) {
    int n_readers;
    const int *readers = sts_inquiry_get_readers(inquiry, tensor->index, &n_readers);
    for (int i = 0; i < MIN(n_readers, MAX_READERS) && depth < MAX_DEPTH; i++) {
        const StsStep *reader = sts_recording_get_step(inquiry->recording, readers[i]);
        const StsTensorRecord *result = sts_ancestry_get_result(inquiry, reader);
        StsExplainKind kind = sts_step_get_kind(reader);
        if (result != NULL && kind == STS_EXPLAIN_RESHAPE &&
            sts_records_share_shape(result, original))
            return true;
        if (result != NULL && sts_records_share_shape(result, tensor) && keeps_places(kind) &&
            is_undone(inquiry, result, original, depth + 1))
            return true;
    }
    return false;
}

/* Whether @group splits one old axis in two and merges each part with its neighbours, as
 * (B, T, H * D) to (B, T * H, D) does. Then a size may well reappear by chance. */
static bool moves_one_cut(const StsSite *site, StsAxisGroup group) {
    if (__builtin_popcountll(group.new_dims) != 2)
        return false;
    int64_t cut = site->other->shape[__builtin_ctzll(group.new_dims)], count = 1;
    for (int dim = 0; dim < site->tensor->rank; dim++) {
        count *= group.old_dims >> dim & 1 ? site->tensor->shape[dim] : 1;
        if (cut % count != 0 && count % cut != 0)
            return false;
    }
    return true;
}

typedef enum { SIZE_STATED, SIZE_INFERRED, SIZE_COMPUTED } Spelling;

static Spelling find_spelling(StsInquiry *inquiry, const StsStep *step, int dim) {
    const StsArg *sizes = sts_step_find_arg(step, get_parameter(step));
    if (sizes != NULL && sizes->kind == STS_ARG_LIST && dim < sizes->count &&
        sizes->items[dim].kind == STS_ARG_SCALAR && sizes->items[dim].scalar.integer < 0)
        return SIZE_INFERRED;
    StsExpr size = sts_source_find_item(inquiry->source, step, get_parameter(step), dim);
    return sts_expr_split(size, NULL, NULL, NULL) ? SIZE_COMPUTED : SIZE_STATED;
}

/* (H, W, A * 4) to (-1, 4) only splits the last axis, whatever H is. It takes a layer's word that
 * the size is that of the other axis. */
static bool may_split_last(StsInquiry *inquiry, const StsSite *site, StsAxisGroup group, int old,
                           int new) {
    int first_new = __builtin_ctzll(group.new_dims),
        last_old = 63 - __builtin_clzll(group.old_dims);
    return new != first_new && site->tensor->shape[last_old] % site->other->shape[new] == 0 &&
           find_spelling(inquiry, site->step, first_new) != SIZE_STATED &&
           !sts_ancestry_is_made_by_layer(
               inquiry, sts_ancestry_find_birth(inquiry, (StsAxisRef){site->tensor, old}));
}

static bool find_moved_size(StsInquiry *inquiry, StsSite *site, StsAxisGroup group) {
    bool may_be_chance = moves_one_cut(site, group), is_found = false;
    for (int old = 0; old < site->tensor->rank; old++) {
        for (int new = 0; new < site->other->rank &&group.old_dims >> old & 1; new ++) {
            if (!(group.new_dims >> new & 1) || site->other->shape[new] != site->tensor->shape[old])
                continue;
            Spelling spelling =
                may_be_chance ? find_spelling(inquiry, site->step, new) : SIZE_STATED;
            if (spelling == SIZE_COMPUTED && site->tensor->rank == site->other->rank)
                return false;
            if (spelling == SIZE_STATED && !is_found &&
                !(may_be_chance && may_split_last(inquiry, site, group, old, new))) {
                site->dim = old;
                site->other_dim = new;
                is_found = true;
            }
        }
    }
    return is_found;
}

/* With as many heads as tokens no size moves, but lineage shows it: the inner part of an axis that
 * was split is merged with a stranger, and the outer part is left beside them. */
static bool find_wrong_partner(StsAxisSurvey *survey, StsSite *site, StsAxisGroup group) {
    const StsTensorRecord *input = site->tensor;
    int stranger = __builtin_ctzll(group.old_dims);
    if (group.old_dims != UINT64_C(3) << stranger || stranger == 0 || stranger + 2 != input->rank ||
        input->shape[stranger - 1] != input->shape[stranger])
        return false;
    StsAxisRef inner = sts_ancestry_find_birth(survey->inquiry, (StsAxisRef){input, stranger + 1});
    /* Attention passes on the last axis of its values as a layer would. */
    const StsAxis *axes = sts_lineage_get_axes(survey->inquiry->lineage, inner.tensor->index);
    for (int hop = 0; hop < STS_MAX_HOPS && axes[inner.dim].from_dim >= 0; hop++) {
        inner = sts_ancestry_get_parent(survey->inquiry, inner);
        axes = sts_lineage_get_axes(survey->inquiry->lineage, inner.tensor->index);
    }
    StsAxisRef outer = {inner.tensor, inner.dim - 1};
    if (outer.dim < 0 || axes[inner.dim].sources == 0 || axes[outer.dim].from_dim >= 0 ||
        axes[outer.dim].sources != axes[inner.dim].sources ||
        !sts_kinship_relates(survey->kinship, outer, (StsAxisRef){input, stranger - 1}) ||
        sts_kinship_relates(survey->kinship, outer, (StsAxisRef){input, stranger}))
        return false;
    site->dim = stranger;
    site->other_dim = __builtin_ctzll(group.new_dims) - 1;
    return site->other_dim >= 0 && site->other->shape[site->other_dim] == input->shape[stranger];
}

static void judge(StsAxisSurvey *survey, const StsStep *step) {
    if (step->in_library || step->n_inputs == 0 ||
        !sts_is_among(step->op, "view reshape view_as reshape_as"))
        return;
    StsInquiry *inquiry = survey->inquiry;
    StsSite found = {.step = step,
                     .tensor = sts_ancestry_get_input(inquiry, step, 0),
                     .other = sts_ancestry_get_result(inquiry, step)};
    int64_t numel = sts_tensor_record_get_numel(found.tensor);
    if (numel == 0 || numel != sts_tensor_record_get_numel(found.other))
        return;
    StsSite *site = sts_axis_survey_get_site(survey, step);
    StsAxisGroup groups[STS_MAX_RANK];
    int count = site->is_cleared
                    ? 0
                    : sts_regrouping_list(shape_of(found.tensor), shape_of(found.other), groups);
    bool cuts_across = false;
    for (int i = 0; i < count; i++) {
        bool is_cut = sts_axis_group_cuts_across(groups[i]);
        cuts_across |= is_cut;
        if (!(is_cut ? find_moved_size(inquiry, &found, groups[i])
                     : find_wrong_partner(survey, &found, groups[i])))
            continue;
        if (is_cut &&
            (undoes(inquiry, found.tensor, found.other) ||
             (found.tensor->rank != found.other->rank && moves_one_cut(&found, groups[i]) &&
              is_undone(inquiry, found.other, found.tensor, 0)))) {
            site->is_cleared = true;
            return;
        }
        sts_axis_survey_suspect(survey, &found);
        return;
    }
    /* With other sizes the same call moves none, so that was chance. */
    site->is_cleared |= cuts_across;
}

/* Returns: (transfer full): ".transpose(1, 2)" or ".permute(0, 3, 1, 2)". */
static char *dup_reordering(int rank, const int64_t *order) {
    int64_t moved[STS_MAX_RANK];
    int n_moved = 0;
    for (int dim = 0; dim < rank; dim++)
        if (order[dim] != dim)
            moved[n_moved++] = dim;
    g_autofree char *dims = n_moved == 2 ? sts_join_ints(2, moved) : sts_join_ints(rank, order);
    return g_strdup_printf(n_moved == 2 ? ".transpose(%s)" : ".permute(%s)", dims);
}

/* Returns: (transfer full): the sizes as they were written, or else as numbers, in @order. */
static char *dup_sizes(StsInquiry *inquiry, const StsSite *site, const int64_t *order) {
    const StsStep *step = site->step;
    int rank = site->other->rank;
    bool is_written =
        sts_expr_exists(sts_source_find_item(inquiry->source, step, get_parameter(step), rank - 1));
    GString *text = g_string_new(NULL);
    for (int place = 0; place < rank; place++) {
        int dim = order != NULL ? (int)order[place] : place;
        g_autofree char *size =
            is_written ? sts_expr_dup_line(
                             sts_source_find_item(inquiry->source, step, get_parameter(step), dim))
                       : g_strdup_printf("%lld", STS_LL(site->other->shape[dim]));
        g_string_append_printf(text, "%s%s", place > 0 ? ", " : "", size);
    }
    return g_string_free(text, FALSE);
}

static void add_fix(StsInquiry *inquiry, const StsSite *site, StsFinding *finding) {
    StsExpr call = sts_source_find(inquiry->source, &site->step->span);
    g_autofree char *operand = sts_expr_dup_primary(
        sts_source_find_operand(inquiry->source, site->step, site->tensor->index));
    if (operand == NULL)
        return;
    StsShapeRef old = shape_of(site->tensor), new = shape_of(site->other);
    int64_t order[STS_MAX_REORDERED_RANK], inverse[STS_MAX_REORDERED_RANK];
    bool splits = new.rank > old.rank &&sts_regrouping_find_order(new, old, site->other_dim, order);
    if (!splits && sts_regrouping_find_order(old, new, site->dim, order)) {
        bool is_enough = old.rank == new.rank;
        for (int dim = 0; is_enough && dim < old.rank; dim++)
            is_enough = old.sizes[order[dim]] == new.sizes[dim];
        g_autofree char *reordering = dup_reordering(old.rank, order);
        g_autofree char *sizes = dup_sizes(inquiry, site, NULL);
        sts_finding_add_fix(
            finding,
            g_strdup(is_enough ? _("Reorder the axes instead") : _("Reorder the axes first")), NULL,
            sts_expr_get_file(call),
            is_enough ? sts_expr_replace(call, "%s%s", operand, reordering)
                      : sts_expr_replace(call, "%s%s.reshape(%s)", operand, reordering, sizes));
    } else if (splits || sts_regrouping_find_order(new, old, site->other_dim, order)) {
        for (int dim = 0; dim < new.rank; dim++)
            inverse[order[dim]] = dim;
        g_autofree char *reordering = dup_reordering(new.rank, inverse);
        g_autofree char *sizes = dup_sizes(inquiry, site, order);
        sts_finding_add_fix(
            finding, g_strdup(_("Split first, then reorder the axes")), NULL,
            sts_expr_get_file(call),
            sts_expr_replace(call, "%s.%s(%s)%s", operand,
                             g_str_equal(site->step->op, "view") ? "view" : "reshape", sizes,
                             reordering));
    }
}

static void report(StsInquiry *inquiry, const StsSite *site, StsFinding *finding) {
    const StsExhibit *before =
        sts_axis_exhibit(inquiry, finding, site->step, site->tensor, site->dim);
    const StsExhibit *after =
        sts_axis_exhibit(inquiry, finding, NULL, site->other, site->other_dim);
    StsSizesText shape = sts_sizes_text(after->rank, after->shape);
    finding->picture = STS_PICTURE_RESHAPE;
    finding->title = g_strdup_printf(_("%s scrambles %s"), site->step->op, before->label);
    finding->hint = g_strdup_printf("%s ?", shape.text);
    finding->message = g_strdup_printf(
        _("The %lld of dim %d in %s reappears as dim %d of %s, but %s moves no axis: it reads the "
          "values in their old order and cuts them anew, so the new axes mix the old ones."),
        STS_LL(before->shape[site->dim]), site->dim,
        sts_sizes_text(before->rank, before->shape).text, site->other_dim, shape.text,
        site->step->op);
    add_fix(inquiry, site, finding);
}

const StsAxisRule sts_scrambled_reshape_rule = {"scrambled-reshape", judge, report};
