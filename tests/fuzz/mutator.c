#include <string.h>

#include "engine/ops/sts-op-table.h"
#include "engine/record/sts-format.h"
#include "engine/record/sts-reader.h"
#include "tests/fuzz/fuzz-targets.h"

#define STREAM_HEADER_BYTES 16
#define LONGEST_NAME 40
#define LONGEST_RUN 24
#define TRIES 30

typedef struct {
    guint start, length;
} Stretch;

static guint below(GRand *random, size_t limit) {
    return limit > 0 ? (guint)g_rand_int_range(random, 0, (int)limit) : 0;
}

/* @bytes may lie within @input. */
static void splice(GByteArray *input, Stretch old, const void *bytes, guint length) {
    g_autoptr(GByteArray) rest = g_byte_array_new();
    g_byte_array_append(rest, bytes, length);
    g_byte_array_append(rest, input->data + old.start + old.length,
                        input->len - old.start - old.length);
    g_byte_array_set_size(input, old.start);
    g_byte_array_append(input, rest->data, rest->len);
}

static Stretch pick_run(const GByteArray *input, GRand *random) {
    guint start = below(random, input->len), length = 1 + below(random, LONGEST_RUN);
    return (Stretch){start, MIN(length, input->len - start)};
}

static void mutate_bytes(GByteArray *input, GRand *random) {
    static const char telling[] = "\"'\\{}[](),:.-#=\n\t 09e\0\x7f\x80\xff";
    static const char *const numbers[] = {"-1", "2147483648", "9223372036854775807", "1e999"};
    Stretch run = pick_run(input, random), other = pick_run(input, random);
    const char *number = numbers[below(random, G_N_ELEMENTS(numbers))];
    guint width = 1U << below(random, 4);
    switch (input->len > 0 ? below(random, 8) : 0) {
    case 0:
        splice(input, (Stretch){run.start}, number, (guint)strlen(number));
        break;
    case 1:
        splice(input, run, "", 0);
        break;
    case 2:
        splice(input, (Stretch){run.start}, input->data + other.start, other.length);
        break;
    case 3:
        memset(input->data + run.start, 0xff, MIN(run.length, width));
        break;
    case 4:
        input->data[run.start] = (uint8_t)telling[below(random, sizeof telling)];
        break;
    case 5:
        g_byte_array_set_size(input, below(random, 4) == 0 ? run.start : input->len - 1);
        break;
    default:
        input->data[run.start] ^= (uint8_t)(1U << below(random, 8));
    }
}

static guint load_length(const GByteArray *input, guint at) {
    guint32 length;
    memcpy(&length, input->data + at, sizeof length);
    return GUINT32_FROM_LE(length);
}

static void store_length(GByteArray *input, guint at, guint length) {
    guint32 word = GUINT32_TO_LE(length);
    memcpy(input->data + at, &word, sizeof word);
}

/* Returns: (transfer full): the Stretch of each whole record, with its header. */
static GArray *list_records(const GByteArray *input) {
    GArray *records = g_array_new(FALSE, FALSE, sizeof(Stretch));
    for (guint at = STREAM_HEADER_BYTES; at + STS_RECORD_HEADER_BYTES <= input->len;) {
        guint length = load_length(input, at + 4);
        if (length > input->len - at - STS_RECORD_HEADER_BYTES)
            break;
        Stretch record = {at, length + STS_RECORD_HEADER_BYTES};
        g_array_append_val(records, record);
        at += record.length;
    }
    return records;
}

static bool is_name_at(const GByteArray *input, guint at, guint end) {
    guint length = load_length(input, at);
    if (length == 0 || length > LONGEST_NAME || length > end - at - 4)
        return false;
    for (guint i = 0; i < length; i++)
        if (!g_ascii_isprint(input->data[at + 4 + i]))
            return false;
    return true;
}

/* Knows no record's fields, so that new ones need nothing here. Returns: a short string with its
 * length, or else four bytes that look like a small number, or else nothing. */
static Stretch pick_field(const GByteArray *input, Stretch record, bool is_name, GRand *random) {
    guint end = record.start + record.length, n_seen = 0;
    Stretch picked = {0};
    for (guint at = record.start + STS_RECORD_HEADER_BYTES; at + 4 <= end;) {
        bool has_name = is_name_at(input, at, end);
        guint word = load_length(input, at);
        bool is_field = has_name || word + 1 <= UINT8_MAX;
        Stretch field = {at, has_name ? 4 + word : is_field ? 4 : 1};
        if (is_field && has_name == is_name && below(random, ++n_seen) == 0)
            picked = field;
        at += field.length;
    }
    return picked;
}

static void change_number(GByteArray *input, Stretch record, GRand *random) {
    static const guint extremes[] = {0, 1, 2, 64, 65, 1U << 30, G_MAXINT, G_MAXUINT};
    Stretch field = pick_field(input, record, false, random);
    if (field.length > 0)
        store_length(input, field.start,
                     below(random, 2) ? load_length(input, field.start) + below(random, 5) - 2
                                      : extremes[below(random, G_N_ELEMENTS(extremes))]);
}

static void replace_field(GByteArray *input, Stretch record, Stretch field, const void *text,
                          guint length) {
    splice(input, (Stretch){field.start + 4, field.length - 4}, text, length);
    store_length(input, field.start, length);
    store_length(input, record.start + 4,
                 record.length - STS_RECORD_HEADER_BYTES - field.length + 4 + length);
}

static void change_name(GByteArray *input, Stretch record, Stretch other, GRand *random) {
    Stretch field = pick_field(input, record, true, random);
    Stretch model = pick_field(input, other, true, random);
    if (field.length > 0 && model.length > 0)
        replace_field(input, record, field, input->data + model.start + 4, model.length - 4);
}

static void change_op(GByteArray *input, Stretch record, GRand *random) {
    guint at = record.start + STS_RECORD_HEADER_BYTES, end = record.start + record.length;
    if (memcmp(input->data + record.start, STS_TAG_STEP, 4) != 0 || at + 4 > end ||
        !is_name_at(input, at, end))
        return;
    int n_entries;
    const StsOpEntry *const *entries = sts_op_table_get_entries(&n_entries);
    const char *name = entries[below(random, (size_t)n_entries)]->name;
    replace_field(input, record, (Stretch){at, 4 + load_length(input, at)}, name,
                  (guint)strlen(name));
}

static void mutate_record(GByteArray *input, const GArray *records, GRand *random) {
    Stretch record = g_array_index(records, Stretch, below(random, records->len));
    Stretch other = g_array_index(records, Stretch, below(random, records->len));
    guint kind = below(random, 12);
    if (kind == 0)
        splice(input, record, "", 0);
    else if (kind == 1)
        splice(input, (Stretch){record.start}, input->data + other.start, other.length);
    else if (kind < 4)
        change_name(input, record, other, random);
    else if (kind < 7)
        change_op(input, record, random);
    else
        change_number(input, record, random);
}

static bool is_other_recording(const GByteArray *mutant, const GByteArray *input) {
    if (mutant->len == input->len && memcmp(mutant->data, input->data, input->len) == 0)
        return false;
    g_autoptr(StsRecording) recording = sts_recording_parse(mutant->data, mutant->len, NULL);
    return recording != NULL;
}

void fuzz_mutate(GByteArray *input, GRand *random) {
    g_autoptr(GArray) records =
        sts_bytes_are_recording(input->data, input->len) ? list_records(input) : NULL;
    if (records == NULL || records->len == 0 || below(random, 8) == 0) {
        mutate_bytes(input, random);
        return;
    }
    for (int i = 0; i < TRIES; i++) {
        g_autoptr(GByteArray) mutant =
            g_byte_array_append(g_byte_array_new(), input->data, input->len);
        mutate_record(mutant, records, random);
        if (is_other_recording(mutant, input)) {
            splice(input, (Stretch){0, input->len}, mutant->data, mutant->len);
            return;
        }
    }
}
