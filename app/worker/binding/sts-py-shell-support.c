/* What the shells need from C that is not an op, and the pickling of tensors. */
#include "app/worker/binding/sts-py-compound.h"

#include "engine/tensor/device/sts-gpus.h"

static PyObject *is_shapes_only(PyObject *torch, PyObject *unused) {
    return PyBool_FromLong(sts_device_get_shapes_only());
}

static PyObject *gpu_replaces_cpu(PyObject *torch, PyObject *unused) {
    return PyBool_FromLong(sts_gpus_get_role() == STS_GPUS_DEFAULT);
}

static PyObject *call_quietly(PyObject *torch, PyObject *function) {
    sts_call_begin_quiet();
    PyObject *result = PyObject_CallNoArgs(function);
    sts_call_end_quiet();
    return result;
}

/* Returns: all the bytes of the tensor's storage, or their number where it has no values. */
static PyObject *read_storage(const StsTensor *tensor) {
    g_autoptr(StsTensor) bytes = sts_py_storage_flatten(tensor->storage, STS_UINT8);
    if (bytes == NULL)
        return NULL;
    if (bytes->numel == 0 || !sts_tensor_has_values(bytes))
        return PyLong_FromLongLong(bytes->numel);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsTensor) host = sts_tensor_read(bytes, "pickle", &error);
    return host != NULL ? PyBytes_FromStringAndSize(sts_tensor_get_data(host), host->numel)
                        : sts_py_raise(error);
}

static PyObject *reduce_tensor(PyObject *self, PyObject *unused) {
    g_autoptr(PyObject) shell = PyImport_ImportModule("torch._pickling");
    if (shell != NULL && sts_tensor_get_compound(sts_py_tensor_of(self)) != NULL)
        return PyObject_CallMethod(shell, "take_parts", "O", self);
    g_autoptr(PyObject) storage = shell != NULL ? read_storage(sts_py_tensor_of(self)) : NULL;
    return storage != NULL ? PyObject_CallMethod(shell, "take_apart", "OO", self, storage) : NULL;
}

bool sts_py_add_shell_support(PyObject *torch) {
    static PyMethodDef functions[] = {
        {"_is_shapes_only", is_shapes_only, METH_NOARGS},
        {"_gpu_replaces_cpu", gpu_replaces_cpu, METH_NOARGS},
        {"_quietly", call_quietly, METH_O},
        {NULL},
    };
    static PyMethodDef reduce = {"__reduce__", reduce_tensor, METH_NOARGS};
    g_autoptr(PyObject) method = PyDescr_NewMethod(sts_py_tensor_type, &reduce);
    return method != NULL && PyModule_AddFunctions(torch, functions) == 0 &&
           PyObject_SetAttrString((PyObject *)sts_py_tensor_type, reduce.ml_name, method) == 0;
}
