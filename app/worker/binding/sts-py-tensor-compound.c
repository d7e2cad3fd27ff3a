/* What a sparse or quantized Tensor tells of itself without an op. */
#include "app/worker/binding/sts-py-compound.h"

bool sts_py_need_dense(const StsTensor *tensor, const char *what, StsErrorCode code) {
    g_autoptr(GError) error = NULL;
    return sts_tensor_check_dense(tensor, what, code, &error) || sts_py_raise(error);
}

static bool has_form(PyObject *self, StsForm form) {
    const StsCompound *compound = sts_tensor_get_compound(sts_py_tensor_of(self));
    return compound != NULL && compound->encoding.form == form;
}

static PyObject *is_sparse(PyObject *self, void *unused) {
    return PyBool_FromLong(has_form(self, STS_FORM_COO));
}

static PyObject *is_sparse_csr(PyObject *self, void *unused) {
    return PyBool_FromLong(has_form(self, STS_FORM_CSR));
}

static PyObject *is_quantized(PyObject *self, void *unused) {
    return PyBool_FromLong(sts_tensor_is_quantized(sts_py_tensor_of(self)));
}

static PyObject *get_layout(PyObject *self, void *unused) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    return sts_tensor_is_sparse(tensor)
               ? sts_py_form_new(sts_tensor_get_compound(tensor)->encoding.form)
               : sts_py_strided_new();
}

static int count_dense_dims(const StsTensor *tensor) {
    return sts_tensor_is_sparse(tensor) ? sts_tensor_get_stored(tensor)->rank - 1 : tensor->rank;
}

static PyObject *dense_dim(PyObject *self, PyObject *unused) {
    return PyLong_FromLong(count_dense_dims(sts_py_tensor_of(self)));
}

static PyObject *sparse_dim(PyObject *self, PyObject *unused) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    return PyLong_FromLong(tensor->rank - count_dense_dims(tensor));
}

static PyObject *count_entries(PyObject *self, PyObject *unused) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    if (!sts_tensor_is_sparse(tensor))
        return sts_py_fail(PyExc_NotImplementedError,
                           _("%s() needs a sparse tensor; call to_sparse() on it first"), "_nnz");
    return PyLong_FromLongLong(sts_tensor_get_stored(tensor)->shape[0]);
}

static PyObject *is_coalesced(PyObject *self, PyObject *unused) {
    if (!has_form(self, STS_FORM_COO))
        return sts_py_fail(PyExc_RuntimeError,
                           _("only a tensor with the layout sparse_coo can be coalesced or not"));
    return PyBool_FromLong(sts_tensor_get_compound(sts_py_tensor_of(self))->encoding.is_coalesced);
}

/* Returns: (nullable) */
static const StsCompound *need_quantized(PyObject *self, const char *name) {
    if (sts_tensor_is_quantized(sts_py_tensor_of(self)))
        return sts_tensor_get_compound(sts_py_tensor_of(self));
    return sts_py_fail(PyExc_NotImplementedError,
                       _("%s() needs a quantized tensor; make one with quantize_per_tensor()"),
                       name);
}

/* Returns: (nullable) */
static const StsEncoding *need_scheme(PyObject *self, const char *name, bool per_tensor) {
    const StsCompound *compound = need_quantized(self, name);
    if (compound == NULL || (compound->encoding.axis == STS_PER_TENSOR) == per_tensor)
        return compound != NULL ? &compound->encoding : NULL;
    return sts_py_fail(PyExc_RuntimeError, "%s",
                       per_tensor ? _("this tensor has a scale for each channel; ask "
                                      "q_per_channel_scales() and q_per_channel_zero_points()")
                                  : _("this tensor has one scale for all its elements; ask "
                                      "q_scale() and q_zero_point()"));
}

static PyObject *q_scale(PyObject *self, PyObject *unused) {
    const StsEncoding *encoding = need_scheme(self, "q_scale", true);
    return encoding != NULL ? PyFloat_FromDouble(encoding->scale) : NULL;
}

static PyObject *q_zero_point(PyObject *self, PyObject *unused) {
    const StsEncoding *encoding = need_scheme(self, "q_zero_point", true);
    return encoding != NULL ? PyLong_FromLongLong(encoding->zero_point) : NULL;
}

static PyObject *q_per_channel_axis(PyObject *self, PyObject *unused) {
    const StsEncoding *encoding = need_scheme(self, "q_per_channel_axis", false);
    return encoding != NULL ? PyLong_FromLong(encoding->axis) : NULL;
}

static PyObject *qscheme(PyObject *self, PyObject *unused) {
    const StsCompound *compound = need_quantized(self, "qscheme");
    return compound != NULL ? sts_py_scheme_new(sts_compound_name_scheme(compound)) : NULL;
}

/* For the shells that save and copy: the parts, the stored one first; none for a dense tensor. */
static PyObject *get_parts(PyObject *self, PyObject *unused) {
    const StsCompound *compound = sts_tensor_get_compound(sts_py_tensor_of(self));
    const int count = compound != NULL ? sts_encoding_count_parts(&compound->encoding) : 0;
    g_autoptr(PyObject) parts = PyTuple_New(count);
    for (int i = 0; parts != NULL && i < count; i++) {
        g_autoptr(StsTensor) alias = sts_tensor_new_alias(compound->parts[i]);
        PyObject *part = sts_py_tensor_wrap(alias);
        if (part == NULL)
            return NULL;
        PyTuple_SET_ITEM(parts, i, part);
    }
    return g_steal_pointer(&parts);
}

PyMethodDef sts_py_tensor_compound_methods[] = {
    {"_nnz", count_entries, METH_NOARGS},
    {"sparse_dim", sparse_dim, METH_NOARGS},
    {"dense_dim", dense_dim, METH_NOARGS},
    {"is_coalesced", is_coalesced, METH_NOARGS},
    {"q_scale", q_scale, METH_NOARGS},
    {"q_zero_point", q_zero_point, METH_NOARGS},
    {"q_per_channel_axis", q_per_channel_axis, METH_NOARGS},
    {"qscheme", qscheme, METH_NOARGS},
    {"_parts", get_parts, METH_NOARGS},
    {NULL},
};

PyGetSetDef sts_py_tensor_compound_properties[] = {
    {"layout", get_layout},
    {"is_sparse", is_sparse},
    {"is_sparse_csr", is_sparse_csr},
    {"is_quantized", is_quantized},
    {NULL},
};
