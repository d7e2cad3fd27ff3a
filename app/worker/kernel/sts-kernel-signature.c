#include "app/worker/kernel/sts-kernel-signature.h"

#include <stdlib.h>
#include <string.h>

/* A parameter's code in the probe is its type's row times CODE_STEP, plus these. */
enum { CODE_CONST = 1, CODE_POINTER = 2, CODE_STEP = 4 };
enum { ROW_OTHER, ROW_INT };

static const struct {
    StsCType type;
    const char *spellings; /* others, each between bars */
} rows[] = {
    [ROW_OTHER] = {{"?", STS_C_OTHER}, ""},
    [ROW_INT] = {{"int", STS_C_SIGNED, 4, STS_INT32}, "|signed int|signed|int32_t|"},
    {{"unsigned int", STS_C_UNSIGNED, 4, STS_INT32}, "|unsigned|uint32_t|"},
    {{"void", STS_C_VOID}, ""},
    {{"bool", STS_C_BOOL, 1, STS_BOOL}, ""},
    {{"char", STS_C_SIGNED, 1, STS_INT8}, ""},
    {{"signed char", STS_C_SIGNED, 1, STS_INT8}, "|int8_t|"},
    {{"unsigned char", STS_C_UNSIGNED, 1, STS_UINT8}, "|uint8_t|"},
    {{"short", STS_C_SIGNED, 2, STS_INT16}, "|short int|int16_t|"},
    {{"unsigned short", STS_C_UNSIGNED, 2, STS_INT16}, "|unsigned short int|uint16_t|"},
    {{"long", STS_C_SIGNED, 8, STS_INT64}, "|long int|int64_t|ptrdiff_t|"},
    {{"unsigned long", STS_C_UNSIGNED, 8, STS_INT64}, "|unsigned long int|uint64_t|size_t|"},
    {{"long long", STS_C_SIGNED, 8, STS_INT64}, "|long long int|"},
    {{"unsigned long long", STS_C_UNSIGNED, 8, STS_INT64}, "|unsigned long long int|"},
    {{"float", STS_C_FLOAT, 4, STS_FLOAT32}, ""},
    {{"double", STS_C_FLOAT, 8, STS_FLOAT64}, ""},
    {{"__half", STS_C_FLOAT, 2, STS_FLOAT16}, "|half|"},
    {{"__nv_bfloat16", STS_C_FLOAT, 2, STS_BFLOAT16}, "|nv_bfloat16|"},
};

static const StsCType *find_type(const char *words) {
    g_autofree char *barred = g_strconcat("|", words, "|", NULL);
    for (size_t row = ROW_INT; row < G_N_ELEMENTS(rows); row++)
        if (g_str_equal(rows[row].type.name, words) || strstr(rows[row].spellings, barred) != NULL)
            return &rows[row].type;
    return &rows[ROW_OTHER].type;
}

static bool is_word_character(char c) { return g_ascii_isalnum(c) || c == '_' || c < 0; }

static const char *skip_quoted(const char *at) {
    const char quote = *at++;
    while (*at != '\0' && *at != '\n' && *at != quote)
        at += *at == '\\' && at[1] != '\0' ? 2 : 1;
    return at + (*at == quote);
}

/* Returns: (transfer full): words and single marks, without comments and quoted text. */
static GStrv split_tokens(const char *at) {
    g_autoptr(GPtrArray) tokens = g_ptr_array_new();
    while (*at != '\0') {
        if (g_ascii_isspace(*at)) {
            at++;
        } else if (g_str_has_prefix(at, "//")) {
            at += strcspn(at, "\n");
        } else if (g_str_has_prefix(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            at = end != NULL ? end + 2 : at + strlen(at);
        } else if (*at == '"' || *at == '\'') {
            at = skip_quoted(at);
        } else {
            size_t length = 1;
            while (is_word_character(*at) && is_word_character(at[length]))
                length++;
            g_ptr_array_add(tokens, g_strndup(at, length));
            at += length;
        }
    }
    g_ptr_array_add(tokens, NULL);
    return (GStrv)g_ptr_array_steal(tokens, NULL);
}

static bool is_among(const char *token, const char *barred_words) {
    g_autofree char *barred = g_strconcat("|", token, "|", NULL);
    return strstr(barred_words, barred) != NULL;
}

/* Returns: false where only the preprocessor could say what the tokens are. */
static bool read_parameter(char **token, char **end, StsKernelParameter *parameter) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(4, NULL, TRUE);
    int n_stars = 0;
    bool is_simple = true;
    for (; token < end && **token != '=' && **token != '['; token++) {
        if (**token == '#' || **token == '.')
            return false;
        if (**token == '*')
            n_stars++;
        else if (g_str_equal(*token, "const"))
            parameter->is_const |= n_stars == 0;
        else if (!is_word_character(**token))
            is_simple = false;
        else if (!is_among(*token, "|volatile|__restrict__|__restrict|__grid_constant__|"))
            g_ptr_array_add(words, *token);
    }
    n_stars += token < end && **token == '[';
    if (words->len == 0)
        return false;
    const char *last = words->pdata[words->len - 1];
    if (words->len > 1 && find_type(last)->kind == STS_C_OTHER)
        parameter->name = g_strdup(g_ptr_array_steal_index(words, words->len - 1));
    words->pdata[words->len] = NULL;
    g_autofree char *spelling = g_strjoinv(" ", (GStrv)words->pdata);
    parameter->type = find_type(is_simple && n_stars <= 1 ? spelling : "?");
    parameter->is_pointer = n_stars > 0;
    parameter->is_const &= n_stars == 1;
    return parameter->name != NULL || n_stars > 0 || parameter->type->kind != STS_C_OTHER;
}

static void clear_parameter(void *parameter) { g_free(((StsKernelParameter *)parameter)->name); }

static GArray *new_parameters(void) {
    GArray *parameters = g_array_new(FALSE, TRUE, sizeof(StsKernelParameter));
    g_array_set_clear_func(parameters, clear_parameter);
    return parameters;
}

/* Returns: the next comma or closing parenthesis that is in no brackets, or the end. */
static char **find_separator(char **token) {
    for (int depth = 0; *token != NULL; token++) {
        if (depth <= 0 && strchr(",)", **token) != NULL)
            break;
        depth += (strchr("(<[", **token) != NULL) - (strchr(")>]", **token) != NULL);
    }
    return token;
}

/* @token: after the opening parenthesis. Returns: (transfer full) (nullable) */
static GArray *read_parameters(char **token, bool *is_prototype) {
    g_autoptr(GArray) parameters = new_parameters();
    bool is_readable = true;
    for (char **end = token - 1; *end != NULL && **end != ')'; token = end + 1) {
        end = find_separator(token);
        if (*end == NULL)
            return NULL;
        StsKernelParameter parameter = {0};
        if (end == token || (end == token + 1 && g_str_equal(*token, "void")))
            continue;
        is_readable &= read_parameter(token, end, &parameter);
        g_array_append_val(parameters, parameter);
    }
    *is_prototype = *token != NULL && **token == ';';
    return is_readable ? g_steal_pointer(&parameters) : NULL;
}

/* Returns: (transfer full): "scale" of "ops::scale<float>". */
static char *dup_bare_name(const char *name) {
    g_autofree char *head = g_strstrip(g_strndup(name, strcspn(name, "<")));
    size_t start = strlen(head);
    while (start > 0 && is_word_character(head[start - 1]))
        start--;
    return g_strdup(head + start);
}

StsKernelSignature sts_kernel_signature_read(const char *source, const char *name) {
    StsKernelSignature self = {0};
    g_auto(GStrv) tokens = split_tokens(source);
    g_autofree char *bare = dup_bare_name(name);
    int n_definitions = 0;
    bool is_global = false;
    for (char **token = tokens; *token != NULL; token++) {
        self.has_loop |= is_among(*token, "|for|while|goto|");
        /* A header or a macro may make any name. */
        self.is_named |= g_str_equal(*token, bare) || **token == '#';
        is_global = g_str_equal(*token, "__global__") || (is_global && !strchr(";{}", **token));
        if (!is_global || !g_str_equal(*token, bare) || g_strcmp0(token[1], "(") != 0)
            continue;
        bool is_prototype = false;
        g_autoptr(GArray) parameters = read_parameters(token + 2, &is_prototype);
        if (is_prototype)
            continue;
        g_clear_pointer(&self.parameters, g_array_unref);
        if (++n_definitions == 1)
            self.parameters = g_steal_pointer(&parameters);
    }
    return self;
}

void sts_kernel_signature_clear(StsKernelSignature *self) {
    g_clear_pointer(&self->parameters, g_array_unref);
}

char *sts_kernel_probe_dup_code(void) {
    GString *code = g_string_new("\nstruct __half; struct __nv_bfloat16;\n");
    g_string_append_printf(code,
                           "template <class sts_T> struct sts_code {"
                           " static const int sts_n = __is_enum(sts_T) ? %d : 0; };\n",
                           ROW_INT * CODE_STEP);
    for (size_t row = ROW_INT; row < G_N_ELEMENTS(rows); row++)
        g_string_append_printf(
            code, "template <> struct sts_code<%s> { static const int sts_n = %d; };\n",
            rows[row].type.name, (int)row * CODE_STEP);
    static const char *const qualifiers[] = {"", "const", "volatile", "const volatile"};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        g_string_append_printf(code,
                               "template <class sts_T> struct sts_code<%s sts_T *> {"
                               " static const int sts_n = (sts_code<sts_T>::sts_n & %d ? 0 :"
                               " sts_code<sts_T>::sts_n) + %d; };\n",
                               qualifiers[i], CODE_POINTER,
                               CODE_POINTER + (i % 2 ? CODE_CONST : 0));
    g_string_append(code, "template <int...> struct sts_codes {};\n"
                          "template <class> struct sts_of;\n"
                          "template <class... sts_T> struct sts_of<void(sts_T...)> {"
                          " typedef sts_codes<sts_code<sts_T>::sts_n...> sts_list; };\n"
                          "template <class> __global__ void sts_probe() {}\n");
    return g_string_free(code, FALSE);
}

char *sts_kernel_probe_dup_expression(const char *name) {
    return g_strdup_printf("sts_probe<sts_of<decltype(%s)>::sts_list>", name + strspn(name, "& "));
}

void sts_kernel_signature_correct(StsKernelSignature *self, const char *mangled_probe) {
    GArray *parameters = new_parameters();
    /* An int that is a template's argument is mangled as in "Li42E". */
    for (const char *at = mangled_probe; (at = strstr(at, "Li")) != NULL; at += 2) {
        const size_t code = strtoul(at + 2, NULL, 10), row = code / CODE_STEP;
        StsKernelParameter parameter = {NULL, &rows[row < G_N_ELEMENTS(rows) ? row : 0].type,
                                        code & CODE_POINTER, code & CODE_CONST};
        g_array_append_val(parameters, parameter);
    }
    if (self->parameters != NULL && self->parameters->len == parameters->len)
        for (guint i = 0; i < parameters->len; i++)
            g_array_index(parameters, StsKernelParameter, i).name =
                g_steal_pointer(&g_array_index(self->parameters, StsKernelParameter, i).name);
    sts_kernel_signature_clear(self);
    self->parameters = parameters;
    self->is_exact = true;
}
