/* Which value of the graph each tensor holds.
 *
 * ONNX has neither views nor writes. A write gives the tensor that owns the memory a new value, and
 * each of its views is derived from that anew when it is next used, by repeating the nodes that
 * first made it. Repeating them on the positions of the elements tells where a view writes to. */
#include "engine/export/sts-exporter-private.h"

#include "engine/tensor/sts-compound.h"

typedef struct Track Track;
struct Track {
    Value *value;
    Track *root;
    int n_writes; /* of a root; in a view, as many as `value` reflects */
    Track *parent;
    Value *source, *derived; /* the values of the parent and of the view, when that was made */
    int mark;
    bool is_borrowed;  /* `value` uses the memory of the tensor */
    bool has_stranger; /* another root lies on the same storage */
};

static GHashTable *new_id_table(GDestroyNotify free_value) {
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_value);
}

static void insert_id(GHashTable *table, uint64_t id, void *value) {
    g_hash_table_insert(table, g_memdup2(&id, sizeof id), value);
}

void sts_tracks_init(StsExporter *self) {
    self->tracks = new_id_table(NULL);
    self->roots = new_id_table(NULL);
    self->weight_names = new_id_table(g_free);
    self->all_tracks = g_ptr_array_new_with_free_func(g_free);
}

void sts_tracks_clear(StsExporter *self) {
    g_hash_table_unref(self->tracks);
    g_hash_table_unref(self->roots);
    g_hash_table_unref(self->weight_names);
    g_ptr_array_unref(self->all_tracks);
}

void sts_exporter_name_weight(StsExporter *self, const StsTensor *tensor, const char *name) {
    if (!g_hash_table_contains(self->weight_names, &tensor->id))
        insert_id(self->weight_names, tensor->id, g_strdup(name));
}

bool sts_tracks_know(const StsExporter *self, const StsTensor *tensor) {
    return g_hash_table_contains(self->tracks, &tensor->id);
}

static Track *add_track(StsExporter *self, const StsTensor *tensor, Value *value) {
    Track *track = g_new(Track, 1);
    *track = (Track){value, track};
    g_ptr_array_add(self->all_tracks, track);
    insert_id(self->tracks, tensor->id, track);
    return track;
}

static Value *refuse_sharing(StsExporter *self) {
    return sts_exporter_stand_in(self, _("a write to memory that several tensors share in a way "
                                         "that ONNX cannot express"));
}

static Track *add_root(StsExporter *self, const StsTensor *tensor, Value *value) {
    Track *track = add_track(self, tensor, value);
    Track *stranger = g_hash_table_lookup(self->roots, &tensor->storage->id);
    if (stranger == NULL) {
        insert_id(self->roots, tensor->storage->id, track);
        return track;
    }
    track->has_stranger = stranger->has_stranger = true;
    if (stranger->n_writes > 0)
        track->value = refuse_sharing(self);
    return track;
}

void sts_tracks_set(StsExporter *self, const StsTensor *tensor, Value *value) {
    add_root(self, tensor, value);
}

static GBytes *borrow_values(StsExporter *self, const StsTensor *tensor) {
    g_autoptr(GError) error = NULL;
    StsTensor *host = sts_tensor_to_host((StsTensor *)tensor, &error);
    if (host != NULL)
        return g_bytes_new_with_free_func(sts_tensor_get_data(host),
                                          (size_t)host->numel * sts_dtype_size(host->dtype),
                                          (GDestroyNotify)sts_tensor_unref, host);
    if (self->error == NULL)
        self->error = g_steal_pointer(&error);
    return NULL;
}

static void own_values(Value *value) {
    if (value->data == NULL)
        return;
    g_autoptr(GBytes) borrowed = value->data;
    value->data = g_bytes_new(g_bytes_get_data(borrowed, NULL), g_bytes_get_size(borrowed));
}

static Value *add_stored(StsExporter *self, const StsTensor *tensor, const char *name) {
    if (sts_tensor_get_compound(tensor) != NULL)
        return sts_exporter_stand_in(self, _("a sparse or quantized tensor"));
    Value *value = sts_onnx_graph_add_value(
        self->graph, name != NULL ? STS_ONNX_WEIGHT : STS_ONNX_CONSTANT, name);
    value->type = sts_onnx_type_from_dtype(tensor->dtype);
    sts_onnx_graph_set_fixed_shape(self->graph, value, tensor->rank, tensor->shape);
    if (name == NULL || self->options.keeps_weights)
        sts_onnx_graph_set_data(self->graph, value, borrow_values(self, tensor));
    if (name != NULL)
        sts_exporter_set_descent(self, value,
                                 self->options.keeps_weights ? STS_FROM_WEIGHT : STS_FROM_INPUT);
    return value;
}

Value *sts_tracks_snapshot(StsExporter *self, const StsTensor *tensor) {
    Value *value = add_stored(self, tensor, NULL);
    own_values(value);
    return value;
}

static Track *ensure_track(StsExporter *self, const StsTensor *tensor) {
    Track *track = g_hash_table_lookup(self->tracks, &tensor->id);
    if (track == NULL) {
        const char *name = g_hash_table_lookup(self->weight_names, &tensor->id);
        track = add_root(self, tensor, add_stored(self, tensor, name));
        track->is_borrowed = true;
    }
    return track;
}

void sts_tracks_protect(StsExporter *self, const StsTensor *tensor) {
    Track *root = ensure_track(self, tensor)->root;
    if (root->is_borrowed)
        own_values(root->value);
    root->is_borrowed = false;
}

/* Returns: @value as it would be had @view been made from @source. */
static Value *repeat_nodes(StsExporter *self, const Track *view, Value *value, Value *source) {
    if (value == view->source)
        return source;
    if (value == NULL || value->index < view->mark || value->producer == NULL)
        return value;
    StsOnnxNode node = *value->producer;
    g_autofree Value **inputs = g_new(Value *, node.n_inputs);
    bool has_changed = false;
    for (int i = 0; i < node.n_inputs; i++) {
        inputs[i] = repeat_nodes(self, view, node.inputs[i], source);
        has_changed |= inputs[i] != node.inputs[i];
    }
    int position = 0;
    while (node.outputs[position] != value)
        position++;
    node.inputs = inputs;
    node.outputs = NULL;
    return has_changed ? sts_exporter_add_node(self, &node)->outputs[position] : value;
}

/* Returns: what @track shows when its root holds @whole. */
static Value *derive(StsExporter *self, const Track *track, Value *whole) {
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    for (; track->parent != NULL; track = track->parent)
        g_ptr_array_add(chain, (void *)track);
    for (guint i = chain->len; i-- > 0;) {
        const Track *view = chain->pdata[i];
        Value *source = whole;
        whole = repeat_nodes(self, view, view->derived, source);
        /* It was folded or refused, and so does not follow from its parent. */
        if (whole == view->derived && source != view->source)
            return refuse_sharing(self);
        if (whole->rank < 0)
            sts_onnx_graph_set_shape(self->graph, whole, view->derived->rank, view->derived->shape);
    }
    return whole;
}

Value *sts_tracks_get(StsExporter *self, const StsTensor *tensor) {
    Track *track = ensure_track(self, tensor);
    if (track->n_writes != track->root->n_writes) {
        track->value = derive(self, track, track->root->value);
        track->n_writes = track->root->n_writes;
    }
    if (track->value->rank < 0) {
        track->value->type = sts_onnx_type_from_dtype(tensor->dtype);
        sts_onnx_graph_set_fixed_shape(self->graph, track->value, tensor->rank, tensor->shape);
    }
    return track->value;
}

void sts_tracks_set_view(StsExporter *self, const StsTensor *view, const StsTensor *parent,
                         Value *value, int mark) {
    Track *above = ensure_track(self, parent), *track = add_track(self, view, value);
    *track = (Track){value, above->root, above->root->n_writes, above, above->value, value, mark};
}

Value *sts_exporter_number_elements(StsExporter *self, Value *value) {
    return sts_emit(self, "Reshape(Range(#0, Size(%v), #1), shape(%1))", value);
}

Value *sts_exporter_put(StsExporter *self, Value *whole, Value *positions, Value *update) {
    return sts_emit(self, "Reshape(ScatterElements(flat(%v), flat(%v), flat(%v)), shape(%1))",
                    whole, positions, update);
}

/* As through detach() or .data. */
static bool shows_whole(const Track *track) {
    while (track->parent != NULL && track->derived == track->source)
        track = track->parent;
    return track->parent == NULL;
}

void sts_tracks_write(StsExporter *self, const StsTensor *tensor, Value *value) {
    Track *track = g_hash_table_lookup(self->tracks, &tensor->id);
    if (track == NULL) {
        add_root(self, tensor, value)->n_writes++;
        return;
    }
    Track *root = track->root;
    Value *old = root->value;
    if (root->has_stranger)
        root->value = value = refuse_sharing(self);
    else if (shows_whole(track))
        root->value = value;
    else
        root->value = sts_exporter_put(
            self, old, derive(self, track, sts_exporter_number_elements(self, old)), value);
    if (root->value->rank < 0) {
        root->value->type = old->type;
        sts_onnx_graph_set_shape(self->graph, root->value, old->rank, old->shape);
    }
    track->value = value;
    track->n_writes = ++root->n_writes;
}
