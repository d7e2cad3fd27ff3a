/* No kernel's code is read, so the rules about launches keep to the cases that leave little doubt.
 */
#include "engine/explain/diagnose/sts-kernel-warnings.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/sts-captions.h"
#include "engine/explain/sts-facts.h"
#include "engine/explain/threads/sts-launch-step.h"
#include "engine/record/sts-remarks.h"

static const StsTensorRecord *get_tensor(const StsInquiry *self, int tensor) {
    return sts_recording_get_tensor(self->recording, tensor);
}

static void pass_on_remarks(StsInquiry *self) {
    int count;
    const StsRemark *const *remarks = sts_recording_get_remarks(self->recording, &count);
    for (int i = 0; i < count; i++) {
        StsFinding *finding = remarks[i]->is_error
                                  ? NULL
                                  : sts_inquiry_warn(self, "kernel-warning", &remarks[i]->span, -1);
        if (finding == NULL)
            continue;
        finding->title = g_strdup_printf(_("NVRTC warns of the kernel %s"), remarks[i]->subject);
        finding->message = g_strdup_printf(_("NVRTC says: %s."), remarks[i]->message);
    }
}

/* What `n // threads` leaves over. A kernel whose threads take several elements lacks far more. */
static void check_grid(StsInquiry *self, const StsStep *step, const StsLaunchStep *launch) {
    if (launch->has_loop || step->n_outputs == 0 ||
        sts_launch_step_count_threads(launch) != (double)(launch->grid[0] * launch->block[0]))
        return;
    const StsTensorRecord *written = get_tensor(self, step->outputs[step->n_outputs - 1]);
    const long long numel = sts_tensor_record_get_numel(written);
    const long long n_threads = launch->grid[0] * launch->block[0], n_left = numel - n_threads;
    if (n_left <= 0 || n_left >= launch->block[0] || !sts_launch_step_has_number(launch, numel))
        return;
    StsFinding *finding = sts_inquiry_warn(self, "kernel-grid", &step->span, step->index);
    if (finding == NULL)
        return;
    g_autofree char *name = sts_tensor_dup_display_name(self->recording, written->index);
    finding->title = g_strdup_printf(
        ngettext("%lld element gets no thread", "%lld elements get no thread", n_left), n_left);
    finding->message = g_strdup_printf(
        _("The launch has %lld threads, and %s has %lld elements. Round the number "
          "of blocks up, as in (n + %lld) // %lld."),
        n_threads, name, numel, STS_LL(launch->block[0] - 1), STS_LL(launch->block[0]));
    finding->hint = g_strdup_printf("%lld < %lld", n_threads, numel);
}

static bool is_told_a_stride(const StsLaunchStep *launch, const StsTensorRecord *tensor) {
    for (int dim = 0; dim < tensor->rank; dim++)
        if (tensor->strides[dim] != 1 && sts_launch_step_has_number(launch, tensor->strides[dim]))
            return true;
    return false;
}

/* Whether counting through the slots from its first cannot match it with the other tensors. */
static bool needs_strides(const StsInquiry *self, const StsStep *step,
                          const StsTensorRecord *tensor) {
    const StsLayoutKind kind = sts_layout_kind_of(tensor);
    if (kind != STS_LAYOUT_PERMUTED && kind != STS_LAYOUT_CHANNELS_LAST)
        return kind != STS_LAYOUT_EMPTY && kind != STS_LAYOUT_CONTIGUOUS;
    for (int i = 0; i < step->n_inputs; i++) {
        const StsTensorRecord *other = get_tensor(self, step->inputs[i]);
        if (sts_records_share_shape(other, tensor) &&
            sts_layout_kind_of(other) == STS_LAYOUT_CONTIGUOUS)
            return true;
    }
    return false;
}

/* A short list of integers may be the strides. */
static bool may_list_strides(const StsTensorRecord *tensor) {
    return tensor->rank == 1 && tensor->shape[0] <= STS_MAX_RANK &&
           (tensor->dtype == STS_INT32 || tensor->dtype == STS_INT64);
}

static void check_strides(StsInquiry *self, const StsStep *step, const StsLaunchStep *launch) {
    const StsTensorRecord *strided = NULL;
    for (int i = step->n_inputs; i-- > 0;) {
        const StsTensorRecord *tensor = get_tensor(self, step->inputs[i]);
        if (may_list_strides(tensor))
            return;
        if (sts_launch_step_has_number(launch, sts_tensor_record_get_numel(tensor)) &&
            !is_told_a_stride(launch, tensor) && needs_strides(self, step, tensor))
            strided = tensor;
    }
    StsFinding *finding =
        strided != NULL ? sts_inquiry_warn(self, "kernel-strides", &step->span, step->index) : NULL;
    if (finding == NULL)
        return;
    g_autofree char *name = sts_tensor_dup_display_name(self->recording, strided->index);
    finding->title = g_strdup_printf(_("%s is not told the strides of %s"), launch->kernel, name);
    finding->message = g_strdup_printf(
        _("A kernel gets only the address of a tensor’s first element. %s has the strides %s, so "
          "counting through memory from there does not meet its elements in order. Pass the "
          "strides too, or a tensor that is contiguous."),
        name, sts_sizes_text(strided->rank, strided->strides).text);
    finding->hint = g_strdup(_("not contiguous"));
}

void sts_warn_of_kernels(StsInquiry *self) {
    pass_on_remarks(self);
    for (int index = 0; index < sts_recording_get_n_steps(self->recording); index++) {
        const StsStep *step = sts_recording_get_step(self->recording, index);
        StsLaunchStep launch;
        if (!sts_launch_step_read(&launch, step))
            continue;
        check_grid(self, step, &launch);
        check_strides(self, step, &launch);
    }
}
