/* One call of an op from Python: convert the arguments, bind, run and wrap the results. */
#include "app/worker/binding/sts-py-arguments.h"
#include "app/worker/binding/sts-py-data.h"
#include "app/worker/binding/sts-py-watcher.h"

#include <structmember.h>

static GHashTable *return_types; /* StsSchema to the class of its named tuple */

static PyObject *named_tuple_repr(PyObject *self) {
    const PyTypeObject *type = Py_TYPE(self);
    PyObject *text = PyUnicode_FromFormat("%s(", type->tp_name);
    for (Py_ssize_t i = 0; text != NULL && i < PyTuple_GET_SIZE(self); i++)
        PyUnicode_AppendAndDel(&text, PyUnicode_FromFormat("%s\n%s=%R", i > 0 ? "," : "",
                                                           type->tp_members[i].name,
                                                           PyTuple_GET_ITEM(self, i)));
    if (text != NULL)
        PyUnicode_AppendAndDel(&text, PyUnicode_FromString(")"));
    return text;
}

/* Returns: (transfer none): the class in @module for the results of @schema. */
static PyObject *ensure_return_type(PyObject *module, const StsSchema *schema) {
    PyObject *known = PyDict_GetItemString(PyModule_GetDict(module), schema->name);
    if (known != NULL)
        return known;
    PyStructSequence_Field fields[STS_MAX_PARAMS + 1] = {0};
    int count = 0;
    for (; count < STS_MAX_PARAMS && schema->field_names[count] != NULL; count++)
        fields[count].name = schema->field_names[count];
    g_autofree char *name = g_strconcat("torch.return_types.", schema->name, NULL);
    PyTypeObject *type = PyStructSequence_NewType(
        &(PyStructSequence_Desc){g_intern_string(name), NULL, fields, count});
    if (type == NULL)
        return NULL;
    type->tp_repr = named_tuple_repr;
    return PyModule_AddType(module, type) == 0 ? (PyObject *)type : NULL;
}

bool sts_py_add_return_types(PyObject *torch) {
    PyObject *module = sts_py_add_submodule(torch, "return_types");
    int n_entries;
    const StsOpEntry *const *entries = sts_op_table_get_entries(&n_entries);
    return_types = g_hash_table_new(NULL, NULL);
    for (int i = 0; module != NULL && i < n_entries; i++) {
        for (int j = 0; j < entries[i]->n_schemas; j++) {
            const StsSchema *schema = entries[i]->schemas[j];
            if (schema->field_names == NULL)
                continue;
            PyObject *type = ensure_return_type(module, schema);
            if (type == NULL)
                return false;
            g_hash_table_insert(return_types, (void *)schema, type);
        }
    }
    return module != NULL;
}

static PyObject *wrap_results(const StsCall *call) {
    const StsSchema *schema = call->schema;
    if (schema->returns == STS_RETURNS_NONE)
        Py_RETURN_NONE;
    if (schema->returns == STS_RETURNS_SCALAR)
        return sts_py_number_new(call->scalar);
    if (schema->returns == STS_RETURNS_TENSOR && call->results.count == 1 && !call->returns_tuple)
        return sts_py_tensor_wrap(call->results.items[0]);
    g_autoptr(PyObject) tuple =
        schema->field_names != NULL
            ? PyStructSequence_New(g_hash_table_lookup(return_types, schema))
            : PyTuple_New(call->results.count);
    if (tuple != NULL && PyTuple_GET_SIZE(tuple) != call->results.count)
        g_return_val_if_reached(PyErr_Format(PyExc_SystemError, "%s", schema->op->signature));
    for (int i = 0; tuple != NULL && i < call->results.count; i++) {
        PyObject *item = sts_py_tensor_wrap(call->results.items[i]);
        if (item == NULL)
            return NULL;
        PyTuple_SET_ITEM(tuple, i, item);
    }
    return g_steal_pointer(&tuple);
}

static PyObject *run(const StsOpEntry *entry, const StsArguments *arguments) {
    StsCall call;
    bool done = sts_call_bind(&call, entry, arguments) && sts_call_run(&call);
    PyObject *result = done ? wrap_results(&call) : sts_py_raise(call.error);
    sts_call_clear(&call);
    return result;
}

PyObject *sts_py_call_values(const char *name, const StsValue *args, int count) {
    const StsOpEntry *entry = sts_op_table_lookup(name);
    if (entry != NULL)
        return run(entry, &(StsArguments){args, count, .as_method = true});
    g_autoptr(PyObject) text = PyUnicode_FromString(name);
    return text != NULL ? sts_py_fail_missing("Tensor", text) : NULL;
}

/* The arguments of a vectorcall. */
typedef struct {
    PyObject *const *objects;
    Py_ssize_t n_positional, n_keywords;
    const char **keyword_names;
} Given;

/* Returns: the place among the objects of the argument for parameter @param, or -1. */
static Py_ssize_t find_argument(const Given *given, const StsSchema *schema, int param) {
    if (param < 0)
        return -1;
    if (param < given->n_positional && !schema->params[param].is_keyword_only)
        return param;
    for (Py_ssize_t i = 0; i < given->n_keywords; i++)
        if (g_str_equal(given->keyword_names[i], schema->params[param].name))
            return given->n_positional + i;
    return -1;
}

/* Returns: the position of the Data parameter of @schema, or -1. */
static int find_data_param(const StsSchema *schema) {
    for (int param = 0; param < MIN(schema->n_params, 2); param++)
        if (schema->params[param].type == STS_PARAM_DATA)
            return param;
    return -1;
}

/* Numbers are read straight into the result's dtype, so that none is rounded on the way. */
static bool find_wanted_dtype(const Given *given, const StsSchema *schema, StsDtype *dtype) {
    Py_ssize_t place = find_argument(given, schema, sts_schema_find_param(schema, "dtype"));
    StsValue value;
    if (place >= 0 && sts_py_constant_get_value(given->objects[place], &value) &&
        value.kind == STS_VALUE_DTYPE) {
        *dtype = value.dtype;
        return true;
    }
    const StsTensor *model =
        given->n_positional > 0 ? sts_binding_get_tensor(given->objects[0]) : NULL;
    if (model != NULL)
        *dtype = model->dtype;
    return model != NULL;
}

/* The name of a Data parameter says what it takes: an `ndarray`, a `buffer`, or any `data`. */
static bool convert_data(StsPyArena *arena, const Given *given, const StsSchema *schema,
                         PyObject *object, StsValue *value) {
    const char *name = schema->params[find_data_param(schema)].name;
    StsDtype dtype;
    const StsDtype *wanted = find_wanted_dtype(given, schema, &dtype) ? &dtype : NULL;
    StsTensor *data;
    if (g_str_equal(name, "ndarray"))
        data = sts_py_share_array(object);
    else if (g_str_equal(name, "buffer"))
        data = sts_py_share_buffer(object);
    else if (sts_binding_get_tensor(object) != NULL)
        return sts_py_convert(arena, object, value);
    else if (sts_py_is_array(object))
        data = sts_py_read_array_for(object, wanted);
    else
        data = sts_py_read_numbers(object, wanted);
    *value = (StsValue){STS_VALUE_DATA, .tensor = sts_py_arena_keep_tensor(arena, data)};
    return data != NULL;
}

/* For a row with STS_OP_TAKES_LISTS. The `values` are read straight into the result's dtype. */
static bool convert_lists(StsPyArena *arena, Given *given, const StsSchema *schema) {
    const Py_ssize_t count = given->n_positional + given->n_keywords;
    PyObject **objects = sts_py_arena_alloc(arena, count, sizeof(void *));
    g_autoptr(PyObject) names = objects != NULL ? Py_BuildValue("(s)", "dtype") : NULL;
    if (names == NULL)
        return false;
    for (Py_ssize_t i = 0; i < count; i++)
        objects[i] = given->objects[i];
    given->objects = objects;
    const Py_ssize_t dtype = find_argument(given, schema, sts_schema_find_param(schema, "dtype"));
    const int values = sts_schema_find_param(schema, "values");
    /* Without values the call is for another overload, whose list is a size. */
    for (int param = 0; param <= values && find_argument(given, schema, values) >= 0; param++) {
        const Py_ssize_t place = find_argument(given, schema, param);
        if (place < 0 || sts_binding_get_tensor(objects[place]) != NULL)
            continue;
        PyObject *args[] = {objects[place],
                            param == values && dtype >= 0 ? objects[dtype] : Py_None};
        sts_call_begin_quiet();
        objects[place] = sts_py_arena_keep(
            arena, sts_py_call_op(sts_op_table_lookup("as_tensor"), false, args, 1, names));
        sts_call_end_quiet();
        if (objects[place] == NULL)
            return false;
    }
    return true;
}

static bool read_keyword_names(StsPyArena *arena, PyObject *names, Given *given) {
    given->n_keywords = PyTuple_GET_SIZE(names);
    given->keyword_names = sts_py_arena_alloc(arena, given->n_keywords, sizeof(char *));
    for (Py_ssize_t i = 0; given->keyword_names != NULL && i < given->n_keywords; i++) {
        given->keyword_names[i] = PyUnicode_AsUTF8(PyTuple_GET_ITEM(names, i));
        if (given->keyword_names[i] == NULL)
            return false;
    }
    return given->keyword_names != NULL;
}

PyObject *sts_py_call_op(const StsOpEntry *entry, bool as_method, PyObject *const *args,
                         Py_ssize_t n_positional, PyObject *keyword_names) {
    g_auto(StsPyArena) arena;
    sts_py_arena_init(&arena);
    Given given = {args, n_positional};
    if (keyword_names != NULL && !read_keyword_names(&arena, keyword_names, &given))
        return NULL;
    Py_ssize_t count = n_positional + given.n_keywords;
    if (sts_py_watcher != NULL)
        sts_py_watcher->see_arguments(args, n_positional, given.keyword_names, given.n_keywords);
    StsValue *values = sts_py_arena_alloc(&arena, count, sizeof *values);
    if (values == NULL)
        return NULL;
    const StsSchema *schema = entry->schemas[0];
    if ((schema->op->flags & STS_OP_TAKES_LISTS) && !convert_lists(&arena, &given, schema))
        return NULL;
    args = given.objects;
    Py_ssize_t data_place = find_argument(&given, schema, find_data_param(schema));
    for (Py_ssize_t i = 0; i < count; i++) {
        if (i == data_place ? !convert_data(&arena, &given, schema, args[i], &values[i])
                            : !sts_py_convert(&arena, args[i], &values[i]))
            return NULL;
    }
    return run(entry, &(StsArguments){values, (int)n_positional, given.keyword_names,
                                      values + n_positional, (int)given.n_keywords, as_method});
}
