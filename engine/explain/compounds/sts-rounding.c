#include "engine/explain/compounds/sts-rounding.h"

#include <math.h>

const StsTensorRecord *sts_rounding_find_original(const StsRecording *recording, int tensor,
                                                  int *step) {
    const StsTensorRecord *record = sts_recording_get_tensor(recording, tensor);
    const StsStep *maker =
        record->step >= 0 ? sts_recording_get_step(recording, record->step) : NULL;
    if (maker == NULL || !g_str_has_prefix(maker->op, "quantize_per_") || maker->n_inputs == 0)
        return NULL;
    const StsTensorRecord *input = sts_recording_get_tensor(recording, maker->inputs[0]);
    *step = maker->index;
    return sts_recording_get_parts(recording, input->index) == NULL &&
                   sts_records_share_shape(input, record)
               ? input
               : NULL;
}

bool sts_rounding_read(StsUnpacked *tensor, StsPartReader *original, int64_t element,
                       StsRounding *self) {
    StsScalar before = {0};
    *self = (StsRounding){.has_original =
                              original != NULL && sts_part_reader_read(original, element, &before)};
    if (!sts_unpacked_read_integer(tensor, element, &self->integer) ||
        !sts_unpacked_read_scaling(tensor, sts_unpacked_get_channel(tensor, element),
                                   &self->scaling))
        return false;
    self->value = sts_scaling_apply(self->scaling, self->integer);
    if (!self->has_original)
        return true;
    const StsForm form = tensor->record->encoding.form;
    const float steps = (float)before.real * (1.0F / (float)self->scaling.scale);
    const double zero_point = self->scaling.zero_point, whole = floor(zero_point);
    self->original = before.real;
    self->error = (float)self->value - (float)before.real;
    self->nearest = rint(steps + (zero_point - whole)) + whole;
    self->is_clamped = !(self->nearest >= (double)sts_form_get_lowest(form) &&
                         self->nearest <= (double)sts_form_get_highest(form));
    return true;
}

bool sts_rounding_summarize(StsUnpacked *tensor, StsPartReader *original,
                            StsRoundingSummary *self) {
    *self = (StsRoundingSummary){
        MIN(sts_tensor_record_get_numel(&tensor->dense), STS_MAX_SUMMED_ROUNDINGS)};
    int64_t n_read = 0, n_finite = 0;
    /* It goes on after a miss, so that all that is lacking is asked for at once. */
    for (int64_t element = 0; element < self->count; element++) {
        StsRounding rounding;
        if (!sts_rounding_read(tensor, original, element, &rounding) || !rounding.has_original)
            continue;
        n_read++;
        self->n_clamped += rounding.is_clamped;
        if (!isfinite(rounding.error))
            continue;
        self->mean_error += (fabs(rounding.error) - self->mean_error) / (double)++n_finite;
        if (fabs(rounding.error) > self->largest_error) {
            self->largest_error = fabs(rounding.error);
            self->worst = element;
        }
    }
    return n_read == self->count && n_read > 0;
}
