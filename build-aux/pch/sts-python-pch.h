#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <glib.h>
