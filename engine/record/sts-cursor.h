/* Reads the fields of one record; for the decoders alone. */
#pragma once

#include <string.h>

#include "engine/record/sts-recording-private.h"

/* Once it has failed, reads give zeros and empty strings, so a record is checked once, at its end.
 */
typedef struct {
    StsRecording *recording;
    GBytes *chunk; /* that the record lies in */
    const uint8_t *next, *end;
    bool failed;
} Cursor;

static inline void require(Cursor *self, bool condition) { self->failed |= !condition; }

static inline const uint8_t *skip(Cursor *self, size_t length) {
    require(self, length <= (size_t)(self->end - self->next));
    if (self->failed)
        return NULL;
    self->next += length;
    return self->next - length;
}

static inline uint64_t read_word(Cursor *self, size_t length) {
    uint64_t word = 0;
    const uint8_t *bytes = skip(self, length);
    if (bytes != NULL)
        memcpy(&word, bytes, length);
    return GUINT64_FROM_LE(word);
}

static inline int32_t read_i32(Cursor *self) { return (int32_t)read_word(self, 4); }
static inline int64_t read_i64(Cursor *self) { return (int64_t)read_word(self, 8); }

static inline double read_f64(Cursor *self) {
    uint64_t bits = read_word(self, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline int64_t read_size(Cursor *self) {
    int64_t size = read_i64(self);
    require(self, size >= 0);
    return self->failed ? 0 : size;
}

/* From @low up to, but without, @high. */
static inline int read_in_range(Cursor *self, int low, int64_t high) {
    int value = read_i32(self);
    require(self, value >= low && value < high);
    return self->failed ? 0 : value;
}

/* Of items that take at least @item_bytes each, so that a false count cannot exhaust memory. */
static inline int read_count(Cursor *self, size_t item_bytes) {
    return read_in_range(self, 0, (self->end - self->next - 4) / (int64_t)item_bytes + 1);
}

static inline const char *read_string(Cursor *self) {
    int length = read_count(self, 1);
    const char *bytes = (const char *)skip(self, length);
    if (bytes == NULL || length == 0)
        return "";
    return sts_recording_intern(self->recording, bytes, length);
}

static inline const char *read_optional_string(Cursor *self) {
    const char *text = read_string(self);
    return *text != '\0' ? text : NULL;
}

static inline StsDtype read_dtype(Cursor *self) {
    StsDtype dtype = STS_UINT8;
    require(self, sts_dtype_from_name(read_string(self), &dtype));
    return dtype;
}

static inline StsSpan read_span(Cursor *self) {
    StsSpan span;
    span.file = read_in_range(self, 0, self->recording->sources->len);
    span.line = read_in_range(self, 0, G_MAXINT);
    span.column = read_in_range(self, 0, G_MAXINT);
    span.end_line = read_in_range(self, span.line, G_MAXINT);
    span.end_column = read_in_range(self, span.end_line == span.line ? span.column : 0, G_MAXINT);
    return span;
}

static inline const int64_t *read_sizes(Cursor *self, int count) {
    int64_t *sizes = sts_recording_alloc(self->recording, count, sizeof *sizes);
    for (int i = 0; i < count; i++)
        sizes[i] = read_size(self);
    return sizes;
}

static inline int n_steps(const Cursor *self) { return (int)self->recording->steps->len; }

/* Whether the writer knew of the fields that follow. */
static inline bool has_more(const Cursor *self) { return !self->failed && self->next < self->end; }

/* In sts-decode-network.c. */
void sts_decode_name(Cursor *self);
void sts_decode_module(Cursor *self);
void sts_decode_scope_begin(Cursor *self);
void sts_decode_scope_end(Cursor *self);
void sts_decode_node(Cursor *self);
void sts_decode_node_end(Cursor *self);
void sts_decode_role(Cursor *self);
/* A node comes before its result, so only now can it say that it saved that. */
void sts_network_add_tensor(StsRecording *recording, const StsTensorRecord *tensor);
/* Puts a step that has just been read into the scopes that are open. */
void sts_network_add_step(StsRecording *recording, StsStep *step);

/* In sts-decode.c. */
bool sts_tensor_record_fits(const StsTensorRecord *tensor, const StsStorageRecord *storage);

/* In sts-parts.c. */
void sts_decode_parts(Cursor *self);

/* In sts-remarks.c. */
void sts_decode_remark(Cursor *self);
void sts_decode_export(Cursor *self);

/* In sts-collectives.c. */
void sts_decode_collective(Cursor *self);
void sts_decode_rank(Cursor *self);
void sts_decode_peer(Cursor *self);

/* In sts-samples.c. */
void sts_decode_sample(Cursor *self);

/* In sts-decode-trace.c. */
void sts_decode_clock(Cursor *self);
void sts_decode_gpu(Cursor *self);
void sts_decode_track(Cursor *self);
void sts_decode_label(Cursor *self);
void sts_decode_events(Cursor *self);
void sts_decode_work(Cursor *self);
void sts_decode_gap(Cursor *self);
void sts_decode_gpu_timer(Cursor *self);
void sts_decode_memory(Cursor *self);
void sts_decode_lost(Cursor *self);
void sts_decode_repeats(Cursor *self);
