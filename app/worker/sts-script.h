/* Runs text as the main module, which may differ from the file that it is named after. */
#pragma once

#include "app/worker/sts-python.h"

/* Both strings must outlive the interpreter.
 * Returns: (transfer full) (nullable): the exception that ended the script. */
PyObject *sts_script_run(const char *path, const char *text);

/* Raises an error that the script ended too soon to be told by a GPU. Returns false if it did. */
bool sts_script_hear_gpus(void);

/* Whether @exception is sys.exit() with no complaint. */
bool sts_script_is_clean_exit(PyObject *exception);
/* Waits for the script's threads and calls its `atexit` functions, as Python does when it exits. */
void sts_script_wind_down(void);
/* Exits as Python would after @exception (nullable). */
G_NORETURN void sts_script_exit(PyObject *exception);
/* Returns: (transfer full) (nullable): the pending exception, which it clears. */
PyObject *sts_script_take_exception(void);
