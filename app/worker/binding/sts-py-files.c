/* torch._files: the readers and writers behind torch.save, torch.load and safetensors. A source is
 * a path, or a tuple of one bytes object; a target is a path, or a function that takes bytes. */
#include "app/worker/binding/sts-py-compound.h"

#include <fcntl.h>
#include <unistd.h>

#include "app/worker/binding/sts-py-files.h"
#include "engine/formats/sts-replace.h"
#include "engine/formats/tensors/sts-checkpoint.h"
#include "engine/formats/tensors/sts-tensor-file-private.h"
#include "engine/formats/tensors/sts-tensor-writers.h"

#define CAPSULE_NAME "torch._files.safetensors"
#define MAX_WRITE_BYTES (16 << 20)

static void *fail_reading(const GError *error) {
    return sts_py_fail(PyExc_RuntimeError, _("cannot load the file: %s"), error->message);
}

static StsMapping *map_source(PyObject *source, bool is_writable) {
    g_autoptr(PyObject) path = NULL;
    const char *data;
    Py_ssize_t length;
    if (PyTuple_Check(source)) {
        if (!PyArg_ParseTuple(source, "y#", &data, &length))
            return NULL;
        g_autoptr(GBytes) bytes = g_bytes_new(data, length);
        return sts_mapping_new(bytes);
    }
    if (!PyUnicode_FSConverter(source, &path))
        return NULL;
    g_autoptr(GError) error = NULL;
    StsMapping *mapping = sts_mapping_open(PyBytes_AS_STRING(path), is_writable, &error);
    return mapping != NULL ? mapping : fail_reading(error);
}

/* Returns: a 1-d CPU tensor of the storage, which lies in @mapping if @borrows allows. */
static PyObject *read_storage(StsMapping *mapping, const StsCheckpointStorage *found,
                              bool is_swapped, bool borrows) {
    const StsElement *element = found->element;
    if (!sts_element_is_native(element) && !sts_form_from_name(element->name, &(StsForm){0}))
        return sts_py_fail(PyExc_NotImplementedError,
                           _("Stridescope’s own torch lacks the dtype %s; open the file to view "
                             "it, or run this script with real PyTorch"),
                           element->name);
    int64_t count = found->n_bytes / (int64_t)element->size;
    int64_t offset = found->extent.offset + found->start;
    g_autoptr(GError) error = NULL;
    if (borrows && count > 0 && !found->extent.is_deflated && !is_swapped &&
        offset % (int64_t)element->size == 0) {
        g_autoptr(StsStorage) storage = sts_storage_new_borrowed(
            (void *)(sts_mapping_get_data(mapping) + offset), found->n_bytes,
            (GDestroyNotify)sts_mapping_unref, sts_mapping_ref(mapping));
        g_autoptr(StsTensor) mapped = sts_py_storage_flatten(storage, element->shown);
        return mapped != NULL ? sts_py_tensor_wrap(mapped) : NULL;
    }
    g_autoptr(StsTensor) flat = sts_tensor_new(1, &count, element->shown, STS_CPU, &error);
    if (flat == NULL)
        return sts_py_raise(error);
    if (count == 0 || !sts_tensor_has_values(flat))
        return sts_py_tensor_wrap(flat);
    void *values = sts_tensor_get_data(flat);
    if (found->extent.is_deflated || !sts_mapping_read(mapping, offset, values, found->n_bytes)) {
        g_autoptr(GBytes) bytes = sts_mapping_extract(mapping, &found->extent, found->start,
                                                      found->n_bytes, true, INT64_MAX, &error);
        if (bytes == NULL)
            return fail_reading(error);
        memcpy(values, g_bytes_get_data(bytes, NULL), found->n_bytes);
    }
    if (is_swapped)
        sts_element_swap(element, values, count);
    return sts_py_tensor_wrap(flat);
}

/* Turns a pickle's values into Python's. What a name or a call means is up to `builder`. */
typedef struct {
    const StsCheckpoint *checkpoint;
    PyObject *builder, *storages;
    PyObject **built; /* by value */
    bool borrows;
    int depth;
} Loader;

/* Returns: (transfer none) */
static PyObject *build(Loader *self, StsPickled value);

static PyObject *build_item(Loader *self, StsPickled value, size_t index) {
    return build(self, sts_pickle_get_item(self->checkpoint->pickle, value, index));
}

static PyObject *build_storage(Loader *self, StsPickled id) {
    const StsCheckpoint *checkpoint = self->checkpoint;
    StsCheckpointStorage found;
    g_autoptr(GError) error = NULL;
    if (sts_checkpoint_unwrap(checkpoint, id) != id)
        return Py_XNewRef(build(self, sts_checkpoint_unwrap(checkpoint, id)));
    if (!sts_checkpoint_find_storage(checkpoint, id, &found, &error))
        return fail_reading(error);
    PyObject *known = PyDict_GetItemString(self->storages, found.key);
    if (known != NULL)
        return Py_NewRef(known);
    g_autoptr(PyObject) flat =
        read_storage(checkpoint->mapping, &found, checkpoint->is_swapped, self->borrows);
    g_autoptr(PyObject) placed =
        flat != NULL ? PyObject_CallMethod(self->builder, "place", "Os", flat, found.device) : NULL;
    /* The integers alone do not tell which quantized dtype they were saved as. */
    StsForm form;
    g_autoptr(PyObject) dtype =
        sts_form_from_name(found.element->name, &form) ? sts_py_form_new(form) : NULL;
    if (placed != NULL && dtype != NULL && PyObject_SetAttrString(placed, "saved_as", dtype) != 0)
        return NULL;
    if (placed == NULL || PyDict_SetItemString(self->storages, found.key, placed) != 0)
        return NULL;
    return g_steal_pointer(&placed);
}

/* Returns: what holds no other value, or an empty container, or an object without its state. */
static PyObject *create(Loader *self, StsPickled value) {
    const StsPickle *pickle = self->checkpoint->pickle;
    StsPickleKind kind = sts_pickle_get_kind(pickle, value);
    size_t length, count;
    const char *text = sts_pickle_get_text(pickle, value, &length);
    sts_pickle_get_items(pickle, value, &count);
    g_autoptr(PyObject) part = NULL;
    switch (kind) {
    case STS_PICKLE_NONE:
        Py_RETURN_NONE;
    case STS_PICKLE_BOOL:
        return PyBool_FromLong(sts_pickle_get_int(pickle, value, 0));
    case STS_PICKLE_INT:
        return PyLong_FromLongLong(sts_pickle_get_int(pickle, value, 0));
    case STS_PICKLE_FLOAT:
        return PyFloat_FromDouble(sts_pickle_get_float(pickle, value, 0));
    case STS_PICKLE_STRING:
        return PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "surrogatepass");
    case STS_PICKLE_BYTES:
        return PyBytes_FromStringAndSize(text, (Py_ssize_t)length);
    case STS_PICKLE_BIG_INT:
        return PyObject_CallMethod(self->builder, "to_int", "y#", text, (Py_ssize_t)length);
    case STS_PICKLE_LIST:
        return PyList_New(0);
    case STS_PICKLE_SET:
        return PySet_New(NULL);
    case STS_PICKLE_DICT:
        return PyDict_New();
    case STS_PICKLE_PERSISTENT:
        return build_storage(self, value);
    default:
        count = kind == STS_PICKLE_TUPLE ? count : 2;
        part = PyTuple_New((Py_ssize_t)count);
        for (size_t i = 0; part != NULL && i < count; i++) {
            PyObject *item = build_item(self, value, i);
            if (item == NULL)
                return NULL;
            PyTuple_SET_ITEM(part, i, Py_NewRef(item));
        }
        if (part == NULL || kind == STS_PICKLE_TUPLE)
            return g_steal_pointer(&part);
        return PyObject_CallMethod(self->builder, kind == STS_PICKLE_GLOBAL ? "find" : "create",
                                   "OO", PyTuple_GET_ITEM(part, 0), PyTuple_GET_ITEM(part, 1));
    }
}

static bool fill(Loader *self, StsPickled value, PyObject *object) {
    StsPickleKind kind = sts_pickle_get_kind(self->checkpoint->pickle, value);
    size_t count;
    sts_pickle_get_items(self->checkpoint->pickle, value, &count);
    if (kind == STS_PICKLE_OBJECT) {
        PyObject *state = build_item(self, value, STS_OBJECT_STATE);
        PyObject *list = state != NULL ? build_item(self, value, STS_OBJECT_LIST) : NULL;
        PyObject *dict = list != NULL ? build_item(self, value, STS_OBJECT_DICT) : NULL;
        g_autoptr(PyObject) result =
            dict != NULL
                ? PyObject_CallMethod(self->builder, "fill", "OOOO", object, state, list, dict)
                : NULL;
        return result != NULL;
    }
    for (size_t i = 0; kind >= STS_PICKLE_LIST && kind <= STS_PICKLE_DICT && i < count; i++) {
        PyObject *item = build_item(self, value, i);
        PyObject *paired =
            item != NULL && kind == STS_PICKLE_DICT ? build_item(self, value, ++i) : item;
        if (paired == NULL ||
            (kind == STS_PICKLE_LIST  ? PyList_Append(object, item)
             : kind == STS_PICKLE_SET ? PySet_Add(object, item)
                                      : PyDict_SetItem(object, item, paired)) != 0)
            return false;
    }
    return true;
}

static PyObject *build(Loader *self, StsPickled value) {
    if (self->built[value] != NULL)
        return self->built[value];
    if (self->depth == 4 * STS_CHECKPOINT_MAX_DEPTH)
        return sts_py_fail(PyExc_RecursionError, _("the file’s containers nest too deeply"));
    self->depth++;
    PyObject *object = create(self, value);
    /* A tuple that holds itself through a list has been made on the way. */
    bool is_made = self->built[value] != NULL;
    if (is_made)
        Py_XDECREF(object);
    else
        self->built[value] = object;
    bool succeeded = object != NULL && (is_made || fill(self, value, object));
    self->depth--;
    return succeeded ? self->built[value] : NULL;
}

/* (source, mmap, builder) -> (what was saved, the number of bytes that it took) */
static PyObject *read_checkpoint(PyObject *module, PyObject *args) {
    PyObject *source, *builder;
    int borrows;
    if (!PyArg_ParseTuple(args, "OpO", &source, &borrows, &builder))
        return NULL;
    g_autoptr(StsMapping) mapping = map_source(source, borrows);
    if (mapping == NULL)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsCheckpoint) checkpoint =
        sts_checkpoint_read(mapping, &(StsOpenOptions){.max_bytes = INT64_MAX}, &error);
    if (checkpoint == NULL)
        return fail_reading(error);
    StsPickled count = sts_pickle_get_n_values(checkpoint->pickle);
    g_autofree PyObject **built = g_new0(PyObject *, count);
    g_autoptr(PyObject) storages = PyDict_New();
    Loader loader = {checkpoint, builder, storages, built, borrows && !PyTuple_Check(source)};
    PyObject *root =
        storages != NULL ? build(&loader, sts_pickle_get_root(checkpoint->pickle)) : NULL;
    PyObject *result = root != NULL ? Py_BuildValue("OL", root, STS_LL(checkpoint->end)) : NULL;
    for (StsPickled value = 0; value < count; value++)
        Py_XDECREF(built[value]);
    return result;
}

static void free_capsule(PyObject *capsule) {
    sts_tensor_file_unref(PyCapsule_GetPointer(capsule, CAPSULE_NAME));
}

/* source -> (an open file, its tensors' shapes by name) */
static PyObject *open_safetensors(PyObject *module, PyObject *source) {
    g_autoptr(StsMapping) mapping = map_source(source, false);
    if (mapping == NULL)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsTensorFile) file = sts_tensor_file_new(mapping, NULL, INT64_MAX);
    if (!sts_safetensors_read(file, &error))
        return fail_reading(error);
    g_autoptr(PyObject) shapes = PyDict_New();
    for (int i = 0; shapes != NULL && i < sts_tensor_file_get_n_tensors(file); i++) {
        const StsFileEntry *entry = sts_tensor_file_get_tensor(file, i);
        g_autoptr(PyObject) shape = sts_py_ints_new(entry->rank, entry->shape);
        if (shape == NULL || PyDict_SetItemString(shapes, entry->name, shape) != 0)
            return NULL;
    }
    return Py_BuildValue("NO", PyCapsule_New(g_steal_pointer(&file), CAPSULE_NAME, free_capsule),
                         shapes);
}

/* (an open file, a name) -> that tensor, flat */
static PyObject *read_safetensor(PyObject *module, PyObject *args) {
    PyObject *capsule;
    const char *name;
    StsTensorFile *file = PyArg_ParseTuple(args, "Os", &capsule, &name)
                              ? PyCapsule_GetPointer(capsule, CAPSULE_NAME)
                              : NULL;
    if (file == NULL)
        return NULL;
    const StsFileEntry *entry = sts_tensor_file_find(file, name);
    if (entry == NULL)
        return sts_py_fail(PyExc_RuntimeError, _("the file has no tensor called '%s'"), name);
    const StsFileStorage *storage = sts_tensor_file_get_storage(file, entry->storage);
    const StsCheckpointStorage found = {
        .element = entry->element, storage->extent, 0, storage->n_bytes};
    return read_storage(file->mapping, &found, storage->is_swapped, false);
}

typedef struct {
    PyObject *pickle; /* of a checkpoint, whose tensors stand for their whole storages */
    const char **metadata;
    GArray *tensors; /* of StsExportTensor */
} Job;

static bool write_job(const Job *job, const StsOutput *output) {
    const StsExportTensor *tensors = (StsExportTensor *)job->tensors->data;
    int count = (int)job->tensors->len;
    if (job->pickle == NULL)
        return sts_tensors_write(tensors, count, STS_EXPORT_SAFETENSORS, job->metadata, output);
    g_auto(StsZipWriter) zip = {output->write, output->user_data};
    bool is_written = sts_checkpoint_write_pickle(&zip, PyBytes_AS_STRING(job->pickle),
                                                  PyBytes_GET_SIZE(job->pickle));
    for (int i = 0; i < count && is_written; i++)
        is_written =
            sts_checkpoint_write_storage(&zip, i, g_bytes_get_data(tensors[i].storage, NULL),
                                         g_bytes_get_size(tensors[i].storage));
    return is_written && sts_zip_writer_finish(&zip);
}

static bool write_to_function(const void *bytes, size_t length, void *function) {
    for (size_t done = 0; done < length; done += MAX_WRITE_BYTES) {
        g_autoptr(PyObject) result =
            PyObject_CallFunction(function, "y#", (const char *)bytes + done,
                                  (Py_ssize_t)MIN(length - done, MAX_WRITE_BYTES));
        if (result == NULL)
            return false;
    }
    return true;
}

static bool write_to_descriptor(const void *bytes, size_t length, void *fd) {
    for (ssize_t done = 0, got; (size_t)done < length; done += got)
        if ((got = TEMP_FAILURE_RETRY(
                 write(*(int *)fd, (const char *)bytes + done, length - done))) < 0)
            return false;
    return true;
}

static int fill_file(int fd, void *job) {
    int failure = write_job(job, &(StsOutput){write_to_descriptor, &fd}) ? 0 : errno;
    return close(fd) != 0 && failure == 0 ? errno : failure;
}

/* Where only shapes exist, there is nothing that could be saved. */
static bool add_tensor(Job *job, const char *name, PyObject *object) {
    if (!PyObject_TypeCheck(object, sts_py_tensor_type))
        return sts_py_fail(PyExc_ValueError, _("'%s' is %s, not a tensor"), name,
                           sts_py_type_name(object));
    StsTensor *tensor = sts_py_tensor_of(object);
    g_autoptr(StsTensor) source = job->pickle != NULL
                                      ? sts_py_storage_flatten(tensor->storage, STS_UINT8)
                                      : sts_tensor_ref(tensor);
    if (source == NULL)
        return false;
    g_autoptr(GError) error = NULL;
    StsTensor *host = sts_tensor_read(source, "save", &error);
    if (host == NULL)
        return sts_py_raise(error);
    StsExportTensor added = {g_strdup(name), sts_element_for_dtype(host->dtype)};
    added.storage =
        g_bytes_new_with_free_func(sts_tensor_get_data(host), host->numel * added.element->size,
                                   (GDestroyNotify)sts_tensor_unref, host);
    sts_layout_init(&added.layout, host->rank, host->shape);
    g_array_append_val(job->tensors, added);
    return true;
}

/* (target, tensors by name, a checkpoint's pickle or a list of safetensors' metadata or None) */
static PyObject *write_file(PyObject *module, PyObject *args) {
    PyObject *target, *by_name, *extra, *name, *tensor;
    if (!PyArg_ParseTuple(args, "OO!O", &target, &PyDict_Type, &by_name, &extra))
        return NULL;
    g_autoptr(GArray) tensors = g_array_new(FALSE, FALSE, sizeof(StsExportTensor));
    g_array_set_clear_func(tensors, (GDestroyNotify)sts_export_tensor_clear);
    g_autofree const char **metadata =
        PyList_Check(extra) ? g_new0(const char *, PyList_GET_SIZE(extra) + 1) : NULL;
    for (Py_ssize_t i = 0; metadata != NULL && i < PyList_GET_SIZE(extra); i++)
        if (!PyArg_Parse(PyList_GET_ITEM(extra, i), "s", &metadata[i]))
            return NULL;
    Job job = {PyBytes_Check(extra) ? extra : NULL, metadata, tensors};
    const char *text;
    for (Py_ssize_t position = 0; PyDict_Next(by_name, &position, &name, &tensor);)
        if (!PyArg_Parse(name, "s", &text) || !add_tensor(&job, text, tensor))
            return NULL;
    g_autoptr(GError) error = NULL;
    if (job.pickle == NULL &&
        !sts_tensors_check_format((StsExportTensor *)tensors->data, (int)tensors->len,
                                  STS_EXPORT_SAFETENSORS, &error))
        return sts_py_fail(PyExc_ValueError, "%s", error->message);
    if (PyCallable_Check(target))
        return write_job(&job, &(StsOutput){write_to_function, target}) ? Py_NewRef(Py_None) : NULL;
    g_autoptr(PyObject) path = NULL;
    /* The event lets a confined run say that this needs Run, as it does for open(). */
    if (PySys_Audit("open", "Osi", target, "wb", O_WRONLY | O_CREAT) != 0 ||
        !PyUnicode_FSConverter(target, &path))
        return NULL;
    errno = sts_replace_file(PyBytes_AS_STRING(path), fill_file, &job);
    return errno == 0 ? Py_NewRef(Py_None)
                      : PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, target);
}

bool sts_py_add_files(PyObject *torch) {
    static PyMethodDef functions[] = {
        {"read_checkpoint", read_checkpoint, METH_VARARGS},
        {"open_safetensors", open_safetensors, METH_O},
        {"read_safetensor", read_safetensor, METH_VARARGS},
        {"write_file", write_file, METH_VARARGS},
        {NULL},
    };
    PyObject *module = sts_py_add_submodule(torch, "_files");
    return module != NULL && PyModule_AddFunctions(module, functions) == 0;
}
