/* The older ways to make and name tensors: torch.Tensor(...), torch.FloatTensor and its kin,
 * x.new(...) and x.type(...). */
#include "app/worker/binding/sts-py-compound.h"
#include "app/worker/binding/sts-py-data.h"

static const char *const class_names[STS_N_DTYPES] = {
    [STS_BOOL] = "BoolTensor",
    [STS_UINT8] = "ByteTensor",
    [STS_INT8] = "CharTensor",
    [STS_INT16] = "ShortTensor",
    [STS_INT32] = "IntTensor",
    [STS_INT64] = "LongTensor",
    [STS_FLOAT16] = "HalfTensor",
    [STS_BFLOAT16] = "BFloat16Tensor",
    [STS_FLOAT32] = "FloatTensor",
    [STS_FLOAT64] = "DoubleTensor",
    [STS_COMPLEX64] = "ComplexFloatTensor",
    [STS_COMPLEX128] = "ComplexDoubleTensor",
};

static const char *const quantized_names[STS_N_FORMS] = {
    [STS_FORM_QINT8] = "QInt8Tensor",
    [STS_FORM_QUINT8] = "QUInt8Tensor",
    [STS_FORM_QINT32] = "QInt32Tensor",
    [STS_FORM_QUINT4X2] = "QUInt4x2Tensor",
};

static PyObject *classes[STS_N_DTYPES];

/* Calls the function @name with one argument, a dtype and a device. */
static PyObject *call_factory(const char *name, PyObject *argument, StsDtype dtype,
                              PyObject *device) {
    g_autoptr(PyObject) names = Py_BuildValue("ss", "dtype", "device");
    g_autoptr(PyObject) dtype_object = sts_py_dtype_new(dtype);
    if (names == NULL)
        return NULL;
    return sts_py_call_op(sts_op_table_lookup(name), false,
                          (PyObject *[]){argument, dtype_object, device}, 1, names);
}

static PyObject *construct_from_one(PyObject *data, StsDtype dtype, PyObject *device) {
    StsTensor *tensor = sts_binding_get_tensor(data);
    if (tensor != NULL && tensor->dtype != dtype)
        return sts_py_fail(PyExc_TypeError,
                           _("torch.%s takes a tensor only of its own dtype, not of %s; use to()"),
                           class_names[dtype], sts_dtype_name(tensor->dtype));
    if (tensor != NULL)
        return sts_py_tensor_new_like(sts_py_tensor_type, tensor, tensor->storage);
    if (sts_py_is_size(data) || (PyIndex_Check(data) && !PySequence_Check(data)))
        return call_factory("empty", data, dtype, device);
    if (!PySequence_Check(data))
        return sts_py_fail(PyExc_TypeError,
                           _("this constructor takes sizes or a sequence, not %s; torch.tensor "
                             "takes a single number"),
                           sts_py_type_name(data));
    return call_factory(sts_py_is_array(data) ? "as_tensor" : "tensor", data, dtype, device);
}

/* Ints are sizes, and a sequence is data. */
static PyObject *construct(PyObject *args, PyObject *kwargs, StsDtype dtype, StsDevice device) {
    static char *names[] = {"device", NULL};
    g_autoptr(PyObject) nothing = PyTuple_New(0);
    if (!PyArg_ParseTupleAndKeywords(nothing, kwargs, "|$O&:Tensor", names, sts_py_parse_device,
                                     &device))
        return NULL;
    g_autoptr(PyObject) device_object = sts_py_device_new(device);
    if (device_object == NULL)
        return NULL;
    if (PyTuple_GET_SIZE(args) == 1)
        return construct_from_one(PyTuple_GET_ITEM(args, 0), dtype, device_object);
    return call_factory(PyTuple_GET_SIZE(args) > 0 ? "empty" : "tensor", args, dtype,
                        device_object);
}

PyObject *sts_py_tensor_construct(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    const StsTensor *given =
        PyTuple_GET_SIZE(args) == 1 ? sts_binding_get_tensor(PyTuple_GET_ITEM(args, 0)) : NULL;
    g_autoptr(PyObject) plain =
        construct(args, kwargs, given != NULL ? given->dtype : sts_dtype_get_default(), STS_CPU);
    if (plain == NULL || type == sts_py_tensor_type)
        return g_steal_pointer(&plain);
    return sts_py_tensor_new_like(type, sts_py_tensor_of(plain), sts_py_tensor_of(plain)->storage);
}

static PyObject *tensor_new(PyObject *self, PyObject *args, PyObject *kwargs) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    return construct(args, kwargs, tensor->dtype, sts_tensor_get_device(tensor));
}

/* @object is a class such as torch.FloatTensor, or its full name. */
static bool find_class(PyObject *object, StsDtype *dtype) {
    for (*dtype = 0; *dtype < STS_N_DTYPES; (*dtype)++) {
        if (object == classes[*dtype])
            return true;
        g_autofree char *name = g_strconcat("torch.", class_names[*dtype], NULL);
        if (PyUnicode_Check(object) && PyUnicode_CompareWithASCIIString(object, name) == 0)
            return true;
    }
    return false;
}

static PyObject *describe_type(const StsTensor *tensor) {
    StsDeviceType device = sts_tensor_get_device(tensor).type;
    const char *kind = sts_tensor_is_sparse(tensor) ? "sparse." : "";
    const char *name = class_names[tensor->dtype];
    if (sts_tensor_is_quantized(tensor)) {
        kind = "quantized.";
        name = quantized_names[sts_tensor_get_compound(tensor)->encoding.form];
    }
    if (device == STS_DEVICE_CPU)
        return PyUnicode_FromFormat("torch.%s%s", kind, name);
    return PyUnicode_FromFormat("torch.%s.%s%s", sts_device_type_name(device), kind, name);
}

static PyObject *tensor_type(PyObject *self, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"dtype", "non_blocking", NULL};
    StsTensor *tensor = sts_py_tensor_of(self);
    PyObject *wanted = Py_None;
    int non_blocking = false;
    StsDtype dtype = sts_dtype_get_default();
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|Op:type", names, &wanted, &non_blocking))
        return NULL;
    if (wanted == Py_None)
        return describe_type(tensor);
    if (wanted == (PyObject *)sts_py_tensor_type || find_class(wanted, &dtype))
        return STS_PY_CALL("to", STS_TENSOR(tensor), STS_DEVICE(STS_CPU), STS_DTYPE(dtype));
    if (PyUnicode_Check(wanted))
        return sts_py_fail(PyExc_ValueError,
                           _("type() knows names such as 'torch.FloatTensor', but not this one"));
    if (!sts_py_parse_dtype(wanted, &dtype))
        return NULL;
    return STS_PY_CALL("to", STS_TENSOR(tensor), STS_DTYPE(dtype));
}

PyMethodDef sts_py_tensor_legacy_methods[] = {
    {"new", STS_PY_KEYWORDS(tensor_new)},
    {"type", STS_PY_KEYWORDS(tensor_type)},
    {NULL},
};

static PyObject *class_call(PyObject *self, PyObject *args, PyObject *kwargs) {
    StsDtype dtype;
    if (!find_class(self, &dtype))
        return sts_py_fail(PyExc_TypeError, _("subclass torch.Tensor, not a class for one dtype"));
    return construct(args, kwargs, dtype, STS_CPU);
}

static PyObject *class_instance_check(PyObject *self, PyObject *object) {
    const StsTensor *tensor = sts_binding_get_tensor(object);
    return PyBool_FromLong(tensor != NULL && classes[tensor->dtype] == self &&
                           sts_tensor_get_compound(tensor) == NULL &&
                           sts_tensor_get_device(tensor).type == STS_DEVICE_CPU);
}

/* Its instances are classes that have none of their own: calling one makes a plain Tensor. */
static PyTypeObject class_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "torch.tensortype",
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_call = class_call,
    .tp_methods = (PyMethodDef[]){{"__instancecheck__", class_instance_check, METH_O}, {NULL}},
};

bool sts_py_add_legacy_types(PyObject *torch) {
    class_type.tp_base = &PyType_Type;
    if (PyType_Ready(&class_type) != 0)
        return false;
    for (StsDtype dtype = 0; sts_dtype_kind(dtype) < STS_KIND_COMPLEX; dtype++) {
        classes[dtype] =
            PyObject_CallFunction((PyObject *)&class_type, "s(){sssN}", class_names[dtype],
                                  "__module__", "torch", "dtype", sts_py_dtype_new(dtype));
        if (PyModule_AddObjectRef(torch, class_names[dtype], classes[dtype]) != 0)
            return false;
    }
    return true;
}
