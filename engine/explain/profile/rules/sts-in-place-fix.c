/* Rewrites `s * c` as `s.mul_(c)` where nothing else can see s afterwards. */
#include <string.h>

#include "engine/explain/profile/rules/sts-survey.h"

#include "engine/explain/diagnose/source/sts-code-text.h"

static const struct {
    const char *op, *symbol; /* NULL where it is only a method */
} forms[] = {
    {"mul", "*"}, {"add", "+"}, {"sub", "-"}, {"div", "/"},    {"exp"},  {"log"},
    {"relu"},     {"sigmoid"},  {"tanh"},     {"abs"},         {"sqrt"}, {"clamp"},
    {"neg"},      {"sin"},      {"cos"},      {"masked_fill"},
};

static int count_word(const char *text, const char *word) {
    int count = 0;
    for (const char *c = text; (c = strstr(c, word)) != NULL; c++)
        count += (c == text || !sts_is_name_char(c[-1])) && !sts_is_name_char(c[strlen(word)]);
    return count;
}

static bool have_one_layout(const StsTensorRecord *a, const StsTensorRecord *b) {
    if (a->dtype != b->dtype || a->rank != b->rank || !sts_device_equal(a->device, b->device))
        return false;
    for (int dim = 0; dim < a->rank; dim++)
        if (a->shape[dim] != b->shape[dim] || a->strides[dim] != b->strides[dim])
            return false;
    return true;
}

/* Printing and `t = s` are no steps, so the name must appear only where it is assigned and here. */
static bool is_last_use(const StsSurvey *survey, const StsStep *step,
                        const StsTensorRecord *input) {
    const StsRecording *recording = survey->recording;
    if (input->name == NULL || input->step < 0 || input->requires_grad || step->n_frames > 1 ||
        step->span.file != 0 || sts_recording_get_storage(recording, input->storage)->borrowed ||
        sts_recording_get_ending(recording) != STS_ENDING_FINISHED ||
        sts_recording_get_n_dropped_steps(recording) > 0 ||
        count_word(sts_recording_get_source(recording, 0)->text, input->name) != 2)
        return false;
    const StsStep *maker = sts_recording_get_step(recording, input->step);
    g_autofree char *statement = sts_recording_dup_text(recording, &maker->statement);
    g_autofree char *value = sts_recording_dup_text(recording, &maker->span);
    g_autofree char *plain = g_strconcat(input->name, " = ", value, NULL);
    if (maker->n_frames > 1 || g_strcmp0(statement, plain) != 0)
        return false;
    for (int i = 0; i < sts_recording_get_n_tensors(recording); i++)
        if (i != input->index && sts_recording_get_tensor(recording, i)->storage == input->storage)
            return false;
    for (int i = 0; i < survey->n_steps; i++)
        if (i != step->index &&
            memcmp(&sts_recording_get_step(recording, i)->span, &step->span, sizeof(StsSpan)) == 0)
            return false;
    return true;
}

static char *rewrite(const char *text, const char *name, const char *op) {
    if (!g_str_has_prefix(text, name))
        return NULL;
    const char *rest = text + strlen(name) + strspn(text + strlen(name), " ");
    g_autofree char *method = g_strconcat(".", op, "(", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (!g_str_equal(op, forms[i].op))
            continue;
        if (g_str_has_prefix(rest, method))
            return g_strconcat(name, ".", op, "_(", rest + strlen(method), NULL);
        if (forms[i].symbol != NULL && rest[0] == forms[i].symbol[0] && rest[1] != rest[0])
            return g_strconcat(name, ".", op, "_(", rest + 1 + strspn(rest + 1, " "), ")", NULL);
    }
    return NULL;
}

StsProfileFix *sts_survey_find_in_place_fix(const StsSurvey *self, int allocation) {
    const StsRecording *recording = self->recording;
    const StsStorageRecord *temporary =
        sts_recording_get_storage(recording, self->heap->allocations[allocation].storage);
    const StsStep *step = sts_recording_get_step(recording, temporary->created_step);
    if (step->n_inputs == 0 || step->n_outputs != 1)
        return NULL;
    const StsTensorRecord *input = sts_survey_get_input(self, step, 0);
    const StsTensorRecord *output = sts_survey_get_output(self, step);
    int freed = sts_recording_get_storage(recording, input->storage)->freed_step;
    if ((freed >= 0 && freed < temporary->freed_step) || output->requires_grad ||
        !have_one_layout(input, output) || !is_last_use(self, step, input))
        return NULL;
    g_autofree char *before = sts_recording_dup_text(recording, &step->span);
    char *after = before != NULL ? rewrite(before, input->name, step->op) : NULL;
    if (after == NULL)
        return NULL;
    g_autoptr(GArray) spared = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(spared, allocation);
    StsProfileFix fix = {step->span, g_steal_pointer(&before), after, self->heap->peak_allocated,
                         sts_heap_find_peak_without(self->heap, spared)};
    return g_memdup2(&fix, sizeof fix);
}
