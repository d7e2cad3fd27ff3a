#include "app/worker/sts-sites.h"

#include "engine/record/sts-source.h"

#define MAX_SOURCE_BYTES (4 << 20)

typedef struct {
    int index;
    const char *path;
    char *text;
    const StsSyntax *syntax; /* NULL until a site needs it */
} File;

typedef struct {
    File *file;        /* NULL for a library's code */
    GHashTable *sites; /* by offset */
    GArray *spans;     /* of each two bytes of instructions */
    bool is_hidden;
    bool is_of_model;    /* in the classes of torch.nn or torch.optim */
    bool is_of_function; /* in a shell that only hands its arguments to an op */
} Code;

static struct {
    StsWriter *writer;
    char *script_folder; /* with a slash at its end, as the next are */
    GPtrArray *library_roots;
    GHashTable *files; /* by path; NULL for those that are not the user's */
    int n_files;
    GHashTable *codes; /* holds each code object, so that no address is used twice */
    bool hides_steps;
} state;

static File *file_new(const char *path, char *text) {
    File *file = g_new0(File, 1);
    file->index = state.n_files++;
    file->path = g_intern_string(path);
    file->text = text;
    return file;
}

static char *as_prefix(const char *folder) {
    g_autofree char *canonical = g_canonicalize_filename(folder, NULL);
    return g_build_filename(canonical, "/", NULL);
}

void sts_sites_start(StsWriter *writer, const char *script_path, const char *script_text) {
    state.writer = writer;
    state.hides_steps = strstr(script_text, STS_HIDE_COMMENT) != NULL;
    state.files = g_hash_table_new(g_str_hash, g_str_equal);
    state.codes = g_hash_table_new(NULL, NULL);
    char *script = g_canonicalize_filename(script_path, NULL);
    if (writer != NULL)
        g_hash_table_insert(state.files, script, file_new(script_path, g_strdup(script_text)));
    g_autofree char *folder = g_path_get_dirname(script);
    state.script_folder = as_prefix(folder);

    state.library_roots = g_ptr_array_new();
    PyObject *path = PySys_GetObject("path");
    for (Py_ssize_t i = 0; i < PyList_Size(path); i++) {
        g_autofree char *entry = sts_python_dup_path(PyList_GET_ITEM(path, i));
        g_autofree char *root = entry != NULL ? as_prefix(entry) : NULL;
        /* The first entry is the script's folder by its real path, unless it is untitled. */
        bool is_script_folder = i == 0 && g_path_is_absolute(script_path);
        if (root != NULL && !is_script_folder && !g_str_equal(root, state.script_folder))
            g_ptr_array_add(state.library_roots, g_steal_pointer(&root));
    }
}

void sts_sites_start_unrecorded(void) {
    if (state.files != NULL)
        return;
    STS_OWNED *name = sts_python_get(sts_python_find_module("__main__"), "__file__");
    g_autofree char *given = sts_python_dup_path(name);
    g_autofree char *path = g_canonicalize_filename(given != NULL ? given : "-", NULL);
    sts_sites_start(NULL, path, "");
}

static bool is_library(const char *path) {
    if (strstr(path, "/site-packages/") != NULL || strstr(path, "/dist-packages/") != NULL)
        return true;
    for (guint i = 0; i < state.library_roots->len; i++) {
        const char *root = state.library_roots->pdata[i];
        /* An import path may be a project that the script itself lies in. */
        if (g_str_has_prefix(path, root) && !g_str_has_prefix(state.script_folder, root))
            return true;
    }
    return false;
}

static File *load_file(const char *path) {
    struct stat status;
    g_autofree char *bytes = NULL;
    gsize length;
    if (is_library(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > MAX_SOURCE_BYTES || !g_file_get_contents(path, &bytes, &length, NULL))
        return NULL;
    char *text = sts_source_decode(bytes, length, NULL);
    if (text == NULL)
        return NULL;
    if (state.writer != NULL)
        sts_writer_add_source(state.writer, path, text);
    return file_new(path, text);
}

static File *find_file(PyCodeObject *code) {
    g_autofree char *name = sts_python_dup_path(code->co_filename);
    if (name == NULL || name[0] == '<')
        return NULL;
    /* An untitled script has a relative name, which must outlast a change of directory. */
    char *path = g_canonicalize_filename(name, state.script_folder);
    gpointer file;
    if (g_hash_table_lookup_extended(state.files, path, NULL, &file)) {
        g_free(path);
        return file;
    }
    file = load_file(path);
    g_hash_table_insert(state.files, path, file);
    return file;
}

const char *sts_sites_get_file(int index, const char **text) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, state.files);
    for (File *file; g_hash_table_iter_next(&iterator, NULL, (void **)&file);) {
        if (file != NULL && file->index == index) {
            *text = file->text;
            return file->path;
        }
    }
    return NULL;
}

/* @position: (line, end line, column, end column), any of which may be None. */
static StsSpan to_span(PyObject *position, int file) {
    int numbers[4];
    for (int i = 0; i < 4; i++) {
        PyObject *item = PyTuple_GET_ITEM(position, i);
        numbers[i] = PyLong_Check(item) ? (int)MAX(PyLong_AsLong(item), 0) : 0;
    }
    StsSpan span = {file, numbers[0], numbers[2], MAX(numbers[1], numbers[0]), numbers[3]};
    if (span.end_line == span.line)
        span.end_column = MAX(span.end_column, span.column);
    return span;
}

/* All at once: PyCode_Addr2Location reads the table from its start for each instruction, which
 * takes seconds over a script of a few thousand lines. */
static GArray *list_spans(PyCodeObject *code, int file) {
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(StsSpan));
    STS_OWNED *positions = PyObject_CallMethod((PyObject *)code, "co_positions", NULL);
    for (PyObject *position; positions != NULL && (position = PyIter_Next(positions)) != NULL;) {
        StsSpan span = to_span(position, file);
        g_array_append_val(spans, span);
        Py_DECREF(position);
    }
    PyErr_Clear();
    return spans;
}

static bool is_marked_hidden(const File *file, const PyCodeObject *code) {
    bool can_be = state.hides_steps && file->index == 0 && (code->co_flags & CO_NEWLOCALS) != 0;
    const char *line = can_be ? sts_source_locate(file->text, code->co_firstlineno, 0) : NULL;
    return line != NULL && g_strstr_len(line, (gssize)strcspn(line, "\n"), STS_HIDE_COMMENT);
}

static void classify_shell(Code *code, const PyCodeObject *object) {
    g_autofree char *name = sts_python_dup_path(object->co_filename);
    if (name == NULL || !g_str_has_prefix(name, STS_BINDING_SHELL_PREFIX))
        return;
    static const char *const of_models[] = {"/nn/modules/", "/nn/init", "/nn/utils/", "/optim/"};
    for (size_t i = 0; i < G_N_ELEMENTS(of_models); i++)
        code->is_of_model |= strstr(name, of_models[i]) != NULL;
    code->is_of_function = !code->is_of_model && strstr(name, "/utils/") == NULL;
}

static Code *find_code(PyCodeObject *object) {
    Code *code = g_hash_table_lookup(state.codes, object);
    if (code != NULL)
        return code;
    code = g_new0(Code, 1);
    code->file = find_file(object);
    if (code->file != NULL) {
        code->sites = g_hash_table_new(NULL, NULL);
        code->spans = list_spans(object, code->file->index);
        code->is_hidden = is_marked_hidden(code->file, object);
    } else {
        classify_shell(code, object);
    }
    g_hash_table_insert(state.codes, Py_NewRef(object), code);
    return code;
}

static StsSite *site_new(const Code *code, PyCodeObject *object, int offset) {
    File *file = code->file;
    if (file->syntax == NULL)
        file->syntax = sts_syntax_parse(file->index, file->text);
    StsSite *site = g_new0(StsSite, 1);
    guint unit = (guint)offset / 2;
    site->span = unit < code->spans->len ? g_array_index(code->spans, StsSpan, unit) : (StsSpan){0};
    site->statement = sts_syntax_find_statement(file->syntax, &site->span);
    site->target = sts_syntax_find_target(file->syntax, &site->span);
    /* Python gives a `for` the span of its body too. */
    if (sts_span_ends_after(&site->span, &site->statement))
        site->span = site->statement;
    g_autofree char *function = sts_python_dup_text(object->co_name);
    site->path = file->path;
    site->function = g_intern_string(function);
    site->is_hidden = code->is_hidden;
    return site;
}

StsSite *sts_sites_find(PyFrameObject *frame, int offset) {
    STS_OWNED *object = (PyObject *)PyFrame_GetCode(frame);
    Code *code = find_code((PyCodeObject *)object);
    if (code->file == NULL)
        return NULL;
    StsSite *site = g_hash_table_lookup(code->sites, GINT_TO_POINTER(offset));
    if (site == NULL) {
        site = site_new(code, (PyCodeObject *)object, offset);
        g_hash_table_insert(code->sites, GINT_TO_POINTER(offset), site);
    }
    return site;
}

static void note_library_frame(StsSiteStack *self, PyFrameObject *frame) {
    STS_OWNED *object = (PyObject *)PyFrame_GetCode(frame);
    const Code *code = find_code((PyCodeObject *)object);
    self->in_library |= !code->is_of_function;
    self->in_model |= code->is_of_model;
}

void sts_stack_capture(StsSiteStack *self, int max_depth) {
    self->depth = 0;
    self->in_library = self->in_model = false;
    PyFrameObject *frame = PyThreadState_GetFrame(PyThreadState_Get());
    while (frame != NULL && self->depth < max_depth) {
        StsSite *site = sts_sites_find(frame, PyFrame_GetLasti(frame));
        if (site != NULL)
            self->sites[self->depth++] = site;
        else if (self->depth == 0)
            note_library_frame(self, frame);
        Py_SETREF(frame, PyFrame_GetBack(frame));
    }
    Py_XDECREF(frame);
}

bool sts_sites_are_hidden(void) {
    if (!state.hides_steps)
        return false;
    StsSiteStack stack;
    sts_stack_capture(&stack, STS_MAX_FRAMES);
    for (int i = 0; i < stack.depth; i++)
        if (stack.sites[i]->is_hidden)
            return true;
    return false;
}

StsSite *sts_stack_get_site(const StsSiteStack *self) {
    static StsSite unknown;
    return self->depth > 0 ? self->sites[0] : &unknown;
}

/* Follows `return VALUE` out to the callers, as long as each calls the function by its name. */
static const StsTarget *find_final_target(const StsSiteStack *self) {
    const StsTarget *target = sts_stack_get_site(self)->target;
    for (int i = 1; target != NULL && target->kind == STS_TARGET_RETURN; i++) {
        target = i < self->depth ? self->sites[i]->target : NULL;
        if (target != NULL && target->callee != self->sites[i - 1]->function)
            return NULL;
    }
    return target;
}

static const char *name_unpacked(const StsTarget *target, int position, int count) {
    int n_names = (int)target->names->len;
    if (target->starred < 0)
        return count == n_names ? target->names->pdata[position] : NULL;
    int from_end = n_names - (count - position);
    if (position < target->starred)
        return target->names->pdata[position];
    return from_end > target->starred ? target->names->pdata[from_end] : NULL;
}

/* "parts[1]" or "best.values"; but not for the rows that `total = sum(x)` takes on its way. */
static const char *name_member(const StsTarget *target, const StsCall *call, int position) {
    const char *name = target->names->pdata[0], *callee = target->callee;
    if (name == NULL || callee == NULL)
        return NULL;
    if (!g_str_equal(callee, call->entry->name) && !g_str_equal(callee, "list") &&
        !g_str_equal(callee, "tuple"))
        return NULL;
    const char *const *fields = call->schema->field_names;
    g_autofree char *member = fields != NULL && position < (int)g_strv_length((char **)fields)
                                  ? g_strconcat(name, ".", fields[position], NULL)
                                  : g_strdup_printf("%s[%d]", name, position);
    return g_intern_string(member);
}

const char *sts_stack_name_result(const StsSiteStack *self, const StsCall *call, int position) {
    const StsTarget *target = find_final_target(self);
    /* What an op only writes to is not the value that is assigned. */
    if (target == NULL || self->in_model || call->schema->returns == STS_RETURNS_NONE)
        return NULL;
    bool is_tuple = call->schema->returns == STS_RETURNS_TENSORS || call->returns_tuple;
    switch (target->kind) {
    case STS_TARGET_NAME:
        return is_tuple ? name_member(target, call, position) : target->names->pdata[0];
    case STS_TARGET_UNPACK:
        return is_tuple ? name_unpacked(target, position, call->results.count) : NULL;
    case STS_TARGET_LOOP:
        return is_tuple ? target->names->pdata[0] : NULL;
    default:
        return target->names->pdata[0];
    }
}

const char *sts_stack_name_first(const StsSiteStack *self, bool is_single) {
    const StsTarget *target = find_final_target(self);
    bool fits = target != NULL && target->kind == (is_single ? STS_TARGET_NAME : STS_TARGET_UNPACK);
    return fits && target->names->len > 0 && (is_single || target->starred != 0)
               ? target->names->pdata[0]
               : NULL;
}
