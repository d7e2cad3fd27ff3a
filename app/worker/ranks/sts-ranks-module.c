#include "app/worker/ranks/sts-groups.h"

#include "app/worker/binding/sts-py.h"
#include "app/worker/ranks/sts-ranks-module.h"
#include "app/worker/ranks/sts-supervisor.h"
#include "app/worker/sts-recorder.h"

#define MODULE_NAME "_stridescope_ranks"

static bool find_group(int id, int *place, int *size) {
    const StsGroup *group = sts_group_find(id);
    if (group != NULL) {
        *place = group->place;
        *size = group->size;
    }
    return group != NULL;
}

/* A converter for "O&". */
static int parse_group(PyObject *object, void *group) {
    long id = PyLong_AsLong(object);
    *(StsGroup **)group = sts_group_find((int)CLAMP(id, -1, STS_MAX_GROUPS));
    if (*(StsGroup **)group == NULL && !PyErr_Occurred())
        sts_py_fail(PyExc_ValueError,
                    _("this rank is in no such group; call init_process_group() first"));
    return *(StsGroup **)group != NULL;
}

/* A confined run ends here, as it does where a script starts a program. */
static bool may_start_ranks(void) { return PySys_Audit("stridescope.start_ranks", NULL) == 0; }

static PyObject *get_place(PyObject *self, PyObject *unused) {
    return Py_BuildValue("ii", sts_rank.number, sts_rank.n_ranks);
}

static PyObject *open_group(PyObject *self, PyObject *args) {
    const char *call;
    unsigned members;
    int prefers_nccl, ranks[STS_MAX_RANKS], size = 0;
    double timeout;
    if (!PyArg_ParseTuple(args, "sIpd", &call, &members, &prefers_nccl, &timeout))
        return NULL;
    for (int rank = 0; rank < sts_rank.n_ranks; rank++)
        if (members >> rank & 1)
            ranks[size++] = rank;
    if (size > 1 && sts_rank.board == NULL)
        return may_start_ranks()
                   ? sts_py_fail(PyExc_RuntimeError, _("the other ranks have not been started"))
                   : NULL;
    g_autoptr(GError) error = NULL;
    const StsGroup *group = sts_group_open(ranks, size, prefers_nccl, timeout, call, &error);
    return group != NULL ? PyLong_FromLong(group->id) : sts_py_raise(error);
}

static PyObject *set_timeout(PyObject *self, PyObject *args) {
    StsGroup *group;
    double timeout;
    if (!PyArg_ParseTuple(args, "O&d", parse_group, &group, &timeout))
        return NULL;
    double before = group->timeout;
    group->timeout = timeout;
    return PyFloat_FromDouble(before);
}

static PyObject *gather_bytes(PyObject *self, PyObject *args) {
    StsGroup *group;
    const char *call, *data;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(args, "O&sy#", parse_group, &group, &call, &data, &length))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) own = g_bytes_new_static(data, (gsize)length);
    g_autoptr(GPtrArray) all = sts_group_gather_bytes(group, call, own, &error);
    if (all == NULL)
        return sts_py_raise(error);
    g_autoptr(PyObject) list = PyList_New(0);
    for (guint i = 0; list != NULL && i < all->len; i++) {
        g_autoptr(PyObject) item = PyBytes_FromStringAndSize(
            g_bytes_get_data(all->pdata[i], NULL), (Py_ssize_t)g_bytes_get_size(all->pdata[i]));
        if (item == NULL || PyList_Append(list, item) != 0)
            return NULL;
    }
    return g_steal_pointer(&list);
}

static PyObject *start_receive(PyObject *self, PyObject *args) {
    StsGroup *group;
    PyObject *object;
    int source, tag, ticket;
    if (!PyArg_ParseTuple(args, "O&Oii", parse_group, &group, &object, &source, &tag))
        return NULL;
    const StsTensor *tensor = sts_binding_get_tensor(object);
    if (tensor == NULL || source >= group->size)
        return sts_py_fail(PyExc_TypeError, _("a receive needs a tensor and a rank of its group"));
    g_autoptr(GError) error = NULL;
    return sts_message_start_receive(group, tensor, source, tag, &ticket, &error)
               ? PyLong_FromLong(ticket)
               : sts_py_raise(error);
}

static PyObject *test_message(PyObject *self, PyObject *args) {
    int ticket;
    return PyArg_ParseTuple(args, "i", &ticket) ? PyBool_FromLong(sts_message_test(ticket)) : NULL;
}

static PyObject *wait_for_message(PyObject *self, PyObject *args) {
    int ticket, peer;
    g_autoptr(GError) error = NULL;
    if (!PyArg_ParseTuple(args, "i", &ticket))
        return NULL;
    return sts_message_wait(ticket, &peer, &error) ? PyLong_FromLong(peer) : sts_py_raise(error);
}

/* If this run has recorded nothing yet, rank 0 goes on with its recording. */
static void lend_recording(StsDirectRun *run) {
    run->recording_fd = sts_recorder_lend_stream();
    run->omitted |= STS_OMIT_HEADER | STS_OMIT_ENDING;
}

static PyObject *spawn(PyObject *self, PyObject *args) {
    StsDirectRun run = sts_rank.run;
    const char *task;
    Py_ssize_t length;
    if (!PyArg_ParseTuple(args, "iy#", &run.options.n_ranks, &task, &length) || !may_start_ranks())
        return NULL;
    if (run.options.n_ranks < 1 || run.options.n_ranks > STS_MAX_RANKS)
        return sts_py_fail(PyExc_ValueError, _("nprocs must be from 1 to %d"), STS_MAX_RANKS);
    if (sts_rank.n_ranks > 1 || sts_rank.run.task_fd >= 0)
        return sts_py_fail(PyExc_RuntimeError,
                           _("this script starts its ranks itself, and is one of %d already; run "
                             "it without --ranks, and call spawn() only under if __name__ == "
                             "'__main__'"),
                           sts_rank.n_ranks);
    const char *text = sts_rank.text;
    run.rank = -1;
    run.text_fd = text != NULL ? sts_lend_bytes(text, strlen(text) + 1) : -1;
    run.task_fd = sts_lend_bytes(task, (size_t)length);
    run.board_fd = sts_board_create(run.options.n_ranks);
    if ((text != NULL && run.text_fd < 0) || run.task_fd < 0 || run.board_fd < 0)
        return PyErr_SetFromErrno(PyExc_OSError);
    lend_recording(&run);
    g_autoptr(GError) error = NULL;
    GPid pid = sts_supervisor_spawn(&run, NULL, &error);
    close(run.task_fd);
    if (text != NULL)
        close(run.text_fd);
    return pid > 0 ? Py_BuildValue("ii", pid, run.board_fd)
                   : sts_py_fail(PyExc_OSError, "%s", error->message);
}

static PyObject *take_outcome(PyObject *self, PyObject *args) {
    int fd;
    if (!PyArg_ParseTuple(args, "i", &fd))
        return NULL;
    StsBoard *board = sts_board_map(fd);
    if (board == NULL)
        return PyErr_SetFromErrno(PyExc_OSError);
    int rank = MAX(board->first_failed, 0);
    PyObject *statuses = PyList_New(board->n_ranks);
    for (int i = 0; statuses != NULL && i < board->n_ranks; i++)
        PyList_SET_ITEM(statuses, i, PyLong_FromLong(board->ranks[i].status));
    PyObject *outcome = Py_BuildValue("isNN", rank, board->ranks[rank].failure,
                                      PyBool_FromLong(board->ranks[rank].has_raised), statuses);
    sts_board_unmap(board);
    close(fd);
    return outcome;
}

static PyObject *create_module(void) {
    static const StsRanks ranks = {find_group, sts_collective_run, sts_message_start_send,
                                   sts_message_finish_receive};
    static PyMethodDef functions[] = {
        {"get_place", get_place, METH_NOARGS},
        {"open_group", open_group, METH_VARARGS},
        {"set_timeout", set_timeout, METH_VARARGS},
        {"gather_bytes", gather_bytes, METH_VARARGS},
        {"start_receive", start_receive, METH_VARARGS},
        {"test_message", test_message, METH_VARARGS},
        {"wait_for_message", wait_for_message, METH_VARARGS},
        {"spawn", spawn, METH_VARARGS},
        {"take_outcome", take_outcome, METH_VARARGS},
        {NULL},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = MODULE_NAME, .m_size = -1,
                                     .m_methods = functions};
    sts_ranks = &ranks;
    return PyModule_Create(&definition);
}

void sts_ranks_module_register(void) {
    if (PyImport_AppendInittab(MODULE_NAME, create_module) != 0)
        g_error("Python has no room for the module " MODULE_NAME);
}
