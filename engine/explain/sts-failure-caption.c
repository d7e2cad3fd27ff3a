#include "engine/explain/sts-failure-caption.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/sts-step-call.h"

/* These return NULL where the facts say too little. */

static char *tell_mistake(const char *name, const StsErrorFacts *facts) {
    long long found = facts->sizes[0], needed = facts->sizes[1];
    switch (facts->mistake) {
    case STS_MISTAKE_FEATURES:
        return g_strdup_printf(_("%s needs equal inner sizes, and <b>%lld</b> is not <b>%lld</b>."),
                               name, found, needed);
    case STS_MISTAKE_CHANNELS:
        return g_strdup_printf(_("%s needs as many channels as its weight has, and <b>%lld</b> is "
                                 "not <b>%lld</b>."),
                               name, found, needed);
    case STS_MISTAKE_WINDOW:
        return g_strdup_printf(
            _("%s has an axis of <b>%lld</b>, in which a window of <b>%lld</b> does not fit."),
            name, found, needed);
    default:
        return NULL;
    }
}

static char *tell_code(const char *name, int code, const StsErrorFacts *facts) {
    long long found = facts->sizes[0], needed = facts->sizes[1];
    bool has_sizes = found != needed;
    if (code == STS_ERROR_BROADCAST && has_sizes)
        return g_strdup_printf(_("%s can only stretch a size of 1, so <b>%lld</b> and <b>%lld</b> "
                                 "do not broadcast."),
                               name, found, needed);
    if (code == STS_ERROR_ELEMENT_COUNT)
        return g_strdup_printf(
            _("%s must keep the number of elements, and the new shape does not hold <b>%lld</b>."),
            name, found);
    if (code == STS_ERROR_NOT_A_VIEW)
        return g_strdup_printf(
            _("%s may only choose new strides, and none read these numbers in that shape."), name);
    if ((code == STS_ERROR_SIZE_MISMATCH || facts->mistake == STS_MISTAKE_SIZE) && has_sizes)
        return g_strdup_printf(
            _("%s needs sizes that fit each other, and <b>%lld</b> does not fit <b>%lld</b>."),
            name, found, needed);
    if (code == STS_ERROR_RANK || facts->mistake == STS_MISTAKE_RANK)
        return g_strdup_printf(_("%s was given a tensor with the wrong number of axes."), name);
    if (code == STS_ERROR_DIM)
        return g_strdup_printf(_("%s was given dim <b>%d</b>, which the tensor does not have."),
                               name, facts->dim);
    if ((code == STS_ERROR_INDEX || facts->mistake == STS_MISTAKE_INDEX) && (found != 0 || needed))
        return g_strdup_printf(
            _("%s was given the index <b>%lld</b>, which is outside an axis of <b>%lld</b>."), name,
            found, needed);
    if (code == STS_ERROR_DTYPE || facts->mistake == STS_MISTAKE_DTYPE)
        return g_strdup_printf(_("%s does not take this dtype, or this mixture of them."), name);
    if (code == STS_ERROR_DEVICE)
        return g_strdup_printf(_("%s was given a tensor on the wrong device."), name);
    if (code == STS_ERROR_WRITTEN_LEAF)
        return g_strdup_printf(_("%s would overwrite a leaf that requires a gradient."), name);
    if (code == STS_ERROR_OUT_OF_MEMORY || code == STS_ERROR_MEMORY_BOUND)
        return g_strdup_printf(_("%s needs more memory than is left."), name);
    return NULL;
}

static char *ask_shape_rule(const StsRecording *recording, const StsStep *step, const char *name) {
    g_autoptr(StsStepCall) again = sts_step_call_new(recording, step);
    StsCall *call = again != NULL ? sts_step_call_get(again) : NULL;
    if (call == NULL || sts_call_run(call) || call->error->domain != STS_ERROR)
        return NULL;
    StsErrorFacts facts = *sts_error_get_facts(call->error);
    if (call->error->code == STS_ERROR_SIZE_MISMATCH &&
        g_strv_contains((const char *[]){"matmul", "mm", "mv", "dot", NULL}, step->op))
        facts.mistake = STS_MISTAKE_FEATURES;
    char *told = tell_mistake(name, &facts);
    return told != NULL ? told : tell_code(name, call->error->code, &facts);
}

/* What depends on values, devices or memory shows only in the run itself. */
static char *ask_error(const StsErrorRecord *error, const char *name) {
    for (int code = 0; code <= STS_ERROR_CALLBACK && error->code != NULL; code++)
        if (g_str_equal(error->code, sts_error_code_name(code)))
            return tell_code(name, code, &error->facts);
    return NULL;
}

char *sts_caption_failure(const StsRecording *recording, const StsStep *step, const char *name) {
    const StsErrorRecord *error = sts_recording_get_error(recording);
    bool ended_run = error != NULL && error->step == step->index;
    char *caption = ask_shape_rule(recording, step, name);
    if (caption == NULL && ended_run)
        caption = ask_error(error, name);
    if (caption != NULL)
        return caption;
    if (!ended_run)
        /* Translators: %s is the name of an operation. */
        return g_strdup_printf(_("%s failed, so this step has no result."), name);
    g_autofree char *type = g_markup_escape_text(error->type, -1);
    /* Translators: an operation, then an exception such as "ValueError". */
    return g_strdup_printf(_("%s raised %s, so this step has no result."), name, type);
}
