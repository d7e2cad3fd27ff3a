/* torch.finfo and torch.iinfo. */
#include "app/worker/binding/sts-py-compound.h"

#include <float.h>

typedef struct {
    PyObject_HEAD
    StsDtype dtype;
} Limits;

typedef enum { RESOLUTION, LOWEST, HIGHEST, EPSILON, TINY, N_FLOAT_LIMITS } Limit;

static const double float_limits[STS_N_DTYPES][N_FLOAT_LIMITS] = {
    [STS_FLOAT16] = {1e-3, -0x1.ffcp15, 0x1.ffcp15, 0x1p-10, 0x1p-14},
    [STS_BFLOAT16] = {1e-2, -0x1.fep127, 0x1.fep127, 0x1p-7, FLT_MIN},
    [STS_FLOAT32] = {1e-6, -FLT_MAX, FLT_MAX, FLT_EPSILON, FLT_MIN},
    [STS_FLOAT64] = {1e-15, -DBL_MAX, DBL_MAX, DBL_EPSILON, DBL_MIN},
};

static const int64_t int_limits[STS_N_DTYPES][HIGHEST + 1] = {
    [STS_UINT8] = {[LOWEST] = 0, UINT8_MAX},
    [STS_INT8] = {[LOWEST] = INT8_MIN, INT8_MAX},
    [STS_INT16] = {[LOWEST] = INT16_MIN, INT16_MAX},
    [STS_INT32] = {[LOWEST] = INT32_MIN, INT32_MAX},
    [STS_INT64] = {[LOWEST] = INT64_MIN, INT64_MAX},
};

static StsDtype dtype_of(PyObject *self) { return ((Limits *)self)->dtype; }

static PyObject *limits_new(PyTypeObject *type, StsDtype dtype) {
    Limits *self = PyObject_New(Limits, type);
    if (self != NULL)
        self->dtype = sts_dtype_to_real(dtype);
    return (PyObject *)self;
}

static char *parameter_names[] = {"type", NULL};

static PyObject *finfo_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    StsDtype dtype = sts_dtype_get_default();
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&:finfo", parameter_names, sts_py_parse_dtype,
                                     &dtype))
        return NULL;
    if (sts_dtype_kind(dtype) < STS_KIND_FLOAT)
        return sts_py_fail(
            PyExc_TypeError,
            _("finfo describes floating dtypes, not torch.%s; iinfo describes integer ones"),
            sts_dtype_name(dtype));
    return limits_new(type, dtype);
}

/* A quantized dtype that fills its integers has their limits. */
static int parse_integer_dtype(PyObject *object, void *dtype) {
    StsValue value;
    StsForm form;
    if (!sts_py_constant_get_value(object, &value) || value.kind != STS_VALUE_FORM ||
        !sts_form_from_name(value.string, &form) || sts_form_is_sparse(form) ||
        form == STS_FORM_QUINT4X2)
        return sts_py_parse_dtype(object, dtype);
    *(StsDtype *)dtype = sts_form_get_dtype(form);
    return 1;
}

static PyObject *iinfo_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    StsDtype dtype;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O&:iinfo", parameter_names, parse_integer_dtype,
                                     &dtype))
        return NULL;
    if (sts_dtype_kind(dtype) != STS_KIND_INT)
        return sts_py_fail(
            PyExc_TypeError,
            _("iinfo describes integer dtypes, not torch.%s; finfo describes floating ones"),
            sts_dtype_name(dtype));
    return limits_new(type, dtype);
}

static PyObject *get_limit(PyObject *self, void *closure) {
    StsDtype dtype = dtype_of(self);
    Limit limit = *(const Limit *)closure;
    if (sts_dtype_kind(dtype) == STS_KIND_INT)
        return PyLong_FromLongLong(int_limits[dtype][limit]);
    return PyFloat_FromDouble(float_limits[dtype][limit]);
}

static PyObject *get_bits(PyObject *self, void *closure) {
    return PyLong_FromSize_t(CHAR_BIT * sts_dtype_size(dtype_of(self)));
}

static PyObject *get_dtype(PyObject *self, void *closure) {
    return PyUnicode_FromString(sts_dtype_name(dtype_of(self)));
}

static PyObject *finfo_repr(PyObject *self) {
    char texts[N_FLOAT_LIMITS][G_ASCII_DTOSTR_BUF_SIZE];
    for (Limit limit = 0; limit < N_FLOAT_LIMITS; limit++)
        g_ascii_formatd(texts[limit], sizeof texts[limit], "%g",
                        float_limits[dtype_of(self)][limit]);
    return PyUnicode_FromFormat(
        "finfo(resolution=%s, min=%s, max=%s, eps=%s, smallest_normal=%s, tiny=%s, dtype=%s)",
        texts[RESOLUTION], texts[LOWEST], texts[HIGHEST], texts[EPSILON], texts[TINY], texts[TINY],
        sts_dtype_name(dtype_of(self)));
}

static PyObject *iinfo_repr(PyObject *self) {
    char lowest[G_ASCII_DTOSTR_BUF_SIZE], highest[G_ASCII_DTOSTR_BUF_SIZE];
    const int64_t *limits = int_limits[dtype_of(self)];
    return PyUnicode_FromFormat(
        "iinfo(min=%s, max=%s, dtype=%s)",
        g_ascii_formatd(lowest, sizeof lowest, "%g", (double)limits[LOWEST]),
        g_ascii_formatd(highest, sizeof highest, "%g", (double)limits[HIGHEST]),
        sts_dtype_name(dtype_of(self)));
}

static PyObject *limits_compare(PyObject *self, PyObject *other, int comparison) {
    if (!Py_IS_TYPE(other, Py_TYPE(self)) || (comparison != Py_EQ && comparison != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    return PyBool_FromLong((dtype_of(self) == dtype_of(other)) == (comparison == Py_EQ));
}

#define LIMIT(name, limit)                                                                         \
    {                                                                                              \
        name, get_limit, .closure = &(Limit) { limit }                                             \
    }

static PyGetSetDef finfo_properties[] = {
    LIMIT("resolution", RESOLUTION),
    LIMIT("min", LOWEST),
    LIMIT("max", HIGHEST),
    LIMIT("eps", EPSILON),
    LIMIT("tiny", TINY),
    LIMIT("smallest_normal", TINY),
    {"bits", get_bits},
    {"dtype", get_dtype},
    {NULL},
};

static PyGetSetDef iinfo_properties[] = {
    LIMIT("min", LOWEST), LIMIT("max", HIGHEST), {"bits", get_bits}, {"dtype", get_dtype}, {NULL},
};

static PyTypeObject finfo_type = {
    STS_PY_TYPE("torch.finfo", Limits),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = finfo_new,
    .tp_repr = finfo_repr,
    .tp_richcompare = limits_compare,
    .tp_getset = finfo_properties,
};

static PyTypeObject iinfo_type = {
    STS_PY_TYPE("torch.iinfo", Limits),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = iinfo_new,
    .tp_repr = iinfo_repr,
    .tp_richcompare = limits_compare,
    .tp_getset = iinfo_properties,
};

bool sts_py_add_limits(PyObject *torch) {
    return PyModule_AddType(torch, &finfo_type) == 0 && PyModule_AddType(torch, &iinfo_type) == 0;
}
