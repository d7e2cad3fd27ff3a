/* The backward pass, and the switches of autograd and autocast. */
#include "app/worker/binding/sts-py-autograd.h"

#include "engine/ops/autograd/sts-autocast.h"

static bool is_given(const PyObject *object) { return object != NULL && object != Py_None; }

/* Of this thread. A hook may start a pass inside a pass. */
static _Thread_local int n_running;
static _Thread_local PyObject *queued;

static PyObject *queue_callback(PyObject *module, PyObject *callback) {
    if (n_running == 0)
        return sts_py_fail(PyExc_RuntimeError,
                           _("a callback can be queued only in a backward pass"));
    if (queued == NULL)
        queued = PyList_New(0);
    int is_queued = queued != NULL ? PySequence_Contains(queued, callback) : -1;
    return is_queued > 0 || (is_queued == 0 && PyList_Append(queued, callback) == 0)
               ? Py_NewRef(Py_None)
               : NULL;
}

/* The callbacks come after the outermost pass, once each, unless it fails. */
static bool run_with_callbacks(const StsBackward *request) {
    g_autoptr(GError) error = NULL;
    n_running++;
    gboolean done = sts_backward_run(request, &error);
    g_autoptr(PyObject) callbacks = --n_running == 0 ? g_steal_pointer(&queued) : NULL;
    if (!done)
        return sts_py_raise(error) != NULL;
    for (Py_ssize_t i = 0; callbacks != NULL && i < PyList_GET_SIZE(callbacks); i++) {
        g_autoptr(PyObject) result = PyObject_CallNoArgs(PyList_GET_ITEM(callbacks, i));
        if (result == NULL)
            return false;
    }
    return true;
}

static PyObject *run(StsBackward request, PyObject *root_objects, PyObject *gradient_objects,
                     PyObject *retain_graph, PyObject *input_objects) {
    int retains =
        is_given(retain_graph) ? PyObject_IsTrue(retain_graph) : request.info.create_graph;
    g_autoptr(GPtrArray) roots =
        retains >= 0 ? sts_py_read_tensors(root_objects, "outputs", false) : NULL;
    if (roots == NULL)
        return NULL;
    g_autoptr(GPtrArray) gradients = is_given(gradient_objects)
                                         ? sts_py_read_tensors(gradient_objects, "gradient", true)
                                         : sts_py_tensors_new();
    if (gradients == NULL)
        return NULL;
    if (!is_given(gradient_objects))
        g_ptr_array_set_size(gradients, (int)roots->len);
    if (gradients->len != roots->len)
        return sts_py_fail(PyExc_RuntimeError, _("%d gradients were given for %d tensors"),
                           (int)gradients->len, (int)roots->len);
    bool has_inputs = is_given(input_objects) || !request.info.accumulates;
    g_autoptr(GPtrArray) inputs =
        has_inputs ? sts_py_read_tensors(input_objects, "inputs", false) : sts_py_tensors_new();
    if (inputs == NULL)
        return NULL;
    if (has_inputs && inputs->len == 0)
        return sts_py_fail(request.info.accumulates ? PyExc_RuntimeError : PyExc_ValueError,
                           _("inputs is empty; name the tensors whose gradients are wanted"));
    g_autoptr(GPtrArray) results = sts_py_tensors_new();
    g_ptr_array_set_size(results, (int)inputs->len);
    request.info.roots = STS_PY_TENSORS(roots);
    request.info.n_roots = (int)roots->len;
    request.info.retain_graph = retains;
    request.gradients = STS_PY_TENSORS(gradients);
    request.inputs = STS_PY_TENSORS(inputs);
    request.n_inputs = (int)inputs->len;
    request.results = STS_PY_TENSORS(results);
    if (!run_with_callbacks(&request))
        return NULL;
    return request.info.accumulates ? Py_NewRef(Py_None)
                                    : sts_py_tensor_tuple_new(request.results, request.n_inputs);
}

PyObject *sts_py_backward(PyObject *roots, PyObject *gradients, PyObject *retain_graph,
                          bool create_graph, PyObject *inputs) {
    return run((StsBackward){{.create_graph = create_graph, .accumulates = true}}, roots, gradients,
               retain_graph, inputs);
}

static PyObject *backward(PyObject *module, PyObject *args, PyObject *kwargs) {
    static char *names[] = {
        "tensors", "grad_tensors", "retain_graph", "create_graph", "grad_variables", "inputs",
        NULL};
    PyObject *roots, *gradients = NULL, *retain_graph = NULL, *variables = NULL, *inputs = NULL;
    int create_graph = false;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|OOpOO:backward", names, &roots, &gradients,
                                     &retain_graph, &create_graph, &variables, &inputs))
        return NULL;
    return sts_py_backward(roots, is_given(gradients) ? gradients : variables, retain_graph,
                           create_graph, inputs);
}

static PyObject *grad(PyObject *module, PyObject *args) {
    PyObject *roots, *inputs, *gradients, *retain_graph;
    int create_graph, allow_unused;
    if (!PyArg_ParseTuple(args, "OOOOpp", &roots, &inputs, &gradients, &retain_graph, &create_graph,
                          &allow_unused))
        return NULL;
    return run((StsBackward){{.create_graph = create_graph}, .allow_unused = allow_unused}, roots,
               gradients, retain_graph, inputs);
}

/* Defines is_NAME_enabled() and set_NAME_enabled() for Python. */
#define SWITCH(name, get, set)                                                                     \
    static PyObject *is_##name##_enabled(PyObject *torch, PyObject *unused) {                      \
        return PyBool_FromLong(get());                                                             \
    }                                                                                              \
    static PyObject *set_##name##_enabled(PyObject *torch, PyObject *value) {                      \
        int enabled = PyObject_IsTrue(value);                                                      \
        if (enabled < 0)                                                                           \
            return NULL;                                                                           \
        set(enabled);                                                                              \
        Py_RETURN_NONE;                                                                            \
    }
SWITCH(inference_mode, sts_inference_get_enabled, sts_inference_set_enabled)
SWITCH(anomaly, sts_anomaly_get_enabled, sts_anomaly_set_enabled)
SWITCH(autocast_cache, sts_autocast_get_cache_enabled, sts_autocast_set_cache_enabled)

static PyObject *is_autocast_enabled(PyObject *torch, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"device_type", NULL};
    StsDevice device = {STS_DEVICE_CUDA};
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&", names, sts_py_parse_device, &device))
        return NULL;
    return PyBool_FromLong(sts_autocast_get_enabled(device.type));
}

static PyObject *set_autocast_enabled(PyObject *torch, PyObject *args) {
    StsDevice device = {STS_DEVICE_CUDA};
    int enabled;
    if (PyTuple_GET_SIZE(args) == 1
            ? !PyArg_ParseTuple(args, "p", &enabled)
            : !PyArg_ParseTuple(args, "O&p", sts_py_parse_device, &device, &enabled))
        return NULL;
    sts_autocast_set_enabled(device.type, enabled);
    Py_RETURN_NONE;
}

static PyObject *get_autocast_dtype(PyObject *torch, PyObject *object) {
    StsDevice device;
    return sts_py_parse_device(object, &device)
               ? sts_py_dtype_new(sts_autocast_get_dtype(device.type))
               : NULL;
}

static PyObject *set_autocast_dtype(PyObject *torch, PyObject *args) {
    StsDevice device;
    StsDtype dtype;
    if (!PyArg_ParseTuple(args, "O&O&", sts_py_parse_device, &device, sts_py_parse_dtype, &dtype))
        return NULL;
    sts_autocast_set_dtype(device.type, dtype);
    Py_RETURN_NONE;
}

static PyObject *clear_autocast_cache(PyObject *torch, PyObject *unused) {
    sts_autocast_clear_cache();
    Py_RETURN_NONE;
}

bool sts_py_add_autograd(PyObject *torch) {
    static PyMethodDef switches[] = {
        {"is_inference_mode_enabled", is_inference_mode_enabled, METH_NOARGS},
        {"_set_inference_mode_enabled", set_inference_mode_enabled, METH_O},
        {"is_anomaly_enabled", is_anomaly_enabled, METH_NOARGS},
        {"set_anomaly_enabled", set_anomaly_enabled, METH_O},
        {"is_autocast_cache_enabled", is_autocast_cache_enabled, METH_NOARGS},
        {"set_autocast_cache_enabled", set_autocast_cache_enabled, METH_O},
        {"is_autocast_enabled", STS_PY_KEYWORDS(is_autocast_enabled)},
        {"set_autocast_enabled", set_autocast_enabled, METH_VARARGS},
        {"get_autocast_dtype", get_autocast_dtype, METH_O},
        {"set_autocast_dtype", set_autocast_dtype, METH_VARARGS},
        {"clear_autocast_cache", clear_autocast_cache, METH_NOARGS},
        {NULL},
    };
    static PyMethodDef passes[] = {
        {"backward", STS_PY_KEYWORDS(backward)},
        {"grad", grad, METH_VARARGS},
        {"queue_callback", queue_callback, METH_O},
        {NULL},
    };
    PyObject *module = sts_py_add_submodule(torch, "_autograd");
    return module != NULL && PyModule_AddFunctions(torch, switches) == 0 &&
           PyModule_AddFunctions(module, passes) == 0 &&
           PyModule_AddFunctions(module, sts_py_callback_functions) == 0 && sts_py_add_node(module);
}
