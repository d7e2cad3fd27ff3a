#include "engine/record/sts-exports.h"

#include "engine/record/sts-cursor.h"

void sts_writer_add_export(StsWriter *writer, const StsExportRecord *export) {
    sts_writer_begin(writer, STS_TAG_EXPORT);
    sts_writer_put_i32(writer, export->first_step);
    sts_writer_put_i32(writer, export->n_nodes);
    sts_writer_put_i32s(writer, export->steps, export->n_nodes);
    sts_writer_put_i32(writer, (int32_t) export->n_model_bytes);
    sts_writer_put_bytes(writer, export->model, export->n_model_bytes);
    sts_writer_end(writer);
}

void sts_decode_export(Cursor *self) {
    StsExportRecord *export = sts_recording_alloc(self->recording, 1, sizeof *export);
    export->end_step = n_steps(self);
    export->first_step = read_in_range(self, 0, export->end_step);
    export->n_nodes = read_count(self, sizeof(int32_t));
    int *steps = sts_recording_alloc(self->recording, export->n_nodes, sizeof *steps);
    for (int i = 0; i < export->n_nodes; i++)
        steps[i] = read_in_range(self, export->first_step, export->end_step);
    export->steps = steps;
    export->n_model_bytes = read_count(self, 1);
    const uint8_t *model = skip(self, export->n_model_bytes);
    if (self->failed || export->n_model_bytes == 0)
        return;
    export->model = memcpy(sts_recording_alloc(self->recording, export->n_model_bytes, 1), model,
                           export->n_model_bytes);
    g_ptr_array_add(self->recording->exports, export);
}

const StsExportRecord *sts_recording_find_export(const StsRecording *self, int step) {
    for (guint i = 0; i < self->exports->len; i++) {
        const StsExportRecord *export = self->exports->pdata[i];
        if (step >= export->first_step && step < export->end_step)
            return export;
    }
    return NULL;
}
