#include "app/worker/sts-python.h"

#include "app/worker/kernel/sts-kernel-module.h"
#include "app/worker/models/sts-models-module.h"
#include "app/worker/ranks/sts-ranks-module.h"
#include "app/worker/sts-onnx-module.h"
#include "app/worker/sts-profiler-module.h"

static void check(PyStatus status) {
    if (PyStatus_Exception(status))
        Py_ExitStatusException(status);
}

void sts_python_start(char *const *argv) {
    sts_binding_register();
    sts_profiler_module_register();
    sts_models_module_register();
    sts_kernel_module_register();
    sts_ranks_module_register();
    sts_onnx_module_register();
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.isolated = 1;
    config.parse_argv = 0;
    /* Python finds its library from this, and would otherwise search PATH. */
    check(PyConfig_SetBytesString(&config, &config.program_name, STS_PYTHON_PROGRAM));
    if (argv != NULL) {
        check(PyConfig_SetBytesArgv(&config, g_strv_length((char **)argv), argv));
        check(PyConfig_SetBytesString(&config, &config.run_filename, argv[0]));
    } else {
        /* What a run printed must be there even if it is killed. */
        config.buffered_stdio = 0;
        check(PyConfig_SetString(&config, &config.stdio_encoding, L"utf-8"));
    }
    check(Py_InitializeFromConfig(&config));
    PyConfig_Clear(&config);
}

static void insert_path(Py_ssize_t position, const char *folder) {
    STS_OWNED *entry = PyUnicode_DecodeFSDefault(folder);
    if (entry == NULL || PyList_Insert(PySys_GetObject("path"), position, entry) != 0)
        PyErr_Clear();
}

void sts_python_extend_path(const char *script, const char *const *import_paths) {
    for (int i = 0; import_paths != NULL && import_paths[i] != NULL; i++) {
        g_autofree char *folder = g_canonicalize_filename(import_paths[i], NULL);
        insert_path(i, folder);
    }
    if (script == NULL)
        return;
    char resolved[PATH_MAX];
    g_autofree char *folder = g_path_get_dirname(realpath(script, resolved) ? resolved : script);
    insert_path(0, folder);
}

PyObject *sts_python_get(PyObject *object, const char *attribute) {
    PyObject *value = object != NULL ? PyObject_GetAttrString(object, attribute) : NULL;
    if (value == NULL)
        PyErr_Clear();
    return value;
}

int sts_python_get_int(PyObject *object, const char *attribute) {
    STS_OWNED *value = sts_python_get(object, attribute);
    int overflow;
    long number = value && PyLong_Check(value) ? PyLong_AsLongAndOverflow(value, &overflow) : 0;
    return (int)CLAMP(number, G_MININT, G_MAXINT - 1);
}

char *sts_python_dup_text(PyObject *object) {
    STS_OWNED *text = object != NULL ? PyObject_Str(object) : NULL;
    STS_OWNED *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace") : NULL;
    PyErr_Clear();
    return bytes != NULL ? g_strdup(PyBytes_AS_STRING(bytes)) : NULL;
}

char *sts_python_dup_path(PyObject *object) {
    STS_OWNED *bytes = NULL;
    if (object != NULL && PyUnicode_FSConverter(object, &bytes))
        return g_strdup(PyBytes_AS_STRING(bytes));
    PyErr_Clear();
    return NULL;
}

PyObject *sts_python_find_module(const char *name) {
    return PyDict_GetItemString(PyImport_GetModuleDict(), name);
}

void sts_python_discard(PyObject *result) {
    if (result == NULL)
        PyErr_Clear();
    Py_XDECREF(result);
}

void sts_python_set_variable(const char *name, const char *text) {
    STS_OWNED *variables = sts_python_get(sts_python_find_module("os"), "environ");
    STS_OWNED *value = PyUnicode_DecodeFSDefault(text);
    if (variables == NULL || value == NULL || PyMapping_SetItemString(variables, name, value))
        PyErr_Clear();
}
