/* torch._cuda: the GPUs and their allocators, for the shells of torch.cuda. Where a function takes
 * a device, that is None for the current one, a number, a name or a torch.device. */
#include "app/worker/binding/sts-py-cuda.h"

#include "engine/cpu/sts-cpu.h"
#include "engine/tensor/device/sts-pinned.h"
#include "engine/tensor/device/sts-segments.h"
#include "engine/tensor/device/sts-summary.h"

static bool parse_gpu_index(PyObject *object, int *index) {
    StsDevice device = {STS_DEVICE_CUDA, -1};
    if (object != Py_None && !sts_py_parse_device(object, &device))
        return false;
    *index = sts_device_resolve(device).index;
    return device.type == STS_DEVICE_CUDA ||
           sts_py_fail(PyExc_ValueError, _("a GPU is needed here, such as 'cuda:0', not %s"),
                       sts_device_name(device).text);
}

static StsGpuDevice *open_gpu(int index) {
    g_autoptr(GError) error = NULL;
    StsGpuDevice *gpu = sts_gpus_open(index, &error);
    return gpu != NULL ? gpu : sts_py_raise(error);
}

/* Converters for "O&", to an StsGpuDevice *. The second is for what a script does in passing on a
 * machine with no GPU, such as seeding, which is no reason to start simulating one. */
int sts_py_use_gpu(PyObject *object, void *gpu) {
    int index;
    return parse_gpu_index(object, &index) && (*(StsGpuDevice **)gpu = open_gpu(index)) != NULL;
}

static int peek_at_gpu(PyObject *object, void *gpu) {
    int index;
    if (!parse_gpu_index(object, &index))
        return false;
    *(StsGpuDevice **)gpu = index < sts_gpus_get_count() ? sts_gpus_get(index) : open_gpu(index);
    return *(StsGpuDevice **)gpu != NULL;
}

/* Defines a function of one device. */
#define OF_GPU(name, convert, value)                                                               \
    static PyObject *name(PyObject *module, PyObject *device) {                                    \
        StsGpuDevice *gpu;                                                                         \
        return convert(device, &gpu) ? (value) : NULL;                                             \
    }
#define NONE_AFTER(call) ((call), Py_NewRef(Py_None))

static void put_stat(const char *name, uint64_t value, void *stats) {
    g_autoptr(PyObject) number = PyErr_Occurred() ? NULL : PyLong_FromUnsignedLongLong(value);
    if (number != NULL)
        PyDict_SetItemString(stats, name, number);
}

static PyObject *list_stats(const StsGpuDevice *gpu) {
    g_autoptr(PyObject) stats = PyDict_New();
    if (stats != NULL)
        sts_gpu_foreach_stat(gpu, put_stat, stats);
    return PyErr_Occurred() ? NULL : g_steal_pointer(&stats);
}

static PyObject *list_usage(const StsGpuDevice *gpu) {
    const StsCacheStats *stats = sts_cache_get_stats(gpu->cache);
    const StsStat *allocated = &stats->of[STS_STAT_ALLOCATED_BYTES][STS_POOL_ALL];
    const StsStat *reserved = &stats->of[STS_STAT_RESERVED_BYTES][STS_POOL_ALL];
    return Py_BuildValue("LLLL", STS_LL(allocated->current), STS_LL(allocated->peak),
                         STS_LL(reserved->current), STS_LL(reserved->peak));
}

static PyObject *list_properties(const StsGpuDevice *gpu) {
    /* The first capability at which scripts expect every dtype that the engine has. */
    if (gpu->driver == NULL)
        return Py_BuildValue("{ss sL si si si}", "name", gpu->name, "total_memory",
                             STS_LL(gpu->capacity), "major", 8, "minor", 0, "multi_processor_count",
                             sts_cpu_get_num_threads());
    StsGpuProperties it;
    g_autoptr(GError) error = NULL;
    if (!gpu->driver->describe(gpu->index, &it, &error))
        return sts_py_raise(error);
    // clang-format off
    return Py_BuildValue("{ss si si sL si ss si si si sL si si si sL sL si si si si}",
        "name", it.name, "major", it.major, "minor", it.minor, "total_memory", STS_LL(it.capacity),
        "multi_processor_count", it.n_multiprocessors, "uuid", it.uuid,
        "pci_bus_id", it.pci_bus, "pci_device_id", it.pci_device, "pci_domain_id", it.pci_domain,
        "L2_cache_size", STS_LL(it.l2_cache_size), "warp_size", it.warp_size,
        "max_threads_per_multi_processor", it.max_threads_per_multiprocessor,
        "regs_per_multiprocessor", it.registers_per_multiprocessor,
        "shared_memory_per_block", STS_LL(it.shared_per_block),
        "shared_memory_per_multiprocessor", STS_LL(it.shared_per_multiprocessor),
        "memory_clock_rate", it.memory_clock_khz, "memory_bus_width", it.memory_bus_bits,
        "is_integrated", it.is_integrated, "is_multi_gpu_board", it.is_on_multi_gpu_board);
    // clang-format on
}

OF_GPU(get_index, sts_py_use_gpu, PyLong_FromLong(gpu->index))
OF_GPU(set_device, sts_py_use_gpu, NONE_AFTER(sts_device_set_current_gpu(gpu->index)))
OF_GPU(describe, sts_py_use_gpu, list_properties(gpu))
OF_GPU(measure_memory, sts_py_use_gpu,
       Py_BuildValue("LL", STS_LL(sts_gpu_get_free(gpu)), STS_LL(gpu->capacity)))
OF_GPU(get_stream, sts_py_use_gpu, PyLong_FromLongLong(sts_gpu_get_stream(gpu)))
OF_GPU(get_generator, peek_at_gpu, sts_py_generator_new(sts_gpu_get_generator(gpu)))
OF_GPU(get_usage, peek_at_gpu, list_usage(gpu))
OF_GPU(get_stats, peek_at_gpu, list_stats(gpu))
OF_GPU(reset_peaks, peek_at_gpu, NONE_AFTER(sts_cache_reset_peaks(gpu->cache)))
OF_GPU(reset_totals, peek_at_gpu, NONE_AFTER(sts_cache_reset_totals(gpu->cache)))

static PyObject *summarize(PyObject *module, PyObject *args) {
    StsGpuDevice *gpu;
    int abbreviated;
    if (!PyArg_ParseTuple(args, "O&p", sts_py_use_gpu, &gpu, &abbreviated))
        return NULL;
    g_autofree char *text = sts_gpu_summarize(gpu, abbreviated);
    return PyUnicode_FromString(text);
}

static PyObject *wait_for(PyObject *module, PyObject *args) {
    StsGpuDevice *gpu;
    const char *reason;
    if (!PyArg_ParseTuple(args, "O&s", sts_py_use_gpu, &gpu, &reason))
        return NULL;
    g_autoptr(GError) error = NULL;
    return sts_gpu_wait(gpu, g_intern_string(reason), &error) ? Py_NewRef(Py_None)
                                                              : sts_py_raise(error);
}

static PyObject *is_available(PyObject *module, PyObject *unused) {
    sts_gpus_find();
    return PyBool_FromLong(sts_gpus_get_count() > 0 && sts_gpus_get_role() != STS_GPUS_STAND_IN);
}

static PyObject *is_real(PyObject *module, PyObject *unused) {
    return PyBool_FromLong(sts_pinned_is_real());
}

static PyObject *can_reach_peer(PyObject *module, PyObject *args) {
    StsGpuDevice *gpu, *peer;
    if (!PyArg_ParseTuple(args, "O&O&", sts_py_use_gpu, &gpu, sts_py_use_gpu, &peer))
        return NULL;
    return PyBool_FromLong(
        gpu->driver != NULL ? gpu->driver->can_reach_peer(gpu->index, peer->index) : gpu != peer);
}

static PyObject *allow_tf32(PyObject *module, PyObject *flag) {
    sts_gpu_settings.allows_tf32 = flag == Py_True;
    Py_RETURN_NONE;
}

/* GPUs that are found later get it too. */
static PyObject *seed_all(PyObject *module, PyObject *seed) {
    unsigned long long value = PyLong_AsUnsignedLongLong(seed);
    return PyErr_Occurred() ? NULL : NONE_AFTER(sts_gpus_seed_all(value));
}

static PyObject *is_initialized(PyObject *module, PyObject *unused) {
    for (int index = 0; index < sts_gpus_get_count(); index++)
        if (sts_gpus_get(index)->is_open)
            Py_RETURN_TRUE;
    Py_RETURN_FALSE;
}

static PyObject *count(PyObject *module, PyObject *unused) {
    sts_gpus_find();
    return PyLong_FromLong(sts_gpus_get_count());
}

static PyObject *empty_cache(PyObject *module, PyObject *unused) {
    for (int index = 0; index < sts_gpus_get_count(); index++)
        sts_cache_empty(sts_gpus_get(index)->cache);
    Py_RETURN_NONE;
}

static PyObject *record_stream(PyObject *self, PyObject *stream) {
    g_autoptr(PyObject) number = PyObject_GetAttrString(stream, "stream_id");
    long long id = number != NULL ? PyLong_AsLongLong(number) : 0;
    if (PyErr_Occurred())
        return sts_py_fail(PyExc_TypeError, _("record_stream() takes a torch.cuda.Stream, not %s"),
                           sts_py_type_name(stream));
    const StsStorage *storage = sts_py_tensor_of(self)->storage;
    if (storage->device.type != STS_DEVICE_CUDA)
        return sts_py_fail(PyExc_NotImplementedError,
                           _("only a GPU has streams, and this tensor is on %s"),
                           sts_device_name(storage->device).text);
    g_autoptr(PyObject) owner = PyObject_GetAttrString(stream, "device_index");
    long gpu = owner != NULL ? PyLong_AsLong(owner) : 0;
    if (PyErr_Occurred())
        return NULL;
    if (gpu != storage->device.index && sts_gpus_get(storage->device.index)->driver != NULL)
        id = sts_gpu_name_foreign_stream((int)gpu, id);
    if (storage->block != NULL)
        sts_cache_use_on_stream(storage->block, id);
    Py_RETURN_NONE;
}

PyMethodDef sts_py_tensor_cuda_methods[] = {{"record_stream", record_stream, METH_O}, {NULL}};

bool sts_py_add_cuda(PyObject *torch) {
    static PyMethodDef functions[] = {
        {"is_available", is_available, METH_NOARGS},
        {"is_initialized", is_initialized, METH_NOARGS},
        {"count", count, METH_NOARGS},
        {"empty_cache", empty_cache, METH_NOARGS},
        {"get_index", get_index, METH_O},
        {"set_device", set_device, METH_O},
        {"describe", describe, METH_O},
        {"get_stream", get_stream, METH_O},
        {"get_generator", get_generator, METH_O},
        {"get_usage", get_usage, METH_O},
        {"get_stats", get_stats, METH_O},
        {"reset_peaks", reset_peaks, METH_O},
        {"reset_totals", reset_totals, METH_O},
        {"summarize", summarize, METH_VARARGS},
        {"wait", wait_for, METH_VARARGS},
        {"is_real", is_real, METH_NOARGS},
        {"measure_memory", measure_memory, METH_O},
        {"can_reach_peer", can_reach_peer, METH_VARARGS},
        {"allow_tf32", allow_tf32, METH_O},
        {"seed_all", seed_all, METH_O},
        {NULL},
    };
    PyObject *module = sts_py_add_submodule(torch, "_cuda");
    return module != NULL && PyModule_AddFunctions(module, functions) == 0 &&
           PyModule_AddFunctions(module, sts_py_stream_functions) == 0;
}
