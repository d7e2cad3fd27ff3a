/* Matching what a caller gave to one of an op's signatures. */
#include <glib/gi18n-lib.h>

#include "engine/ops/sts-call-private.h"

#define MAX_LISTED_ARGUMENTS 12

typedef enum { TOO_MANY, WRONG_TYPE, UNKNOWN_KEYWORD, GIVEN_TWICE, MISSING } Problem;

/* Why a signature did not fit. */
typedef struct {
    Problem problem;
    const char *name;
    const StsValue *value;
} Misfit;

typedef struct {
    StsCall *call;
    const StsArguments *arguments;
    bool nested;
    /* Set on a second round, so that a row that takes a tensor as it is always wins. */
    bool read_tensors;
    Misfit misfit;
} Binder;

static bool refuse(Binder *binder, Problem problem, const char *name, const StsValue *value) {
    binder->misfit = (Misfit){problem, name, value};
    return false;
}

/* Takes a number whose kind is within @lowest to @highest. */
static bool take_number(Binder *binder, const StsValue *value, StsKind lowest, StsKind highest,
                        StsScalar *number) {
    if (value->kind == STS_VALUE_SCALAR) {
        *number = value->scalar;
        return number->kind >= lowest && number->kind <= highest;
    }
    if (value->kind != STS_VALUE_TENSOR || !binder->read_tensors)
        return false;
    const StsTensor *tensor = value->tensor;
    StsKind kind = sts_dtype_kind(tensor->dtype);
    bool is_single = highest == STS_KIND_INT ? tensor->numel == 1 : tensor->rank == 0;
    return is_single && kind >= lowest && kind <= highest &&
           sts_tensor_read_item(tensor, number, &binder->call->error);
}

static bool take_int(Binder *binder, const StsValue *value, int64_t *integer) {
    StsScalar number;
    if (!take_number(binder, value, STS_KIND_INT, STS_KIND_INT, &number))
        return false;
    *integer = number.integer;
    return true;
}

static bool take_device(Binder *binder, const StsValue *value, StsValue *arg) {
    StsDevice device;
    if (value->kind == STS_VALUE_STRING) {
        if (!sts_device_parse(value->string, &device))
            return sts_call_fail(binder->call, STS_ERROR_DEVICE,
                                 _("“%s” is not a device; use 'cpu', 'meta', 'cuda' or 'cuda:0'"),
                                 value->string);
    } else if (value->kind == STS_VALUE_SCALAR && value->scalar.kind == STS_KIND_INT) {
        if (value->scalar.integer < 0 || value->scalar.integer > G_MAXINT8)
            return sts_call_fail(binder->call, STS_ERROR_DEVICE,
                                 _("%lld is not the number of a GPU"),
                                 STS_LL(value->scalar.integer));
        device = (StsDevice){STS_DEVICE_CUDA, (int)value->scalar.integer};
    } else {
        return value->kind == STS_VALUE_DEVICE;
    }
    *arg = STS_DEVICE(device);
    return true;
}

static bool refuse_choice(StsCall *call, const StsParam *param, const StsValue *value) {
    g_autofree char *choices = g_strjoinv(", ", (char **)param->choices);
    const char *given = value->kind == STS_VALUE_DTYPE    ? sts_dtype_name(value->dtype)
                        : value->kind == STS_VALUE_STRING ? value->string
                                                          : "strided";
    return sts_call_fail(call, STS_ERROR_INVALID, _("%s(): %s cannot be “%s”; choose from %s"),
                         call->entry->name, param->name, given, choices);
}

static bool take_single(Binder *binder, const StsParam *param, const StsValue *value,
                        StsValue *arg) {
    static const StsValueKind plain_kinds[] = {
        [STS_PARAM_TENSOR] = STS_VALUE_TENSOR,  [STS_PARAM_STRING] = STS_VALUE_STRING,
        [STS_PARAM_DTYPE] = STS_VALUE_DTYPE,    [STS_PARAM_FORMAT] = STS_VALUE_FORMAT,
        [STS_PARAM_LAYOUT] = STS_VALUE_STRIDED, [STS_PARAM_GENERATOR] = STS_VALUE_GENERATOR,
        [STS_PARAM_INDEX] = STS_VALUE_INDEX,    [STS_PARAM_DATA] = STS_VALUE_DATA,
    };
    StsScalar number = {0};
    bool fits;
    *arg = *value;
    if (param->choices != NULL && param->type != STS_PARAM_STRING)
        return value->kind == STS_VALUE_FORM ? g_strv_contains(param->choices, value->string)
                                             : value->kind == plain_kinds[param->type] &&
                                                   refuse_choice(binder->call, param, value);
    switch (param->type) {
    case STS_PARAM_OPERAND:
        return value->kind == STS_VALUE_TENSOR || value->kind == STS_VALUE_SCALAR;
    case STS_PARAM_DEVICE:
        return take_device(binder, value, arg);
    case STS_PARAM_BOOL:
        return value->kind == STS_VALUE_SCALAR && value->scalar.kind == STS_KIND_BOOL;
    case STS_PARAM_SCALAR:
        fits = take_number(binder, value, STS_KIND_BOOL, STS_KIND_COMPLEX, &number);
        break;
    case STS_PARAM_INT:
    case STS_PARAM_DIM:
        fits = take_number(binder, value, STS_KIND_INT, STS_KIND_INT, &number);
        break;
    case STS_PARAM_FLOAT:
        fits = take_number(binder, value, STS_KIND_BOOL, STS_KIND_FLOAT, &number);
        number = sts_scalar_float(number.real);
        break;
    default:
        return value->kind == plain_kinds[param->type];
    }
    *arg = STS_SCALAR(number);
    return fits;
}

/* Makes a list of separate arguments. Returns: the one that does not fit, or NULL. */
static const StsValue *take_items(Binder *binder, const StsParam *param, const StsValue *items,
                                  int count, StsValue *arg) {
    if (param->type == STS_PARAM_TENSOR) {
        StsTensor **tensors = sts_call_alloc(binder->call, (size_t)count * sizeof(void *));
        for (int i = 0; i < count; i++) {
            if (items[i].kind != STS_VALUE_TENSOR)
                return &items[i];
            tensors[i] = items[i].tensor;
        }
        *arg = STS_TENSORS(count, tensors);
        return NULL;
    }
    int64_t *ints = sts_call_alloc(binder->call, (size_t)count * sizeof *ints);
    for (int i = 0; i < count; i++) {
        if (!take_int(binder, &items[i], &ints[i]))
            return &items[i];
    }
    *arg = STS_INTS(count, ints);
    return NULL;
}

static bool is_list(const StsValue *value) {
    return value->kind == STS_VALUE_INTS || value->kind == STS_VALUE_TENSORS;
}

static bool take_list(Binder *binder, const StsParam *param, const StsValue *value, StsValue *arg) {
    if (!is_list(value))
        return param->takes_single && take_items(binder, param, value, 1, arg) == NULL;
    *arg = *value;
    if (param->type == STS_PARAM_TENSOR) {
        arg->kind = STS_VALUE_TENSORS;
        return value->kind == STS_VALUE_TENSORS || value->count == 0;
    }
    if (value->kind == STS_VALUE_INTS)
        return true;
    int64_t *ints = sts_call_alloc(binder->call, (size_t)value->count * sizeof *ints);
    for (int i = 0; i < value->count; i++) {
        if (!take_int(binder, &STS_TENSOR(value->tensors[i]), &ints[i]))
            return false;
    }
    *arg = STS_INTS(value->count, ints);
    return true;
}

static bool take(Binder *binder, const StsSchema *schema, int place, const StsValue *value) {
    const StsParam *param = &schema->params[place];
    StsValue *arg = &binder->call->args[place];
    bool fits;
    if (sts_value_is_none(value)) {
        /* An op may skip a parameter with None, having no keywords to skip it by. */
        *arg = param->is_optional ? STS_NONE : param->default_value;
        fits = param->is_optional || (binder->nested && param->default_text != NULL);
    } else {
        fits = param->is_list ? take_list(binder, param, value, arg)
                              : take_single(binder, param, value, arg);
    }
    binder->call->given |= 1U << place;
    return fits || refuse(binder, WRONG_TYPE, param->name, value);
}

static bool take_positional(Binder *binder, const StsSchema *schema) {
    const StsValue *values = binder->arguments->positional;
    int count = binder->arguments->n_positional;
    for (int place = 0; place < count; place++) {
        if (place == schema->n_params || (schema->params[place].is_keyword_only && !binder->nested))
            return refuse(binder, TOO_MANY, NULL, NULL);
        const StsParam *param = &schema->params[place];
        if (param->is_variadic && !is_list(&values[place]) && !sts_value_is_none(&values[place])) {
            const StsValue *wrong = take_items(binder, param, &values[place], count - place,
                                               &binder->call->args[place]);
            binder->call->given |= 1U << place;
            return wrong == NULL || refuse(binder, WRONG_TYPE, param->name, wrong);
        }
        if (!take(binder, schema, place, &values[place]))
            return false;
    }
    return true;
}

static int find_keyword(const StsSchema *schema, const char *name) {
    static const char *const synonyms[][2] = {{"axis", "dim"}, {"keepdims", "keepdim"}};
    int place = sts_schema_find_param(schema, name);
    for (size_t i = 0; place < 0 && i < G_N_ELEMENTS(synonyms); i++) {
        if (g_str_equal(name, synonyms[i][0]))
            place = sts_schema_find_param(schema, synonyms[i][1]);
    }
    return place;
}

static bool take_out(Binder *binder, const StsSchema *schema, const StsValue *value) {
    if (!(schema->op->flags & STS_OP_OUT) || binder->call->entry->is_in_place)
        return refuse(binder, UNKNOWN_KEYWORD, "out", value);
    binder->call->out = *value;
    StsValueKind wanted =
        schema->returns == STS_RETURNS_TENSORS ? STS_VALUE_TENSORS : STS_VALUE_TENSOR;
    return sts_value_is_none(value) || value->kind == wanted ||
           refuse(binder, WRONG_TYPE, "out", value);
}

static bool take_keyword(Binder *binder, const StsSchema *schema, const char *name,
                         const StsValue *value) {
    int place = find_keyword(schema, name);
    if (place < 0)
        return g_str_equal(name, "out") ? take_out(binder, schema, value)
                                        : refuse(binder, UNKNOWN_KEYWORD, name, value);
    if (binder->call->given & (1U << place))
        return refuse(binder, GIVEN_TWICE, name, value);
    return take(binder, schema, place, value);
}

static bool fit(Binder *binder, const StsSchema *schema) {
    StsCall *call = binder->call;
    const StsArguments *arguments = binder->arguments;
    call->given = 0;
    call->out = STS_NONE;
    if (!take_positional(binder, schema))
        return false;
    for (int i = 0; i < arguments->n_keywords; i++) {
        if (!take_keyword(binder, schema, arguments->keyword_names[i], &arguments->keywords[i]))
            return false;
    }
    for (int place = 0; place < schema->n_params; place++) {
        if (call->given & (1U << place))
            continue;
        if (schema->params[place].default_text == NULL)
            return refuse(binder, MISSING, schema->params[place].name, NULL);
        call->args[place] = schema->params[place].default_value;
    }
    if (call->entry->is_in_place && call->args[0].kind != STS_VALUE_TENSOR)
        return refuse(binder, WRONG_TYPE, schema->params[0].name, &call->args[0]);
    return true;
}

static gboolean check_choices(StsCall *self) {
    for (int place = 0; place < self->schema->n_params; place++) {
        const StsParam *param = &self->schema->params[place];
        const StsValue *arg = &self->args[place];
        if (param->choices != NULL && arg->kind == STS_VALUE_STRING &&
            !g_strv_contains(param->choices, arg->string))
            return refuse_choice(self, param, arg);
    }
    return TRUE;
}

/* The Python type, for a message. */
static const char *type_name(const StsValue *value) {
    static const char *const numbers[] = {"bool", "int", "float", "complex"};
    static const char *const others[] = {
        [STS_VALUE_NONE] = "None",
        [STS_VALUE_TENSOR] = "Tensor",
        [STS_VALUE_TENSORS] = "list[Tensor]",
        [STS_VALUE_INTS] = "list[int]",
        [STS_VALUE_STRING] = "str",
        [STS_VALUE_DTYPE] = "torch.dtype",
        [STS_VALUE_DEVICE] = "torch.device",
        [STS_VALUE_FORMAT] = "torch.memory_format",
        [STS_VALUE_STRIDED] = "torch.layout",
        [STS_VALUE_GENERATOR] = "torch.Generator",
        [STS_VALUE_INDEX] = "tuple",
        [STS_VALUE_DATA] = "list",
    };
    if (value->kind == STS_VALUE_SCALAR)
        return numbers[value->scalar.kind];
    bool has_own_name = value->kind == STS_VALUE_OTHER || value->kind == STS_VALUE_FORM;
    return has_own_name ? value->string : others[value->kind];
}

static char *describe_misfit(const char *op, const Misfit *misfit) {
    switch (misfit->problem) {
    case TOO_MANY:
        return g_strdup_printf(_("%s() was given too many positional arguments"), op);
    case WRONG_TYPE:
        return g_strdup_printf(_("%s() cannot take a value of type %s for “%s”"), op,
                               type_name(misfit->value), misfit->name);
    case UNKNOWN_KEYWORD:
        return g_strdup_printf(_("%s() has no parameter “%s”"), op, misfit->name);
    case GIVEN_TWICE:
        return g_strdup_printf(_("%s() was given “%s” twice"), op, misfit->name);
    default:
        return g_strdup_printf(_("%s() needs the argument “%s”"), op, misfit->name);
    }
}

static char *describe_arguments(const char *op, const StsArguments *arguments) {
    g_autoptr(GString) types = g_string_new(NULL);
    for (int i = 0; i < MIN(arguments->n_positional, MAX_LISTED_ARGUMENTS); i++)
        g_string_append_printf(types, "%s%s", i > 0 ? ", " : "",
                               type_name(&arguments->positional[i]));
    if (arguments->n_positional > MAX_LISTED_ARGUMENTS)
        g_string_append(types, ", …");
    for (int i = 0; i < arguments->n_keywords; i++)
        g_string_append_printf(types, "%s%s=%s", types->len > 0 ? ", " : "",
                               arguments->keyword_names[i], type_name(&arguments->keywords[i]));
    return g_strdup_printf(_("no form of %s() takes the arguments (%s)"), op, types->str);
}

static bool is_offered(const Binder *binder, const StsSchema *schema) {
    const StsOpEntry *entry = binder->call->entry;
    bool as_method = binder->arguments->as_method;
    /* A name that lacks the form asked for, as getitem lacks both, offers all its rows. */
    if (binder->nested || !(as_method ? entry->is_method : entry->is_function))
        return true;
    return as_method ? schema->is_method : schema->is_function;
}

/* Returns: (nullable): the name of a sparse layout or quantized dtype among the arguments. */
static const char *find_form(const StsArguments *arguments) {
    for (int i = 0; i < arguments->n_positional + arguments->n_keywords; i++) {
        const StsValue *value = i < arguments->n_positional
                                    ? &arguments->positional[i]
                                    : &arguments->keywords[i - arguments->n_positional];
        if (value->kind == STS_VALUE_FORM)
            return value->string;
    }
    return NULL;
}

static gboolean fail_to_fit(Binder *binder) {
    const StsOpEntry *entry = binder->call->entry;
    const char *form = find_form(binder->arguments);
    if (form != NULL && !(entry->schemas[0]->op->flags & STS_OP_TAKES_COMPOUNDS))
        return sts_call_fail(
            binder->call, STS_ERROR_INVALID,
            _("%s() cannot make a %s tensor; make a dense one, and give that to %s()"), entry->name,
            form, g_str_has_prefix(form, "sparse") ? "to_sparse" : "quantize_per_tensor");
    g_autoptr(GString) forms = g_string_new(NULL);
    int n_forms = 0;
    for (int i = 0; i < entry->n_schemas; i++) {
        if (is_offered(binder, entry->schemas[i])) {
            g_string_append_printf(forms, "\n    %s", entry->schemas[i]->op->signature);
            n_forms++;
        }
    }
    g_autofree char *cause = n_forms == 1 ? describe_misfit(entry->name, &binder->misfit)
                                          : describe_arguments(entry->name, binder->arguments);
    /* Translators: what is wrong with a call, then the ways to make it, each on its own line. */
    return sts_call_fail(binder->call, STS_ERROR_TYPE, _("%s; it is called as:%s"), cause,
                         forms->str);
}

static gboolean bind(Binder *binder) {
    StsCall *call = binder->call;
    for (int round = 0; round < 2; round++) {
        binder->read_tensors = round > 0;
        for (int i = 0; i < call->entry->n_schemas; i++) {
            const StsSchema *schema = call->entry->schemas[i];
            if (is_offered(binder, schema) && fit(binder, schema)) {
                call->schema = schema;
                call->op = schema->op;
                return check_choices(call);
            }
            if (call->error != NULL)
                return FALSE;
        }
    }
    return fail_to_fit(binder);
}

gboolean sts_call_bind(StsCall *self, const StsOpEntry *entry, const StsArguments *arguments) {
    sts_call_init(self, entry);
    return bind(&(Binder){self, arguments});
}

gboolean sts_call_bind_nested(StsCall *self, const StsOpEntry *entry, const StsValue *args,
                              int n_args) {
    sts_call_init(self, entry);
    return bind(&(Binder){self, &(StsArguments){args, n_args}, .nested = true});
}
