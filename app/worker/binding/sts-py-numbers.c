/* A tensor from nested sequences of numbers. The first items give the shape; one walk finds the
 * dtype and another stores the values. Python code that runs meanwhile may change the sequences,
 * so each walk checks every length and holds every item it looks at. */
#include "app/worker/binding/sts-py-data.h"
#include "app/worker/binding/sts-py-watcher.h"

typedef struct {
    int rank;
    int64_t shape[STS_MAX_RANK];
    StsDtype dtype;
    bool is_inferring;
    bool has_dtype; /* while inferring: whether any item has been seen */
    char *next;     /* while storing; NULL where only shapes exist */
} Walk;

static bool is_nesting(PyObject *object) {
    return PyList_CheckExact(object) ||
           (PySequence_Check(object) && sts_binding_get_tensor(object) == NULL);
}

static bool measure(Walk *self, PyObject *data) {
    if (PyUnicode_Check(data) || PyBytes_Check(data))
        return sts_py_fail(PyExc_TypeError, _("a tensor holds numbers, and cannot be made from %s"),
                           sts_py_type_name(data));
    g_autoptr(PyObject) item = Py_NewRef(data);
    while (is_nesting(item)) {
        if (PyUnicode_Check(item))
            return sts_py_fail(PyExc_ValueError, _("a tensor holds numbers, not strings"));
        if (self->rank == STS_MAX_RANK)
            return sts_py_fail(PyExc_ValueError,
                               _("the data is nested deeper than %d levels, or contains itself"),
                               STS_MAX_RANK);
        Py_ssize_t length = PySequence_Size(item);
        self->shape[self->rank++] = length;
        if (length <= 0)
            return length == 0;
        Py_SETREF(item, PySequence_GetItem(item, 0));
        if (item == NULL)
            return false;
    }
    return true;
}

static bool note_dtype(Walk *self, StsDtype dtype) {
    self->dtype = self->has_dtype ? sts_dtype_promote(self->dtype, dtype) : dtype;
    self->has_dtype = true;
    return true;
}

static bool infer_item(Walk *self, PyObject *item) {
    StsDtype dtype;
    if (PyLong_Check(item))
        return note_dtype(self, PyBool_Check(item) ? STS_BOOL : STS_INT64);
    /* NumPy's float64 is a Python float too, but keeps its dtype. */
    if (!PyFloat_CheckExact(item) && (sts_py_is_numpy_scalar(item) || sts_py_is_array(item)))
        return sts_py_get_numpy_dtype(item, &dtype) && note_dtype(self, dtype);
    if (PyFloat_Check(item))
        return note_dtype(self, sts_dtype_get_default());
    if (PyComplex_Check(item))
        return note_dtype(self, sts_dtype_for_kind(STS_KIND_COMPLEX));
    StsTensor *tensor = sts_py_get_operand_tensor(item);
    if (tensor != NULL)
        return note_dtype(self, tensor->dtype);
    if (PySequence_Check(item))
        return sts_py_fail(PyExc_TypeError,
                           _("the data has a %s where its first items have a number; a tensor "
                             "needs the same depth everywhere"),
                           sts_py_type_name(item));
    return sts_py_fail(PyExc_RuntimeError, _("a tensor holds numbers, and cannot be made from %s"),
                       sts_py_type_name(item));
}

static bool read_integer(PyObject *item, StsDtype dtype, StsScalar *number) {
    int overflow = 0;
    *number = PyFloat_Check(item) ? sts_scalar_float(PyFloat_AS_DOUBLE(item))
                                  : sts_scalar_int(PyLong_AsLongLongAndOverflow(item, &overflow));
    if (overflow != 0)
        return sts_py_fail(PyExc_ValueError,
                           _("an int in the data does not fit in 64 bits; pass a floating dtype"));
    if (PyErr_Occurred())
        return false;
    return sts_scalar_fits(*number, dtype) ||
           sts_py_fail(PyExc_RuntimeError, _("%g does not fit in %s; pass a wider dtype"),
                       number->real, sts_dtype_name(dtype));
}

static bool read_number(PyObject *item, StsDtype dtype, StsScalar *number) {
    StsKind kind = sts_dtype_kind(dtype);
    if (kind == STS_KIND_INT)
        return read_integer(item, dtype, number);
    if (kind == STS_KIND_FLOAT) {
        *number = sts_scalar_float(PyFloat_AsDouble(item));
    } else {
        Py_complex parts = PyComplex_AsCComplex(item);
        *number = kind == STS_KIND_BOOL ? sts_scalar_bool(parts.real != 0 || parts.imag != 0)
                                        : sts_scalar_complex(parts.real, parts.imag);
    }
    return number->real != -1 && kind != STS_KIND_BOOL ? true : !PyErr_Occurred();
}

static bool store_item(Walk *self, PyObject *item) {
    const StsTensor *tensor = PyFloat_CheckExact(item) ? NULL : sts_py_get_operand_tensor(item);
    if (tensor != NULL && tensor->numel != 1)
        return sts_py_fail(sts_dtype_kind(self->dtype) <= STS_KIND_INT ? PyExc_TypeError
                                                                       : PyExc_ValueError,
                           _("a tensor inside the data must have one element, not the shape %s; "
                             "join tensors with torch.stack"),
                           sts_sizes_text(tensor->rank, tensor->shape).text);
    if (tensor != NULL && self->next == NULL)
        return true;
    StsScalar number;
    if (!read_number(item, self->dtype, &number))
        return false;
    if (self->next != NULL) {
        sts_scalar_store(number, self->dtype, self->next);
        self->next += sts_dtype_size(self->dtype);
    }
    return true;
}

/* Returns: the items of @row, which is expected at @dim, as a sequence that is quick to read. */
static PyObject *open_row(const Walk *self, PyObject *row, int dim) {
    if (!PySequence_Check(row))
        return sts_py_fail(PyExc_TypeError,
                           _("the data has a %s at dim %d, where its first item has a sequence; a "
                             "tensor needs the same depth everywhere"),
                           sts_py_type_name(row), dim);
    Py_ssize_t length = PySequence_Size(row);
    if (length < 0)
        return NULL;
    if (length != self->shape[dim])
        return sts_py_fail(PyExc_ValueError,
                           _("the data is ragged: at dim %d, one sequence has length %lld and "
                             "another %lld"),
                           dim, STS_LL(self->shape[dim]), STS_LL(length));
    if (sts_py_is_array(row) || sts_binding_get_tensor(row) != NULL)
        return PyObject_CallMethod(row, "tolist", NULL);
    return Py_NewRef(row);
}

static bool walk(Walk *self, PyObject *data, int dim) {
    if (dim == self->rank)
        return self->is_inferring ? infer_item(self, data) : store_item(self, data);
    if (self->is_inferring && !PyList_CheckExact(data) &&
        (sts_py_is_array(data) || sts_binding_get_tensor(data) != NULL))
        return infer_item(self, data);
    if (self->is_inferring && PyRange_Check(data) && self->shape[dim] > 0)
        return note_dtype(self, STS_INT64);
    g_autoptr(PyObject) row = open_row(self, data, dim);
    if (row == NULL || PyErr_CheckSignals() != 0)
        return false;
    for (Py_ssize_t i = 0; i < self->shape[dim]; i++) {
        g_autoptr(PyObject) item = PySequence_GetItem(row, i);
        if (item == NULL || !walk(self, item, dim + 1))
            return false;
    }
    return true;
}

static bool infer(Walk *self, PyObject *data) {
    self->dtype = sts_dtype_get_default();
    self->is_inferring = true;
    bool done = walk(self, data, 0);
    self->is_inferring = false;
    return done;
}

bool sts_py_infer_dtype(PyObject *data, StsDtype *dtype) {
    if (sts_py_is_array(data))
        return sts_py_get_numpy_dtype(data, dtype);
    Walk self = {0};
    if (!measure(&self, data) || !infer(&self, data))
        return false;
    *dtype = self.dtype;
    return true;
}

StsTensor *sts_py_read_numbers(PyObject *data, const StsDtype *dtype) {
    Walk self = {.dtype = dtype != NULL ? *dtype : STS_BOOL};
    if (!measure(&self, data))
        return NULL;
    g_autoptr(GError) error = NULL;
    if (!sts_shape_check(self.rank, self.shape, &error))
        return sts_py_raise(error);
    if (dtype == NULL && !infer(&self, data))
        return NULL;
    g_autoptr(StsTensor) tensor =
        sts_tensor_new(self.rank, self.shape, self.dtype, STS_CPU, &error);
    if (tensor == NULL)
        return sts_py_raise(error);
    self.next = sts_tensor_get_data(tensor);
    return walk(&self, data, 0) ? g_steal_pointer(&tensor) : NULL;
}
