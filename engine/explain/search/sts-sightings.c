#include "engine/explain/search/sts-sightings.h"

#include "engine/explain/stages/sts-broadcast.h"

bool sts_steps_are_rounds(const StsStep *a, const StsStep *b) {
    if (memcmp(&a->span, &b->span, sizeof a->span) != 0 || !g_str_equal(a->op, b->op) ||
        a->phase != b->phase || a->n_frames != b->n_frames ||
        g_strcmp0(a->module_path, b->module_path) != 0)
        return false;
    for (int i = 0; i < a->n_frames; i++)
        if (memcmp(&a->frames[i].span, &b->frames[i].span, sizeof a->span) != 0)
            return false;
    return true;
}

static const StsTensorRecord *find_result(const StsRecording *recording, const StsStep *step) {
    return step->n_outputs > 0 ? sts_recording_get_tensor(recording, step->outputs[0]) : NULL;
}

static int64_t count_bytes(const StsRecording *recording, const StsStep *step) {
    const StsTensorRecord *result = find_result(recording, step);
    return result != NULL && step->effect != STS_EFFECT_VIEW && step->effect != STS_EFFECT_IN_PLACE
               ? sts_recording_get_storage(recording, result->storage)->n_bytes
               : 0;
}

static void count_in(StsSighting *self, const StsRecording *recording, const StsStep *step) {
    int64_t n_bytes = count_bytes(recording, step);
    self->last_step = step->index;
    self->n_times++;
    self->n_bytes = MIN(self->n_bytes, G_MAXINT64 - n_bytes) + n_bytes;
}

static void append_shapes(GString *key, const StsRecording *recording, int count,
                          const int *tensors) {
    for (int i = 0; i < count; i++) {
        const StsTensorRecord *tensor = sts_recording_get_tensor(recording, tensors[i]);
        g_string_append_len(key, (const char *)&tensor->rank, sizeof tensor->rank);
        g_string_append_len(key, (const char *)tensor->shape,
                            (gssize)(tensor->rank * sizeof(int64_t)));
    }
}

static GString *new_key(const StsStep *step) {
    GString *key = g_string_new_len((const char *)&step->span, sizeof step->span);
    return g_string_append_len(key, step->op, (gssize)strlen(step->op) + 1);
}

static void free_key(gpointer key) { g_string_free(key, TRUE); }

static GHashTable *new_table(void) {
    return g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal, free_key,
                                 NULL);
}

typedef bool (*Test)(gconstpointer data, const StsRecording *recording, int step);

static GArray *gather(const StsRecording *recording, Test test, gconstpointer data) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(StsSighting));
    g_autoptr(GHashTable) places = new_table();
    for (int i = 0; i < sts_recording_get_n_steps(recording); i++) {
        if (!test(data, recording, i))
            continue;
        const StsStep *step = sts_recording_get_step(recording, i);
        GString *key = new_key(step);
        append_shapes(key, recording, step->n_inputs, step->inputs);
        append_shapes(key, recording, step->n_outputs, step->outputs);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        if (place == 0)
            place = g_array_append_vals(list, &(StsSighting){.step = i}, 1)->len;
        g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
        count_in(&g_array_index(list, StsSighting, place - 1), recording, step);
    }
    return list;
}

static int compare_places(gconstpointer first, gconstpointer second, gpointer recording) {
    const StsSpan *a = &sts_recording_get_step(recording, ((const StsSighting *)first)->step)->span;
    const StsSpan *b =
        &sts_recording_get_step(recording, ((const StsSighting *)second)->step)->span;
    return a->file != b->file ? a->file - b->file : a->line - b->line;
}

static GArray *sort_by_place(GArray *list, const StsRecording *recording) {
    g_array_sort_with_data(list, compare_places, (gpointer)recording);
    return list;
}

static bool is_one_of(const StsStep *step, const char *const *ops) {
    return g_strv_contains(ops, step->op);
}

/* A matrix that serves a whole batch is how layers work, so both factors must have batch axes. */
static bool stretches_batch(const StsTensorRecord *a, const StsTensorRecord *b) {
    return a->rank > 2 && b->rank > 2 &&
           !sts_shape_equal(a->rank - 2, a->shape, b->rank - 2, b->shape);
}

static bool is_broadcast(gconstpointer data, const StsRecording *recording, int index) {
    const StsStep *step = sts_recording_get_step(recording, index);
    const StsTensorRecord *result = find_result(recording, step);
    if (step->phase != STS_PHASE_FORWARD || result == NULL || step->n_inputs == 0)
        return false;
    const StsTensorRecord *input = sts_recording_get_tensor(recording, step->inputs[0]);
    const StsTensorRecord *last =
        sts_recording_get_tensor(recording, step->inputs[step->n_inputs - 1]);
    if (is_one_of(step, (const char *[]){"expand", "expand_as", "broadcast_to", NULL}))
        return sts_tensor_record_get_numel(result) > sts_tensor_record_get_numel(input);
    if (is_one_of(step, (const char *[]){"matmul", NULL}))
        return stretches_batch(input, last);
    if (is_one_of(step, (const char *[]){"copy_", NULL}))
        return sts_tensor_record_get_numel(last) < sts_tensor_record_get_numel(input);
    if (is_one_of(step, (const char *[]){"mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss",
                                         "broadcast_tensors", NULL}))
        return !sts_records_share_shape(input, last);
    StsBroadcast broadcast;
    return sts_broadcast_init(&broadcast, recording, index) &&
           sts_broadcast_list_stretched(&broadcast) != 0;
}

GArray *sts_list_broadcasts(const StsRecording *recording) {
    return sort_by_place(gather(recording, is_broadcast, NULL), recording);
}

static bool is_hidden_copy(gconstpointer data, const StsRecording *recording, int index) {
    const StsStep *step = sts_recording_get_step(recording, index);
    return step->effect == STS_EFFECT_COPY && step->n_inputs > 0 && step->n_outputs > 0 &&
           step->phase == STS_PHASE_FORWARD &&
           !is_one_of(step, (const char *[]){"clone", "deepcopy", NULL});
}

GArray *sts_list_hidden_copies(const StsRecording *recording) {
    return sort_by_place(gather(recording, is_hidden_copy, NULL), recording);
}

static bool is_match(gconstpointer query, const StsRecording *recording, int step) {
    return sts_step_query_matches(query, recording, step);
}

GArray *sts_list_matches(const StsRecording *recording, const StsStepQuery *query) {
    return gather(recording, is_match, query);
}

/* All bits are set if the rank differs, or only one of them has a result. */
static uint64_t find_changes(const StsRecording *recording, const StsStep *earlier,
                             const StsStep *later) {
    const StsTensorRecord *a = find_result(recording, earlier), *b = find_result(recording, later);
    if (a == NULL || b == NULL || a->rank != b->rank)
        return a == b ? 0 : UINT64_MAX;
    uint64_t changed = 0;
    for (int dim = 0; dim < a->rank; dim++)
        changed |= (uint64_t)(a->shape[dim] != b->shape[dim]) << dim;
    return changed;
}

/* One call of a layer may take several steps of one op at one place, which are no rounds. */
static bool is_same_call(const StsStep *earlier, const StsStep *step) {
    return earlier != NULL && step->in_library && step->scope == earlier->scope;
}

/* Returns: (nullable): the first step from @start on that is @wanted's expression. */
static const StsStep *find_round(const StsRecording *recording, const StsStep *wanted, int start) {
    for (int i = start; i < sts_recording_get_n_steps(recording); i++)
        if (sts_steps_are_rounds(sts_recording_get_step(recording, i), wanted))
            return sts_recording_get_step(recording, i);
    return NULL;
}

/* Returns: how many such steps its own call took before @wanted. */
static int find_turn(const StsRecording *recording, const StsStep *wanted) {
    int turn = 0;
    for (const StsStep *step = find_round(recording, wanted, 0); step != wanted;
         step = find_round(recording, wanted, step->index + 1))
        turn += is_same_call(step, wanted);
    return turn;
}

GArray *sts_list_rounds(const StsRecording *recording, int index) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(StsSighting));
    const StsStep *wanted = sts_recording_get_step(recording, index), *previous = NULL;
    int wanted_turn = find_turn(recording, wanted), turn = 0, round = 0;
    for (const StsStep *step = find_round(recording, wanted, 0), *last = NULL; step != NULL;
         last = step, step = find_round(recording, wanted, step->index + 1)) {
        turn = is_same_call(last, step) ? turn + 1 : 0;
        if (turn != wanted_turn)
            continue;
        uint64_t changed = previous != NULL ? find_changes(recording, previous, step) : 0;
        if (previous == NULL || changed != 0)
            g_array_append_vals(
                list, &(StsSighting){step->index, .first_round = round, .changed = changed}, 1);
        count_in(&g_array_index(list, StsSighting, list->len - 1), recording, step);
        previous = step;
        round++;
    }
    return list;
}

GArray *sts_list_changing_shapes(const StsRecording *recording) {
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(StsSighting));
    g_autoptr(GHashTable) places = new_table();
    for (int i = 0; i < sts_recording_get_n_steps(recording); i++) {
        const StsStep *step = sts_recording_get_step(recording, i);
        if (step->phase != STS_PHASE_FORWARD || step->n_outputs == 0)
            continue;
        GString *key = g_string_append(new_key(step), step->module_path ? step->module_path : "");
        for (int j = 0; j < step->n_frames; j++)
            g_string_append_len(key, (const char *)&step->frames[j].span, sizeof step->span);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        if (place == 0)
            place = g_array_append_vals(all, &(StsSighting){.step = i}, 1)->len;
        g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
        StsSighting *sighting = &g_array_index(all, StsSighting, place - 1);
        const StsStep *first = sts_recording_get_step(recording, sighting->step);
        if (sighting->n_times > 0 &&
            is_same_call(sts_recording_get_step(recording, sighting->last_step), step))
            continue;
        sighting->changed |= find_changes(recording, first, step);
        count_in(sighting, recording, step);
    }
    GArray *list = g_array_new(FALSE, FALSE, sizeof(StsSighting));
    for (guint i = 0; i < all->len; i++)
        if (g_array_index(all, StsSighting, i).changed != 0)
            g_array_append_val(list, g_array_index(all, StsSighting, i));
    return sort_by_place(list, recording);
}
