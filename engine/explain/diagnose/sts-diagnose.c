#include "engine/explain/diagnose/sts-diagnose.h"

#include "engine/explain/diagnose/axes/sts-axis-rules.h"
#include "engine/explain/diagnose/errors/sts-errors.h"
#include "engine/explain/diagnose/state/sts-state.h"
#include "engine/explain/diagnose/sts-inquiry.h"
#include "engine/explain/diagnose/sts-kernel-warnings.h"
#include "engine/explain/diagnose/sts-silence.h"

static int by_place(const void *first, const void *second) {
    const StsFinding *a = *(StsFinding *const *)first, *b = *(StsFinding *const *)second;
    if (a->severity != b->severity)
        return (int)a->severity - (int)b->severity;
    return a->span.file != b->span.file ? a->span.file - b->span.file : a->span.line - b->span.line;
}

GPtrArray *sts_diagnose(StsRecording *recording) {
    g_autoptr(StsInquiry) inquiry = sts_inquiry_new(recording);
    sts_inquiry_explain_error(inquiry);

    sts_diagnose_axes(inquiry);

    sts_warn_of_state(inquiry);
    sts_warn_of_kernels(inquiry);

    for (guint i = inquiry->findings->len; i-- > 0;)
        if (sts_finding_is_silenced(inquiry->findings->pdata[i], inquiry->source))
            g_ptr_array_remove_index(inquiry->findings, i);
    g_ptr_array_sort(inquiry->findings, by_place);
    return g_ptr_array_ref(inquiry->findings);
}
