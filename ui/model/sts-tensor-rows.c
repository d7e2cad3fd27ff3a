#include "ui/model/sts-tensor-rows.h"

/* In place of a file, where the line is a storage. */
#define ON_STORAGE G_MININT

/* What makes two assignments the same row. */
typedef struct {
    const char *name;
    int file, line;
} Place;

static guint place_hash(gconstpointer data) {
    const Place *place = data;
    return g_str_hash(place->name) * 31 + (guint)place->line;
}

static gboolean place_equal(gconstpointer first, gconstpointer second) {
    const Place *a = first, *b = second;
    return a->line == b->line && a->file == b->file && g_str_equal(a->name, b->name);
}

static void row_free(gpointer data) {
    StsTensorRow *self = data;
    g_array_unref(self->tensors);
    g_free(self);
}

static int compare_groups(gconstpointer a, gconstpointer b) {
    return (*(StsTensorRow *const *)a)->group - (*(StsTensorRow *const *)b)->group;
}

static void add_tensor(GPtrArray *rows, GHashTable *places, const StsRecording *recording,
                       const StsTensorRecord *tensor) {
    const StsStep *step = sts_recording_get_step(recording, tensor->step);
    bool is_parameter =
        sts_recording_get_storage(recording, tensor->storage)->role == STS_MEMORY_ROLE_PARAMETER;
    Place place = {tensor->name, step->span.file, step->span.line};
    Place home = {tensor->name, ON_STORAGE, tensor->storage};
    StsTensorRow *own = is_parameter ? g_hash_table_lookup(places, &home) : NULL;
    StsTensorRow *row = g_hash_table_lookup(places, &place);
    if (own != NULL && (own != row || step->effect == STS_EFFECT_IN_PLACE)) {
        g_array_append_val(own->tensors, tensor->index);
        return;
    }
    if (row == NULL) {
        row = g_new0(StsTensorRow, 1);
        row->tensors = g_array_new(FALSE, FALSE, sizeof(int));
        row->group = tensor->storage;
        g_ptr_array_add(rows, row);
        g_hash_table_insert(places, g_memdup2(&place, sizeof place), row);
    }
    if (is_parameter)
        g_hash_table_replace(places, g_memdup2(&home, sizeof home), row);
    g_array_append_val(row->tensors, tensor->index);
    row->n_repeats++;
}

GPtrArray *sts_tensor_rows_new(const StsRecording *recording) {
    GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
    g_autoptr(GHashTable) places = g_hash_table_new_full(place_hash, place_equal, g_free, NULL);
    for (int i = 0; recording != NULL && i < sts_recording_get_n_tensors(recording); i++) {
        const StsTensorRecord *tensor = sts_recording_get_tensor(recording, i);
        if (tensor->name != NULL && tensor->step >= 0)
            add_tensor(rows, places, recording, tensor);
    }
    g_ptr_array_sort(rows, compare_groups);
    StsTensorRow **all = (StsTensorRow **)rows->pdata;
    for (guint i = 0; i < rows->len; i++) {
        all[i]->starts_group = i == 0 || all[i - 1]->group != all[i]->group;
        all[i]->ends_group = i + 1 == rows->len || all[i + 1]->group != all[i]->group;
    }
    return rows;
}

int sts_tensor_row_get_tensor(const StsTensorRow *self, const StsRecording *recording, int step) {
    guint low = 0, high = self->tensors->len;
    while (high - low > 1) {
        guint middle = low + (high - low) / 2;
        int tensor = g_array_index(self->tensors, int, middle);
        if (sts_recording_get_tensor(recording, tensor)->step <= step)
            low = middle;
        else
            high = middle;
    }
    return g_array_index(self->tensors, int, low);
}
