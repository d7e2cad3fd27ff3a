#include "app/worker/binding/sts-py-cuda.h"

#include "app/worker/kernel/sts-kernel-module.h"
#include "app/worker/kernel/sts-kernel.h"
#include "app/worker/sts-recorder-private.h"
#include "engine/record/sts-remarks.h"
#include "engine/record/sts-source.h"

#define MODULE_NAME "_stridescope_kernels"
#define CAPSULE_NAME MODULE_NAME ".kernel"
#define SPAN_ATTRIBUTE "_stridescope_span"

/* What the compiler said, as the script's author is to read it. */
typedef struct {
    const StsKernelRequest *request;
    StsSpan call;
    GString *errors;
} Report;

/* A source that is not written in the user's files is blamed on the call, with its own line. */
static void place_complaint(const Report *report, StsComplaint *complaint) {
    const char *text;
    int best = 0;
    complaint->span = report->call;
    for (int file = 0; complaint->line > 0 && sts_sites_get_file(file, &text) != NULL; file++) {
        StsSpan span;
        int rating =
            sts_kernel_log_find_place(complaint, report->request->source, text, file,
                                      file == report->call.file ? report->call.line : 0, &span);
        if (rating > best) {
            best = rating;
            complaint->span = span;
        }
    }
    if (best > 0 || complaint->line == 0)
        return;
    g_autofree char *message = complaint->message;
    complaint->message =
        g_strdup_printf(_("line %d of the kernel’s source: %s"), complaint->line, message);
}

/* Returns: (transfer full): as compilers write it, with the column in characters from 1. */
static char *word_complaint(const StsComplaint *complaint) {
    const StsSpan *span = &complaint->span;
    const char *severity = complaint->is_error ? "error" : "warning", *text;
    const char *path = span->line > 0 ? sts_sites_get_file(span->file, &text) : NULL;
    const char *line = path != NULL ? sts_source_locate(text, span->line, 0) : NULL;
    if (line == NULL)
        return g_strdup_printf("%s: %s", severity, complaint->message);
    g_autofree char *name = g_filename_display_basename(path);
    return g_strdup_printf("%s:%d:%ld: %s: %s", name, span->line,
                           g_utf8_strlen(line, span->column) + 1, severity, complaint->message);
}

/* Returns: (nullable): what to do about a mistake that comes from being used to nvcc. */
static const char *find_advice(const char *message) {
    if (strstr(message, "--gpu-architecture") != NULL)
        return _("write compute_capability as digits that this NVRTC knows, such as “80”");
    if (strstr(message, "cannot open source file") == NULL)
        return NULL;
    if (strstr(message, "\"torch/") != NULL || strstr(message, "\"ATen/") != NULL)
        return _("give only the __global__ function here; a whole extension needs real PyTorch "
                 "and “stridescope record”");
    return _("a kernel needs no header for printf or maths, and others are looked for only in "
             "CUDA’s folder and cuda_include_dirs");
}

static void pass_on(Report *report, StsComplaint *complaint) {
    const char *advice = find_advice(complaint->message);
    if (advice != NULL) {
        g_autofree char *message = complaint->message;
        complaint->message = g_strdup_printf("%s; %s", message, advice);
    }
    place_complaint(report, complaint);
    StsWriter *writer = sts_recorder_get_writer();
    if (writer != NULL && sts_recorder_claim_room())
        sts_writer_add_remark(writer, &(StsRemark){complaint->is_error, complaint->span,
                                                   report->request->name, complaint->message});
    g_autofree char *words = word_complaint(complaint);
    if (complaint->is_error)
        g_string_append_printf(report->errors, "\n%s", words);
    else
        PySys_FormatStderr("%s\n", words);
}

static PyObject *fail_to_compile(const Report *report, const StsSpan *span) {
    /* Translators: a kernel's name, then the compiler's errors, each on a line of its own. */
    g_autofree char *message =
        g_strdup_printf(_("%s does not compile:%s"), report->request->name, report->errors->str);
    STS_OWNED *exception = PyObject_CallFunction(PyExc_RuntimeError, "s", message);
    STS_OWNED *place = Py_BuildValue("y#", span, (Py_ssize_t)sizeof *span);
    if (exception != NULL && place != NULL &&
        PyObject_SetAttrString(exception, SPAN_ATTRIBUTE, place) == 0)
        PyErr_SetObject(PyExc_RuntimeError, exception);
    return NULL;
}

bool sts_kernel_module_locate_error(PyObject *exception, StsSpan *span) {
    STS_OWNED *place = sts_python_get(exception, SPAN_ATTRIBUTE);
    if (place == NULL || !PyBytes_Check(place) || PyBytes_GET_SIZE(place) != sizeof *span)
        return false;
    memcpy(span, PyBytes_AS_STRING(place), sizeof *span);
    return true;
}

/* A converter for "O&", from a list of str to a GStrv. */
static int parse_strings(PyObject *list, void *strings) {
    const Py_ssize_t count = PyList_Size(list);
    GStrv result = *(GStrv *)strings = g_new0(char *, MAX(count, 0) + 1);
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        result[i] = g_strdup(PyUnicode_AsUTF8(PyList_GET_ITEM(list, i)));
    return !PyErr_Occurred();
}

static void free_capsule(PyObject *capsule) {
    sts_kernel_free(PyCapsule_GetPointer(capsule, CAPSULE_NAME));
}

static PyObject *compile(PyObject *module, PyObject *args) {
    StsKernelRequest request;
    g_auto(GStrv) folders = NULL, options = NULL;
    StsGpuDevice *gpu;
    if (!PyArg_ParseTuple(args, "sszO&O&:_compile_kernel", &request.source, &request.name,
                          &request.capability, parse_strings, &folders, parse_strings, &options) ||
        !sts_py_use_gpu(Py_None, &gpu))
        return NULL;
    request.include_folders = (const char *const *)folders;
    request.options = (const char *const *)options;
    g_autoptr(GArray) complaints = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(StsUserKernel) kernel = sts_kernel_new(&request, gpu, &complaints, &error);

    StsSiteStack stack;
    sts_sites_start_unrecorded();
    sts_stack_capture(&stack, STS_MAX_FRAMES);
    g_autoptr(GString) errors = g_string_new(NULL);
    Report report = {&request, sts_stack_get_site(&stack)->span, errors};
    for (guint i = 0; complaints != NULL && i < complaints->len; i++)
        pass_on(&report, &g_array_index(complaints, StsComplaint, i));
    if (error != NULL)
        return sts_py_raise(error);
    if (kernel == NULL) {
        g_assert(complaints != NULL);
        return fail_to_compile(&report, &g_array_index(complaints, StsComplaint, 0).span);
    }
    return PyCapsule_New(g_steal_pointer(&kernel), CAPSULE_NAME, free_capsule);
}

static int parse_kernel(PyObject *capsule, void *kernel) {
    return (*(void **)kernel = PyCapsule_GetPointer(capsule, CAPSULE_NAME)) != NULL;
}

/* Any int that is out of range is refused later, by a check that knows the range. */
static int64_t read_int(PyObject *number) {
    int overflow;
    const long long value = PyLong_AsLongLongAndOverflow(number, &overflow);
    return overflow == 0 ? value : overflow > 0 ? INT64_MAX : INT64_MIN;
}

static bool read_sizes(const char *name, PyObject *given, int64_t *sizes) {
    const bool is_list = PyTuple_Check(given) || PyList_Check(given);
    if (!is_list || PySequence_Fast_GET_SIZE(given) != 3)
        return sts_py_fail(is_list ? PyExc_IndexError : PyExc_TypeError,
                           _("%s needs three sizes, for x, y and z, as in %s=(4, 1, 1)"), name,
                           name);
    for (int axis = 0; axis < 3; axis++) {
        PyObject *size = PySequence_Fast_GET_ITEM(given, axis);
        if (!PyLong_Check(size))
            return sts_py_fail(PyExc_TypeError,
                               _("the sizes of %s must be of the type int, not %s; divide with //, "
                                 "or use int()"),
                               name, sts_py_type_name(size));
        sizes[axis] = read_int(size);
    }
    return true;
}

static bool read_argument(PyObject *given, int place, StsValue *value) {
    StsTensor *tensor = sts_binding_get_tensor(given);
    if (tensor != NULL)
        *value = STS_TENSOR(tensor);
    else if (PyLong_Check(given))
        *value = STS_INT(read_int(given));
    else if (PyFloat_Check(given))
        *value = STS_FLOAT(PyFloat_AS_DOUBLE(given));
    else
        return sts_py_fail(PyExc_TypeError,
                           _("args[%d] has the type %s; a kernel takes tensors, ints and floats"),
                           place, sts_py_type_name(given));
    return true;
}

static void say_that_it_is_skipped(const StsUserKernel *kernel) {
    static bool has_said;
    if (has_said)
        return;
    has_said = true;
    g_autofree char *words = g_strdup_printf(
        kernel->compiled.succeeded
            ? _("The kernel %s compiles, but only a real GPU runs it. Here the tensors that a "
                "kernel can write to keep their shapes and have no values.")
            : _("The kernel %s was neither compiled nor run, which needs NVRTC and a real GPU. "
                "Here the tensors that a kernel can write to keep their shapes and have no "
                "values."),
        kernel->name);
    PySys_FormatStderr("stridescope: %s\n", words);
}

static PyObject *launch(PyObject *module, PyObject *args) {
    StsUserKernel *kernel;
    StsGpuDevice *gpu;
    PyObject *grid, *block, *given, *shared;
    StsLaunchRequest request;
    if (!PyArg_ParseTuple(args, "O&OOO!O!", parse_kernel, &kernel, &grid, &block, &PyTuple_Type,
                          &given, &PyLong_Type, &shared) ||
        !read_sizes("grid", grid, request.grid) || !read_sizes("block", block, request.block) ||
        !sts_py_use_gpu(Py_None, &gpu))
        return NULL;
    request.shared_bytes = read_int(shared);
    request.n_arguments = (int)PyTuple_GET_SIZE(given);
    g_autofree StsValue *values = g_new0(StsValue, request.n_arguments + 1);
    request.arguments = values;
    for (int i = 0; i < request.n_arguments; i++)
        if (!read_argument(PyTuple_GET_ITEM(given, i), i, &values[i]))
            return NULL;
    g_autoptr(GError) error = NULL;
    if (!sts_kernel_launch(kernel, gpu, &request, &error))
        return sts_py_raise(error);
    if (gpu->driver == NULL && !sts_device_get_shapes_only())
        say_that_it_is_skipped(kernel);
    Py_RETURN_NONE;
}

static PyObject *allow_shared(PyObject *module, PyObject *args) {
    StsUserKernel *kernel;
    StsGpuDevice *gpu;
    long long n_bytes;
    if (!PyArg_ParseTuple(args, "O&L:set_shared_memory_config", parse_kernel, &kernel, &n_bytes) ||
        !sts_py_use_gpu(Py_None, &gpu))
        return NULL;
    g_autoptr(GError) error = NULL;
    return sts_kernel_allow_shared(kernel, gpu, n_bytes, &error) ? Py_NewRef(Py_None)
                                                                 : sts_py_raise(error);
}

static PyObject *create_module(void) {
    static PyMethodDef functions[] = {
        {"compile", compile, METH_VARARGS},
        {"launch", launch, METH_VARARGS},
        {"allow_shared", allow_shared, METH_VARARGS},
        {NULL},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = MODULE_NAME, .m_size = -1,
                                     .m_methods = functions};
    return PyModule_Create(&definition);
}

void sts_kernel_module_register(void) {
    if (PyImport_AppendInittab(MODULE_NAME, create_module) != 0)
        g_error("Python has no room for the module " MODULE_NAME);
}
