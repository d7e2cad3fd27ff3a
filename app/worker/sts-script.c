#include "app/worker/sts-script.h"

#include "app/worker/binding/sts-py.h"
#include "app/worker/sts-devices.h"
#include "engine/record/sts-source.h"

static PyObject *script_name;
static const char *script_text;

/* Tracebacks, warnings and `inspect` would otherwise quote the file as it was last saved. */
static void lend_lines(PyObject *linecache) {
    STS_OWNED *cache = sts_python_get(linecache, "cache");
    STS_OWNED *lines = PyList_New(0);
    for (const char *line = script_text; lines != NULL && *line != '\0';) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        STS_OWNED *item = PyUnicode_DecodeUTF8(line, (Py_ssize_t)length, "replace");
        if (item != NULL)
            PyList_Append(lines, item);
        line += length;
    }
    /* With no time of change, the entry is never compared with the file. */
    STS_OWNED *entry =
        Py_BuildValue("nOOO", (Py_ssize_t)strlen(script_text), Py_None, lines, script_name);
    if (cache == NULL || entry == NULL || PyObject_SetItem(cache, script_name, entry) != 0)
        PyErr_Clear();
}

PyObject *sts_script_take_exception(void) {
    STS_OWNED *type = NULL;
    STS_OWNED *traceback = NULL;
    PyObject *exception = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (exception != NULL && traceback != NULL)
        PyException_SetTraceback(exception, traceback);
    return exception;
}

static PyObject *compile_as(PyObject *name) {
    PyCompilerFlags flags = {PyCF_IGNORE_COOKIE, PY_MINOR_VERSION};
    return Py_CompileStringObject(script_text, name, Py_file_input, &flags, -1);
}

/* The compiler takes the faulty line, and so the column, from the file of that name if there is
 * one. So the text is compiled again under a name that no file has. */
static PyObject *take_syntax_error(void) {
    if (!PyErr_ExceptionMatches(PyExc_SyntaxError))
        return sts_script_take_exception();
    STS_OWNED *first = sts_script_take_exception();
    STS_OWNED *no_name = PyUnicode_FromString("");
    STS_OWNED *code = no_name != NULL ? compile_as(no_name) : NULL;
    PyObject *exception = sts_script_take_exception();
    if (exception == NULL)
        return Py_NewRef(first);
    const char *line = sts_source_locate(script_text, sts_python_get_int(exception, "lineno"), 0);
    STS_OWNED *text = line != NULL
                          ? PyUnicode_DecodeUTF8(line, (Py_ssize_t)strcspn(line, "\n"), "replace")
                          : NULL;
    if (text != NULL)
        PyObject_SetAttrString(exception, "text", text);
    PyObject_SetAttrString(exception, "filename", script_name);
    PyErr_Clear();
    return exception;
}

PyObject *sts_script_run(const char *path, const char *text) {
    script_name = PyUnicode_DecodeFSDefault(path);
    script_text = text;
    PyObject *globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    if (PySequence_SetItem(PySys_GetObject("argv"), 0, script_name) != 0 ||
        PyDict_SetItemString(globals, "__file__", script_name) != 0 ||
        PyDict_SetItemString(globals, "__cached__", Py_None) != 0)
        return sts_script_take_exception();
    sts_python_when_imported("linecache", lend_lines);

    STS_OWNED *code = compile_as(script_name);
    if (code == NULL)
        return take_syntax_error();
    STS_OWNED *result = PyEval_EvalCode(code, globals, globals);
    if (result != NULL)
        sts_script_hear_gpus();
    return sts_script_take_exception();
}

bool sts_script_hear_gpus(void) {
    g_autoptr(GError) error = NULL;
    return sts_devices_conclude(&error) || sts_py_raise(error) != NULL;
}

bool sts_script_is_clean_exit(PyObject *exception) {
    if (!PyErr_GivenExceptionMatches(exception, PyExc_SystemExit))
        return false;
    STS_OWNED *code = sts_python_get(exception, "code");
    return code == NULL || code == Py_None || (PyLong_Check(code) && PyObject_Not(code) == 1);
}

static void call_if_imported(const char *name, const char *function) {
    PyObject *module = sts_python_find_module(name);
    if (module != NULL)
        sts_python_discard(PyObject_CallMethod(module, function, NULL));
}

void sts_script_wind_down(void) {
    call_if_imported("threading", "_shutdown");
    call_if_imported("atexit", "_run_exitfuncs");
}

void sts_script_exit(PyObject *exception) {
    if (exception != NULL) {
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
        PyErr_Print();
    }
    Py_Exit(exception != NULL ? EXIT_FAILURE : EXIT_SUCCESS);
}
