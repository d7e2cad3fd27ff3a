#include "engine/explain/compounds/sts-unpacked.h"

#include <math.h>

#include "engine/explain/sts-slots.h"

StsUnpacked *sts_unpacked_new(const StsRecording *recording, StsValues *values, int tensor,
                              int step) {
    const StsPartsRecord *record = sts_recording_get_parts(recording, tensor);
    if (record == NULL)
        return NULL;
    StsUnpacked *self = g_new(StsUnpacked, 1);
    *self = (StsUnpacked){record, *sts_recording_get_tensor(recording, tensor)};
    sts_layout_init(&self->layout, self->dense.rank, self->dense.shape);
    self->dense.strides = self->layout.strides;
    self->dense.offset = 0;
    for (int part = 0; part < record->count; part++)
        sts_part_reader_init(&self->parts[part], recording, values, &record->parts[part], step);
    const StsTensorRecord *stored = &record->parts[STS_PART_STORED];
    if (sts_unpacked_is_sparse(self)) {
        self->n_sparse = self->dense.rank - stored->rank + 1;
        self->n_entries = stored->shape[0];
        self->block = sts_shape_numel(stored->rank - 1, stored->shape + 1);
    } else {
        self->dense.dtype = STS_FLOAT32;
    }
    return self;
}

void sts_unpacked_free(StsUnpacked *self) {
    for (int part = 0; part < self->record->count; part++)
        sts_part_reader_clear(&self->parts[part]);
    g_free(self->elements);
    g_free(self->order);
    g_free(self);
}

StsValuesState sts_unpacked_get_state(const StsUnpacked *self) {
    StsValuesState state = STS_VALUES_READY;
    for (int part = 0; part < self->record->count; part++)
        state = MAX(state, self->parts[part].state);
    return state;
}

/* Real PyTorch checks indices only on request, so a recording may hold any. */
static void add_index(StsUnpacked *self, int64_t entry, int dim, int64_t index) {
    int64_t *element = &self->elements[entry];
    *element = *element == STS_NO_ELEMENT || index < 0 || index >= self->dense.shape[dim]
                   ? STS_NO_ELEMENT
                   : *element + index * self->dense.strides[dim];
}

/* Goes on after a miss, so that all that is lacking is asked for at once. */
static bool add_indices(StsUnpacked *self, int part, int64_t first, int dim, int64_t count) {
    bool is_whole = true;
    for (int64_t entry = 0; entry < count; entry++) {
        StsScalar index;
        if (sts_part_reader_read(&self->parts[part], first + entry, &index))
            add_index(self, entry, dim, index.integer);
        else
            is_whole = false;
    }
    return is_whole;
}

/* An entry lies in the first line that ends after it. */
static bool add_lines(StsUnpacked *self, int dim, int64_t count) {
    int64_t line = -1;
    StsScalar end = sts_scalar_int(0);
    for (int64_t entry = 0; entry < count; entry++) {
        while (end.integer <= entry && line < self->dense.shape[dim])
            if (++line < self->dense.shape[dim] &&
                !sts_part_reader_read(&self->parts[STS_PART_STARTS], line + 1, &end))
                return false;
        add_index(self, entry, dim, line);
    }
    return true;
}

static int compare_entries(const void *a, const void *b, void *data) {
    const int64_t *elements = data;
    int64_t one = elements[*(const int64_t *)a], other = elements[*(const int64_t *)b];
    return (one > other) - (one < other);
}

int64_t sts_unpacked_count_listed(StsUnpacked *self) {
    if (self->elements != NULL)
        return self->n_listed;
    const StsForm form = self->record->encoding.form;
    const int64_t count = MIN(self->n_entries, STS_MAX_LISTED_ENTRIES);
    self->elements = g_new0(int64_t, count + 1);
    self->order = g_new0(int64_t, count + 1);
    bool is_whole = true;
    for (int dim = 0; dim < self->n_sparse; dim++) {
        if (form == STS_FORM_COO)
            is_whole &= add_indices(self, STS_PART_INDICES, dim * self->n_entries, dim, count);
        else if (dim == (form == STS_FORM_CSC))
            is_whole &= add_lines(self, dim, count);
        else
            is_whole &= add_indices(self, STS_PART_PLACES, 0, dim, count);
    }
    self->n_listed = is_whole ? count : 0;
    self->is_in_order = true;
    for (int64_t entry = 0; entry < self->n_listed; entry++) {
        self->order[entry] = entry;
        self->is_in_order &= entry == 0 || self->elements[entry - 1] <= self->elements[entry];
    }
    if (!self->is_in_order)
        g_qsort_with_data(self->order, (int)count, sizeof(int64_t), compare_entries,
                          self->elements);
    return self->n_listed;
}

int64_t sts_unpacked_get_element(StsUnpacked *self, int64_t entry) {
    return entry >= 0 && entry < sts_unpacked_count_listed(self) && self->block > 0
               ? self->elements[entry]
               : STS_NO_ELEMENT;
}

/* The position in `order` of the first entry at or after @element. */
static int64_t search(const StsUnpacked *self, int64_t element) {
    int64_t low = 0, high = self->n_listed;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (self->elements[self->order[middle]] < element)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t sts_unpacked_find_entries(StsUnpacked *self, int64_t element, const int64_t **entries) {
    const int64_t n_listed = sts_unpacked_count_listed(self);
    element -= element % MAX(self->block, 1);
    const int64_t first = search(self, element), end = search(self, element + 1);
    *entries = self->order + CLAMP(n_listed - 1, 0, first);
    const bool rest_lies_beyond = self->is_in_order && self->record->encoding.is_coalesced &&
                                  self->record->encoding.form != STS_FORM_CSC && first < n_listed;
    return n_listed == self->n_entries || rest_lies_beyond ? end - first : STS_ENTRIES_UNKNOWN;
}

int64_t sts_unpacked_count_distinct(StsUnpacked *self) {
    if (self->record->encoding.is_coalesced)
        return self->n_entries;
    if (sts_unpacked_count_listed(self) < self->n_entries)
        return STS_ENTRIES_UNKNOWN;
    int64_t count = 0;
    for (int64_t i = 0; i < self->n_listed; i++)
        count += i == 0 || self->elements[self->order[i]] != self->elements[self->order[i - 1]];
    return count;
}

static bool read_sparse(StsUnpacked *self, int64_t element, StsScalar *value) {
    const int64_t *entries, count = sts_unpacked_find_entries(self, element, &entries);
    const int64_t nothing[2] = {0};
    *value = sts_scalar_load(self->dense.dtype, nothing);
    for (int64_t i = 0; i < count; i++) {
        StsScalar term;
        if (!sts_part_reader_read(&self->parts[STS_PART_STORED],
                                  entries[i] * self->block + element % self->block, &term))
            return false;
        if (i == 0) {
            *value = term;
            continue;
        }
        value->integer = term.kind == STS_KIND_BOOL
                             ? value->integer | term.integer
                             : (int64_t)((uint64_t)value->integer + (uint64_t)term.integer);
        value->real += term.real;
        value->imag += term.imag;
    }
    return count != STS_ENTRIES_UNKNOWN;
}

int64_t sts_unpacked_get_channel(const StsUnpacked *self, int64_t element) {
    const int axis = self->record->encoding.axis;
    return axis == STS_PER_TENSOR ? 0
                                  : element / self->dense.strides[axis] % self->dense.shape[axis];
}

bool sts_unpacked_read_scaling(StsUnpacked *self, int64_t channel, StsScaling *scaling) {
    const StsEncoding *encoding = &self->record->encoding;
    StsScalar scale = sts_scalar_float(encoding->scale);
    StsScalar zero_point = sts_scalar_int(encoding->zero_point);
    if (encoding->axis != STS_PER_TENSOR &&
        (!sts_part_reader_read(&self->parts[STS_PART_SCALES], channel, &scale) ||
         !sts_part_reader_read(&self->parts[STS_PART_ZERO_POINTS], channel, &zero_point)))
        return false;
    *scaling = (StsScaling){scale.real, zero_point.real};
    return isfinite(scale.real) && isfinite(zero_point.real);
}

bool sts_unpacked_read_integer(StsUnpacked *self, int64_t element, int64_t *integer) {
    const bool is_packed = self->record->encoding.form == STS_FORM_QUINT4X2;
    StsScalar stored;
    if (!sts_part_reader_read(&self->parts[STS_PART_STORED], element >> is_packed, &stored))
        return false;
    *integer = is_packed ? stored.integer >> element % 2 * 4 & 15 : stored.integer;
    return true;
}

bool sts_unpacked_read(StsUnpacked *self, int64_t element, StsScalar *value) {
    if (sts_unpacked_is_sparse(self))
        return read_sparse(self, element, value);
    int64_t integer;
    StsScaling scaling;
    if (!sts_unpacked_read_integer(self, element, &integer) ||
        !sts_unpacked_read_scaling(self, sts_unpacked_get_channel(self, element), &scaling))
        return false;
    *value = sts_scalar_float(sts_scaling_apply(scaling, integer));
    return true;
}
