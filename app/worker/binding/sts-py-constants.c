/* torch.dtype, torch.memory_format, torch.layout and torch.qscheme, whose only instances are named
 * constants. */
#include "app/worker/binding/sts-py-compound.h"

#include <math.h>

typedef struct {
    PyObject_HEAD
    const char *name;
    StsValue value;
} Constant;

static Constant dtypes[STS_N_DTYPES], formats[STS_N_FORMATS], strided, forms[STS_N_FORMS];

static const char *const scheme_names[] = {"per_tensor_affine", "per_channel_affine",
                                           "per_tensor_symmetric", "per_channel_symmetric",
                                           "per_channel_affine_float_qparams"};
static Constant schemes[G_N_ELEMENTS(scheme_names)];

static PyObject *constant_repr(PyObject *self) {
    return PyUnicode_FromFormat("torch.%s", ((Constant *)self)->name);
}

/* A bare name tells copy and pickle that this is a global of the module. */
static PyObject *constant_reduce(PyObject *self, PyObject *unused) {
    return PyUnicode_FromString(((Constant *)self)->name);
}

/* That of its integers, for a quantized dtype. */
static StsDtype dtype_of(PyObject *self) {
    const Constant *constant = (Constant *)self;
    return constant->value.kind == STS_VALUE_FORM ? sts_form_get_dtype((StsForm)(constant - forms))
                                                  : constant->value.dtype;
}

static PyObject *dtype_is_floating_point(PyObject *self, void *closure) {
    return PyBool_FromLong(sts_dtype_kind(dtype_of(self)) == STS_KIND_FLOAT);
}

static PyObject *dtype_is_complex(PyObject *self, void *closure) {
    return PyBool_FromLong(sts_dtype_kind(dtype_of(self)) == STS_KIND_COMPLEX);
}

static PyObject *dtype_is_signed(PyObject *self, void *closure) {
    return PyBool_FromLong(sts_dtype_is_signed(dtype_of(self)));
}

static PyObject *dtype_itemsize(PyObject *self, void *closure) {
    return PyLong_FromSize_t(sts_dtype_size(dtype_of(self)));
}

static PyObject *dtype_to_real(PyObject *self, PyObject *unused) {
    return sts_py_dtype_new(sts_dtype_to_real(dtype_of(self)));
}

static PyObject *dtype_to_complex(PyObject *self, PyObject *unused) {
    if (sts_dtype_kind(dtype_of(self)) < STS_KIND_FLOAT)
        return sts_py_fail(PyExc_RuntimeError, _("torch.%s has no complex form"),
                           sts_dtype_name(dtype_of(self)));
    return sts_py_dtype_new(sts_dtype_to_complex(dtype_of(self)));
}

static PyMethodDef constant_methods[] = {{"__reduce__", constant_reduce, METH_NOARGS}, {NULL}};

static PyMethodDef dtype_methods[] = {
    {"__reduce__", constant_reduce, METH_NOARGS},
    {"to_real", dtype_to_real, METH_NOARGS},
    {"to_complex", dtype_to_complex, METH_NOARGS},
    {NULL},
};

static PyGetSetDef dtype_properties[] = {
    {"is_floating_point", dtype_is_floating_point},
    {"is_complex", dtype_is_complex},
    {"is_signed", dtype_is_signed},
    {"itemsize", dtype_itemsize},
    {NULL},
};

#define CONSTANT_TYPE(name)                                                                        \
    STS_PY_TYPE(name, Constant), .tp_flags = Py_TPFLAGS_DEFAULT, .tp_repr = constant_repr

static PyTypeObject dtype_type = {CONSTANT_TYPE("torch.dtype"), .tp_methods = dtype_methods,
                                  .tp_getset = dtype_properties};
static PyTypeObject format_type = {CONSTANT_TYPE("torch.memory_format"),
                                   .tp_methods = constant_methods};
static PyTypeObject layout_type = {CONSTANT_TYPE("torch.layout"), .tp_methods = constant_methods};

static PyTypeObject scheme_type = {CONSTANT_TYPE("torch.qscheme"), .tp_methods = constant_methods};

PyObject *sts_py_form_new(StsForm form) { return Py_NewRef(&forms[form]); }

PyObject *sts_py_scheme_new(const char *name) {
    const Constant *scheme = schemes;
    while (!g_str_equal(scheme->name, name))
        scheme++;
    return Py_NewRef(scheme);
}

PyObject *sts_py_dtype_new(StsDtype dtype) { return Py_NewRef(&dtypes[dtype]); }

PyObject *sts_py_strided_new(void) { return Py_NewRef(&strided); }

bool sts_py_constant_get_value(PyObject *object, StsValue *value) {
    const PyTypeObject *type = Py_TYPE(object);
    if (type == &dtype_type || type == &format_type || type == &layout_type)
        *value = ((Constant *)object)->value;
    else if (object == (PyObject *)&PyBool_Type)
        *value = STS_DTYPE(STS_BOOL);
    else if (object == (PyObject *)&PyLong_Type)
        *value = STS_DTYPE(STS_INT64);
    else if (object == (PyObject *)&PyFloat_Type)
        *value = STS_DTYPE(STS_FLOAT64);
    else if (object == (PyObject *)&PyComplex_Type)
        *value = STS_DTYPE(STS_COMPLEX128);
    else
        return false;
    return true;
}

int sts_py_parse_dtype(PyObject *object, void *dtype) {
    StsValue value;
    if (!sts_py_constant_get_value(object, &value) || value.kind != STS_VALUE_DTYPE) {
        sts_py_fail(PyExc_TypeError, _("a dtype such as torch.float32 is needed here, not %s"),
                    sts_py_type_name(object));
        return 0;
    }
    *(StsDtype *)dtype = value.dtype;
    return 1;
}

int sts_py_parse_format(PyObject *object, void *format) {
    if (!Py_IS_TYPE(object, &format_type)) {
        sts_py_fail(PyExc_TypeError,
                    _("a memory format such as torch.channels_last is needed here, not %s"),
                    sts_py_type_name(object));
        return 0;
    }
    *(StsMemoryFormat *)format = ((Constant *)object)->value.format;
    return 1;
}

static bool add_constant(PyObject *torch, Constant *self, PyTypeObject *type, const char *name,
                         StsValue value) {
    /* The reference made here is never given up, so the static memory is never freed. */
    PyObject_Init((PyObject *)self, type);
    self->name = name;
    self->value = value;
    return PyModule_AddObjectRef(torch, name, (PyObject *)self) == 0;
}

static bool add_dtypes(PyObject *torch) {
    static const char *const short_names[STS_N_DTYPES] = {
        [STS_INT16] = "short",      [STS_INT32] = "int",         [STS_INT64] = "long",
        [STS_FLOAT16] = "half",     [STS_FLOAT32] = "float",     [STS_FLOAT64] = "double",
        [STS_COMPLEX64] = "cfloat", [STS_COMPLEX128] = "cdouble"};
    for (StsDtype dtype = 0; dtype < STS_N_DTYPES; dtype++) {
        Constant *self = &dtypes[dtype];
        if (!add_constant(torch, self, &dtype_type, sts_dtype_name(dtype), STS_DTYPE(dtype)))
            return false;
        if (short_names[dtype] != NULL &&
            PyModule_AddObjectRef(torch, short_names[dtype], (PyObject *)self) != 0)
            return false;
    }
    return true;
}

static bool add_forms(PyObject *torch) {
    bool added = PyModule_AddType(torch, &scheme_type) == 0;
    for (StsForm form = 0; added && form < STS_N_FORMS; form++)
        added =
            add_constant(torch, &forms[form], sts_form_is_sparse(form) ? &layout_type : &dtype_type,
                         sts_form_name(form), STS_FORM(sts_form_name(form)));
    for (size_t i = 0; added && i < G_N_ELEMENTS(schemes); i++)
        added = add_constant(torch, &schemes[i], &scheme_type, scheme_names[i], STS_NONE);
    return added;
}

static bool add_number(PyObject *torch, const char *name, double value) {
    g_autoptr(PyObject) number = PyFloat_FromDouble(value);
    return PyModule_AddObjectRef(torch, name, number) == 0;
}

bool sts_py_add_constants(PyObject *torch) {
    if (PyModule_AddType(torch, &dtype_type) != 0 || PyModule_AddType(torch, &format_type) != 0 ||
        PyModule_AddType(torch, &layout_type) != 0 || !add_dtypes(torch) || !add_forms(torch))
        return false;
    for (StsMemoryFormat format = 0; format < STS_N_FORMATS; format++)
        if (!add_constant(torch, &formats[format], &format_type, sts_memory_format_name(format),
                          STS_FORMAT(format)))
            return false;
    return add_constant(torch, &strided, &layout_type, "strided", (StsValue){STS_VALUE_STRIDED}) &&
           add_number(torch, "pi", G_PI) && add_number(torch, "e", G_E) &&
           add_number(torch, "inf", INFINITY) && add_number(torch, "nan", NAN) &&
           PyModule_AddObjectRef(torch, "newaxis", Py_None) == 0;
}
