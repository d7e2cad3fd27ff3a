#include "engine/explain/sts-captions.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/model/sts-model-captions.h"
#include "engine/explain/sts-facts.h"
#include "engine/explain/sts-failure-caption.h"
#include "engine/explain/sts-slots.h"
#include "engine/explain/sts-step-call.h"
#include "engine/explain/threads/sts-launch-step.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "engine/record/sts-parts.h"

static char *dup_name_markup(const StsRecording *recording, int tensor) {
    const char *name = sts_tensor_find_name(recording, tensor);
    /* Translators: stands for a tensor's name where it has none. */
    return g_markup_escape_text(name != NULL ? name : _("the result"), -1);
}

/* What the step meant for memory, where the op's own caption cannot know. */
static char *describe_effect(const StsRecording *recording, const StsStep *step) {
    if (step->n_outputs != 1 || sts_step_has_parts(recording, step))
        return NULL;
    const StsTensorRecord *output = sts_recording_get_tensor(recording, step->outputs[0]);
    long long n = sts_tensor_record_get_numel(output);
    if (n == 0)
        return NULL;
    if (step->effect == STS_EFFECT_COPY)
        return g_strdup_printf(ngettext("Here it copied %lld number to new storage.",
                                        "Here it copied %lld numbers to new storage.", n),
                               n);
    if (step->effect != STS_EFFECT_VIEW)
        return NULL;
    if (n < 2 || n != sts_count_slots(recording, output))
        return g_strdup(_("Nothing is copied."));
    return g_strdup_printf(
        ngettext("The %lld number stays where it is.", "All %lld numbers stay where they are.", n),
        n);
}

/* Nobody writes the names of the two ops that stand for square brackets. */
static const char *name_op(const char *op) {
    if (g_str_equal(op, "getitem"))
        return _("Indexing");
    return g_str_equal(op, "setitem") ? _("Assigning to an index") : op;
}

static char *describe_launch(const StsLaunchStep *launch) {
    return g_markup_printf_escaped(
        launch->has_run ? _("The script’s own kernel <b>%s</b> ran on the GPU.")
                        : _("Only a real GPU runs the kernel <b>%s</b>, so what it could write "
                            "has no values here."),
        launch->kernel);
}

static bool makes_sparse(const StsRecording *recording, const StsStep *step) {
    const StsPartsRecord *parts =
        step->n_outputs > 0 ? sts_recording_get_parts(recording, step->outputs[0]) : NULL;
    return parts != NULL && sts_form_is_sparse(parts->encoding.form);
}

char *sts_caption_step(const StsRecording *recording, int index) {
    const StsStep *step = sts_recording_get_step(recording, index);
    g_autofree char *name = g_markup_printf_escaped("<b>%s</b>", name_op(step->op));
    if (step->failed)
        return sts_caption_failure(recording, step, name);

    if (step->node >= 0)
        return sts_caption_node(recording, step);
    if (g_str_equal(step->op, STS_OP_OUTSIDE_WRITE))
        return g_strdup(_("NumPy or a buffer wrote to memory that this tensor shares."));
    if (g_str_equal(step->op, STS_OP_OMITTED_WRITES))
        return g_strdup(_("Steps that were left out of the recording wrote to this tensor."));
    if (g_str_equal(step->op, STS_OP_LOAD))
        return g_strdup(_("This tensor is shown as the file holds it."));

    StsLaunchStep launch;
    if (sts_launch_step_read(&launch, step))
        return describe_launch(&launch);

    const StsOp *op = sts_step_find_op(recording, step);
    const char *sentence = op != NULL && op->caption != NULL ? _(op->caption) : _("%s ran here.");
    if (op != NULL && op->explain == STS_EXPLAIN_PERMUTE && makes_sparse(recording, step))
        sentence = _("%s reorders the axes. A sparse tensor has no strides, so its indices change "
                     "places instead.");
    g_autofree char *escaped = g_markup_escape_text(sentence, -1);
    g_autoptr(GString) caption = g_string_new(escaped);
    g_string_replace(caption, "%s", name, 1);
    g_autofree char *effect = describe_effect(recording, step);
    if (effect == NULL)
        return g_strdup(caption->str);
    /* Translators: joins two whole sentences. */
    return g_strdup_printf(C_("sentences", "%s %s"), caption->str, effect);
}

static char *count_columns(long long n) {
    return g_strdup_printf(ngettext("%lld column", "%lld columns", n), n);
}

static char *count_rows(long long n) {
    return g_strdup_printf(ngettext("%lld row", "%lld rows", n), n);
}

static char *describe_grids(const char *name, const StsTensorRecord *tensor) {
    const int64_t *shape = tensor->shape;
    int rank = tensor->rank;
    g_autofree char *rows = count_rows(shape[rank - 2]), *columns = count_columns(shape[rank - 1]);
    if (rank == 2)
        /* Translators: "x is 2 rows and 3 columns". */
        return g_strdup_printf(_("%s is %s and %s"), name, rows, columns);

    long long n_pages = sts_shape_numel(rank - 2, shape);
    g_autoptr(GString) pages = g_string_new(NULL);
    for (int dim = 0; dim < rank - 2 && rank <= 6; dim++)
        g_string_append_printf(pages, dim > 0 ? "\u00a0×\u00a0%lld" : "%lld", STS_LL(shape[dim]));
    if (rank > 6)
        g_string_printf(pages, "%lld", n_pages);
    /* Translators: "y is 2 × 4 pages of 2 rows and 3 columns". */
    return g_strdup_printf(
        ngettext("%s is %s page of %s and %s", "%s is %s pages of %s and %s", n_pages), name,
        pages->str, rows, columns);
}

char *sts_caption_shape(const StsRecording *recording, int index) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(recording, index);
    g_autofree char *name = dup_name_markup(recording, index);
    long long n = sts_tensor_record_get_numel(tensor);
    if (n == 0)
        return g_strdup_printf(_("%s has an axis of size 0"), name);
    if (tensor->rank == 0)
        return g_strdup_printf(_("%s is one number, with no axes"), name);
    if (tensor->rank == 1)
        return g_strdup_printf(
            ngettext("%s is a row of %lld number", "%s is a row of %lld numbers", n), name, n);
    return describe_grids(name, tensor);
}

static bool may_overlap(const StsTensorRecord *tensor) {
    int dims[STS_MAX_RANK];
    int64_t reach = 0;
    bool is_nested = true;
    for (int at = sts_order_by_stride(tensor, dims) - 1; at >= 0; at--) {
        is_nested &= tensor->strides[dims[at]] > reach;
        reach += (tensor->shape[dims[at]] - 1) * tensor->strides[dims[at]];
    }
    return !is_nested;
}

StsLayoutKind sts_layout_kind_of(const StsTensorRecord *tensor) {
    StsLayout layout;
    sts_tensor_record_get_layout(tensor, &layout);
    if (sts_tensor_record_get_numel(tensor) == 0)
        return STS_LAYOUT_EMPTY;
    if (sts_layout_is_contiguous(&layout, STS_FORMAT_CONTIGUOUS))
        return STS_LAYOUT_CONTIGUOUS;
    if (sts_layout_repeats_slots(&layout))
        return STS_LAYOUT_REPEATS;
    if (sts_layout_is_contiguous(&layout, STS_FORMAT_CHANNELS_LAST) ||
        sts_layout_is_contiguous(&layout, STS_FORMAT_CHANNELS_LAST_3D))
        return STS_LAYOUT_CHANNELS_LAST;
    if (sts_layout_is_dense(&layout))
        return STS_LAYOUT_PERMUTED;
    return may_overlap(tensor) ? STS_LAYOUT_OVERLAPS : STS_LAYOUT_GAPS;
}

static char *describe_repeats(const char *name, const StsTensorRecord *tensor) {
    double n_bytes =
        (double)sts_tensor_record_get_numel(tensor) * (double)sts_dtype_size(tensor->dtype);
    StsBytesText size = sts_bytes_text((int64_t)MIN(n_bytes, (double)(INT64_MAX / 2)));
    /* Translators: the first %s is a tensor's name, the second a size such as "96 B". */
    return g_strdup_printf(_("A stride of 0 makes %s read the same slots again, which takes no "
                             "memory. A contiguous copy would hold %s."),
                           name, size.text);
}

char *sts_caption_layout(const StsRecording *recording, int index, const char *dense_strides) {
    const StsTensorRecord *tensor = sts_recording_get_tensor(recording, index);
    g_autofree char *name = dup_name_markup(recording, index);
    switch (sts_layout_kind_of(tensor)) {
    case STS_LAYOUT_EMPTY:
        return g_strdup_printf(_("With no elements, %s uses none of its storage."), name);
    case STS_LAYOUT_CONTIGUOUS:
        return g_strdup_printf(_("Reading %s in order walks through memory slot by slot."), name);
    case STS_LAYOUT_CHANNELS_LAST:
        return g_strdup_printf(_("The channels of each pixel of %s sit side by side in memory. A "
                                 "contiguous copy would have strides %s."),
                               name, dense_strides);
    case STS_LAYOUT_PERMUTED:
        return g_strdup_printf(_("Reading %s in order jumps around in memory. A contiguous copy "
                                 "would have strides %s."),
                               name, dense_strides);
    case STS_LAYOUT_GAPS:
        return g_strdup_printf(_("Reading %s skips slots of its storage. A contiguous copy would "
                                 "have strides %s."),
                               name, dense_strides);
    case STS_LAYOUT_REPEATS:
        return describe_repeats(name, tensor);
    default:
        return g_strdup_printf(_("The axes of %s overlap in memory, so its elements can share a "
                                 "slot. A contiguous copy would have strides %s."),
                               name, dense_strides);
    }
}
