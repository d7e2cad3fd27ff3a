/* Lists a checkpoint by reading its pickle as a description. Nothing that it names is called. */
#include <glib/gi18n-lib.h>
#include <string.h>

#include "engine/formats/tensors/sts-checkpoint.h"
#include "engine/formats/tensors/sts-pickled-text.h"
#include "engine/formats/tensors/sts-tensor-file-private.h"

#define MAX_VALUE_BYTES 200
/* A dict of more plain values than this, such as a vocabulary, is listed as one. */
#define MAX_LISTED_PLAIN 200
/* Shared containers are walked each time they occur, so a few bytes could stand for endless work.
 */
#define MIN_VISITS 200000
#define VISITS_PER_BYTE 4

#define REBUILD "torch._utils._rebuild_"

typedef struct {
    StsTensorFile *file;
    const StsCheckpoint *checkpoint;
    const StsPickle *pickle;
    GHashTable *storages; /* numbers by key */
    GString *name, *subscripts;
    int n_keys, n_attributes; /* on the way to the current value */
    StsPickled open[STS_CHECKPOINT_MAX_DEPTH];
    int depth;
    int64_t n_visits_left;
    GError **error;
} Walk;

static gboolean visit(Walk *self, StsPickled value);

static StsPickled item(const Walk *self, StsPickled value, size_t index) {
    return sts_pickle_get_item(self->pickle, value, index);
}

static size_t count_items(const Walk *self, StsPickled value) {
    size_t count;
    sts_pickle_get_items(self->pickle, value, &count);
    return count;
}

static bool is_kind(const Walk *self, StsPickled value, StsPickleKind kind) {
    return sts_pickle_get_kind(self->pickle, value) == kind;
}

static gboolean spend(Walk *self, size_t n_visits) {
    self->n_visits_left -= (int64_t)n_visits;
    return self->n_visits_left >= 0 ||
           STS_REFUSE(self->error, TOO_LARGE,
                      _("Its containers repeat one another so often that listing them would not "
                        "end, as in a pickle bomb."));
}

static gboolean add(Walk *self, StsFileEntry *entry, const StsLayout *layout) {
    entry->name = self->name->str;
    entry->subscripts = self->n_attributes == 0 ? self->subscripts->str : NULL;
    return sts_tensor_file_add(self->file, entry, layout, self->error);
}

static gboolean add_plain(Walk *self, StsPickled value) {
    g_autoptr(GString) text = g_string_new(NULL);
    sts_pickled_print(self->pickle, value, MAX_VALUE_BYTES, text);
    return add(self, &(StsFileEntry){.text = text->str}, NULL);
}

/* @subscript: (nullable): NULL for an object's attribute. */
static gboolean visit_below(Walk *self, const char *key, const char *subscript, StsPickled value) {
    size_t name_length = self->name->len, subscripts_length = self->subscripts->len;
    g_string_append(self->name, self->n_keys++ > 0 ? "." : "");
    g_string_append_len(self->name, key, (gssize)strnlen(key, STS_MAX_NAME_BYTES + 1));
    if (subscript != NULL)
        g_string_append_printf(self->subscripts, "[%s]", subscript);
    self->n_attributes += subscript == NULL;
    gboolean succeeded = visit(self, value);
    self->n_attributes -= subscript == NULL;
    self->n_keys--;
    g_string_truncate(self->name, name_length);
    g_string_truncate(self->subscripts, subscripts_length);
    return succeeded;
}

static gboolean visit_pair(Walk *self, StsPickled key, StsPickled value, bool is_attribute) {
    g_autoptr(GString) printed = g_string_new(NULL);
    sts_pickled_print(self->pickle, key, STS_MAX_NAME_BYTES, printed);
    bool is_string = is_kind(self, key, STS_PICKLE_STRING);
    bool is_literal = is_string || strstr(printed->str, "…") == NULL;
    return visit_below(self,
                       is_string ? sts_pickle_get_text(self->pickle, key, NULL) : printed->str,
                       is_literal && !is_attribute ? printed->str : NULL, value);
}

static gboolean visit_pairs(Walk *self, StsPickled dict, bool are_attributes) {
    for (size_t i = 0; i + 1 < count_items(self, dict); i += 2)
        if (!visit_pair(self, item(self, dict, i), item(self, dict, i + 1), are_attributes))
            return FALSE;
    return TRUE;
}

static gboolean visit_items(Walk *self, StsPickled list, bool has_subscripts) {
    for (size_t i = 0; i < count_items(self, list); i++) {
        char key[24];
        g_snprintf(key, sizeof key, "%zu", i);
        if (!visit_below(self, key, has_subscripts ? key : NULL, item(self, list, i)))
            return FALSE;
    }
    return TRUE;
}

/* Whether it is only numbers and text, however nested. */
static bool is_plain(Walk *self, StsPickled value, int depth) {
    StsPickleKind kind = sts_pickle_get_kind(self->pickle, value);
    if (kind == STS_PICKLE_OBJECT || kind == STS_PICKLE_PERSISTENT || depth > 4 ||
        --self->n_visits_left < 0)
        return false;
    for (size_t i = 0; i < count_items(self, value); i++)
        if (!is_plain(self, item(self, value, i), depth + 1))
            return false;
    return true;
}

static gboolean fail_tensor(Walk *self) {
    g_autofree char *name = g_utf8_make_valid(self->name->str, -1);
    return STS_REFUSE(self->error, DAMAGED, _("Its description of the tensor “%s” is damaged."),
                      name);
}

static gboolean read_layout(Walk *self, StsPickled shape, StsPickled strides, StsLayout *layout) {
    size_t rank = count_items(self, shape);
    if (rank > STS_MAX_RANK)
        return sts_tensor_file_fail_rank(self->error);
    if (count_items(self, strides) != rank ||
        !(is_kind(self, shape, STS_PICKLE_TUPLE) || is_kind(self, shape, STS_PICKLE_LIST)))
        return fail_tensor(self);
    layout->rank = (int)rank;
    for (size_t dim = 0; dim < rank; dim++) {
        layout->shape[dim] = sts_pickle_get_int(self->pickle, item(self, shape, dim), -1);
        layout->strides[dim] = sts_pickle_get_int(self->pickle, item(self, strides, dim), -1);
        if (layout->shape[dim] < 0 || layout->strides[dim] < 0)
            return fail_tensor(self);
    }
    return TRUE;
}

static const StsElement *find_dtype(const Walk *self, StsPickled dtype) {
    StsPickledName name = sts_pickled_name(self->pickle, dtype);
    return g_str_has_prefix(name.text, "torch.") ? sts_element_find(name.text + strlen("torch."))
                                                 : NULL;
}

static gboolean find_storage(Walk *self, StsPickled id, StsFileEntry *entry) {
    StsCheckpointStorage found;
    if (!sts_checkpoint_find_storage(self->checkpoint, id, &found, self->error))
        return FALSE;
    entry->element = found.element;
    entry->storage = GPOINTER_TO_INT(g_hash_table_lookup(self->storages, found.key)) - 1;
    if (entry->storage >= 0)
        return TRUE;
    entry->storage = sts_tensor_file_add_storage(
        self->file, (StsFileStorage){found.extent, found.start, found.n_bytes, NULL, found.device,
                                     self->checkpoint->is_swapped});
    g_hash_table_insert(self->storages, (char *)found.key, GINT_TO_POINTER(entry->storage + 1));
    return TRUE;
}

/* @args: a storage, an offset, a shape, strides, and more that depends on @kind. */
static gboolean add_strided(Walk *self, const char *kind, StsPickled args, bool requires_grad) {
    StsLayout layout = {.offset = sts_pickle_get_int(self->pickle, item(self, args, 1), -1)};
    bool has_dtype = g_str_equal(kind, "tensor_v3"), is_quantized = g_str_equal(kind, "qtensor");
    StsFileEntry entry = {
        .requires_grad = requires_grad || sts_pickle_get_int(self->pickle, item(self, args, 4), 0)};
    if (!read_layout(self, item(self, args, 2), item(self, args, 3), &layout) ||
        !find_storage(self, item(self, args, 0), &entry))
        return FALSE;
    if (has_dtype && (entry.element = find_dtype(self, item(self, args, 6))) == NULL)
        return add_plain(self, item(self, args, 6));
    /* Two elements share a byte, so the bytes are listed. */
    if (g_str_equal(entry.element->name, "quint4x2") &&
        sts_shape_check(layout.rank, layout.shape, NULL)) {
        int64_t numel = sts_shape_numel(layout.rank, layout.shape);
        sts_layout_init(&layout, 1, (int64_t[]){numel / 2 + numel % 2});
    }
    if (is_quantized)
        sts_tensor_file_add_note(self->file, _("Quantized tensors are shown as the integers that "
                                               "they store, without their scales."));
    else if (count_items(self, item(self, args, has_dtype ? 7 : 6)) > 0)
        sts_tensor_file_add_note(self->file, _("Conjugated and negated views are shown as the "
                                               "values that they store."));
    return add(self, &entry, &layout);
}

/* @args: a dtype, a shape, strides and requires_grad. */
static gboolean add_meta(Walk *self, StsPickled args, bool requires_grad) {
    StsLayout layout = {0};
    StsFileEntry entry = {.element = find_dtype(self, item(self, args, 0))};
    entry.requires_grad = requires_grad || sts_pickle_get_int(self->pickle, item(self, args, 3), 0);
    if (entry.element == NULL)
        return fail_tensor(self);
    if (!read_layout(self, item(self, args, 1), item(self, args, 2), &layout))
        return FALSE;
    int64_t extent = sts_layout_extent(&layout);
    if (extent < 0 || extent > INT64_MAX / 256)
        return fail_tensor(self);
    entry.storage = sts_tensor_file_add_storage(
        self->file,
        (StsFileStorage){.n_bytes = extent * (int64_t)entry.element->size, .device = "meta"});
    return add(self, &entry, &layout);
}

/* @args: a layout, and a tuple that starts with the parts. */
static gboolean add_sparse(Walk *self, StsPickled args) {
    static const char *const coordinates[] = {"indices", "values", "size", NULL};
    static const char *const compressed[] = {"compressed_indices", "plain_indices", "values",
                                             "size", NULL};
    StsPickled parts = item(self, args, 1);
    StsPickled third = item(self, item(self, parts, 2), STS_OBJECT_CALLABLE);
    bool is_compressed = g_str_has_prefix(sts_pickled_name(self->pickle, third).text, REBUILD);
    const char *const *names = is_compressed ? compressed : coordinates;
    sts_tensor_file_add_note(self->file, _("Sparse tensors are listed as their parts."));
    for (size_t i = 0; names[i] != NULL; i++)
        if (!visit_below(self, names[i], NULL, item(self, parts, i)))
            return FALSE;
    return TRUE;
}

/* @handled: (out): false if @object is no tensor. */
static gboolean visit_tensor(Walk *self, StsPickled object, bool *handled) {
    static const char *const strided[] = {"tensor", "tensor_v2", "tensor_v3", "qtensor", NULL};
    StsPickled callable = item(self, object, STS_OBJECT_CALLABLE);
    StsPickled args = item(self, object, STS_OBJECT_ARGS);
    bool requires_grad = false;
    *handled = true;
    /* A parameter or a subclass wraps the plain tensor. */
    for (int n_wrappers = 0; n_wrappers < 4; n_wrappers++) {
        StsPickledName name = sts_pickled_name(self->pickle, callable);
        const char *kind = g_str_has_prefix(name.text, REBUILD) ? name.text + strlen(REBUILD) : "";
        if (g_strv_contains(strided, kind))
            return add_strided(self, kind, args, requires_grad);
        if (g_str_equal(kind, "meta_tensor_no_storage"))
            return add_meta(self, args, requires_grad);
        if (g_str_equal(kind, "sparse_tensor"))
            return add_sparse(self, args);
        if (g_str_has_prefix(name.text, "torch._tensor._rebuild_from_type")) {
            callable = item(self, args, 0);
            args = item(self, args, 2);
        } else if (g_str_has_prefix(kind, "parameter") ||
                   g_str_equal(kind, "device_tensor_from_cpu_tensor")) {
            requires_grad = sts_pickle_get_int(self->pickle, item(self, args, 1), 0);
            callable = item(self, item(self, args, 0), STS_OBJECT_CALLABLE);
            args = item(self, item(self, args, 0), STS_OBJECT_ARGS);
        } else {
            break;
        }
    }
    *handled = false;
    return TRUE;
}

/* Returns: the keys and values of a dict or an OrderedDict. */
static StsPickled get_pairs(const Walk *self, StsPickled value) {
    return is_kind(self, value, STS_PICKLE_OBJECT) ? item(self, value, STS_OBJECT_DICT) : value;
}

/* Before protocol 4, a set is a call with a list. */
static bool set_has(Walk *self, StsPickled set, StsPickled key) {
    if (is_kind(self, set, STS_PICKLE_OBJECT))
        set = item(self, item(self, set, STS_OBJECT_ARGS), 0);
    const char *text = sts_pickle_get_text(self->pickle, key, NULL);
    self->n_visits_left -= (int64_t)count_items(self, set);
    for (size_t i = 0; i < count_items(self, set); i++)
        if (g_strcmp0(sts_pickle_get_text(self->pickle, item(self, set, i), NULL), text) == 0)
            return true;
    return false;
}

/* Gives the names that state_dict() would. */
static gboolean visit_module(Walk *self, StsPickled state) {
    static const char *const tables[] = {"_parameters", "_buffers", "_modules"};
    StsPickled transient = sts_pickle_lookup(self->pickle, state, "_non_persistent_buffers_set");
    for (size_t table = 0; table < G_N_ELEMENTS(tables); table++) {
        StsPickled pairs = get_pairs(self, sts_pickle_lookup(self->pickle, state, tables[table]));
        for (size_t i = 0; i + 1 < count_items(self, pairs); i += 2) {
            StsPickled key = item(self, pairs, i), value = item(self, pairs, i + 1);
            if (!spend(self, 1) || (value != STS_PICKLED_NONE && !set_has(self, transient, key) &&
                                    !visit_pair(self, key, value, true)))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean visit_object(Walk *self, StsPickled object) {
    bool is_tensor;
    gboolean succeeded = visit_tensor(self, object, &is_tensor);
    if (is_tensor)
        return succeeded;
    StsPickled args = item(self, object, STS_OBJECT_ARGS),
               state = item(self, object, STS_OBJECT_STATE);
    StsPickled list = item(self, object, STS_OBJECT_LIST),
               dict = item(self, object, STS_OBJECT_DICT);
    StsPickledName name = sts_pickled_name(self->pickle, item(self, object, STS_OBJECT_CALLABLE));
    if (g_str_has_prefix(name.text, "numpy") || g_str_equal(name.text, "builtins.set"))
        return add_plain(self, object);
    if (!spend(self, count_items(self, state)))
        return FALSE;
    if (sts_pickle_lookup(self->pickle, state, "_modules") != STS_PICKLED_NONE)
        return visit_module(self, state);
    /* The attributes of a container, such as a state dict's _metadata, are not its contents. */
    if (dict != STS_PICKLED_NONE || list != STS_PICKLED_NONE)
        return visit_pairs(self, dict, false) && visit_items(self, list, true);
    /* Python 2 wrote an OrderedDict as a call with a list of pairs. */
    if (g_str_equal(name.text, "collections.OrderedDict")) {
        StsPickled pairs = item(self, args, 0);
        for (size_t i = 0; i < count_items(self, pairs) && succeeded; i++)
            succeeded = visit_pair(self, item(self, item(self, pairs, i), 0),
                                   item(self, item(self, pairs, i), 1), false);
        return succeeded;
    }
    if (is_kind(self, state, STS_PICKLE_DICT))
        return visit_pairs(self, state, true);
    /* A class with slots has no dict, and then one of those. */
    if (item(self, state, 0) == STS_PICKLED_NONE &&
        is_kind(self, item(self, state, 1), STS_PICKLE_DICT))
        return visit_pairs(self, item(self, state, 1), true);
    if (!is_plain(self, state, 0) && is_kind(self, state, STS_PICKLE_TUPLE))
        return visit_items(self, state, false);
    return is_plain(self, args, 0) ? add_plain(self, object) : visit_items(self, args, false);
}

static gboolean visit_container(Walk *self, StsPickled value) {
    size_t count = count_items(self, value);
    if (is_kind(self, value, STS_PICKLE_OBJECT))
        return visit_object(self, value);
    if (is_kind(self, value, STS_PICKLE_DICT))
        return (count == 0 || count / 2 > MAX_LISTED_PLAIN) && is_plain(self, value, 0)
                   ? add_plain(self, value)
                   : visit_pairs(self, value, false);
    bool holds_few_dicts = count <= 16 && is_kind(self, item(self, value, 0), STS_PICKLE_DICT);
    if (!holds_few_dicts && is_plain(self, value, 0))
        return add_plain(self, value);
    return visit_items(self, value, !is_kind(self, value, STS_PICKLE_SET));
}

static gboolean visit(Walk *self, StsPickled value) {
    StsPickleKind kind = sts_pickle_get_kind(self->pickle, value);
    if (!spend(self, 1))
        return FALSE;
    if (kind < STS_PICKLE_TUPLE || kind == STS_PICKLE_GLOBAL || kind == STS_PICKLE_PERSISTENT)
        return add_plain(self, value);
    for (int i = 0; i < self->depth; i++)
        if (self->open[i] == value)
            return TRUE;
    if (self->depth == STS_CHECKPOINT_MAX_DEPTH)
        return STS_REFUSE(self->error, TOO_LARGE, _("Its containers nest more than %d deep."),
                          STS_CHECKPOINT_MAX_DEPTH);
    self->open[self->depth++] = value;
    gboolean succeeded = visit_container(self, value);
    self->depth--;
    return succeeded;
}

/* Whether both torch.load(weights_only=True) and our own take it. */
static bool is_safe_name(const char *name) {
    static const char *const safe[] = {"collections.OrderedDict",
                                       "collections.Counter",
                                       "builtins.set",
                                       "builtins.bytearray",
                                       "builtins.complex",
                                       "_codecs.encode",
                                       "torch.Size",
                                       "torch.device",
                                       "torch.Tensor",
                                       "torch.nn.parameter.Parameter",
                                       "torch._tensor._rebuild_from_type_v2",
                                       REBUILD "tensor",
                                       REBUILD "tensor_v2",
                                       REBUILD "parameter",
                                       REBUILD "parameter_with_state",
                                       REBUILD "meta_tensor_no_storage",
                                       NULL};
    const char *member = g_str_has_prefix(name, "torch.") ? strrchr(name, '.') + 1 : NULL;
    const StsElement *element = sts_element_find_storage(member);
    element = element != NULL ? element : sts_element_find(member);
    return g_strv_contains(safe, name) || (element != NULL && sts_element_is_native(element));
}

static void find_foreign_name(StsTensorFile *file, const StsPickle *pickle) {
    for (StsPickled value = 0; value < sts_pickle_get_n_values(pickle); value++)
        if (sts_pickle_get_kind(pickle, value) == STS_PICKLE_GLOBAL &&
            !is_safe_name(sts_pickled_name(pickle, value).text)) {
            file->foreign_name = sts_tensor_file_keep(file, sts_pickled_name(pickle, value).text);
            return;
        }
}

gboolean sts_checkpoint_list(StsTensorFile *self, const StsOpenOptions *options, GError **error) {
    g_autoptr(StsCheckpoint) checkpoint = sts_checkpoint_read(self->mapping, options, error);
    if (checkpoint == NULL)
        return FALSE;
    self->format = checkpoint->is_legacy ? STS_TENSOR_FORMAT_TORCH_LEGACY : STS_TENSOR_FORMAT_TORCH;
    if (checkpoint->is_torchscript)
        sts_tensor_file_add_note(self, _("It is a TorchScript archive, whose code is left out."));
    find_foreign_name(self, checkpoint->pickle);
    g_autoptr(GHashTable) storages = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) subscripts = g_string_new(NULL);
    Walk walk = {self,
                 checkpoint,
                 checkpoint->pickle,
                 storages,
                 name,
                 subscripts,
                 .error = error,
                 .n_visits_left = MIN_VISITS + VISITS_PER_BYTE * checkpoint->n_pickle_bytes};
    return visit(&walk, sts_pickle_get_root(checkpoint->pickle));
}
