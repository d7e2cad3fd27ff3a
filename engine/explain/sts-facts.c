#include "engine/explain/sts-facts.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/model/sts-gradients.h"
#include "engine/record/sts-backing.h"
#include "engine/record/sts-index.h"

#define MAX_NAME_CHARS 28
#define MAX_LISTED_NAMES 4

StsRole sts_role_of_tensor(const StsRecording *recording, int tensor) {
    const StsTensorRecord *record = sts_recording_get_tensor(recording, tensor);
    const StsTensorRecord *first = sts_recording_get_tensor(recording, record->first);
    if (first->step < 0)
        return STS_ROLE_OWNER;
    switch (sts_recording_get_step(recording, first->step)->effect) {
    case STS_EFFECT_VIEW:
        return STS_ROLE_VIEW;
    case STS_EFFECT_COPY:
        return STS_ROLE_COPY;
    default:
        return STS_ROLE_OWNER;
    }
}

const char *sts_role_label(StsRole role) {
    switch (role) {
    case STS_ROLE_VIEW:
        return C_("badge", "View");
    case STS_ROLE_COPY:
        return C_("badge", "Copy");
    case STS_ROLE_IN_PLACE:
        return C_("badge", "In place");
    default:
        return C_("badge", "Owner");
    }
}

StsStorageLetter sts_storage_letter(int storage) {
    StsStorageLetter letter = {0};
    int length = 0;
    for (int rest = storage; rest >= 0; rest = rest / 26 - 1)
        letter.text[length++] = (char)('A' + rest % 26);
    g_strreverse(letter.text);
    return letter;
}

StsBytesText sts_bytes_text(int64_t n_bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)n_bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1024;
    StsBytesText size;
    int decimals = amount == (double)(int64_t)amount ? 0 : 1;
    g_snprintf(size.text, sizeof size.text, "%.*f\u00a0%s", decimals, amount, units[unit]);
    return size;
}

const char *sts_tensor_find_name(const StsRecording *recording, int tensor) {
    int naming = sts_recording_find_naming(recording, tensor);
    return naming >= 0 ? sts_recording_get_tensor(recording, naming)->name : NULL;
}

/* Keeps the end, which is where a chain of calls says what was done last. */
static char *shorten(const char *text) {
    glong length = g_utf8_strlen(text, -1);
    if (length <= MAX_NAME_CHARS)
        return g_strdup(text);
    return g_strconcat("…", g_utf8_offset_to_pointer(text, length - MAX_NAME_CHARS + 1), NULL);
}

char *sts_tensor_dup_display_name(const StsRecording *recording, int tensor) {
    const char *name = sts_tensor_find_name(recording, tensor);
    if (name != NULL)
        return g_strdup(name);
    char *of_gradient = sts_gradient_dup_name(recording, tensor);
    if (of_gradient != NULL)
        return of_gradient;
    const StsTensorRecord *record = sts_recording_get_tensor(recording, tensor);
    int made_at = sts_recording_get_tensor(recording, record->first)->step;
    if (made_at < 0)
        /* Translators: the name of a tensor that has none in the script. */
        return g_strdup(_("unnamed"));

    const StsStep *step = sts_recording_get_step(recording, made_at);
    g_autofree char *source = sts_span_dup_one_line(recording, &step->span);
    g_autofree char *text = shorten(*source != '\0' ? source : step->op);
    for (int i = 0; step->n_outputs > 1 && i < step->n_outputs; i++)
        if (step->outputs[i] == record->first)
            return g_strdup_printf("%s[%d]", text, i);
    return g_steal_pointer(&text);
}

static void add_once(GPtrArray *names, const char *name) {
    if (name != NULL && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (gpointer)name);
}

static char *join_names(GPtrArray *names) {
    if (names->len == 1)
        return g_strdup(names->pdata[0]);
    guint n_leading = names->len > MAX_LISTED_NAMES ? MAX_LISTED_NAMES - 1 : names->len - 1;
    g_autoptr(GString) leading = g_string_new(names->pdata[0]);
    for (guint i = 1; i < n_leading; i++) {
        /* Translators: what stands between the names of a list, except the last two. */
        g_string_append(leading, C_("list", ", "));
        g_string_append(leading, names->pdata[i]);
    }
    guint n_left = names->len - n_leading;
    if (n_left > 1)
        return g_strdup_printf(ngettext("%s and %u other", "%s and %u others", n_left),
                               leading->str, n_left);
    /* Translators: the end of a list of names: "a, x and y". */
    return g_strdup_printf(_("%s and %s"), leading->str, (char *)names->pdata[n_leading]);
}

char *sts_tensor_describe_origin(const StsRecording *recording, int tensor) {
    const StsTensorRecord *record = sts_recording_get_tensor(recording, tensor);
    if (record->step < 0)
        return g_strdup(
            sts_recording_has_backing(recording) ? "" : _("made outside the recorded steps"));
    const StsStep *step = sts_recording_get_step(recording, record->step);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; i < step->n_inputs && names->len <= MAX_LISTED_NAMES * 8; i++)
        if (sts_recording_get_tensor(recording, step->inputs[i])->first != record->first)
            add_once(names, sts_tensor_find_name(recording, step->inputs[i]));
    if (names->len == 0 && step->span.line == 0)
        return g_strdup("");
    if (names->len == 0)
        return g_strdup_printf(_("line %d"), step->span.line);
    g_autofree char *list = join_names(names);
    /* Translators: %s lists the tensors that this one was made from. */
    return g_strdup_printf(_("from %s, line %d"), list, step->span.line);
}

char *sts_storage_list_sharers(const StsRecording *recording, int storage, int step) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    int count;
    const int *firsts = sts_recording_get_names_on(recording, storage, &count);
    for (int i = 0; i < count && firsts[i] < sts_recording_get_n_tensors(recording); i++) {
        /* A tensor that no step made belongs to the step of the next one that was made. */
        int made = firsts[i], last = sts_recording_get_n_tensors(recording) - 1;
        while (made < last && sts_recording_get_tensor(recording, made)->step < 0)
            made++;
        if (sts_recording_get_tensor(recording, made)->step > step)
            break;
        g_ptr_array_add(names, (gpointer)sts_recording_get_tensor(recording, firsts[i])->name);
    }
    return names->len > 1 ? join_names(names) : NULL;
}

/* A line break needs no space in its place just inside a bracket or before a method call. */
static bool needs_space(const GString *line, char next) {
    return line->len > 0 && strchr("([{", line->str[line->len - 1]) == NULL &&
           (next == '\0' || strchr(")]}.", next) == NULL);
}

/* Returns: where the next line's code starts. */
static const char *join_next_line(GString *line, const char *at) {
    while (line->len > 0 && g_ascii_isspace(line->str[line->len - 1]))
        g_string_truncate(line, line->len - 1);
    at += strcspn(at, "\n");
    at += strspn(at, "\n \t");
    if (*at != '#' && needs_space(line, *at))
        g_string_append_c(line, ' ');
    return at;
}

char *sts_span_dup_one_line(const StsRecording *recording, const StsSpan *span) {
    g_autofree char *text = sts_recording_dup_text(recording, span);
    g_autoptr(GString) line = g_string_new(NULL);
    char quote = '\0';
    for (const char *at = text != NULL ? text : ""; *at != '\0';) {
        if (*at == '\n' || (*at == '\\' && at[1] == '\n') || (*at == '#' && quote == '\0')) {
            at = join_next_line(line, at);
            continue;
        }
        if (*at == '\\' && at[1] != '\0')
            g_string_append_c(line, *at++);
        else if (*at == quote)
            quote = '\0';
        else if (quote == '\0' && (*at == '"' || *at == '\''))
            quote = *at;
        g_string_append_c(line, *at++);
    }
    return g_utf8_make_valid(line->str, (gssize)line->len);
}
