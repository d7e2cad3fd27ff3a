/* The submodules of torch. Those written in Python, the shells, are resources of the executable,
 * compiled when first used so that `import torch` pays for none of them. */
#include "app/worker/binding/sts-py.h"

#include "app/worker/binding/sts-py-files.h"
#include "sts-py-shells.h"

/* Scripts often import these without using them, so they import as empty modules. */
static const char *const empty_modules[] = {
    "torch.fft",
    NULL,
};

/* Names in `torch` that a shell defines. */
static const struct {
    const char *name, *shell;
} shell_exports[] = {
    {"no_grad", "torch.autograd.grad_mode"},
    {"enable_grad", "torch.autograd.grad_mode"},
    {"set_grad_enabled", "torch.autograd.grad_mode"},
    {"inference_mode", "torch.autograd.grad_mode"},
    {"use_deterministic_algorithms", "torch._switches"},
    {"get_float32_matmul_precision", "torch._switches"},
    {"set_float32_matmul_precision", "torch._switches"},
    {"save", "torch.serialization"},
    {"load", "torch.serialization"},
    {"autocast", "torch.amp.autocast_mode"},
    {"GradScaler", "torch.amp.grad_scaler"},
    {"sparse_compressed_tensor", "torch.sparse"},
    {"q_scale", "torch._compounds"},
    {"q_zero_point", "torch._compounds"},
    {"q_per_channel_axis", "torch._compounds"},
    {"tensordot", "torch.functional"},
    {"compile", "torch.compiler"},
    {"__version__", "torch.torch_version"},
};

/* Returns: (transfer full) (nullable): the source of the shell called @module, and in @file its
 * path among the shells. */
static GBytes *find_shell(const char *module, char **file) {
    static const char *const endings[] = {".py", "/__init__.py"};
    g_autofree char *stem = g_strdelimit(g_strdup(module), ".", '/');
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path = g_strconcat("/shells/", stem, endings[i], NULL);
        GBytes *source = g_resource_lookup_data(sts_py_shells_get_resource(), path, 0, NULL);
        if (source != NULL) {
            if (file != NULL)
                *file = g_strconcat(stem, endings[i], NULL);
            return source;
        }
    }
    return NULL;
}

static bool has_shell(const char *module) {
    g_autoptr(GBytes) source = find_shell(module, NULL);
    return source != NULL;
}

static PyObject *import_export(PyObject *torch, const char *name, const char *shell) {
    g_autoptr(PyObject) module = PyImport_ImportModule(shell);
    g_autoptr(PyObject) value = module != NULL ? PyObject_GetAttrString(module, name) : NULL;
    return PyModule_AddObjectRef(torch, name, value) == 0 ? g_steal_pointer(&value) : NULL;
}

/* The __getattr__ of every module of ours. */
static PyObject *get_absent_attribute(PyObject *module, PyObject *name) {
    const char *owner = PyModule_GetName(module);
    const char *text = owner != NULL ? PyUnicode_AsUTF8(name) : NULL;
    if (text == NULL)
        return NULL;
    for (size_t i = 0; g_str_equal(owner, "torch") && i < G_N_ELEMENTS(shell_exports); i++)
        if (g_str_equal(text, shell_exports[i].name))
            return import_export(module, text, shell_exports[i].shell);
    g_autofree char *submodule = g_strconcat(owner, ".", text, NULL);
    if (!g_str_has_prefix(text, "__") && has_shell(submodule))
        return PyImport_ImportModule(submodule);
    return sts_py_fail_missing(owner, name);
}

/* Each is a package, so that `from torch.nn import Linear` reaches find_spec() and its message. */
static bool prepare_module(PyObject *module) {
    static PyMethodDef functions[] = {{"__getattr__", get_absent_attribute, METH_O}, {NULL}};
    g_autoptr(PyObject) path = PyList_New(0);
    return PyModule_AddObjectRef(module, "__path__", path) == 0 &&
           PyModule_AddFunctions(module, functions) == 0;
}

PyObject *sts_py_add_submodule(PyObject *torch, const char *name) {
    g_autofree char *full_name = g_strconcat("torch.", name, NULL);
    g_autoptr(PyObject) module = PyModule_New(full_name);
    bool added = PyModule_AddObjectRef(torch, name, module) == 0 && prepare_module(module) &&
                 PyDict_SetItemString(PyImport_GetModuleDict(), full_name, module) == 0;
    return added ? module : NULL;
}

static PyObject *find_spec(PyObject *self, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"fullname", "path", "target", NULL};
    const char *name;
    PyObject *path, *target;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "s|OO", names, &name, &path, &target))
        return NULL;
    if (!g_str_has_prefix(name, "torch.") &&
        !(g_str_has_prefix(name, "safetensors") && has_shell(name)))
        Py_RETURN_NONE;
    if (!has_shell(name) && !g_strv_contains(empty_modules, name))
        return sts_py_fail(
            PyExc_ModuleNotFoundError,
            _("Stridescope’s own torch lacks %s; if the name is right, run this "
              "script with real PyTorch, whose GPU work “stridescope record” can profile"),
            name);
    /* The same class as importlib.machinery's, from a module that is always loaded. */
    g_autoptr(PyObject) bootstrap = PyImport_ImportModule("_frozen_importlib");
    return bootstrap != NULL ? PyObject_CallMethod(bootstrap, "ModuleSpec", "sO", name, self)
                             : NULL;
}

static PyObject *create_module(PyObject *self, PyObject *spec) { Py_RETURN_NONE; }

static PyObject *exec_module(PyObject *self, PyObject *module) {
    const char *name = PyModule_GetName(module);
    if (name == NULL || !prepare_module(module))
        return NULL;
    g_autofree char *file = NULL;
    g_autoptr(GBytes) source = find_shell(name, &file);
    if (source == NULL)
        Py_RETURN_NONE;
    g_autofree char *label = g_strconcat(STS_BINDING_SHELL_PREFIX, file, ">", NULL);
    /* A resource's data always ends with a NUL. */
    g_autoptr(PyObject) code =
        Py_CompileString(g_bytes_get_data(source, NULL), label, Py_file_input);
    PyObject *names = PyModule_GetDict(module);
    if (code == NULL || PyDict_SetItemString(names, "__builtins__", PyEval_GetBuiltins()) != 0)
        return NULL;
    return PyEval_EvalCode(code, names, names);
}

static PyMethodDef importer_methods[] = {
    {"find_spec", STS_PY_KEYWORDS(find_spec)},
    {"create_module", create_module, METH_O},
    {"exec_module", exec_module, METH_O},
    {NULL},
};

static PyTypeObject importer_type = {
    STS_PY_TYPE("torch.ShellImporter", PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_methods = importer_methods,
};

static PyObject *translate(PyObject *module, PyObject *message) {
    const char *text = PyUnicode_AsUTF8(message);
    return text != NULL ? PyUnicode_FromString(g_dgettext(GETTEXT_PACKAGE, text)) : NULL;
}

/* Python's own gettext module takes longer to import than torch does. */
static bool add_text_module(PyObject *torch) {
    static PyMethodDef functions[] = {{"_", translate, METH_O}, {NULL}};
    PyObject *module = sts_py_add_submodule(torch, "_text");
    return module != NULL && PyModule_AddFunctions(module, functions) == 0;
}

bool sts_py_add_importer(PyObject *torch) {
    if (!prepare_module(torch) || !add_text_module(torch) || PyType_Ready(&importer_type) != 0)
        return false;
    g_autoptr(PyObject) importer = PyType_GenericAlloc(&importer_type, 0);
    return importer != NULL && PyList_Insert(PySys_GetObject("meta_path"), 0, importer) == 0;
}

static int exec_safetensors(PyObject *module) {
    g_autoptr(PyObject) torch = PyImport_ImportModule("torch");
    g_autoptr(PyObject) result = torch != NULL ? exec_module(NULL, module) : NULL;
    return result != NULL ? 0 : -1;
}

PyObject *sts_py_create_safetensors(void) {
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, exec_safetensors}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "safetensors",
                                     .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
