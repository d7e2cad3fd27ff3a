/* The class torch.Tensor: the life of its objects, their copies, and its assembly from parts. */
#include "app/worker/binding/sts-py-tensor.h"

#include <structmember.h>

#include "app/worker/binding/sts-py-autograd.h"
#include "app/worker/binding/sts-py-compound.h"

/* Above any array's, so that NumPy leaves `array * tensor` to the tensor. */
#define ARRAY_PRIORITY 1000

PyTypeObject *sts_py_tensor_type;

static GQueue live_tensors;
static bool any_is_shared;

StsTensor *sts_binding_get_tensor(PyObject *object) {
    bool is_tensor = sts_py_tensor_type != NULL && PyObject_TypeCheck(object, sts_py_tensor_type);
    return is_tensor ? sts_py_tensor_of(object) : NULL;
}

void sts_py_tensor_expect_sharing(void) { any_is_shared = true; }

void sts_binding_foreach_shared(void (*visit)(StsTensor *, void *), void *user_data) {
    for (GList *link = any_is_shared ? live_tensors.head : NULL; link != NULL; link = link->next) {
        StsTensor *tensor = link->data;
        if (tensor->storage->borrowed || tensor->storage->exported)
            visit(tensor, user_data);
    }
}

static PyObject *wrap_as(PyTypeObject *type, StsTensor *tensor) {
    StsPyTensor *self = (StsPyTensor *)type->tp_alloc(type, 0);
    if (self == NULL)
        return NULL;
    self->link.data = self->tensor = sts_tensor_ref(tensor);
    g_queue_push_tail_link(&live_tensors, &self->link);
    any_is_shared |= tensor->storage->borrowed;
    tensor->wrapper = self;
    if (type != sts_py_tensor_type || tensor->is_variable)
        sts_tensor_keep_wrapper(tensor);
    return (PyObject *)self;
}

PyObject *sts_py_tensor_wrap(StsTensor *tensor) {
    /* The finalisers of a subclass's object can ask for its tensor while it is being freed. */
    if (tensor->wrapper != NULL && Py_REFCNT(tensor->wrapper) > 0)
        return Py_NewRef(tensor->wrapper);
    tensor->keeps_wrapper = false;
    return wrap_as(sts_py_tensor_type, tensor);
}

PyObject *sts_py_tensor_new_like(PyTypeObject *type, const StsTensor *model, StsStorage *storage) {
    StsLayout layout;
    sts_tensor_get_layout(model, &layout);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsTensor) tensor = sts_tensor_new_on_storage(storage, &layout, model->dtype, &error);
    return tensor != NULL ? wrap_as(type, tensor) : sts_py_raise(error);
}

static int tensor_traverse(StsPyTensor *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->dict);
    const StsTensor *tensor = self->tensor;
    if (tensor == NULL || tensor->references > 1)
        return 0;
    if (tensor->grad != NULL && tensor->grad->keeps_wrapper && tensor->grad->references == 2)
        Py_VISIT(tensor->grad->wrapper);
    int stop = sts_py_hooks_traverse(tensor->hooks, visit, arg);
    return stop != 0 ? stop : sts_py_node_traverse(tensor->grad_fn, visit, arg);
}

static int tensor_clear(StsPyTensor *self) {
    Py_CLEAR(self->dict);
    if (self->tensor->references == 1)
        g_clear_pointer(&self->tensor->grad, sts_tensor_unref);
    return 0;
}

static void release(StsPyTensor *self) {
    if (self->weak_references != NULL)
        PyObject_ClearWeakRefs((PyObject *)self);
    tensor_clear(self);
    if (self->tensor->wrapper == self) {
        self->tensor->wrapper = NULL;
        self->tensor->keeps_wrapper = false;
    }
    g_queue_unlink(&live_tensors, &self->link);
    sts_tensor_unref(self->tensor);
    PyTypeObject *type = Py_TYPE(self);
    type->tp_free(self);
    Py_DECREF(type);
}

static void tensor_dealloc(StsPyTensor *self) {
    PyObject_GC_UnTrack(self);
    /* A long chain of attributes must not overflow the stack. */
    /* clang-format off */
    Py_TRASHCAN_BEGIN(self, tensor_dealloc)
    release(self);
    Py_TRASHCAN_END
    /* clang-format on */
}

static PyObject *tensor_get_attribute(PyObject *self, PyObject *name) {
    return sts_py_get_attribute(self, name, "Tensor");
}

/* An object with attributes of its own must outlive the script's last use of it. */
static int tensor_set_attribute(PyObject *self, PyObject *name, PyObject *value) {
    int status = PyObject_GenericSetAttr(self, name, value);
    if (((StsPyTensor *)self)->dict != NULL)
        sts_tensor_keep_wrapper(sts_py_tensor_of(self));
    return status;
}

static int parse_subclass(PyObject *object, void *type) {
    *(PyObject **)type = object;
    if (PyType_Check(object) && PyType_IsSubtype((PyTypeObject *)object, sts_py_tensor_type))
        return true;
    sts_py_fail(PyExc_TypeError, _("a subclass of torch.Tensor is needed here"));
    return false;
}

static PyObject *alias_as(PyTypeObject *type, const StsTensor *tensor, bool requires_grad) {
    g_autoptr(StsTensor) detached = sts_tensor_new_alias(tensor);
    g_autoptr(PyObject) alias = wrap_as(type, detached);
    if (alias == NULL || !sts_py_tensor_set_requires_grad(alias, requires_grad))
        return NULL;
    return g_steal_pointer(&alias);
}

static PyObject *make_subclass(PyObject *unused, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"cls", "data", "require_grad", NULL};
    PyTypeObject *type;
    PyObject *data;
    int requires_grad = false;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O&O!|p:_make_subclass", names, parse_subclass,
                                     &type, sts_py_tensor_type, &data, &requires_grad))
        return NULL;
    return alias_as(type, sts_py_tensor_of(data), requires_grad);
}

static PyObject *as_subclass(PyObject *self, PyObject *object) {
    PyTypeObject *type;
    if (!parse_subclass(object, &type))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsTensor) alias = sts_history_new_alias(sts_py_tensor_of(self), &error);
    return alias != NULL ? wrap_as(type, alias) : sts_py_raise(error);
}

static PyObject *tensor_copy(PyObject *self, PyObject *unused) {
    g_autoptr(PyObject) copy =
        alias_as(Py_TYPE(self), sts_py_tensor_of(self), sts_py_tensor_of(self)->requires_grad);
    PyObject *attributes = ((StsPyTensor *)self)->dict;
    if (copy != NULL && attributes != NULL)
        ((StsPyTensor *)copy)->dict = PyDict_Copy(attributes);
    return PyErr_Occurred() ? NULL : g_steal_pointer(&copy);
}

/* Returns: a tensor over a copy of @storage. @memo remembers it, so that tensors that shared a
 * storage share its copy. */
static PyObject *copy_storage(StsStorage *storage, PyObject *memo) {
    g_autoptr(PyObject) key = Py_BuildValue("sK", "storage", (unsigned long long)storage->id);
    PyObject *known = key != NULL ? PyDict_GetItemWithError(memo, key) : NULL;
    if (known != NULL && sts_binding_get_tensor(known) != NULL)
        return Py_NewRef(known);
    g_autoptr(StsTensor) bytes =
        PyErr_Occurred() ? NULL : sts_py_storage_flatten(storage, STS_UINT8);
    if (bytes == NULL)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsTensor) copy = sts_tensor_new(1, bytes->shape, STS_UINT8, storage->device, &error);
    if (copy == NULL || !sts_tensor_copy(copy, bytes, &error))
        return sts_py_raise(error);
    g_autoptr(PyObject) object = sts_py_tensor_wrap(copy);
    return object != NULL && PyDict_SetItem(memo, key, object) == 0 ? g_steal_pointer(&object)
                                                                    : NULL;
}

/* Returns: a tensor whose storage owns copies of the parts of @tensor. */
static PyObject *copy_parts(const StsTensor *tensor) {
    g_autoptr(StsTensor) detached = sts_tensor_new_alias(tensor);
    sts_call_begin_quiet();
    PyObject *copy = STS_PY_CALL("clone", STS_TENSOR(detached));
    sts_call_end_quiet();
    return copy;
}

static bool copy_deeply(PyObject *original, PyObject *memo, PyObject **copy) {
    if (original == NULL)
        return true;
    g_autoptr(PyObject) held = Py_NewRef(original);
    g_autoptr(PyObject) module = PyImport_ImportModule("copy");
    PyObject *result =
        module != NULL ? PyObject_CallMethod(module, "deepcopy", "OO", held, memo) : NULL;
    if (result != NULL && !Py_IS_TYPE(result, Py_TYPE(held))) {
        Py_DECREF(result);
        return sts_py_fail(PyExc_TypeError, _("deepcopy changed the type of a tensor’s part"));
    }
    Py_XSETREF(*copy, result);
    return result != NULL;
}

static PyObject *tensor_deepcopy(PyObject *object, PyObject *args) {
    const StsPyTensor *self = (StsPyTensor *)object;
    PyObject *memo;
    if (!PyArg_ParseTuple(args, "O!:__deepcopy__", &PyDict_Type, &memo))
        return NULL;
    if (self->tensor->grad_fn != NULL)
        return sts_py_fail(PyExc_RuntimeError,
                           _("a tensor computed from one that requires a gradient cannot be "
                             "deep-copied; write detach().clone()"));
    g_autoptr(PyObject) bytes = sts_tensor_get_compound(self->tensor) != NULL
                                    ? copy_parts(self->tensor)
                                    : copy_storage(self->tensor->storage, memo);
    if (bytes == NULL)
        return NULL;
    g_autoptr(PyObject) copy =
        sts_py_tensor_new_like(Py_TYPE(self), self->tensor, sts_py_tensor_of(bytes)->storage);
    g_autoptr(PyObject) identity = copy != NULL ? PyLong_FromVoidPtr(object) : NULL;
    if (identity == NULL || PyDict_SetItem(memo, identity, copy) != 0)
        return NULL;
    StsPyTensor *parts = (StsPyTensor *)copy;
    g_autoptr(PyObject) grad = self->tensor->grad ? sts_py_tensor_wrap(self->tensor->grad) : NULL;
    g_autoptr(PyObject) grad_copy = NULL;
    if (!sts_py_tensor_set_requires_grad(copy, self->tensor->requires_grad) ||
        !copy_deeply(self->dict, memo, &parts->dict) || !copy_deeply(grad, memo, &grad_copy) ||
        (grad_copy != NULL && PyObject_SetAttrString(copy, "grad", grad_copy) != 0))
        return NULL;
    return g_steal_pointer(&copy);
}

static PyMethodDef own_methods[] = {
    {"_make_subclass", STS_PY_KEYWORDS(make_subclass) | METH_STATIC},
    {"as_subclass", as_subclass, METH_O},
    {"__copy__", tensor_copy, METH_NOARGS},
    {"__deepcopy__", tensor_deepcopy, METH_VARARGS},
    {NULL},
};

static PyGetSetDef own_properties[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict},
    {NULL},
};

static PyMemberDef offsets[] = {
    {"__dictoffset__", T_PYSSIZET, offsetof(StsPyTensor, dict), READONLY},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(StsPyTensor, weak_references), READONLY},
    {NULL},
};

static Py_hash_t tensor_hash(PyObject *self) { return PyBaseObject_Type.tp_hash(self); }

static const PyType_Slot own_slots[] = {
    {Py_tp_new, sts_py_tensor_construct},
    {Py_tp_dealloc, tensor_dealloc},
    {Py_tp_traverse, tensor_traverse},
    {Py_tp_clear, tensor_clear},
    {Py_tp_getattro, tensor_get_attribute},
    {Py_tp_setattro, tensor_set_attribute},
    {Py_tp_hash, tensor_hash},
    {Py_tp_repr, sts_py_tensor_repr},
    {Py_tp_methods, own_methods},
    {Py_tp_getset, own_properties},
    {Py_tp_members, offsets},
    {0},
};

/* A heap type, so that scripts can add methods to it as they do in PyTorch. */
static PyObject *create_type(void) {
    const PyType_Slot *const parts[] = {own_slots, sts_py_tensor_value_slots,
                                        sts_py_tensor_operator_slots};
    g_autoptr(GArray) slots = g_array_new(TRUE, TRUE, sizeof(PyType_Slot));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        for (const PyType_Slot *slot = parts[i]; slot->slot != 0; slot++)
            g_array_append_vals(slots, slot, 1);
    return PyType_FromSpec(&(PyType_Spec){
        .name = "torch.Tensor",
        .basicsize = sizeof(StsPyTensor),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
        .slots = &g_array_index(slots, PyType_Slot, 0),
    });
}

/* @member: (transfer full) (nullable) */
static bool add_member(const char *name, PyObject *member) {
    g_autoptr(PyObject) held = member;
    return held != NULL && PyObject_SetAttrString((PyObject *)sts_py_tensor_type, name, held) == 0;
}

static void hold_wrapper(void *wrapper) { Py_INCREF(wrapper); }

static void release_wrapper(void *wrapper) { Py_DECREF(wrapper); }

bool sts_py_add_tensor(PyObject *torch) {
    PyMethodDef *const methods[] = {sts_py_tensor_layout_methods,  sts_py_tensor_grad_methods,
                                    sts_py_tensor_value_methods,   sts_py_tensor_numpy_methods,
                                    sts_py_tensor_legacy_methods,  sts_py_tensor_operator_methods,
                                    sts_py_tensor_storage_methods, sts_py_tensor_cuda_methods,
                                    sts_py_tensor_compound_methods};
    PyGetSetDef *const properties[] = {sts_py_tensor_layout_properties,
                                       sts_py_tensor_grad_properties,
                                       sts_py_tensor_compound_properties};
    PyTypeObject *type = sts_py_tensor_type = (PyTypeObject *)create_type();
    if (type == NULL)
        return false;
    sts_tensor_callbacks.hold_wrapper = hold_wrapper;
    sts_tensor_callbacks.release_wrapper = release_wrapper;
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        for (PyMethodDef *row = methods[i]; row->ml_name != NULL; row++)
            if (!add_member(row->ml_name, PyDescr_NewMethod(type, row)))
                return false;
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        for (PyGetSetDef *row = properties[i]; row->name != NULL; row++)
            if (!add_member(row->name, PyDescr_NewGetSet(type, row)))
                return false;
    return add_member("__array_priority__", PyLong_FromLong(ARRAY_PRIORITY)) &&
           PyModule_AddType(torch, type) == 0;
}
