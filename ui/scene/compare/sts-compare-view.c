#include "ui/scene/compare/sts-compare-view.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/compare/sts-pair-words.h"
#include "engine/record/sts-parts.h"
#include "ui/scene/compare/sts-compare-scene.h"

static int find_second(const StsSubject *subject) {
    if (subject->has_compared && subject->compared != subject->tensor &&
        sts_recording_get_parts(subject->recording, subject->compared) == NULL)
        return subject->compared;
    return sts_pair_find_partner(subject->recording, subject->tensor);
}

int sts_subject_get_second(const StsSubject *subject) {
    return subject->view == STS_VIEW_COMPARE ? find_second(subject) : -1;
}

StsPair *sts_subject_new_pair(const StsSubject *subject) {
    if (subject->view == STS_VIEW_OTHER_WAY)
        return sts_pair_new_other_way(subject->recording, subject->lineage, subject->tensor);
    if (subject->view != STS_VIEW_COMPARE)
        return NULL;
    return sts_pair_new(subject->recording, subject->lineage, subject->tensor, find_second(subject),
                        subject->step);
}

static StsFit fit_compare(const StsSubject *subject) {
    return subject->tensor >= 0 && find_second(subject) >= 0 ? STS_FIT_OFFERED : STS_FIT_NONE;
}

static StsFit fit_other_way(const StsSubject *subject) {
    return subject->tensor >= 0 && sts_pair_has_other_way(subject->recording, subject->tensor)
               ? STS_FIT_OFFERED
               : STS_FIT_NONE;
}

static char *dup_caption(const StsSubject *subject) {
    g_autoptr(StsPair) pair = sts_subject_new_pair(subject);
    return sts_pair_dup_caption(pair);
}

const StsViewKind sts_compare_view = {"compare", N_("Compare"), &sts_compare_scene_class,
                                      fit_compare, .dup_caption = dup_caption};
/* Translators: the view that sets permute beside reshape, or reshape beside permute. */
const StsViewKind sts_other_way_view = {"other-way", N_("Other Way"), &sts_compare_scene_class,
                                        fit_other_way, .dup_caption = dup_caption};
