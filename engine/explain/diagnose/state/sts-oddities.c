#include "engine/explain/diagnose/state/sts-oddities.h"

#include <math.h>
#include <string.h>

#include "engine/explain/diagnose/state/sts-elements.h"

/* Parts of a storage that holds something odd are read one by one, up to this many elements. */
#define READING_BUDGET (INT64_C(1) << 24)

struct StsOddities {
    const StsRecording *recording;
    /* Of the versions that were kept, a storage's in a row from its entry in `starts`. */
    StsSurvey *surveys;
    bool *is_surveyed;
    size_t *starts;
    int64_t n_read;
};

StsOddities *sts_oddities_new(const StsRecording *recording) {
    StsOddities *self = g_new0(StsOddities, 1);
    self->recording = recording;
    int n_storages = sts_recording_get_n_storages(recording);
    self->starts = g_new0(size_t, n_storages + 1);
    for (int i = 0; i < n_storages; i++)
        self->starts[i + 1] = self->starts[i] + sts_recording_get_n_versions(recording, i);
    self->surveys = g_new0(StsSurvey, self->starts[n_storages]);
    self->is_surveyed = g_new0(bool, self->starts[n_storages]);
    return self;
}

void sts_oddities_free(StsOddities *self) {
    g_free(self->surveys);
    g_free(self->is_surveyed);
    g_free(self->starts);
    g_free(self);
}

const StsSurvey *sts_oddities_get_survey(StsOddities *self, int storage, int step) {
    const StsVersion *version = sts_recording_find_version(self->recording, storage, step);
    if (version == NULL || version->bytes == NULL)
        return version != NULL ? sts_version_get_survey(version) : NULL;
    size_t place = self->starts[storage] + version->number;
    StsSurvey *survey = &self->surveys[place];
    if (!self->is_surveyed[place]) {
        const StsStorageRecord *record = sts_recording_get_storage(self->recording, storage);
        *survey =
            sts_survey_take(record->dtype, g_bytes_get_data(version->bytes, NULL), record->n_bytes);
        self->is_surveyed[place] = true;
    }
    return survey;
}

StsOdd sts_odd_of(StsScalar value) {
    if (isnan(value.real) || isnan(value.imag))
        return STS_ODD_NAN;
    if (isinf(value.real) || isinf(value.imag))
        return value.real + value.imag < 0 ? STS_ODD_MINUS_INFINITY : STS_ODD_PLUS_INFINITY;
    return 0;
}

static StsOdd read_elements(StsOddities *self, int tensor, int step) {
    StsElements elements;
    if (self->n_read > READING_BUDGET ||
        !sts_elements_init(&elements, self->recording, tensor, step))
        return STS_ODD_UNKNOWN;
    self->n_read += elements.count;
    StsOdd odd = 0;
    for (int64_t i = 0; i < elements.count; i++)
        odd |= sts_odd_of(sts_elements_get(&elements, i));
    return odd;
}

StsOdd sts_oddities_get(StsOddities *self, int tensor, int step) {
    const StsTensorRecord *record = sts_recording_get_tensor(self->recording, tensor);
    if (sts_dtype_kind(record->dtype) < STS_KIND_FLOAT || sts_tensor_record_get_numel(record) == 0)
        return 0;
    StsDtype stored = sts_recording_get_storage(self->recording, record->storage)->dtype;
    const StsSurvey *survey = sts_oddities_get_survey(self, record->storage, step);
    if (survey == NULL || sts_dtype_to_real(stored) != sts_dtype_to_real(record->dtype))
        return read_elements(self, tensor, step);
    StsOdd odd = (survey->has_nan ? STS_ODD_NAN : 0) |
                 (survey->has_plus_infinity ? STS_ODD_PLUS_INFINITY : 0) |
                 (survey->has_minus_infinity ? STS_ODD_MINUS_INFINITY : 0);
    return odd == 0 || sts_tensor_fills_storage(self->recording, record)
               ? odd
               : read_elements(self, tensor, step);
}

int64_t sts_oddities_find_element(StsOddities *self, int tensor, int step, StsOdd wanted) {
    StsElements elements;
    if (!sts_elements_init(&elements, self->recording, tensor, step))
        return -1;
    for (int64_t i = 0; i < elements.count; i++)
        if (sts_odd_of(sts_elements_get(&elements, i)) & wanted)
            return i;
    return -1;
}

bool sts_step_leaves_garbage(const StsStep *step) {
    static const char *const others[] = {"Tensor", "FloatTensor", "DoubleTensor", "HalfTensor",
                                         "new",    "resize_",     "resize_as_",   NULL};
    return strstr(step->op, "empty") != NULL || g_strv_contains(others, step->op);
}

bool sts_find_first_odd(const StsRecording *recording, StsOdd wanted, StsOddPlace *place) {
    g_autoptr(StsOddities) oddities = sts_oddities_new(recording);
    g_autofree bool *has_garbage = g_new0(bool, sts_recording_get_n_storages(recording) + 1);
    for (int index = 0; index < sts_recording_get_n_steps(recording); index++) {
        const StsStep *step = sts_recording_get_step(recording, index);
        bool reads_garbage = sts_step_leaves_garbage(step);
        for (int i = 0; i < step->n_inputs; i++)
            reads_garbage |=
                has_garbage[sts_recording_get_tensor(recording, step->inputs[i])->storage];
        for (int i = 0; i < step->n_outputs; i++) {
            int tensor = step->outputs[i];
            StsOdd odd = sts_oddities_get(oddities, tensor, index) & wanted;
            if (step->effect != STS_EFFECT_VIEW) {
                int storage = sts_recording_get_tensor(recording, tensor)->storage;
                const StsSurvey *all = sts_oddities_get_survey(oddities, storage, index);
                has_garbage[storage] =
                    reads_garbage && all != NULL &&
                    (all->has_nan || all->has_plus_infinity || all->has_minus_infinity);
            }
            if (odd != 0 && !reads_garbage) {
                *place = (StsOddPlace){
                    index, tensor, sts_oddities_find_element(oddities, tensor, index, odd), odd};
                return true;
            }
        }
    }
    return false;
}
