#include "engine/formats/onnx/sts-onnx-size.h"

#include <string.h>

/* A longer formula says less than "?" does. */
#define MAX_FORMULA_BYTES 48

struct StsOnnxSymbols {
    GPtrArray *names;    /* NULL for a nameless one */
    GHashTable *by_name; /* to the position, from 1 */
    GArray *origins;     /* of int */
};

StsOnnxSymbols *sts_onnx_symbols_new(void) {
    StsOnnxSymbols *self = g_new(StsOnnxSymbols, 1);
    self->names = g_ptr_array_new_with_free_func(g_free);
    self->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    self->origins = g_array_new(FALSE, FALSE, sizeof(int));
    return self;
}

void sts_onnx_symbols_free(StsOnnxSymbols *self) {
    g_hash_table_unref(self->by_name);
    g_ptr_array_unref(self->names);
    g_array_unref(self->origins);
    g_free(self);
}

StsOnnxSize sts_onnx_symbol(StsOnnxSymbols *self, const char *name) {
    int place = name != NULL ? GPOINTER_TO_INT(g_hash_table_lookup(self->by_name, name)) : 0;
    if (place == 0) {
        char *copy = g_strdup(name);
        g_ptr_array_add(self->names, copy);
        place = (int)self->names->len;
        g_array_append_val(self->origins, (int){place - 1});
        if (copy != NULL)
            g_hash_table_insert(self->by_name, copy, GINT_TO_POINTER(place));
    }
    return (StsOnnxSize){0, 1, 1, {place - 1}};
}

int sts_onnx_size_get_origin(const StsOnnxSymbols *self, StsOnnxSize size) {
    return g_array_index(self->origins, int, size.symbols[0]);
}

static bool have_same_symbols(StsOnnxSize a, StsOnnxSize b) {
    return a.n_symbols >= 0 && a.n_symbols == b.n_symbols &&
           memcmp(a.symbols, b.symbols, (size_t)a.n_symbols * sizeof(int)) == 0;
}

bool sts_onnx_size_equal(StsOnnxSize a, StsOnnxSize b) {
    return have_same_symbols(a, b) && a.offset == b.offset &&
           (a.n_symbols == 0 || a.scale == b.scale);
}

bool sts_onnx_size_is_named(const StsOnnxSymbols *self, StsOnnxSize size) {
    for (int i = 0; i < size.n_symbols; i++)
        if (self->names->pdata[size.symbols[i]] == NULL)
            return false;
    return size.n_symbols >= 0;
}

static void print_symbol(const char *name, bool is_factor, GString *text) {
    bool needs_brackets = is_factor && strpbrk(name, " +-/") != NULL;
    g_string_append_printf(text, needs_brackets ? "(%s)" : "%s", name);
}

void sts_onnx_size_print(const StsOnnxSymbols *self, StsOnnxSize size, GString *text) {
    if (size.n_symbols == 0) {
        g_string_append_printf(text, "%" G_GINT64_FORMAT, size.offset);
        return;
    }
    if (!sts_onnx_size_is_named(self, size)) {
        g_string_append_c(text, '?');
        return;
    }
    if (size.scale != 1)
        g_string_append_printf(text, "%" G_GINT64_FORMAT "*", size.scale);
    for (int i = 0; i < size.n_symbols; i++) {
        g_string_append(text, i > 0 ? "*" : "");
        print_symbol(self->names->pdata[size.symbols[i]], size.scale != 1 || size.n_symbols > 1,
                     text);
    }
    if (size.offset != 0)
        g_string_append_printf(text, " %c %" G_GUINT64_FORMAT, size.offset < 0 ? '-' : '+',
                               size.offset < 0 ? -(uint64_t)size.offset : (uint64_t)size.offset);
}

static void print_operand(const StsOnnxSymbols *self, StsOnnxSize size, GString *text) {
    g_autoptr(GString) operand = g_string_new(NULL);
    sts_onnx_size_print(self, size, operand);
    print_symbol(operand->str, true, text);
}

/* @sign: (nullable): NULL makes a symbol of @a alone. */
static StsOnnxSize name_formula(StsOnnxSymbols *self, StsOnnxSize a, const char *sign,
                                StsOnnxSize b) {
    if (!sts_onnx_size_is_named(self, a) || !sts_onnx_size_is_named(self, b))
        return STS_ONNX_UNKNOWN;
    g_autoptr(GString) text = g_string_new(NULL);
    if (sign == NULL) {
        sts_onnx_size_print(self, a, text);
    } else {
        print_operand(self, a, text);
        g_string_append(text, sign);
        print_operand(self, b, text);
    }
    if (text->len > MAX_FORMULA_BYTES)
        return STS_ONNX_UNKNOWN;
    StsOnnxSize formula = sts_onnx_symbol(self, text->str);
    g_array_index(self->origins, int, formula.symbols[0]) =
        sts_onnx_size_get_origin(self, a.n_symbols > 0 ? a : b);
    return formula;
}

static StsOnnxSize settle(StsOnnxSize size) {
    return size.n_symbols > 0 && size.scale == 0 ? sts_onnx_number(size.offset) : size;
}

StsOnnxSize sts_onnx_size_add(StsOnnxSymbols *self, StsOnnxSize a, StsOnnxSize b) {
    if (a.n_symbols < 0 || b.n_symbols < 0)
        return STS_ONNX_UNKNOWN;
    if (a.n_symbols == 0 && b.n_symbols > 0)
        return sts_onnx_size_add(self, b, a);
    if (b.n_symbols > 0 && !have_same_symbols(a, b))
        return name_formula(self, a, " + ", b);
    if (__builtin_add_overflow(a.offset, b.offset, &a.offset) ||
        __builtin_add_overflow(a.scale, b.scale, &a.scale))
        return STS_ONNX_UNKNOWN;
    return settle(a);
}

StsOnnxSize sts_onnx_size_subtract(StsOnnxSymbols *self, StsOnnxSize a, StsOnnxSize b) {
    if (b.n_symbols > 0 && a.n_symbols > 0 && !have_same_symbols(a, b))
        return name_formula(self, a, " - ", b);
    return sts_onnx_size_add(self, a, sts_onnx_size_multiply(self, b, sts_onnx_number(-1)));
}

StsOnnxSize sts_onnx_size_multiply(StsOnnxSymbols *self, StsOnnxSize a, StsOnnxSize b) {
    if (a.n_symbols == 0 && b.n_symbols > 0)
        return sts_onnx_size_multiply(self, b, a);
    if (a.n_symbols > 0 && b.n_symbols > 0) {
        a = a.offset != 0 ? name_formula(self, a, NULL, a) : a;
        b = b.offset != 0 ? name_formula(self, b, NULL, b) : b;
    }
    if (a.n_symbols < 0 || b.n_symbols < 0 || a.n_symbols + b.n_symbols > STS_ONNX_MAX_FACTORS)
        return STS_ONNX_UNKNOWN;
    int64_t factor = b.n_symbols > 0 ? b.scale : b.offset;
    if (__builtin_mul_overflow(a.offset, factor, &a.offset) ||
        __builtin_mul_overflow(a.scale, factor, &a.scale))
        return STS_ONNX_UNKNOWN;
    for (int i = 0; i < b.n_symbols; i++) {
        int place = a.n_symbols++;
        for (; place > 0 && a.symbols[place - 1] > b.symbols[i]; place--)
            a.symbols[place] = a.symbols[place - 1];
        a.symbols[place] = b.symbols[i];
    }
    return settle(a);
}

static bool cancel_symbol(StsOnnxSize *size, int symbol) {
    for (int i = 0; i < size->n_symbols; i++) {
        if (size->symbols[i] == symbol) {
            for (size->n_symbols--; i < size->n_symbols; i++)
                size->symbols[i] = size->symbols[i + 1];
            return true;
        }
    }
    return false;
}

static StsOnnxSize divide_by_number(StsOnnxSymbols *self, StsOnnxSize a, int64_t divisor) {
    if (divisor <= 0)
        return STS_ONNX_UNKNOWN;
    int64_t rest = a.offset % divisor, whole = a.offset / divisor;
    if (rest < 0) {
        rest += divisor;
        whole--;
    }
    if (a.scale % divisor == 0) {
        a.scale /= divisor;
        a.offset = whole;
        return a;
    }
    a.offset = rest;
    return sts_onnx_size_add(self, name_formula(self, a, "//", sts_onnx_number(divisor)),
                             sts_onnx_number(whole));
}

StsOnnxSize sts_onnx_size_divide(StsOnnxSymbols *self, StsOnnxSize a, StsOnnxSize b) {
    if (a.n_symbols < 0 || b.n_symbols < 0)
        return STS_ONNX_UNKNOWN;
    if (b.n_symbols == 0)
        return divide_by_number(self, a, b.offset);
    /* As 3*n + 3 is three times n + 1. */
    if (have_same_symbols(a, b) && b.scale > 0) {
        StsOnnxSize times = sts_onnx_number(a.scale / b.scale);
        if (sts_onnx_size_equal(a, sts_onnx_size_multiply(self, b, times)))
            return times;
    }
    StsOnnxSize rest = a, divisor = b.offset != 0 ? name_formula(self, b, NULL, b) : b;
    bool cancels = a.offset == 0 && divisor.n_symbols > 0;
    for (int i = 0; cancels && i < divisor.n_symbols; i++)
        cancels = cancel_symbol(&rest, divisor.symbols[i]);
    if (!cancels)
        return name_formula(self, a, "//", b);
    return divide_by_number(self, rest.n_symbols > 0 ? rest : sts_onnx_number(rest.scale),
                            divisor.scale);
}

StsOnnxSize sts_onnx_size_product(StsOnnxSymbols *self, int count, const StsOnnxSize *sizes) {
    StsOnnxSize product = sts_onnx_number(1), number = product;
    /* Numbers come last, so that the same axes give the same symbols in any grouping. */
    for (int i = 0; i < count; i++) {
        StsOnnxSize *part = sts_onnx_size_is_fixed(sizes[i]) ? &number : &product;
        *part = sts_onnx_size_multiply(self, *part, sizes[i]);
    }
    return sts_onnx_size_multiply(self, product, number);
}
