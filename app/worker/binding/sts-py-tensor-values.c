/* A Tensor's values as Python numbers and lists. */
#include "app/worker/binding/sts-py-compound.h"

PyObject *sts_py_number_new(StsScalar number) {
    switch (number.kind) {
    case STS_KIND_BOOL:
        return PyBool_FromLong(number.integer != 0);
    case STS_KIND_INT:
        return PyLong_FromLongLong(number.integer);
    case STS_KIND_FLOAT:
        return PyFloat_FromDouble(number.real);
    default:
        return PyComplex_FromDoubles(number.real, number.imag);
    }
}

/* A training loop reads its loss only to report it, so a shapes-only run goes on with NaN. That
 * is no size and no index, so a value on which a shape depends still stops the run. */
static bool stands_in_nan(PyObject *self) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    if (!sts_device_get_shapes_only() || tensor->numel != 1 ||
        sts_tensor_has_values(sts_tensor_get_stored(tensor)) || tensor->dtype == STS_BOOL ||
        sts_tensor_get_device(tensor).type == STS_DEVICE_META)
        return false;
    static bool is_announced;
    if (!is_announced)
        (void)fprintf(stderr, "stridescope: %s\n",
                      _("A Shapes only run has no values, so item() and float() give nan."));
    is_announced = true;
    return true;
}

static bool read_item(PyObject *self, StsScalar *number) {
    StsTensor *tensor = sts_py_tensor_of(self);
    if (sts_tensor_get_compound(tensor) != NULL && tensor->numel == 1) {
        sts_call_begin_quiet();
        g_autoptr(PyObject) dense = STS_PY_CALL(
            sts_tensor_is_sparse(tensor) ? "to_dense" : "dequantize", STS_TENSOR(tensor));
        sts_call_end_quiet();
        return dense != NULL && read_item(dense, number);
    }
    g_autoptr(GError) error = NULL;
    return sts_tensor_read_item(sts_py_tensor_of(self), number, &error) || sts_py_raise(error);
}

static PyObject *item(PyObject *self, PyObject *unused) {
    if (stands_in_nan(self))
        return PyFloat_FromDouble(NAN);
    StsScalar number;
    return read_item(self, &number) ? sts_py_number_new(number) : NULL;
}

/* For Python's conversions, which raise ValueError where item() raises RuntimeError. */
static bool read_single(PyObject *self, StsScalar *number) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    if (tensor->numel == 1)
        return read_item(self, number);
    sts_py_fail(PyExc_ValueError,
                _("only a tensor of one element can stand for a number, and this one has the "
                  "shape %s"),
                sts_sizes_text(tensor->rank, tensor->shape).text);
    return false;
}

static bool read_real(PyObject *self, StsScalar *number) {
    return read_single(self, number) &&
           (number->imag == 0 ||
            sts_py_fail(PyExc_RuntimeError, _("this number has an imaginary part; take real or "
                                              "abs() first")));
}

static PyObject *to_float(PyObject *self) {
    if (stands_in_nan(self))
        return PyFloat_FromDouble(NAN);
    StsScalar number;
    return read_real(self, &number) ? PyFloat_FromDouble(number.real) : NULL;
}

static PyObject *to_int(PyObject *self) {
    StsScalar number;
    if (!read_real(self, &number))
        return NULL;
    return number.kind <= STS_KIND_INT ? PyLong_FromLongLong(number.integer)
                                       : PyLong_FromDouble(number.real);
}

static PyObject *to_complex(PyObject *self, PyObject *unused) {
    StsScalar number;
    return read_single(self, &number) ? PyComplex_FromDoubles(number.real, number.imag) : NULL;
}

static PyObject *to_index(PyObject *self) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    if (tensor->numel == 1 && sts_dtype_kind(tensor->dtype) <= STS_KIND_INT &&
        !sts_tensor_is_quantized(tensor))
        return to_int(self);
    return sts_py_fail(PyExc_TypeError,
                       _("only a tensor of one integer can stand for an int, and this one is %s of "
                         "shape %s"),
                       sts_dtype_name(tensor->dtype),
                       sts_sizes_text(tensor->rank, tensor->shape).text);
}

static int to_bool(PyObject *self) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    StsScalar number;
    if (tensor->numel == 1)
        return read_item(self, &number) ? number.real != 0 || number.imag != 0 : -1;
    sts_py_fail(PyExc_RuntimeError,
                _("a tensor of shape %s is neither true nor false; ask any() or all()"),
                sts_sizes_text(tensor->rank, tensor->shape).text);
    return -1;
}

static PyObject *is_nonzero(PyObject *self, PyObject *unused) {
    int truth = to_bool(self);
    return truth < 0 ? NULL : PyBool_FromLong(truth);
}

/* @position counts the elements of the contiguous @host that are done. */
static PyObject *to_nested_list(const StsTensor *host, int dim, int64_t *position) {
    if (dim == host->rank) {
        const char *first = sts_tensor_get_data(host);
        int64_t size = (int64_t)sts_dtype_size(host->dtype);
        return sts_py_number_new(sts_scalar_load(host->dtype, first + (*position)++ * size));
    }
    g_autoptr(PyObject) list = PyList_New(host->shape[dim]);
    for (Py_ssize_t i = 0; list != NULL && i < PyList_GET_SIZE(list); i++) {
        PyObject *entry = to_nested_list(host, dim + 1, position);
        if (entry == NULL)
            return NULL;
        PyList_SET_ITEM(list, i, entry);
    }
    return g_steal_pointer(&list);
}

static PyObject *to_list(PyObject *self, PyObject *unused) {
    StsTensor *tensor = sts_py_tensor_of(self);
    if (!sts_py_need_dense(tensor, "tolist", STS_ERROR_INVALID))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsTensor) host = sts_tensor_read(tensor, "tolist", &error);
    if (host == NULL && sts_tensor_get_device(tensor).type == STS_DEVICE_META)
        return sts_py_fail(PyExc_NotImplementedError, "%s", error->message);
    if (host == NULL)
        return sts_py_raise(error);
    /* A finaliser that the collector ran could reshape the tensor under us. */
    int was_collecting = PyGC_Disable();
    PyObject *list = to_nested_list(host, 0, &(int64_t){0});
    if (was_collecting)
        PyGC_Enable();
    return list;
}

static PyObject *format(PyObject *self, PyObject *args) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    PyObject *specification;
    if (!PyArg_ParseTuple(args, "U:__format__", &specification))
        return NULL;
    if (tensor->rank == 0 && sts_tensor_has_values(sts_tensor_get_stored(tensor))) {
        g_autoptr(PyObject) number = item(self, NULL);
        return number != NULL ? PyObject_Format(number, specification) : NULL;
    }
    /* A shapes-only run goes on past the line that prints its loss. */
    if (PyUnicode_GET_LENGTH(specification) == 0 ||
        (tensor->rank == 0 && sts_device_get_shapes_only()))
        return PyObject_Str(self);
    return sts_py_fail(PyExc_TypeError,
                       _("only a 0-d tensor with a value takes a number format, and this one has "
                         "the shape %s; format its item()"),
                       sts_sizes_text(tensor->rank, tensor->shape).text);
}

PyMethodDef sts_py_tensor_value_methods[] = {
    {"item", item, METH_NOARGS},
    {"tolist", to_list, METH_NOARGS},
    {"is_nonzero", is_nonzero, METH_NOARGS},
    {"__complex__", to_complex, METH_NOARGS},
    {"__format__", format, METH_VARARGS},
    {NULL},
};

const PyType_Slot sts_py_tensor_value_slots[] = {
    {Py_nb_float, to_float},
    {Py_nb_int, to_int},
    {Py_nb_index, to_index},
    {Py_nb_bool, to_bool},
    {0},
};
