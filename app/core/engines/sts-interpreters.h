/* Finds the Pythons that a script may be meant for, by looking at files: nothing is run. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

typedef struct {
    char *path;           /* of the program, with its links unresolved */
    char *name;           /* of its environment, in UTF-8 */
    char *python_version; /* (nullable): "3.11" */
    char *torch_version;  /* (nullable): NULL if PyTorch was not seen among its packages */
    bool exists;
} StsInterpreter;

/* Returns: (transfer full): never NULL. */
StsInterpreter *sts_interpreter_inspect(const char *path);
void sts_interpreter_free(StsInterpreter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsInterpreter, sts_interpreter_free)

/* Returns: (transfer full) (element-type StsInterpreter): those with PyTorch first, and otherwise
 * in this order: active environments, those beside @script or in a folder above it, conda's and
 * virtualenvwrapper's, and the Python in PATH. @script: (nullable) */
GPtrArray *sts_interpreters_find(const char *script);

/* The same two on another thread, for the window: a folder may be on a network that is down.
 * Finishing gives NULL only once @cancellable is cancelled. */
void sts_interpreter_inspect_async(const char *path, GCancellable *cancellable,
                                   GAsyncReadyCallback callback, gpointer data);
StsInterpreter *sts_interpreter_inspect_finish(GAsyncResult *result);
void sts_interpreters_find_async(const char *script, GCancellable *cancellable,
                                 GAsyncReadyCallback callback, gpointer data);
GPtrArray *sts_interpreters_find_finish(GAsyncResult *result);
