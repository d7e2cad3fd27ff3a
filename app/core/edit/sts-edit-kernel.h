/* The edit that starts a kernel of the script's own. */
#pragma once

#include "app/core/edit/sts-edit.h"

/* Adds a kernel that copies @tensor by its strides, an element per thread, and a launch of it in
 * blocks of @n_threads. Returns: (transfer full) (nullable) */
StsEdit *sts_edit_add_kernel(const StsScript *script, int tensor, int n_threads, GError **error);
