#include "app/worker/binding/sts-py-arguments.h"

#include "app/worker/binding/sts-py-data.h"
#include "app/worker/binding/sts-py-watcher.h"

_Thread_local const StsPyWatcher *sts_py_watcher;

struct StsPyCleanup {
    StsPyCleanup *next;
    GDestroyNotify release;
    void *data;
    bool is_on_heap;
};

static void *take_words(StsPyArena *self, size_t n_bytes) {
    size_t n_words = (n_bytes + sizeof self->words[0] - 1) / sizeof self->words[0];
    if (n_words > STS_PY_ARENA_WORDS - self->n_used)
        return NULL;
    self->n_used += n_words;
    return self->words + self->n_used - n_words;
}

static void *keep(StsPyArena *self, void *data, GDestroyNotify release) {
    if (data == NULL)
        return NULL;
    StsPyCleanup *inside = take_words(self, sizeof *inside);
    StsPyCleanup *cleanup = inside != NULL ? inside : g_new(StsPyCleanup, 1);
    *cleanup = (StsPyCleanup){self->cleanups, release, data, inside == NULL};
    self->cleanups = cleanup;
    return data;
}

void sts_py_arena_clear(StsPyArena *self) {
    while (self->cleanups != NULL) {
        StsPyCleanup *cleanup = self->cleanups;
        self->cleanups = cleanup->next;
        cleanup->release(cleanup->data);
        if (cleanup->is_on_heap)
            g_free(cleanup);
    }
}

void *sts_py_arena_alloc(StsPyArena *self, Py_ssize_t count, size_t item_size) {
    void *memory = NULL;
    if (count <= INT_MAX) /* values count their items in an int */
        memory = take_words(self, (size_t)count * item_size);
    if (memory == NULL && count <= INT_MAX)
        memory = keep(self, g_try_malloc((size_t)count * item_size), g_free);
    return memory != NULL ? memory : PyErr_NoMemory();
}

static void release_object(void *object) { Py_DECREF(object); }

static void release_tensor(void *tensor) { sts_tensor_unref(tensor); }

PyObject *sts_py_arena_keep(StsPyArena *self, PyObject *object) {
    return keep(self, object, release_object);
}

StsTensor *sts_py_arena_keep_tensor(StsPyArena *self, StsTensor *tensor) {
    return keep(self, tensor, release_tensor);
}

static StsPyFit convert_int(PyObject *object, StsValue *value) {
    int overflow;
    *value = STS_INT(PyLong_AsLongLongAndOverflow(object, &overflow));
    if (overflow == 0)
        return STS_PY_FIT;
    /* PyTorch has uint64 for these, and mixes them with floating tensors. */
    *value = STS_FLOAT((double)PyLong_AsUnsignedLongLong(object));
    if (!PyErr_Occurred())
        return STS_PY_FIT;
    sts_py_fail(PyExc_OverflowError, _("this int does not fit in 64 bits; write it as a float"));
    return STS_PY_RAISED;
}

static StsPyFit convert_python_number(PyObject *object, StsValue *value) {
    if (PyBool_Check(object))
        *value = STS_FLAG(object == Py_True);
    else if (PyLong_Check(object))
        return convert_int(object, value);
    else if (PyFloat_Check(object))
        *value = STS_FLOAT(PyFloat_AS_DOUBLE(object));
    else if (PyComplex_Check(object))
        *value = STS_SCALAR(
            sts_scalar_complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)));
    else
        return STS_PY_UNFIT;
    return STS_PY_FIT;
}

StsPyFit sts_py_convert_operand(PyObject *object, StsValue *value) {
    if (Py_IS_TYPE(object, sts_py_tensor_type)) {
        *value = STS_TENSOR(sts_py_tensor_of(object));
        return STS_PY_FIT;
    }
    StsPyFit fit = convert_python_number(object, value);
    if (fit != STS_PY_UNFIT)
        return fit;
    StsTensor *tensor = sts_py_get_operand_tensor(object);
    if (tensor != NULL) {
        *value = STS_TENSOR(tensor);
        return STS_PY_FIT;
    }
    if (!sts_py_is_numpy_scalar(object))
        return STS_PY_UNFIT;
    g_autoptr(PyObject) number = PyObject_CallMethod(object, "item", NULL);
    return number != NULL ? convert_python_number(number, value) : STS_PY_RAISED;
}

static bool set_other(StsValue *value, const char *type_name) {
    *value = (StsValue){STS_VALUE_OTHER, .string = type_name};
    return true;
}

/* An object that declines with a TypeError, as an array of several numbers does, is just unfit. */
static StsPyFit convert_by_index(PyObject *object, int64_t *integer) {
    if (!PyIndex_Check(object))
        return STS_PY_UNFIT;
    int overflow;
    *integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (*integer != -1 || !PyErr_Occurred())
        return overflow == 0 ? STS_PY_FIT : STS_PY_UNFIT;
    if (!PyErr_ExceptionMatches(PyExc_TypeError))
        return STS_PY_RAISED;
    PyErr_Clear();
    return STS_PY_UNFIT;
}

/* Names the first item that is out of place, as in "list[float]". */
static bool describe_list(StsPyArena *arena, PyObject *list, PyObject *item, StsValue *value) {
    const char *item_type =
        PyLong_CheckExact(item) ? _("int beyond 64 bits") : sts_py_type_name(item);
    return set_other(
        value, keep(arena, g_strdup_printf("%s[%s]", sts_py_type_name(list), item_type), g_free));
}

static bool convert_tensors(StsPyArena *arena, PyObject *items, StsValue *value) {
    Py_ssize_t count = PyTuple_GET_SIZE(items);
    StsTensor **tensors = sts_py_arena_alloc(arena, count, sizeof(void *));
    for (Py_ssize_t i = 0; tensors != NULL && i < count; i++)
        tensors[i] = sts_py_tensor_of(PyTuple_GET_ITEM(items, i));
    *value = STS_TENSORS((int)count, tensors);
    return tensors != NULL;
}

static bool holds_only_tensors(PyObject *items) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items); i++)
        if (sts_binding_get_tensor(PyTuple_GET_ITEM(items, i)) == NULL)
            return false;
    return PyTuple_GET_SIZE(items) > 0;
}

static bool convert_list(StsPyArena *arena, PyObject *list, StsValue *value) {
    /* A snapshot, since an item's __index__ may change the list. */
    PyObject *items = PyTuple_Check(list) ? list : sts_py_arena_keep(arena, PyList_AsTuple(list));
    if (items == NULL)
        return false;
    if (holds_only_tensors(items))
        return convert_tensors(arena, items, value);
    Py_ssize_t count = PyTuple_GET_SIZE(items);
    int64_t *ints = sts_py_arena_alloc(arena, count, sizeof *ints);
    for (Py_ssize_t i = 0; ints != NULL && i < count; i++) {
        PyObject *item = PyTuple_GET_ITEM(items, i);
        StsPyFit fit =
            i == 0 && PyBool_Check(item) ? STS_PY_UNFIT : convert_by_index(item, &ints[i]);
        if (fit != STS_PY_FIT)
            return fit == STS_PY_UNFIT && describe_list(arena, list, item, value);
    }
    *value = STS_INTS((int)count, ints);
    return ints != NULL;
}

bool sts_py_convert(StsPyArena *arena, PyObject *object, StsValue *value) {
    if (object == Py_None) {
        *value = STS_NONE;
        return true;
    }
    if (PyTuple_Check(object) || PyList_Check(object))
        return convert_list(arena, object, value);
    if (PyUnicode_Check(object)) {
        *value = STS_STRING(NULL);
        return PyArg_Parse(object, "s", &value->string);
    }
    if (sts_py_constant_get_value(object, value) || sts_py_device_get_value(object, value) ||
        sts_py_generator_get_value(object, value))
        return true;
    StsPyFit fit = sts_py_convert_operand(object, value);
    if (fit != STS_PY_UNFIT)
        return fit == STS_PY_FIT;
    int64_t integer = 0;
    fit = convert_by_index(object, &integer);
    *value = STS_INT(integer);
    if (fit != STS_PY_UNFIT)
        return fit == STS_PY_FIT;
    /* A copy, since Python code that runs later may rename or free the class. */
    return set_other(value, keep(arena, g_strdup(sts_py_type_name(object)), g_free));
}
