/* A call of an op as the palette describes it, and the code that makes it. */
#pragma once

#include "app/core/edit/sts-edit.h"
#include "engine/ops/sts-op-table.h"
#include "engine/record/sts-parts.h"

/* The tensors that a new call can name. The first is the subject, from which the call starts. */
typedef struct StsScope StsScope;

/* @script must outlive it. @subject: -1 for an empty scope, in which only factories work. */
StsScope *sts_scope_new(const StsScript *script, int subject, GError **error);
void sts_scope_free(StsScope *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsScope, sts_scope_free)

int sts_scope_get_count(const StsScope *self);
const char *sts_scope_get_name(const StsScope *self, int position);
const StsTensorRecord *sts_scope_get_tensor(const StsScope *self, int position);
/* Returns: (transfer none) (nullable): NULL for a dense tensor. */
const StsPartsRecord *sts_scope_get_parts(const StsScope *self, int position);
/* Returns: the position of the tensor called @name, or -1. */
int sts_scope_find(const StsScope *self, const char *name);
/* Returns: (transfer full): a free name for a result. */
char *sts_scope_suggest_name(const StsScope *self);
gboolean sts_scope_check_name(const StsScope *self, const char *name, GError **error);
/* Adds the statement @code after the last of the tensors that it names. */
StsEdit *sts_scope_insert(const StsScope *self, const char *code, GError **error);

/* Owns its strings. */
typedef struct {
    const StsSchema *schema;
    /* Python for each parameter; a list without its brackets. NULL or "" leaves the default. */
    char *args[STS_MAX_PARAMS];
    char *name; /* of the result */
    bool is_in_place;
} StsCallSpec;

/* With arguments that are likely to work on the tensor at @position of @scope. */
StsCallSpec *sts_call_spec_new(const StsSchema *schema, const StsScope *scope, int position);
void sts_call_spec_free(StsCallSpec *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsCallSpec, sts_call_spec_free)

/* Whether the call has a NAME_ form, and whether it gives something to name. */
bool sts_call_spec_can_be_in_place(const StsCallSpec *self);
bool sts_call_spec_has_result(const StsCallSpec *self);

StsEdit *sts_edit_add_call(const StsScope *scope, const StsCallSpec *spec, GError **error);
