/* What a Tensor tells of its shape, strides, dtype, device and memory. */
#include "app/worker/binding/sts-py-compound.h"

/* Defines a function that serves both as a getter and as a method without arguments. */
#define FACT(name, value)                                                                          \
    static PyObject *name(PyObject *self, void *unused) {                                          \
        const StsTensor *tensor = sts_py_tensor_of(self);                                          \
        return value;                                                                              \
    }
/* The same for a fact of memory: a quantized tensor has that of its integers, and a sparse one
 * none.
 */
#define MEMORY_FACT(name, python_name, code, value)                                                \
    static PyObject *name(PyObject *self, void *unused) {                                          \
        const StsTensor *tensor = sts_py_tensor_of(self);                                          \
        if (sts_tensor_is_sparse(tensor) && !sts_py_need_dense(tensor, python_name, code))         \
            return NULL;                                                                           \
        tensor = sts_tensor_get_stored(tensor);                                                    \
        return value;                                                                              \
    }
#define METHOD(function) (PyCFunction)(function), METH_NOARGS

static uint64_t count_bytes(const StsTensor *tensor, int64_t n_elements) {
    return (uint64_t)n_elements * sts_dtype_size(tensor->dtype);
}

static uint64_t first_address(const StsTensor *tensor) {
    uint64_t start = tensor->numel > 0 ? tensor->storage->address : 0;
    return start != 0 ? start + count_bytes(tensor, tensor->offset) : 0;
}

/* Sets @layout to what PyTorch reports: for a quantized tensor, that of its unpacked integers. */
static void get_apparent_layout(const StsTensor *tensor, StsLayout *layout) {
    if (!sts_tensor_is_quantized(tensor))
        sts_tensor_get_layout(tensor, layout);
    else if (sts_tensor_get_compound(tensor)->encoding.form == STS_FORM_QUINT4X2)
        sts_layout_init(layout, tensor->rank, tensor->shape);
    else
        sts_tensor_get_layout(sts_tensor_get_stored(tensor), layout);
}

static bool need_strides(const StsTensor *tensor, const char *what) {
    return !sts_tensor_is_sparse(tensor) ||
           sts_tensor_get_compound(tensor)->encoding.form == STS_FORM_COO ||
           sts_py_need_dense(tensor, what, STS_ERROR_INVALID);
}

FACT(get_shape, sts_py_size_new(tensor->rank, tensor->shape))
FACT(get_rank, PyLong_FromLong(tensor->rank))
FACT(get_numel, PyLong_FromLongLong(tensor->numel))
FACT(get_offset,
     PyLong_FromLongLong(sts_tensor_is_sparse(tensor) ? 0 : sts_tensor_get_stored(tensor)->offset))
FACT(get_dtype, sts_tensor_is_quantized(tensor)
                    ? sts_py_form_new(sts_tensor_get_compound(tensor)->encoding.form)
                    : sts_py_dtype_new(tensor->dtype))
FACT(get_device, sts_py_device_new(sts_tensor_get_device(tensor)))
FACT(get_device_index, PyLong_FromLong(sts_tensor_get_device(tensor).index))
FACT(get_item_size, PyLong_FromSize_t(sts_dtype_size(tensor->dtype)))
MEMORY_FACT(get_n_bytes, "nbytes", STS_ERROR_INVALID,
            PyLong_FromUnsignedLongLong(count_bytes(tensor, sts_py_tensor_of(self)->numel)))
MEMORY_FACT(get_address, "data_ptr", STS_ERROR_INVALID,
            PyLong_FromUnsignedLongLong(first_address(tensor)))
FACT(get_version, PyLong_FromUnsignedLongLong(sts_tensor_get_version(tensor)))
FACT(get_base, tensor->base != NULL ? sts_py_tensor_wrap(tensor->base) : Py_NewRef(Py_None))
FACT(is_view, PyBool_FromLong(tensor->base != NULL))
MEMORY_FACT(get_untyped_storage, "untyped_storage", STS_ERROR_NOT_IMPLEMENTED,
            sts_py_storage_new(tensor, false))
MEMORY_FACT(get_typed_storage, "storage", STS_ERROR_NOT_IMPLEMENTED,
            sts_py_storage_new(tensor, true))
FACT(is_floating_point, PyBool_FromLong(sts_dtype_kind(tensor->dtype) == STS_KIND_FLOAT))
FACT(is_complex, PyBool_FromLong(sts_dtype_kind(tensor->dtype) == STS_KIND_COMPLEX))
FACT(is_signed, PyBool_FromLong(sts_dtype_is_signed(tensor->dtype)))
FACT(is_cpu, PyBool_FromLong(sts_tensor_get_device(tensor).type == STS_DEVICE_CPU))
FACT(is_cuda, PyBool_FromLong(sts_tensor_get_device(tensor).type == STS_DEVICE_CUDA))
FACT(is_pinned, PyBool_FromLong(sts_tensor_get_stored(tensor)->storage->pinned))
FACT(is_meta, PyBool_FromLong(sts_tensor_get_device(tensor).type == STS_DEVICE_META))

/* For the kinds of tensor that do not exist here. */
static PyObject *never(PyObject *self, void *unused) { Py_RETURN_FALSE; }

/* size() and stride(): all of @values as @make_all presents them, or the one at `dim`. */
static PyObject *pick(const StsTensor *tensor, int64_t *const *values, PyObject *args,
                      PyObject *kwargs, PyObject *(*make_all)(int, const int64_t *)) {
    static char *names[] = {"dim", NULL};
    PyObject *argument = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O", names, &argument))
        return NULL;
    if (argument == Py_None)
        return make_all(tensor->rank, *values);
    int64_t given = PyLong_AsLongLong(argument);
    if (given == -1 && PyErr_Occurred())
        return NULL;
    g_autoptr(GError) error = NULL;
    int dim;
    if (tensor->rank == 0)
        sts_fail_with_facts(&error, STS_ERROR_DIM,
                            (StsErrorFacts){(int)CLAMP(given, INT_MIN, INT_MAX)},
                            _("a 0-d tensor has no dim %lld, nor any other"), STS_LL(given));
    else if (sts_wrap_dim(given, tensor->rank, &dim, &error))
        return PyLong_FromLongLong((*values)[dim]);
    return sts_py_raise(error);
}

static PyObject *size(PyObject *self, PyObject *args, PyObject *kwargs) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    return pick(tensor, &tensor->shape, args, kwargs, sts_py_size_new);
}

static PyObject *stride(PyObject *self, PyObject *args, PyObject *kwargs) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    if (sts_tensor_get_compound(tensor) == NULL)
        return pick(tensor, &tensor->strides, args, kwargs, sts_py_ints_new);
    StsLayout layout;
    get_apparent_layout(tensor, &layout);
    return need_strides(tensor, "stride")
               ? pick(tensor, &(int64_t *){layout.strides}, args, kwargs, sts_py_ints_new)
               : NULL;
}

static PyObject *is_contiguous(PyObject *self, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"memory_format", NULL};
    StsMemoryFormat format = STS_FORMAT_CONTIGUOUS;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$O&:is_contiguous", names, sts_py_parse_format,
                                     &format))
        return NULL;
    format = format == STS_FORMAT_PRESERVE ? STS_FORMAT_CONTIGUOUS : format;
    const StsTensor *tensor = sts_py_tensor_of(self);
    StsLayout layout;
    get_apparent_layout(tensor, &layout);
    if (!need_strides(tensor, "is_contiguous"))
        return NULL;
    return PyBool_FromLong(!sts_tensor_is_sparse(tensor) &&
                           sts_layout_is_contiguous(&layout, format));
}

/* The axes from outermost to innermost in memory. */
static PyObject *dim_order(PyObject *self, PyObject *unused) {
    const StsTensor *tensor = sts_py_tensor_of(self);
    if (!sts_py_need_dense(tensor, "dim_order", STS_ERROR_INVALID))
        return NULL;
    bool in_order = sts_tensor_is_contiguous(tensor, STS_FORMAT_CONTIGUOUS);
    int64_t order[STS_MAX_RANK];
    for (int dim = 0; dim < tensor->rank; dim++) {
        int place = dim;
        for (; !in_order && place > 0 && tensor->strides[order[place - 1]] < tensor->strides[dim];
             place--)
            order[place] = order[place - 1];
        order[place] = dim;
    }
    return sts_py_ints_new(tensor->rank, order);
}

static PyObject *is_same_size(PyObject *self, PyObject *args) {
    PyObject *other;
    if (!PyArg_ParseTuple(args, "O!:is_same_size", sts_py_tensor_type, &other))
        return NULL;
    return PyBool_FromLong(sts_tensor_same_shape(sts_py_tensor_of(self), sts_py_tensor_of(other)));
}

static PyObject *is_set_to(PyObject *self, PyObject *args) {
    PyObject *other;
    if (!PyArg_ParseTuple(args, "O!:is_set_to", sts_py_tensor_type, &other))
        return NULL;
    const StsTensor *a = sts_py_tensor_of(self), *b = sts_py_tensor_of(other);
    return PyBool_FromLong(a->storage == b->storage && a->offset == b->offset &&
                           sts_tensor_same_shape(a, b) &&
                           sts_shape_equal(a->rank, a->strides, b->rank, b->strides));
}

PyMethodDef sts_py_tensor_layout_methods[] = {
    {"size", STS_PY_KEYWORDS(size)},
    {"stride", STS_PY_KEYWORDS(stride)},
    {"is_contiguous", STS_PY_KEYWORDS(is_contiguous)},
    {"dim_order", dim_order, METH_NOARGS},
    {"is_same_size", is_same_size, METH_VARARGS},
    {"is_set_to", is_set_to, METH_VARARGS},
    {"dim", METHOD(get_rank)},
    {"ndimension", METHOD(get_rank)},
    {"numel", METHOD(get_numel)},
    {"nelement", METHOD(get_numel)},
    {"storage_offset", METHOD(get_offset)},
    {"element_size", METHOD(get_item_size)},
    {"data_ptr", METHOD(get_address)},
    {"get_device", METHOD(get_device_index)},
    {"untyped_storage", METHOD(get_untyped_storage)},
    {"storage", METHOD(get_typed_storage)},
    {"_is_view", METHOD(is_view)},
    {"is_floating_point", METHOD(is_floating_point)},
    {"is_complex", METHOD(is_complex)},
    {"is_signed", METHOD(is_signed)},
    {"is_pinned", METHOD(is_pinned)},
    {"is_shared", METHOD(never)},
    {NULL},
};

PyGetSetDef sts_py_tensor_layout_properties[] = {
    {"shape", get_shape},        {"ndim", get_rank},
    {"dtype", get_dtype},        {"device", get_device},
    {"itemsize", get_item_size}, {"nbytes", get_n_bytes},
    {"_base", get_base},         {"_version", get_version},
    {"is_cpu", is_cpu},          {"is_cuda", is_cuda},
    {"is_meta", is_meta},        {"is_nested", never},
    {"is_mps", never},           {NULL},
};
