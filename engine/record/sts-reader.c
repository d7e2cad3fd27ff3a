#include "engine/record/sts-reader.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#include "engine/record/profile/sts-profile-codec.h"
#include "engine/record/sts-decode.h"

struct StsReader {
    StsRecording *recording;
    bool has_header;
    GByteArray *partial; /* the header or record that is still arriving */
};

GQuark sts_reader_error_quark(void) { return g_quark_from_static_string("sts-reader-error"); }

StsReader *sts_reader_new(void) {
    StsReader *self = g_new0(StsReader, 1);
    self->recording = sts_recording_new();
    self->partial = g_byte_array_new();
    return self;
}

void sts_reader_free(StsReader *self) {
    sts_recording_unref(self->recording);
    g_byte_array_unref(self->partial);
    g_free(self);
}

StsRecording *sts_reader_get_recording(StsReader *self) { return self->recording; }

int64_t sts_reader_get_size(const StsReader *self) {
    return self->recording->size + self->partial->len;
}

bool sts_bytes_are_recording(const void *bytes, size_t length) {
    return length >= STS_FORMAT_MAGIC_BYTES &&
           memcmp(bytes, STS_FORMAT_MAGIC, STS_FORMAT_MAGIC_BYTES) == 0;
}

static uint32_t read_u32(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return GUINT32_FROM_LE(word);
}

static gboolean fail_not_a_recording(GError **error) {
    g_set_error_literal(error, STS_READER_ERROR, STS_READER_ERROR_NOT_A_RECORDING,
                        _("It does not start as a Stridescope recording does."));
    return FALSE;
}

static gboolean fail_damaged(const StsReader *self, GError **error) {
    g_set_error(error, STS_READER_ERROR, STS_READER_ERROR_DAMAGED,
                _("The recording is damaged at byte %lld."), STS_LL(self->recording->size));
    return FALSE;
}

static gboolean take_header(StsReader *self, const uint8_t *bytes, GError **error) {
    if (!sts_bytes_are_recording(bytes, STS_FORMAT_HEADER_BYTES))
        return fail_not_a_recording(error);
    uint32_t version = read_u32(bytes + STS_FORMAT_MAGIC_BYTES);
    if (version != STS_FORMAT_VERSION) {
        g_set_error(error, STS_READER_ERROR, STS_READER_ERROR_VERSION,
                    _("The recording has format version %u, and this program reads version %d."),
                    version, STS_FORMAT_VERSION);
        return FALSE;
    }
    self->recording->level = (int)read_u32(bytes + STS_FORMAT_MAGIC_BYTES + 4);
    self->has_header = true;
    return TRUE;
}

gboolean sts_reader_insert(StsReader *self, const void *record, size_t length, GError **error) {
    if (self->recording->ending != STS_ENDING_NONE)
        return TRUE;
    if (length >= STS_RECORD_HEADER_BYTES && sts_profile_owns_tag(record)) {
        if (!sts_profile_decode(self->recording, record, length))
            return fail_damaged(self, error);
        self->recording->size += (int64_t)length;
        return TRUE;
    }
    if (length < STS_RECORD_HEADER_BYTES || !sts_decode_record(self->recording, record, length))
        return fail_damaged(self, error);
    self->recording->size += (int64_t)length;
    return TRUE;
}

/* How long the unit that starts with these bytes is, as far as they tell. */
static size_t measure(const StsReader *self, const uint8_t *bytes, size_t length) {
    if (!self->has_header)
        return STS_FORMAT_HEADER_BYTES;
    if (length < STS_RECORD_HEADER_BYTES)
        return STS_RECORD_HEADER_BYTES;
    return STS_RECORD_HEADER_BYTES + (size_t)read_u32(bytes + 4);
}

static gboolean take(StsReader *self, const uint8_t *unit, size_t length, GError **error) {
    return self->has_header ? sts_reader_insert(self, unit, length, error)
                            : take_header(self, unit, error);
}

gboolean sts_reader_feed(StsReader *self, const void *bytes, size_t length, GError **error) {
    GByteArray *partial = self->partial;
    const uint8_t *next = bytes;
    while (length > 0 && self->recording->ending == STS_ENDING_NONE) {
        size_t used = measure(self, next, length);
        if (partial->len == 0 && used <= length) {
            if (!take(self, next, used, error))
                return FALSE;
        } else {
            used = MIN(length, measure(self, partial->data, partial->len) - partial->len);
            g_byte_array_append(partial, next, used);
            size_t whole = measure(self, partial->data, partial->len);
            if (whole > STS_RECORD_HEADER_BYTES + STS_RECORD_MAX_BYTES)
                return fail_damaged(self, error);
            if (partial->len == whole) {
                if (!take(self, partial->data, whole, error))
                    return FALSE;
                g_byte_array_set_size(partial, 0);
            }
        }
        next += used;
        length -= used;
    }
    return TRUE;
}

StsRecording *sts_reader_finish(StsReader *self, GError **error) {
    StsRecording *recording = self->recording;
    if (sts_recording_is_imported(recording)) {
        if (recording->ending == STS_ENDING_NONE)
            sts_recording_add_note(recording, STS_NOTE_CUT, sts_reader_get_size(self), NULL);
        recording->ending = STS_ENDING_FINISHED;
    } else if (recording->sources->len == 0) {
        g_set_error_literal(error, STS_READER_ERROR, STS_READER_ERROR_DAMAGED,
                            _("The recording was cut before it held anything."));
        return NULL;
    }
    return sts_recording_ref(recording);
}

StsRecording *sts_recording_parse(const void *bytes, size_t length, GError **error) {
    if (!sts_bytes_are_recording(bytes, length)) {
        fail_not_a_recording(error);
        return NULL;
    }
    g_autoptr(StsReader) reader = sts_reader_new();
    return sts_reader_feed(reader, bytes, length, error) ? sts_reader_finish(reader, error) : NULL;
}
