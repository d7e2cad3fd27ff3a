#include "app/worker/sts-python.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "app/worker/sts-refusals.h"
#include "engine/record/sts-collectives.h"
#include "engine/record/sts-format.h"

static struct {
    bool can_write;
    char *scratch_folder;
    StsRefuseFunc refuse;
} state;

static PyObject *get_argument(PyObject *args, Py_ssize_t position) {
    return position < PyTuple_GET_SIZE(args) ? PyTuple_GET_ITEM(args, position) : Py_None;
}

static long get_number(PyObject *args, Py_ssize_t position) {
    PyObject *value = get_argument(args, position);
    int overflow;
    return PyLong_Check(value) ? PyLong_AsLongAndOverflow(value, &overflow) : -1;
}

static bool is_writable(const char *path) {
    g_autofree char *full = g_canonicalize_filename(path, NULL);
    const char *scratch = state.scratch_folder;
    bool is_scratch = scratch != NULL && g_str_has_prefix(full, scratch) &&
                      (full[strlen(scratch)] == '/' || full[strlen(scratch)] == '\0');
    return state.can_write && (is_scratch || g_str_equal(full, "/dev/null"));
}

/* Each of these says whether the event is harmless, given its arguments and the file it names. */

static bool never(PyObject *args, const char *path) { return false; }

static bool changes_own_file(PyObject *args, const char *path) {
    return path == NULL || is_writable(path);
}

static bool opens_harmlessly(PyObject *args, const char *path) {
    bool writes = (get_number(args, 2) & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0;
    return !writes || changes_own_file(args, path);
}

/* os.makedirs(..., exist_ok=True) tries even if the folder is there. */
static bool makes_own_folder(PyObject *args, const char *path) {
    return changes_own_file(args, path) || g_file_test(path, G_FILE_TEST_IS_DIR);
}

/* shutil.rmtree names files relative to an open folder, which only the kernel can follow. */
static bool removes_own_file(PyObject *args, const char *path) {
    return (state.scratch_folder != NULL && get_number(args, 1) >= 0) ||
           changes_own_file(args, path);
}

static bool renames_own_file(PyObject *args, const char *path) {
    g_autofree char *destination = sts_python_dup_path(get_argument(args, 1));
    return changes_own_file(args, path) && changes_own_file(args, destination);
}

static bool opens_own_database(PyObject *args, const char *path) {
    return changes_own_file(args, path) || *path == '\0' || strstr(path, ":memory:") != NULL;
}

static bool is_local_socket(PyObject *args, const char *path) {
    return get_number(args, 1) == AF_UNIX;
}

static bool signals_itself(PyObject *args, const char *path) {
    return get_number(args, 0) == getpid();
}

static const struct {
    const char *event, *kind;
    bool (*is_harmless)(PyObject *args, const char *path);
} rules[] = {
    {"open", STS_REFUSED_FILE, opens_harmlessly},
    {"os.mkdir", STS_REFUSED_FILE, makes_own_folder},
    {"os.remove", STS_REFUSED_FILE, removes_own_file},
    {"os.rmdir", STS_REFUSED_FILE, removes_own_file},
    {"os.rename", STS_REFUSED_FILE, renames_own_file},
    {"os.truncate", STS_REFUSED_FILE, changes_own_file},
    {"os.chmod", STS_REFUSED_FILE, never},
    {"os.chown", STS_REFUSED_FILE, never},
    {"os.utime", STS_REFUSED_FILE, never},
    {"os.link", STS_REFUSED_FILE, never},
    {"os.symlink", STS_REFUSED_FILE, never},
    {"sqlite3.connect", STS_REFUSED_FILE, opens_own_database},
    {"os.system", STS_REFUSED_PROGRAM, never},
    {"os.exec", STS_REFUSED_PROGRAM, never},
    {"os.fork", STS_REFUSED_PROGRAM, never},
    {"os.forkpty", STS_REFUSED_PROGRAM, never},
    {"os.posix_spawn", STS_REFUSED_PROGRAM, never},
    {"subprocess.Popen", STS_REFUSED_PROGRAM, never},
    {"stridescope.start_ranks", STS_REFUSED_RANKS, never},
    {"socket.__new__", STS_REFUSED_NETWORK, is_local_socket},
    {"socket.getaddrinfo", STS_REFUSED_NETWORK, never},
    {"socket.gethostbyname", STS_REFUSED_NETWORK, never},
    {"socket.gethostbyaddr", STS_REFUSED_NETWORK, never},
    {"os.kill", STS_REFUSED_SIGNAL, signals_itself},
    {"os.killpg", STS_REFUSED_SIGNAL, never},
};

static int audit(const char *event, PyObject *args, void *user_data) {
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (event[0] != rules[i].event[0] || !g_str_equal(event, rules[i].event))
            continue;
        bool names_file = g_str_equal(rules[i].kind, STS_REFUSED_FILE);
        g_autofree char *path = names_file ? sts_python_dup_path(get_argument(args, 0)) : NULL;
        if (rules[i].is_harmless(args, path))
            break;
        g_autofree char *detail = g_strjoin(" ", rules[i].kind, path, NULL);
        state.refuse(detail, event);
    }
    return 0;
}

void sts_refusals_start(bool can_write, const char *scratch_folder, StsRefuseFunc refuse) {
    state.can_write = can_write;
    state.scratch_folder = scratch_folder ? g_canonicalize_filename(scratch_folder, NULL) : NULL;
    state.refuse = refuse;
    if (PySys_AddAuditHook(audit, NULL) != 0)
        PyErr_Clear();
}

void sts_refusals_check_call(const StsCall *call) {
    if (!g_str_equal(call->entry->name, "from_file"))
        return;
    const char *path = sts_call_find_arg(call, "filename")->string;
    const StsValue *shared = sts_call_find_arg(call, "shared");
    if (sts_value_is_none(shared) || !shared->scalar.integer || is_writable(path))
        return;
    g_autofree char *detail = g_strjoin(" ", STS_REFUSED_FILE, path, NULL);
    state.refuse(detail, call->entry->name);
}
