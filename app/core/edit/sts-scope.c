/* The tensors that a new call can name. */
#include <glib/gi18n-lib.h>

#include "app/core/edit/sts-call-spec.h"
#include "app/core/edit/sts-place.h"

struct StsScope {
    const StsScript *script;
    GArray *places;
};

static const StsPlace *get_place(const StsScope *self, int position) {
    return &g_array_index(self->places, StsPlace, position);
}

static void clear_place(void *place) { sts_place_clear(place); }

/* Of all the tensors that share a name, only the first one offered is considered. */
static void offer(StsScope *self, int tensor, GHashTable *seen) {
    const char *name = sts_recording_get_tensor(self->script->recording, tensor)->name;
    if (name == NULL || !g_hash_table_add(seen, (char *)name) || sts_scope_find(self, name) >= 0)
        return;
    const StsPlace *subject = get_place(self, 0);
    StsPlace place = {0};
    if (sts_place_find(&place, self->script, tensor, NULL) && !place.needs_name &&
        (sts_place_reaches(&place, self->script, subject) ||
         sts_place_reaches(subject, self->script, &place)))
        g_array_append_val(self->places, place);
    else
        sts_place_clear(&place);
}

StsScope *sts_scope_new(const StsScript *script, int subject, GError **error) {
    g_autoptr(StsScope) self = g_new0(StsScope, 1);
    self->script = script;
    self->places = g_array_new(FALSE, TRUE, sizeof(StsPlace));
    g_array_set_clear_func(self->places, clear_place);
    if (subject < 0)
        return g_steal_pointer(&self);
    g_array_set_size(self->places, 1);
    if (!sts_place_find(&g_array_index(self->places, StsPlace, 0), script, subject, error))
        return NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = subject - 1; i >= 0; i--)
        offer(self, i, seen);
    for (int i = subject + 1; i < sts_recording_get_n_tensors(script->recording); i++)
        offer(self, i, seen);
    return g_steal_pointer(&self);
}

void sts_scope_free(StsScope *self) {
    g_array_unref(self->places);
    g_free(self);
}

int sts_scope_get_count(const StsScope *self) { return (int)self->places->len; }

const char *sts_scope_get_name(const StsScope *self, int position) {
    return get_place(self, position)->name;
}

const StsTensorRecord *sts_scope_get_tensor(const StsScope *self, int position) {
    return sts_recording_get_tensor(self->script->recording, get_place(self, position)->tensor);
}

const StsPartsRecord *sts_scope_get_parts(const StsScope *self, int position) {
    return sts_recording_get_parts(self->script->recording,
                                   sts_scope_get_tensor(self, position)->index);
}

int sts_scope_find(const StsScope *self, const char *name) {
    for (int i = 0; i < sts_scope_get_count(self); i++)
        if (g_strcmp0(sts_scope_get_name(self, i), name) == 0)
            return i;
    return -1;
}

char *sts_scope_suggest_name(const StsScope *self) {
    return sts_edit_suggest_name(self->script,
                                 self->places->len > 0 ? sts_scope_get_name(self, 0) : NULL);
}

gboolean sts_scope_check_name(const StsScope *self, const char *name, GError **error) {
    if (!sts_edit_check_name(self->script, name, error))
        return FALSE;
    if (sts_scope_find(self, name) >= 0)
        return sts_refuse(error, STS_EDIT_ERROR_INPUT, _("The input is going to be called “%s”."),
                          name);
    return TRUE;
}

static bool is_named_in(const StsPlace *place, const StsScript *code) {
    return sts_script_count_uses(code, (StsRange){0, code->n_tokens}, place->name) > 0;
}

static bool is_after(const StsScript *script, const StsPlace *a, const StsPlace *b) {
    if (script->lines[a->line].scope != script->lines[b->line].scope)
        return script->lines[a->line].scope >= 0;
    return a->line != b->line ? a->line > b->line : a->step > b->step;
}

StsEdit *sts_scope_insert(const StsScope *self, const char *code, GError **error) {
    g_autoptr(StsScript) statement = sts_script_new(code, NULL);
    const StsPlace *last = NULL;
    for (int i = 0; i < sts_scope_get_count(self); i++) {
        const StsPlace *place = get_place(self, i);
        if (is_named_in(place, statement) && (last == NULL || is_after(self->script, place, last)))
            last = place;
    }
    if (last == NULL)
        return sts_place_append(self->script, code, error);
    for (int i = 0; i < sts_scope_get_count(self); i++) {
        const StsPlace *place = get_place(self, i);
        if (is_named_in(place, statement) && !sts_place_reaches(place, self->script, last)) {
            sts_refuse(error, STS_EDIT_ERROR_UNSAFE,
                       _("“%s” means something else by the time “%s” is made."), place->name,
                       last->name);
            return NULL;
        }
    }
    return sts_place_insert(last, self->script, code);
}
