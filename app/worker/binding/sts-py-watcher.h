/* Lets the export of a model see which numbers among a call's arguments are sizes that vary, before
 * they become plain ints. */
#pragma once

#include "app/worker/binding/sts-binding.h"

typedef struct {
    /* Returns: (transfer none) (nullable): the tensor that @object is or stands for. */
    StsTensor *(*get_tensor)(PyObject *object);
    void (*see_arguments)(PyObject *const *args, Py_ssize_t n_positional,
                          const char *const *keyword_names, Py_ssize_t n_keywords);
    void (*see_subscript)(PyObject *key);
} StsPyWatcher;

extern _Thread_local const StsPyWatcher *sts_py_watcher; /* (nullable) */

/* Returns: (transfer none) (nullable): the tensor that @object is, or stands for in an export. */
static inline StsTensor *sts_py_get_operand_tensor(PyObject *object) {
    return sts_py_watcher != NULL ? sts_py_watcher->get_tensor(object)
                                  : sts_binding_get_tensor(object);
}
