#include "engine/record/sts-remarks.h"

#include "engine/record/sts-cursor.h"

enum { IS_ERROR = 1 << 0 };

void sts_writer_add_remark(StsWriter *writer, const StsRemark *remark) {
    sts_writer_begin(writer, STS_TAG_REMARK);
    sts_writer_put_i32(writer, remark->is_error ? IS_ERROR : 0);
    sts_writer_put_span(writer, &remark->span);
    sts_writer_put_string(writer, remark->subject);
    sts_writer_put_string(writer, remark->message);
    sts_writer_end(writer);
}

void sts_decode_remark(Cursor *self) {
    StsRemark *remark = sts_recording_alloc(self->recording, 1, sizeof *remark);
    remark->is_error = (read_i32(self) & IS_ERROR) != 0;
    remark->span = read_span(self);
    remark->subject = read_string(self);
    remark->message = read_string(self);
    if (!self->failed)
        g_ptr_array_add(self->recording->remarks, remark);
}

const StsRemark *const *sts_recording_get_remarks(const StsRecording *self, int *count) {
    *count = (int)self->remarks->len;
    return (const StsRemark *const *)self->remarks->pdata;
}
