#include "engine/record/sts-index.h"

#include "engine/record/sts-recording-private.h"

/* The lists are GArrays of rising ints. */
struct StsIndex {
    GHashTable *calls[2];  /* by module: all, and the outermost */
    GHashTable *namesakes; /* by name */
    GHashTable *names;     /* by storage */
    GHashTable *namings;   /* by an object's first record: its later ones that have a name */
    GArray *last_users;    /* by node */
};

static GHashTable *new_lists(GHashFunc hash, GEqualFunc equal) {
    return g_hash_table_new_full(hash, equal, NULL, (GDestroyNotify)g_array_unref);
}

StsIndex *sts_index_new(void) {
    StsIndex *self = g_new(StsIndex, 1);
    *self = (StsIndex){{new_lists(NULL, NULL), new_lists(NULL, NULL)},
                       new_lists(g_str_hash, g_str_equal),
                       new_lists(NULL, NULL),
                       new_lists(NULL, NULL),
                       g_array_new(FALSE, FALSE, sizeof(int))};
    return self;
}

void sts_index_free(StsIndex *self) {
    g_hash_table_unref(self->calls[0]);
    g_hash_table_unref(self->calls[1]);
    g_hash_table_unref(self->namesakes);
    g_hash_table_unref(self->names);
    g_hash_table_unref(self->namings);
    g_array_unref(self->last_users);
    g_free(self);
}

int sts_count_up_to(const int *numbers, int count, int limit) {
    int low = 0;
    while (low < count) {
        int middle = low + (count - low) / 2;
        if (numbers[middle] <= limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static const int *get_list(GHashTable *lists, gconstpointer key, int *count) {
    const GArray *list = g_hash_table_lookup(lists, key);
    *count = list != NULL ? (int)list->len : 0;
    return list != NULL ? (const int *)list->data : NULL;
}

static void insert(GHashTable *lists, gconstpointer key, int number) {
    GArray *list = g_hash_table_lookup(lists, key);
    if (list == NULL) {
        list = g_array_new(FALSE, FALSE, sizeof(int));
        g_hash_table_insert(lists, (gpointer)key, list);
    }
    if (list->len == 0 || g_array_index(list, int, list->len - 1) <= number)
        g_array_append_val(list, number);
    else
        g_array_insert_val(list, sts_count_up_to((int *)list->data, (int)list->len, number),
                           number);
}

/* Returns: whether @number was there. */
static bool take_out(GHashTable *lists, gconstpointer key, int number) {
    GArray *list = g_hash_table_lookup(lists, key);
    int position = sts_count_up_to((int *)list->data, (int)list->len, number) - 1;
    if (position < 0 || g_array_index(list, int, position) != number)
        return false;
    g_array_remove_index(list, position);
    return true;
}

void sts_index_add_scope(StsIndex *self, const StsScopeRecord *scope) {
    for (int is_outermost = 0; scope->module >= 0 && is_outermost <= (scope->parent < 0);
         is_outermost++)
        insert(self->calls[is_outermost], GINT_TO_POINTER(scope->module), scope->index);
}

void sts_index_add_node(StsIndex *self, const StsNodeRecord *node) {
    g_array_append_val(self->last_users, (int){-1});
    for (int i = 0; i < node->n_edges; i++)
        if (node->edges[i].node >= 0)
            g_array_index(self->last_users, int, node->edges[i].node) = node->index;
}

static const StsTensorRecord *tensor_at(const StsRecording *recording, int index) {
    return recording->tensors->pdata[index];
}

/* The next tensor with that name on that storage, if any, takes its place. */
static void forget_name(StsRecording *recording, const StsTensorRecord *tensor) {
    StsIndex *self = recording->index;
    take_out(self->namesakes, tensor->name, tensor->index);
    if (tensor->first != tensor->index)
        take_out(self->namings, GINT_TO_POINTER(tensor->first), tensor->index);
    if (!take_out(self->names, GINT_TO_POINTER(tensor->storage), tensor->index))
        return;
    int count;
    const int *namesakes = get_list(self->namesakes, tensor->name, &count);
    int next = sts_count_up_to(namesakes, count, tensor->index);
    while (next < count && tensor_at(recording, namesakes[next])->storage != tensor->storage)
        next++;
    if (next < count)
        insert(self->names, GINT_TO_POINTER(tensor->storage), namesakes[next]);
}

void sts_index_add_name(StsRecording *recording, const StsTensorRecord *tensor) {
    StsIndex *self = recording->index;
    gpointer storage = GINT_TO_POINTER(tensor->storage);
    if (tensor->name == NULL)
        return;
    insert(self->namesakes, tensor->name, tensor->index);
    if (tensor->first != tensor->index)
        insert(self->namings, GINT_TO_POINTER(tensor->first), tensor->index);
    int count;
    const int *firsts = get_list(self->names, storage, &count);
    for (int i = 0; i < count; i++) {
        if (!g_str_equal(tensor_at(recording, firsts[i])->name, tensor->name))
            continue;
        if (firsts[i] < tensor->index)
            return;
        take_out(self->names, storage, firsts[i]);
        break;
    }
    insert(self->names, storage, tensor->index);
}

void sts_index_rename(StsRecording *recording, StsTensorRecord *tensor, const char *name) {
    if (tensor->name != NULL)
        forget_name(recording, tensor);
    tensor->name = name;
    sts_index_add_name(recording, tensor);
}

const int *sts_recording_get_calls(const StsRecording *self, int module, bool is_outermost,
                                   int *count) {
    return get_list(self->index->calls[is_outermost], GINT_TO_POINTER(module), count);
}

int sts_recording_find_last_user(const StsRecording *self, int node) {
    return g_array_index(self->index->last_users, int, node);
}

int sts_recording_find_named(const StsRecording *self, const char *name, int tensor) {
    int count;
    const int *namesakes = get_list(self->index->namesakes, name, &count);
    int position = sts_count_up_to(namesakes, count, tensor);
    return position > 0 ? namesakes[position - 1] : -1;
}

int sts_recording_find_naming(const StsRecording *self, int tensor) {
    int first = tensor_at(self, tensor)->first, count;
    const int *later = get_list(self->index->namings, GINT_TO_POINTER(first), &count);
    int position = sts_count_up_to(later, count, tensor);
    if (position > 0)
        return later[position - 1];
    return tensor_at(self, first)->name != NULL ? first : -1;
}

const int *sts_recording_get_names_on(const StsRecording *self, int storage, int *count) {
    return get_list(self->index->names, GINT_TO_POINTER(storage), count);
}
