#include "engine/ops/sts-op-table.h"

#include "engine/ops/devices/sts-devices-ops.h"
#include "engine/ops/optim/sts-optim.h"
#include "engine/ops/sts-compound-call.h"
#include "engine/ops/sts-signature.h"

static GHashTable *by_name;
static GPtrArray *entries;

static void add_to_entry(const char *name, const StsSchema *schema, bool is_alias, bool in_place) {
    StsOpEntry *entry = g_hash_table_lookup(by_name, name);
    if (entry == NULL) {
        entry = g_new(StsOpEntry, 1);
        *entry = (StsOpEntry){.name = g_intern_string(name), .is_alias = true};
        g_hash_table_insert(by_name, (void *)entry->name, entry);
        g_ptr_array_add(entries, entry);
    }
    const StsSchema **schemas =
        g_realloc_n((void *)entry->schemas, (gsize)entry->n_schemas + 1, sizeof(void *));
    schemas[entry->n_schemas++] = schema;
    entry->schemas = schemas;
    bool is_property = schema->op->flags & STS_OP_PROPERTY;
    entry->is_alias &= is_alias;
    entry->is_in_place |= in_place;
    entry->is_function |= schema->is_function;
    entry->is_method |= schema->is_method && !is_property;
    entry->is_property |= is_property;
}

static void add_name(const char *name, const StsSchema *schema, bool is_alias) {
    add_to_entry(name, schema, is_alias, false);
    if (schema->op->flags & (STS_OP_IN_PLACE | STS_OP_IN_PLACE_LAYOUT)) {
        g_autofree char *in_place = g_strconcat(name, "_", NULL);
        add_to_entry(in_place, schema, is_alias, true);
    }
}

static void add_families(const StsOpFamily *const *families) {
    for (; *families != NULL; families++) {
        for (int row = 0; row < (*families)->n_ops; row++) {
            const StsOp *op = &(*families)->ops[row];
            const StsSchema *schema = sts_signature_parse(op, *families);
            add_name(schema->name, schema, false);
            g_auto(GStrv) aliases = g_strsplit(op->aliases != NULL ? op->aliases : "", " ", -1);
            for (char **alias = aliases; *alias != NULL; alias++)
                add_name(*alias, schema, true);
        }
    }
}

static void ensure_table(void) {
    static gsize built;
    if (g_once_init_enter(&built)) {
        by_name = g_hash_table_new(g_str_hash, g_str_equal);
        entries = g_ptr_array_new();
        add_families(sts_layout_families);
        add_families(sts_numeric_families);
        add_families(sts_linalg_families);
        add_families(sts_nn_families);
        add_families(sts_exchange_families);
        add_families(sts_optim_families);
        add_families(sts_compound_families);
        add_families(sts_devices_families);
        g_once_init_leave(&built, 1);
    }
}

const StsOpEntry *sts_op_table_lookup(const char *name) {
    ensure_table();
    return g_hash_table_lookup(by_name, name);
}

const StsOpEntry *const *sts_op_table_get_entries(int *n_entries) {
    ensure_table();
    *n_entries = (int)entries->len;
    return (const StsOpEntry *const *)entries->pdata;
}

int sts_schema_find_param(const StsSchema *self, const char *name) {
    for (int param = 0; param < self->n_params; param++) {
        if (*self->params[param].name == *name && g_str_equal(self->params[param].name, name))
            return param;
    }
    return -1;
}
