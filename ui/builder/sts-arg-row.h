/* The control for one argument of a call, chosen by the type of its parameter. */
#pragma once

#include <adwaita.h>

#include "app/core/edit/sts-call-spec.h"
#include "engine/explain/sts-lineage.h"

/* Everything here must outlive the rows that are made with it. */
typedef struct {
    StsCallSpec *spec; /* changed in place */
    const StsScope *scope;
    const StsTensorRecord *subject; /* (nullable): the tensor whose axes are offered */
    const StsAxis *axes;
    int n_gpus;
    void (*changed)(void *user_data);
    /* Another tensor of the scope was chosen as the first argument. The spec is unchanged. */
    void (*subject_chosen)(void *user_data, int position);
    void *user_data;
} StsArgContext;

/* Returns: (transfer floating) (nullable): NULL for a parameter that is not worth a row. */
GtkWidget *sts_arg_row_new(const StsArgContext *context, int param);
