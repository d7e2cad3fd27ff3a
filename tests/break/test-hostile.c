/* The engine and its binding under failing allocations and hostile arguments, in one process with
 * an interpreter of its own, so that the sanitizers see leaks too. */
#include "app/worker/binding/sts-binding.h"

#include "engine/tensor/device/sts-gpus.h"
#include "tests/break/failing-memory.h"

#define MEMORY_BOUND (4 << 20)
#define THOROUGH_PASSES 10

static PyObject *arm(PyObject *module, PyObject *args) {
    int nth, for_good;
    if (!PyArg_ParseTuple(args, "ip", &nth, &for_good))
        return NULL;
    failing_memory_arm(nth, for_good);
    Py_RETURN_NONE;
}

static PyObject *disarm(PyObject *module, PyObject *unused) {
    return PyBool_FromLong(failing_memory_disarm());
}

static PyObject *get_held(PyObject *module, PyObject *unused) {
    return PyLong_FromLongLong(sts_allocator_get_bytes());
}

static PyObject *create_memory_module(void) {
    static PyMethodDef methods[] = {{"arm", arm, METH_VARARGS},
                                    {"disarm", disarm, METH_NOARGS},
                                    {"get_held", get_held, METH_NOARGS},
                                    {NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_memory", NULL, -1, methods};
    return PyModule_Create(&definition);
}

static void run_python(gconstpointer code) {
    if (PyRun_SimpleString(code) != 0)
        g_test_fail();
    failing_memory_disarm();
}

static void test_work(gconstpointer name) {
    g_autofree char *code = g_strdup_printf(
        "import failing_allocations\nfailing_allocations.check('%s')", (const char *)name);
    run_python(code);
}

static void test_random_calls(void) {
    g_autofree char *code =
        g_strdup_printf("import gc, _memory, hostile_calls\n"
                        "gc.collect()\n"
                        "held = _memory.get_held()\n"
                        "for seed in range(hostile_calls.count_seeds_for_table() * %d):\n"
                        "    print('# seed', seed, flush=True)\n"
                        "    n_worked, n_raised = hostile_calls.run_seed(seed)\n"
                        "    assert min(n_worked, n_raised) > 50, (n_worked, n_raised)\n"
                        "    gc.collect()\n"
                        "    assert _memory.get_held() == held, 'a tensor leaked'\n",
                        g_test_thorough() ? THOROUGH_PASSES : 1);
    run_python(code);
}

static void start_python(const char *program) {
    PyPreConfig early;
    PyPreConfig_InitIsolatedConfig(&early);
    early.allocator = PYMEM_ALLOCATOR_MALLOC; /* a sanitizer cannot see into Python's own pools */
    g_assert_false(PyStatus_Exception(Py_PreInitialize(&early)));
    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = config.write_bytecode = 0;
    PyConfig_SetBytesString(&config, &config.program_name, program);
    g_assert_false(PyStatus_Exception(Py_InitializeFromConfig(&config)));
    PyConfig_Clear(&config);
    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "break", NULL);
    PyObject *entry = PyUnicode_DecodeFSDefault(folder);
    g_assert_cmpint(PyList_Append(PySys_GetObject("path"), entry), ==, 0);
    Py_DECREF(entry);
    run_python("import absent_worker");
}

int main(int argc, char **argv) {
    static const char *const works[] = {"convolution", "optimizers", "simulated_gpu",
                                        "attention",   "graph",      "data"};
    g_test_init(&argc, &argv, NULL);
    failing_memory_start();
    sts_allocator_set_limit(MEMORY_BOUND);
    sts_gpus_add_simulated(INT64_C(1) << 30);
    sts_gpus_set_role(STS_GPUS_AVAILABLE, NULL);
    sts_binding_register();
    PyImport_AppendInittab("_memory", create_memory_module);
    start_python(argv[0]);
    /* First, since what a seed calls depends on what has been imported. */
    g_test_add_func("/calls/random", test_random_calls);
    g_test_add_data_func("/calls/found", "import found_calls", run_python);
    add_allocation_tests();
    for (size_t i = 0; i < G_N_ELEMENTS(works); i++) {
        g_autofree char *path = g_strconcat("/allocation/work/", works[i], NULL);
        g_test_add_data_func(path, works[i], test_work);
    }
    int status = g_test_run();
    return Py_FinalizeEx() == 0 ? status : 1;
}
