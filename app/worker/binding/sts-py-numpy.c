/* Memory shared with NumPy and other buffers. It goes through the buffer protocol alone, so any
 * version of NumPy will do, and NumPy is imported only to make an array. */
#include "app/worker/binding/sts-py-compound.h"
#include "app/worker/binding/sts-py-data.h"

typedef struct {
    const char *name;
    PyObject *type; /* NULL until the script has imported NumPy */
} NumpyClass;

static bool is_instance(PyObject *object, NumpyClass *class) {
    if (class->type == NULL) {
        PyObject *numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
        if (numpy == NULL || !PyModule_Check(numpy))
            return false;
        PyObject *type = PyDict_GetItemString(PyModule_GetDict(numpy), class->name);
        if (type == NULL || !PyType_Check(type))
            return false;
        class->type = Py_NewRef(type);
    }
    return PyObject_TypeCheck(object, (PyTypeObject *)class->type);
}

bool sts_py_is_array(PyObject *object) {
    static NumpyClass array = {"ndarray"};
    return is_instance(object, &array);
}

bool sts_py_is_numpy_scalar(PyObject *object) {
    static NumpyClass scalar = {"generic"};
    return is_instance(object, &scalar);
}

/* As NumPy's `dtype.str` spells them, after the byte order. */
static const char *const type_codes[STS_N_DTYPES] = {
    [STS_BOOL] = "b1",    [STS_UINT8] = "u1",     [STS_INT8] = "i1",        [STS_INT16] = "i2",
    [STS_INT32] = "i4",   [STS_INT64] = "i8",     [STS_FLOAT16] = "f2",     [STS_FLOAT32] = "f4",
    [STS_FLOAT64] = "f8", [STS_COMPLEX64] = "c8", [STS_COMPLEX128] = "c16",
};

typedef struct {
    char text[32]; /* such as "<f4" */
} TypeCode;

static bool read_type_code(PyObject *object, TypeCode *code) {
    g_autoptr(PyObject) dtype = PyObject_GetAttrString(object, "dtype");
    g_autoptr(PyObject) text = dtype != NULL ? PyObject_GetAttrString(dtype, "str") : NULL;
    const char *letters = text != NULL ? PyUnicode_AsUTF8(text) : NULL;
    *code = (TypeCode){0};
    if (letters != NULL)
        g_strlcpy(code->text, letters, sizeof code->text);
    return letters != NULL;
}

bool sts_py_get_numpy_dtype(PyObject *object, StsDtype *dtype) {
    TypeCode code;
    if (!read_type_code(object, &code))
        return false;
    if (code.text[0] == (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '>' : '<'))
        return sts_py_fail(PyExc_ValueError,
                           _("the array’s byte order is not this machine’s; convert it with "
                             "array.astype(array.dtype.newbyteorder('='))"));
    for (*dtype = 0; *dtype < STS_N_DTYPES; (*dtype)++)
        if (g_strcmp0(type_codes[*dtype], code.text + 1) == 0)
            return true;
    if (code.text[1] == 'u')
        return sts_py_fail(PyExc_TypeError,
                           _("Stridescope’s own torch lacks uint16, uint32 and uint64; convert "
                             "the array with astype('int64'), or use real PyTorch"));
    return sts_py_fail(PyExc_TypeError,
                       _("no tensor has NumPy’s dtype '%s'; convert the array to bools, integers, "
                         "floats or complex numbers with astype()"),
                       code.text);
}

static void release_buffer(void *data) {
    g_autofree Py_buffer *buffer = data;
    if (Py_IsInitialized()) /* a recording may keep a storage for longer than Python lasts */
        PyBuffer_Release(buffer);
}

typedef Py_buffer Buffer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffer, release_buffer)

static Buffer *open_buffer(PyObject *object, int flags) {
    g_autofree Buffer *buffer = g_new(Buffer, 1);
    return PyObject_GetBuffer(object, buffer, flags) == 0 ? g_steal_pointer(&buffer) : NULL;
}

/* @buffer: (transfer full) */
static StsTensor *tensor_on_buffer(Buffer *buffer, const StsLayout *layout, StsDtype dtype,
                                   bool can_share) {
    g_autoptr(Buffer) held = buffer;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsStorage) storage = NULL;
    int64_t n_bytes = sts_layout_extent(layout) * (int64_t)sts_dtype_size(dtype);
    if (can_share) {
        sts_py_tensor_expect_sharing();
        storage =
            sts_storage_new_borrowed(buffer->buf, n_bytes, release_buffer, g_steal_pointer(&held));
    } else {
        storage = sts_storage_new(STS_CPU, n_bytes, &error);
        if (storage != NULL && storage->data != NULL)
            memcpy(storage->data, buffer->buf, (size_t)n_bytes);
    }
    StsTensor *tensor =
        storage != NULL ? sts_tensor_new_on_storage(storage, layout, dtype, &error) : NULL;
    return tensor != NULL ? tensor : sts_py_raise(error);
}

/* The buffer protocol rewrites the strides that cannot matter, but PyTorch shows the array's. */
static int64_t read_byte_stride(PyObject *strides, const Buffer *buffer, int dim) {
    if ((buffer->shape[dim] > 1 && buffer->len > 0) || !PyTuple_Check(strides) ||
        PyTuple_GET_SIZE(strides) != buffer->ndim)
        return buffer->strides[dim];
    return PyLong_AsLongLong(PyTuple_GET_ITEM(strides, dim));
}

static bool read_layout(PyObject *array, const Buffer *buffer, StsDtype dtype, StsLayout *layout) {
    int64_t size = (int64_t)sts_dtype_size(dtype);
    g_autoptr(PyObject) strides = PyObject_GetAttrString(array, "strides");
    if (strides == NULL)
        return false;
    if (buffer->itemsize != size || buffer->ndim > STS_MAX_RANK)
        return sts_py_fail(PyExc_ValueError, _("the array’s memory does not match its dtype"));
    layout->rank = buffer->ndim;
    layout->offset = 0;
    for (int dim = 0; dim < buffer->ndim; dim++) {
        int64_t stride = read_byte_stride(strides, buffer, dim);
        if (stride < 0 || stride % size != 0)
            return sts_py_fail(PyExc_ValueError,
                               _("the array’s stride at dim %d is %lld in bytes, but a tensor’s "
                                 "must be a whole number of elements and not negative; pass "
                                 "array.copy()"),
                               dim, STS_LL(stride));
        layout->shape[dim] = buffer->shape[dim];
        layout->strides[dim] = stride / size;
    }
    int64_t extent = sts_layout_extent(layout);
    return (extent >= 0 && extent <= INT64_MAX / size) ||
           sts_py_fail(PyExc_ValueError, _("the array’s strides reach beyond any memory"));
}

/* Whether NumPy allocated the memory itself. If so it can be written whatever the array's flag
 * says, as PyTorch assumes; a file that is mapped for reading cannot. */
static bool is_owned_by_numpy(PyObject *array) {
    g_autoptr(PyObject) owner = Py_NewRef(array);
    for (int depth = 0; owner != NULL && depth < STS_MAX_RANK && sts_py_is_array(owner); depth++)
        Py_SETREF(owner, PyObject_GetAttrString(owner, "base"));
    PyErr_Clear();
    return owner == Py_None;
}

StsTensor *sts_py_share_array(PyObject *array) {
    if (!sts_py_is_array(array))
        return sts_py_fail(PyExc_TypeError,
                           _("a NumPy array is needed here, not %s; torch.tensor takes other data"),
                           sts_py_type_name(array));
    StsDtype dtype = STS_BOOL;
    StsLayout layout;
    if (!sts_py_get_numpy_dtype(array, &dtype))
        return NULL;
    g_autoptr(Buffer) buffer = open_buffer(array, PyBUF_STRIDES);
    if (buffer == NULL || !read_layout(array, buffer, dtype, &layout))
        return NULL;
    bool is_aligned = (uintptr_t)buffer->buf % sts_dtype_size(sts_dtype_to_real(dtype)) == 0;
    bool can_write = !buffer->readonly || is_owned_by_numpy(array);
    return tensor_on_buffer(g_steal_pointer(&buffer), &layout, dtype, is_aligned && can_write);
}

StsTensor *sts_py_read_array_as(PyObject *array, const StsDtype *dtype) {
    StsDtype found = STS_BOOL;
    if (sts_py_get_numpy_dtype(array, &found) && found == *dtype)
        return sts_py_share_array(array);
    PyErr_Clear();
    g_autoptr(PyObject) converted = PyObject_CallMethod(array, "astype", "s", type_codes[*dtype]);
    return converted != NULL ? sts_py_share_array(converted) : NULL;
}

StsTensor *sts_py_read_array_for(PyObject *array, const StsDtype *dtype) {
    TypeCode code;
    if (!read_type_code(array, &code))
        return NULL;
    if (dtype == NULL || code.text[0] == '|' || code.text[1] != 'u')
        return sts_py_share_array(array);
    return sts_py_read_array_as(array, &(StsDtype){STS_INT64});
}

StsTensor *sts_py_share_buffer(PyObject *object) {
    if (!PyObject_CheckBuffer(object))
        return sts_py_fail(PyExc_ValueError, _("a buffer such as bytearray is needed here, not %s"),
                           sts_py_type_name(object));
    Buffer *buffer = open_buffer(object, PyBUF_SIMPLE);
    if (buffer == NULL)
        return NULL;
    StsLayout layout;
    sts_layout_init(&layout, 1, (int64_t[]){buffer->len});
    return tensor_on_buffer(buffer, &layout, STS_UINT8, !buffer->readonly);
}

/* @tensor is on the CPU and has values. */
static PyObject *new_array(StsTensor *tensor) {
    int64_t strides[STS_MAX_RANK], size = (int64_t)sts_dtype_size(tensor->dtype);
    for (int dim = 0; dim < tensor->rank; dim++)
        if (__builtin_mul_overflow(tensor->strides[dim], size, &strides[dim]))
            strides[dim] = 0; /* only an axis that is never stepped along can have such a stride */
    g_autoptr(PyObject) numpy = PyImport_ImportModule("numpy");
    g_autoptr(PyObject) shape = numpy != NULL ? sts_py_ints_new(tensor->rank, tensor->shape) : NULL;
    if (shape == NULL)
        return NULL;
    if (tensor->numel == 0)
        return PyObject_CallMethod(numpy, "ndarray", "Os", shape, type_codes[tensor->dtype]);
    g_autoptr(PyObject) storage = sts_py_storage_new(tensor, false);
    if (storage == NULL)
        return NULL;
    return PyObject_CallMethod(numpy, "ndarray", "OsOLN", shape, type_codes[tensor->dtype], storage,
                               STS_LL(tensor->offset * size),
                               sts_py_ints_new(tensor->rank, strides));
}

static PyObject *to_array(StsTensor *tensor, bool force) {
    if (!sts_py_need_dense(tensor, "numpy", STS_ERROR_TYPE))
        return NULL;
    StsDevice device = sts_tensor_get_device(tensor);
    if (device.type != STS_DEVICE_CPU && !force)
        return sts_py_fail(PyExc_TypeError,
                           _("NumPy cannot reach a tensor on %s; call cpu() on it first"),
                           sts_device_name(device).text);
    if (tensor->requires_grad && sts_grad_get_enabled() && !force) {
        g_autoptr(GError) refusal = NULL;
        sts_fail_with_facts(
            &refusal, STS_ERROR_IN_GRAPH, (StsErrorFacts){.tensor_id = tensor->id},
            _("NumPy cannot track the gradient that this tensor requires; write detach().numpy()"));
        return sts_py_raise(refusal);
    }
    if (type_codes[tensor->dtype] == NULL)
        return sts_py_fail(PyExc_TypeError, _("NumPy has no %s; call float() on the tensor first"),
                           sts_dtype_name(tensor->dtype));
    if (device.type == STS_DEVICE_CPU && sts_tensor_has_values(tensor))
        return new_array(tensor);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsTensor) host = sts_tensor_read(tensor, "numpy", &error);
    return host != NULL ? new_array(host) : sts_py_raise(error);
}

static PyObject *tensor_numpy(PyObject *self, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"force", NULL};
    int force = false;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$p:numpy", names, &force))
        return NULL;
    return to_array(sts_py_tensor_of(self), force);
}

static PyObject *tensor_array(PyObject *self, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"dtype", "copy", NULL};
    PyObject *dtype = Py_None, *copy = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|OO:__array__", names, &dtype, &copy))
        return NULL;
    g_autoptr(PyObject) array = to_array(sts_py_tensor_of(self), false);
    if (array == NULL || (dtype == Py_None && copy != Py_True))
        return g_steal_pointer(&array);
    g_autoptr(PyObject) found = PyObject_GetAttrString(array, "dtype");
    if (found == NULL)
        return NULL;
    return PyObject_CallMethod(array, "astype", "OssOO", dtype != Py_None ? dtype : found, "K",
                               "unsafe", Py_True, copy == Py_True ? Py_True : Py_False);
}

/* Makes the result of a NumPy function on a tensor a tensor again. */
static PyObject *tensor_array_wrap(PyObject *self, PyObject *args) {
    PyObject *array, *context, *wants_scalar;
    if (!PyArg_ParseTuple(args, "O|OO:__array_wrap__", &array, &context, &wants_scalar))
        return NULL;
    g_autoptr(PyObject) result =
        sts_py_call_op(sts_op_table_lookup("from_numpy"), false, &array, 1, NULL);
    if (result == NULL || sts_py_tensor_of(result)->dtype != STS_BOOL)
        return g_steal_pointer(&result);
    return STS_PY_CALL("to", STS_TENSOR(sts_py_tensor_of(result)), STS_DTYPE(STS_UINT8));
}

PyMethodDef sts_py_tensor_numpy_methods[] = {
    {"numpy", STS_PY_KEYWORDS(tensor_numpy)},
    {"__array__", STS_PY_KEYWORDS(tensor_array)},
    {"__array_wrap__", tensor_array_wrap, METH_VARARGS},
    {NULL},
};
