#include "engine/explain/model/sts-folds.h"

/* A backward pass of up to so many steps is a lesson's, to be watched node by node. */
#define SHORT_BACKWARD 14
#define NO_KEY UINT64_MAX

static StsFold *fold_at(const StsFolds *self, int number) {
    return &g_array_index(self->folds, StsFold, number);
}

static const StsModuleRecord *module_of(const StsFolds *self, const StsFold *fold) {
    return fold->scope != NULL && fold->scope->module >= 0
               ? sts_recording_get_module(self->recording, fold->scope->module)
               : NULL;
}

static bool is_in_constructor(const StsStep *step) {
    for (int i = 0; i < step->n_frames; i++)
        if (g_strcmp0(step->frames[i].function, "__init__") == 0)
            return true;
    return false;
}

static bool writes_parameter(const StsRecording *recording, const StsStep *step) {
    if (step->n_outputs == 0)
        return false;
    const StsTensorRecord *output = sts_recording_get_tensor(recording, step->outputs[0]);
    return output->node < 0 &&
           sts_recording_get_storage(recording, output->storage)->role == STS_MEMORY_ROLE_PARAMETER;
}

/* A constructor's other steps, such as those that make a mask, belong with its parameters. */
static void add_setups(StsFolds *self) {
    StsFold fold = {STS_FOLD_SETUP};
    bool has_parameter = false;
    for (int i = 0; i <= self->n_steps; i++) {
        const StsStep *step = i < self->n_steps ? sts_recording_get_step(self->recording, i) : NULL;
        bool may_join = step != NULL && step->scope < 0 && !step->failed;
        bool writes = may_join && writes_parameter(self->recording, step);
        if (may_join && ((writes && step->in_library) || is_in_constructor(step))) {
            has_parameter |= writes;
            continue;
        }
        fold.end_step = i;
        if (has_parameter && sts_fold_count_steps(&fold) > 1) {
            const StsStep *last = sts_recording_get_step(self->recording, i - 1);
            fold.span = last->span;
            for (int j = last->n_frames - 1; j > 0; j--)
                if (g_strcmp0(last->frames[j].function, "__init__") == 0)
                    fold.span = last->frames[j - 1].span;
            g_array_append_val(self->folds, fold);
            fold.ordinal++;
        }
        fold.first_step = i + 1;
        has_parameter = false;
    }
}

static bool is_clipping(const StsRecording *recording, const StsStep *step) {
    g_autofree char *call = sts_recording_dup_text(recording, &step->span);
    if (call != NULL)
        call[strcspn(call, "(")] = '\0';
    return call != NULL && strstr(call, "clip_grad") != NULL;
}

static int compare_starts(gconstpointer a, gconstpointer b) {
    return ((const StsFold *)a)->first_step - ((const StsFold *)b)->first_step;
}

/* They are known by their text, since no recorder marks them. */
static void add_clippings(StsFolds *self) {
    for (int i = 0, end, ordinal = 0; i < self->n_steps; i = end) {
        const StsStep *first = sts_recording_get_step(self->recording, i);
        for (end = i; end < self->n_steps; end++) {
            const StsStep *step = sts_recording_get_step(self->recording, end);
            if (step->scope >= 0 || step->failed ||
                memcmp(&step->span, &first->span, sizeof step->span) != 0)
                break;
        }
        if (end - i > 1 && is_clipping(self->recording, first)) {
            StsFold fold = {STS_FOLD_CLIPPING, NULL, NULL, i, end, first->span, ordinal++};
            g_array_append_val(self->folds, fold);
        }
        end = MAX(end, i + 1);
    }
    if ((int)self->folds->len > self->n_scopes)
        qsort(fold_at(self, self->n_scopes), self->folds->len - self->n_scopes, sizeof(StsFold),
              compare_starts);
}

/* A layer's calls are counted anew in each call of its model, so every pass of a training loop is
 * open to the same depth. */
static void add_scopes(StsFolds *self) {
    typedef struct {
        int outermost, count;
    } Calls;
    g_autofree Calls *calls = g_new0(Calls, sts_recording_get_n_modules(self->recording) + 1);
    int counts[STS_N_SCOPE_KINDS] = {0}, outermost = 0;
    for (int i = 0; i < self->n_scopes; i++) {
        const StsScopeRecord *scope = sts_recording_get_scope(self->recording, i);
        StsFold *parent = scope->parent >= 0 ? fold_at(self, scope->parent) : NULL;
        bool is_layer = scope->kind == STS_SCOPE_LAYER;
        outermost = parent == NULL ? i : outermost;
        Calls *own = &calls[scope->module + 1];
        if (own->outermost != outermost)
            *own = (Calls){outermost, 0};
        *fold_at(self, i) = (StsFold){(StsFoldKind)scope->kind,
                                      scope,
                                      parent,
                                      scope->first_step,
                                      scope->end_step,
                                      scope->span,
                                      is_layer ? own->count++ : counts[scope->kind]++};
        if (parent != NULL)
            parent->has_layers |= is_layer;
    }
    for (int i = 0; i < self->n_steps && self->n_scopes > 0; i++) {
        const StsStep *step = sts_recording_get_step(self->recording, i);
        for (int scope = step->scope; scope >= 0; scope = fold_at(self, scope)->scope->parent) {
            StsFold *fold = fold_at(self, scope);
            fold->has_own_code |= memcmp(&step->span, &fold->span, sizeof fold->span) != 0;
        }
    }
}

/* Two Sequentials are alike only if they do as much; two Blocks always are. */
static bool is_alike(const StsFolds *self, const StsFold *fold, const StsFold *earlier) {
    const StsModuleRecord *module = module_of(self, fold);
    const StsModuleRecord *other = earlier != NULL ? module_of(self, earlier) : NULL;
    return other != NULL && g_str_equal(module->class_name, other->class_name) &&
           (!module->is_builtin || sts_fold_count_steps(fold) == sts_fold_count_steps(earlier));
}

static bool starts_open(const StsFolds *self, const StsFold *fold, const StsFold *earlier,
                        GHashTable *backward_lines) {
    if (fold->scope != NULL && (fold->scope->failed || fold->scope->is_open))
        return true;
    if (fold->kind == STS_FOLD_BACKWARD)
        return sts_fold_count_steps(fold) <= SHORT_BACKWARD &&
               sts_recording_get_n_modules(self->recording) == 0 &&
               g_hash_table_add(backward_lines, GINT_TO_POINTER(fold->span.line));
    return module_of(self, fold) != NULL && fold->ordinal == 0 &&
           (fold->has_layers || fold->has_own_code) && !is_alike(self, fold, earlier);
}

static void open_folds(StsFolds *self) {
    g_autoptr(GHashTable) backward_lines = g_hash_table_new(NULL, NULL);
    g_autofree const StsFold **latest_children = g_new0(const StsFold *, self->n_scopes + 1);
    for (guint i = 0; i < self->folds->len; i++) {
        StsFold *fold = fold_at(self, (int)i);
        const StsFold **earlier =
            &latest_children[fold->parent != NULL ? fold->parent->scope->index + 1 : 0];
        fold->is_open =
            starts_open(self, fold, fold->parent != NULL ? *earlier : NULL, backward_lines);
        if (fold->has_layers || fold->has_own_code)
            *earlier = fold;
    }
}

static void find_reaches(StsFolds *self) {
    self->reaches = g_new0(StsFoldReach, self->folds->len);
    for (int i = (int)self->folds->len - 1; i >= 0; i--) {
        const StsFold *fold = fold_at(self, i);
        StsFoldReach *reach = &self->reaches[i];
        *reach = (StsFoldReach){fold->first_step, fold->end_step, MAX(reach->after, i + 1)};
        if (fold->parent != NULL) {
            StsFoldReach *outer = &self->reaches[fold->scope->parent];
            outer->after = MAX(outer->after, reach->after);
        }
    }
}

/* @module: (nullable) */
static char *dup_name(const StsModuleRecord *module) {
    return module != NULL ? g_strconcat(module->class_name, " ", module->path, NULL) : g_strdup("");
}

static uint64_t make_key(StsFoldKind kind, int ordinal, guint module_kind) {
    return (uint64_t)ordinal << 33 | (uint64_t)module_kind << 3 | kind;
}

static void find_keys(StsFolds *self) {
    int n_modules = sts_recording_get_n_modules(self->recording);
    g_autofree guint *kinds = g_new0(guint, n_modules + 1);
    for (int i = 0; i < n_modules; i++) {
        g_autofree char *name = dup_name(sts_recording_get_module(self->recording, i));
        kinds[i + 1] = GPOINTER_TO_UINT(g_hash_table_lookup(self->kinds, name));
        if (kinds[i + 1] == 0) {
            kinds[i + 1] = i + 1;
            g_hash_table_insert(self->kinds, g_steal_pointer(&name), GUINT_TO_POINTER(i + 1));
        }
    }
    self->keys = g_new(uint64_t, self->folds->len);
    for (guint i = 0; i < self->folds->len; i++) {
        const StsFold *fold = fold_at(self, (int)i);
        self->keys[i] = make_key(fold->kind, fold->ordinal,
                                 kinds[fold->scope != NULL ? fold->scope->module + 1 : 0]);
    }
}

StsFolds *sts_folds_new(StsRecording *recording) {
    StsFolds *self = g_atomic_rc_box_new(StsFolds);
    *self =
        (StsFolds){recording, sts_recording_get_n_steps(recording),
                   sts_recording_get_n_scopes(recording), g_array_new(FALSE, TRUE, sizeof(StsFold)),
                   .kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_array_set_size(self->folds, self->n_scopes);
    /* First, since the array may move, and scopes point to their parents. */
    if (sts_recording_get_n_modules(recording) > 0)
        add_setups(self);
    if (sts_recording_get_n_nodes(recording) > 0)
        add_clippings(self);
    add_scopes(self);
    open_folds(self);
    find_reaches(self);
    find_keys(self);
    return self;
}

static void folds_clear(gpointer data) {
    StsFolds *self = data;
    g_array_unref(self->folds);
    g_hash_table_unref(self->kinds);
    g_free(self->reaches);
    g_free(self->keys);
}

StsFolds *sts_folds_ref(StsFolds *self) { return g_atomic_rc_box_acquire(self); }

void sts_folds_unref(StsFolds *self) { g_atomic_rc_box_release_full(self, folds_clear); }

char *sts_folds_dup_module_name(const StsFolds *self, const StsFold *fold) {
    return dup_name(module_of(self, fold));
}

uint64_t sts_folds_find_key(const StsFolds *self, StsFoldKind kind, int ordinal,
                            const char *module_name) {
    guint module_kind = GPOINTER_TO_UINT(g_hash_table_lookup(self->kinds, module_name));
    return module_kind == 0 && *module_name != '\0' ? NO_KEY : make_key(kind, ordinal, module_kind);
}
