/* A subscript as a list of index items. */
#include "app/worker/binding/sts-py-arguments.h"
#include "app/worker/binding/sts-py-data.h"
#include "app/worker/binding/sts-py-watcher.h"

/* PyTorch looks no further into a list when deciding whether it stands for a tuple. */
#define MAX_LIST_AS_TUPLE 31

static bool convert_slice(PyObject *slice, StsIndexItem *item) {
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step) != 0)
        return false;
    const PySliceObject *parts = (PySliceObject *)slice;
    *item = (StsIndexItem){STS_INDEX_SLICE, .step = step, .has_start = parts->start != Py_None,
                           .has_stop = parts->stop != Py_None};
    item->start = item->has_start ? start : 0;
    item->stop = item->has_stop ? stop : 0;
    return true;
}

static bool convert_position(PyObject *number, StsIndexItem *item) {
    int overflow;
    *item =
        (StsIndexItem){STS_INDEX_INT, PyLong_AsLongLongAndOverflow(number, &overflow), .step = 1};
    if (overflow != 0)
        return sts_py_fail(PyExc_ValueError, _("an index must fit in 64 bits"));
    return item->start != -1 || !PyErr_Occurred();
}

/* Masks keep their dtype, and all other numbers become positions. */
static StsTensor *read_index_data(PyObject *data) {
    StsTensor *(*read)(PyObject *, const StsDtype *) =
        sts_py_is_array(data) ? sts_py_read_array_as : sts_py_read_numbers;
    StsDtype found;
    if (!sts_py_infer_dtype(data, &found))
        return NULL;
    return read(data, found == STS_BOOL || found == STS_UINT8 ? &found : &(StsDtype){STS_INT64});
}

static bool convert_item(StsPyArena *arena, PyObject *object, StsIndexItem *item) {
    *item = (StsIndexItem){STS_INDEX_TENSOR, .step = 1};
    if (PyLong_CheckExact(object))
        return convert_position(object, item);
    if (PySlice_Check(object))
        return convert_slice(object, item);
    if (object == Py_None || object == Py_Ellipsis) {
        item->kind = object == Py_None ? STS_INDEX_NEW_AXIS : STS_INDEX_ELLIPSIS;
        return true;
    }
    if (PyBool_Check(object)) {
        item->kind = STS_INDEX_BOOL;
        item->start = object == Py_True;
        return true;
    }
    item->tensor = sts_binding_get_tensor(object);
    if (item->tensor != NULL)
        return true;
    if (PySequence_Check(object)) {
        item->tensor = sts_py_arena_keep_tensor(arena, read_index_data(object));
        return item->tensor != NULL;
    }
    if (PyIndex_Check(object))
        return convert_position(object, item);
    return sts_py_fail(PyExc_IndexError,
                       _("a value of type %s cannot be an index; use an int, a slice, None, ..., "
                         "a list, or a tensor of integers or bools"),
                       sts_py_type_name(object));
}

/* An old NumPy rule that PyTorch keeps: x[[rows, columns]] means x[rows, columns]. */
static bool stands_for_tuple(PyObject *list) {
    if (PyList_GET_SIZE(list) > MAX_LIST_AS_TUPLE)
        return false;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); i++) {
        PyObject *item = PyList_GET_ITEM(list, i);
        if (PySequence_Check(item) || PySlice_Check(item) || item == Py_None || item == Py_Ellipsis)
            return true;
    }
    return false;
}

bool sts_py_convert_index(StsPyArena *arena, PyObject *key, StsValue *value) {
    if (PyList_Check(key) && stands_for_tuple(key))
        key = sts_py_arena_keep(arena, PyList_AsTuple(key));
    if (key == NULL)
        return false;
    if (sts_py_watcher != NULL)
        sts_py_watcher->see_subscript(key);
    bool is_tuple = PyTuple_Check(key);
    Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(key) : 1;
    StsIndexItem *items = sts_py_arena_alloc(arena, count, sizeof *items);
    for (Py_ssize_t i = 0; items != NULL && i < count; i++)
        if (!convert_item(arena, is_tuple ? PyTuple_GET_ITEM(key, i) : key, &items[i]))
            return false;
    *value = STS_INDEX((int)count, items);
    return items != NULL;
}
