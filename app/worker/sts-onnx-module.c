#include "app/worker/binding/sts-py-tensor.h"

#include "app/worker/binding/sts-py-watcher.h"
#include "app/worker/sts-onnx-module.h"
#include "app/worker/sts-recorder-private.h"
#include "engine/export/sts-exporter.h"
#include "engine/formats/onnx/sts-onnx-file.h"

#define MODULE_NAME "_stridescope_onnx"
#define PARTS_PER_ITEM 3
#define MAX_WATCHED_ITEMS 256

/* Other threads go on as if nothing were being exported. */
static _Thread_local struct {
    StsExporter *export;
    PyObject *size_type; /* of the numbers that stand for sizes, which have a `tensor` */
    const char *module;
} state;

static StsExporterPlace locate(void) {
    StsExporterPlace place = {"?", 0, state.module, sts_recorder_count_steps()};
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    while (frame != NULL) {
        PyCodeObject *code = PyFrame_GetCode(frame);
        g_autoptr(PyObject) name = PyUnicode_AsEncodedString(code->co_filename, "utf-8", "replace");
        Py_DECREF(code);
        if (name != NULL && !g_str_has_prefix(PyBytes_AS_STRING(name), STS_BINDING_SHELL_PREFIX)) {
            place.path = g_intern_string(PyBytes_AS_STRING(name));
            place.line = PyFrame_GetLineNumber(frame);
            break;
        }
        Py_SETREF(frame, PyFrame_GetBack(frame));
    }
    Py_XDECREF(frame);
    return place;
}

static StsTensor *get_tensor(PyObject *object) {
    if (!Py_IS_TYPE(object, (PyTypeObject *)state.size_type))
        return sts_binding_get_tensor(object);
    g_autoptr(PyObject) inner = PyObject_GetAttrString(object, "tensor");
    return inner != NULL ? sts_binding_get_tensor(inner) : NULL;
}

static void see_number(PyObject *object, StsExporterNumber number) {
    number.tensor = get_tensor(object);
    if (number.tensor != NULL && number.tensor->numel == 1)
        sts_exporter_expect_number(state.export, &number);
}

static void see_arguments(PyObject *const *args, Py_ssize_t n_positional,
                          const char *const *keyword_names, Py_ssize_t n_keywords) {
    sts_exporter_forget_numbers(state.export);
    for (Py_ssize_t i = 0; i < n_positional + n_keywords; i++) {
        StsExporterNumber number = {i < n_positional ? (int)i : -1,
                                    i < n_positional ? NULL : keyword_names[i - n_positional], -1};
        see_number(args[i], number);
        if (!PyTuple_Check(args[i]) && !PyList_Check(args[i]))
            continue;
        for (number.item = 0;
             number.item < MIN(PySequence_Fast_GET_SIZE(args[i]), MAX_WATCHED_ITEMS); number.item++)
            see_number(PySequence_Fast_GET_ITEM(args[i], number.item), number);
    }
}

static void see_subscript(PyObject *key) {
    sts_exporter_forget_numbers(state.export);
    bool is_tuple = PyTuple_Check(key);
    for (int i = 0; i < (is_tuple ? MIN(PyTuple_GET_SIZE(key), MAX_WATCHED_ITEMS) : 1); i++) {
        PyObject *item = is_tuple ? PyTuple_GET_ITEM(key, i) : key;
        StsExporterNumber number = {1, NULL, i * PARTS_PER_ITEM};
        if (PySlice_Check(item)) {
            const PySliceObject *slice = (PySliceObject *)item;
            PyObject *parts[PARTS_PER_ITEM] = {slice->start, slice->stop, slice->step};
            for (int part = 0; part < PARTS_PER_ITEM; part++, number.item++)
                see_number(parts[part], number);
        } else if (sts_binding_get_tensor(item) == NULL) {
            see_number(item, number);
        }
    }
}

static PyObject *begin(PyObject *self, PyObject *args) {
    static const StsPyWatcher watcher = {get_tensor, see_arguments, see_subscript};
    int opset, keeps_weights, lists_weights, folds;
    PyObject *size_type;
    if (!PyArg_ParseTuple(args, "ipppO!", &opset, &keeps_weights, &lists_weights, &folds,
                          &PyType_Type, &size_type))
        return NULL;
    if (state.export != NULL)
        return sts_py_fail(PyExc_RuntimeError, _("a model cannot be exported within an export"));
    if (opset < STS_EXPORTER_FIRST_OPSET || opset > STS_EXPORTER_LAST_OPSET)
        return sts_py_fail(PyExc_ValueError, _("opset_version must be from %d to %d, not %d"),
                           STS_EXPORTER_FIRST_OPSET, STS_EXPORTER_LAST_OPSET, opset);
    state.export =
        sts_exporter_new(&(StsExporterOptions){opset, keeps_weights, lists_weights, folds, locate});
    state.size_type = Py_NewRef(size_type);
    state.module = NULL;
    sts_py_watcher = &watcher;
    Py_RETURN_NONE;
}

static PyObject *end(PyObject *self, PyObject *unused) {
    sts_py_watcher = NULL;
    g_clear_pointer(&state.export, sts_exporter_free);
    Py_CLEAR(state.size_type);
    Py_RETURN_NONE;
}

static PyObject *is_exporting(PyObject *self, PyObject *unused) {
    return PyBool_FromLong(state.export != NULL);
}

static PyObject *is_built_in(PyObject *self, PyObject *unused) {
    return PyBool_FromLong(sts_onnx_is_built_in());
}

/* Returns: (nullable): the tensor, if an export is going on in this thread. */
static StsTensor *get_exported(PyObject *object) {
    return state.export != NULL ? sts_binding_get_tensor(object) : NULL;
}

static PyObject *declare(PyObject *self, PyObject *args) {
    PyObject *object, *names = NULL;
    const char *role, *name, *axes[STS_MAX_RANK] = {0};
    if (!PyArg_ParseTuple(args, "sOs|O!", &role, &object, &name, &PyTuple_Type, &names))
        return NULL;
    StsTensor *tensor = get_exported(object);
    if (tensor == NULL)
        Py_RETURN_NONE;
    for (int dim = 0; names != NULL && dim < MIN(PyTuple_GET_SIZE(names), tensor->rank); dim++)
        if (!PyArg_Parse(PyTuple_GET_ITEM(names, dim), "z", &axes[dim]))
            return NULL;
    if (g_str_equal(role, "input"))
        sts_exporter_add_input(state.export, tensor, name, axes);
    else if (g_str_equal(role, "output"))
        sts_exporter_add_output(state.export, tensor, name, axes);
    else
        sts_exporter_name_weight(state.export, tensor, name);
    Py_RETURN_NONE;
}

static PyObject *set_module(PyObject *self, PyObject *path) {
    const char *text;
    if (!PyArg_Parse(path, "s", &text))
        return NULL;
    const char *outer = state.module != NULL ? state.module : "";
    state.module = g_intern_string(text);
    return PyUnicode_FromString(outer);
}

static PyObject *read_size(PyObject *self, PyObject *args) {
    PyObject *object;
    int dim;
    if (!PyArg_ParseTuple(args, "Oi", &object, &dim))
        return NULL;
    const StsTensor *tensor = get_exported(object);
    g_autoptr(StsTensor) size = tensor ? sts_exporter_read_size(state.export, tensor, dim) : NULL;
    return size != NULL ? sts_py_tensor_wrap(size) : Py_NewRef(Py_None);
}

static PyObject *varies(PyObject *self, PyObject *object) {
    const StsTensor *tensor = get_exported(object);
    return PyBool_FromLong(tensor != NULL && sts_exporter_varies(state.export, tensor));
}

static PyObject *is_argument(PyObject *self, PyObject *object) {
    const StsTensor *tensor = get_exported(object);
    return PyBool_FromLong(tensor != NULL && sts_exporter_expects(state.export, tensor));
}

static PyObject *quietly(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count < 1)
        Py_RETURN_NONE;
    sts_call_begin_quiet();
    PyObject *result = PyObject_Vectorcall(args[0], args + 1, count - 1, NULL);
    sts_call_end_quiet();
    return result;
}

static PyObject *warn(PyObject *self, PyObject *message) {
    const char *text;
    if (!PyArg_Parse(message, "s", &text))
        return NULL;
    if (state.export != NULL)
        sts_exporter_warn(state.export, "%s", text);
    Py_RETURN_NONE;
}

static PyObject *get_warnings(PyObject *self, PyObject *unused) {
    int count = 0;
    const StsExporterWarning *all =
        state.export ? sts_exporter_get_warnings(state.export, &count) : NULL;
    g_autoptr(PyObject) list = PyList_New(0);
    for (int i = 0; list != NULL && i < count; i++) {
        g_autoptr(PyObject) row =
            Py_BuildValue("ssi", all[i].message, all[i].place.path, all[i].place.line);
        if (row == NULL || PyList_Append(list, row) != 0)
            return NULL;
    }
    return g_steal_pointer(&list);
}

static PyObject *finish(PyObject *self, PyObject *is_verbose) {
    if (state.export == NULL)
        Py_RETURN_NONE;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = sts_exporter_finish(state.export, &error);
    if (bytes == NULL)
        return sts_py_raise(error);
    if (sts_recorder_get_writer() != NULL && sts_recorder_keeps_all())
        sts_exporter_record(state.export, sts_recorder_get_writer());
    g_autofree char *listing =
        is_verbose == Py_True ? sts_exporter_dup_listing(state.export) : NULL;
    return Py_BuildValue("y#s", g_bytes_get_data(bytes, NULL), (Py_ssize_t)g_bytes_get_size(bytes),
                         listing != NULL ? listing : "");
}

static PyObject *create_module(void) {
    static PyMethodDef functions[] = {
        {"is_built_in", is_built_in, METH_NOARGS},
        {"begin", begin, METH_VARARGS},
        {"end", end, METH_NOARGS},
        {"is_exporting", is_exporting, METH_NOARGS},
        {"declare", declare, METH_VARARGS},
        {"set_module", set_module, METH_O},
        {"read_size", read_size, METH_VARARGS},
        {"varies", varies, METH_O},
        {"is_argument", is_argument, METH_O},
        {"quietly", (PyCFunction)(void (*)(void))quietly, METH_FASTCALL},
        {"warn", warn, METH_O},
        {"get_warnings", get_warnings, METH_NOARGS},
        {"finish", finish, METH_O},
        {NULL},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = MODULE_NAME, .m_size = -1,
                                     .m_methods = functions};
    return PyModule_Create(&definition);
}

void sts_onnx_module_register(void) {
    if (PyImport_AppendInittab(MODULE_NAME, create_module) != 0)
        g_error("Python has no room for the module " MODULE_NAME);
}
