/* A softmax normalises one axis, and what follows takes another as the classes. */
#include <glib/gi18n-lib.h>

#include "engine/explain/diagnose/axes/sts-softmax.h"

/* How sure it is that a step reads an axis as the classes. */
typedef enum {
    CLASSES_FOR_SURE,
    CLASSES_IF_LATER,    /* than the softmax's; an earlier axis is a choice of samples or times */
    CLASSES_IF_OF_LAYER, /* and later */
    CLASSES_IF_OF_LOGARITHM, /* and later; plain weights have other uses */
} Certainty;

/* A distribution divides what it is given by the sums, within one call. */
static bool is_rescaling(const StsInquiry *inquiry, const StsStep *step) {
    if (!g_str_equal(step->op, "div") || step->n_inputs != 2)
        return false;
    const StsStep *sum = sts_ancestry_get_maker(inquiry, sts_ancestry_get_input(inquiry, step, 1));
    return sum != NULL && sts_steps_share_place(sum, step);
}

/* Returns: the same axis in the result of a softmax, or none. */
static StsAxisRef find_softmax(const StsInquiry *inquiry, StsAxisRef axis) {
    for (int hop = 0; hop < STS_MAX_HOPS && axis.tensor != NULL; hop++) {
        const StsStep *maker = sts_ancestry_get_maker(inquiry, axis.tensor);
        if (maker == NULL)
            break;
        if (maker->n_inputs > 0 && sts_is_among(maker->op, "softmax log_softmax"))
            return axis;

        if (sts_softmax_see_through(inquiry, maker) == NULL && !is_rescaling(inquiry, maker))
            break;
        axis = sts_ancestry_get_parent(inquiry, axis);
    }
    return (StsAxisRef){NULL, -1};
}

static void judge_use(StsAxisSurvey *survey, const StsStep *step, StsAxisRef classes,
                      Certainty certainty) {
    const StsInquiry *inquiry = survey->inquiry;
    if (classes.dim < 0 || classes.dim >= classes.tensor->rank)
        return;
    StsAxisRef own = find_softmax(inquiry, classes);
    if (own.tensor == NULL || own.tensor->shape[own.dim] < 2)
        return;
    const StsStep *softmax = sts_ancestry_get_maker(inquiry, own.tensor);
    int dim = sts_softmax_get_dim(inquiry, softmax);
    if (dim == own.dim || (certainty != CLASSES_FOR_SURE && dim > own.dim))
        return;
    if (certainty == CLASSES_IF_OF_LOGARITHM && !g_str_equal(softmax->op, "log_softmax"))
        return;
    if (certainty == CLASSES_IF_OF_LAYER &&
        (dim != 0 ||
         !sts_ancestry_is_made_by_layer(inquiry, sts_ancestry_find_birth(inquiry, own))))
        return;
    sts_axis_survey_suspect(
        survey, &(StsSite){.step = softmax, .witness = step, .dim = dim, .other_dim = own.dim});
}

static bool is_one_hot(const StsInquiry *inquiry, const StsTensorRecord *tensor) {
    const StsStep *maker = sts_ancestry_get_maker(inquiry, tensor);
    if (sts_step_get_kind(maker) == STS_EXPLAIN_SAME && maker->n_inputs > 0)
        maker = sts_ancestry_get_maker(inquiry, sts_ancestry_get_input(inquiry, maker, 0));
    return maker != NULL && g_str_equal(maker->op, "one_hot");
}

static const StsStep *find_softmax_step(const StsInquiry *inquiry, StsAxisRef axis) {
    axis = axis.dim >= 0 && axis.dim < axis.tensor->rank ? find_softmax(inquiry, axis)
                                                         : (StsAxisRef){NULL, -1};
    return axis.tensor != NULL ? sts_ancestry_get_maker(inquiry, axis.tensor) : NULL;
}

/* Whether @tensor is a distribution along its last axis. */
static bool has_classes_last(const StsInquiry *inquiry, const StsTensorRecord *tensor) {
    const StsStep *softmax = find_softmax_step(inquiry, (StsAxisRef){tensor, tensor->rank - 1});
    return softmax != NULL &&
           sts_records_share_shape(sts_ancestry_get_result(inquiry, softmax), tensor) &&
           sts_softmax_get_dim(inquiry, softmax) == tensor->rank - 1;
}

/* One of two distributions says where the classes are. */
static void judge_pair(StsAxisSurvey *survey, const StsStep *step) {
    bool is_product = g_str_equal(step->op, "mul");
    for (int i = 0; i < 2; i++) {
        const StsTensorRecord *own = sts_ancestry_get_input(survey->inquiry, step, i);
        const StsTensorRecord *other = sts_ancestry_get_input(survey->inquiry, step, 1 - i);
        if (sts_records_share_shape(own, other) &&
            (is_product ? is_one_hot : has_classes_last)(survey->inquiry, other))
            judge_use(survey, step, (StsAxisRef){own, own->rank - 1},
                      is_product ? CLASSES_IF_OF_LOGARITHM : CLASSES_IF_LATER);
    }
}

/* A layer with one output leaves a softmax nothing to share out. */
static void judge_single(StsAxisSurvey *survey, const StsStep *step) {
    const StsInquiry *inquiry = survey->inquiry;
    StsAxisRef axis = {sts_ancestry_get_result(inquiry, step), sts_softmax_get_dim(inquiry, step)};
    if (axis.dim < 0 ||
        (step->in_library && !sts_softmax_is_in_container(inquiry, step) &&
         !sts_expr_exists(sts_source_find_operand(inquiry->source, step, step->inputs[0]))))
        return;
    if (axis.tensor->shape[axis.dim] != 1) {
        sts_axis_survey_get_site(survey, step)->other = axis.tensor;
        return;
    }
    const StsTensorRecord *born = sts_ancestry_find_birth(inquiry, axis).tensor;
    if (sts_axis_survey_get_site(survey, step)->other == NULL &&
        sts_step_get_kind(sts_ancestry_get_maker(inquiry, born)) == STS_EXPLAIN_LINEAR)
        sts_axis_survey_suspect(survey, &(StsSite){.step = step, .dim = axis.dim, .other_dim = -1});
}

/* Returns: (nullable): what made the input @position of @step, looking through the ops @passed. */
static const StsStep *find_maker(const StsInquiry *inquiry, const StsStep *step, int position,
                                 const char *passed) {
    for (int hop = 0; hop < STS_MAX_HOPS; hop++, position = 0) {
        const StsTensorRecord *input = sts_ancestry_get_input(inquiry, step, position);
        step = input != NULL ? sts_ancestry_get_maker(inquiry, input) : NULL;
        if (step == NULL || !sts_is_among(step->op, passed))
            return step;
    }
    return NULL;
}

/* Whether @softmax is given q @ k.mT, but for scaling and masking. */
static bool takes_pair_scores(const StsInquiry *inquiry, const StsStep *softmax) {
    const StsStep *product = find_maker(
        inquiry, softmax, 0, "div div_ mul mul_ add add_ masked_fill masked_fill_ float to");
    if (product == NULL || !sts_is_among(product->op, "matmul bmm"))
        return false;
    const StsStep *keys = find_maker(inquiry, product, 1, "contiguous");
    return keys != NULL && sts_is_among(keys->op, "transpose permute t T mT swapaxes");
}

/* In softmax(q @ k.mT) @ v the keys are the classes. Weights that are transposed or divided by
 * their sums first were normalised that way on purpose, as in co-attention and slot attention. */
static void judge_attention(StsAxisSurvey *survey, const StsStep *step) {
    const StsInquiry *inquiry = survey->inquiry;
    const StsStep *maker = find_maker(inquiry, step, 0, "dropout to type_as");
    if (maker == NULL || !g_str_equal(maker->op, "softmax"))
        return;
    const StsTensorRecord *scores = sts_ancestry_get_result(inquiry, maker);
    int dim = sts_softmax_get_dim(inquiry, maker), last = scores->rank - 1;
    if (last > 0 && dim != last && scores->shape[last] > 1 && takes_pair_scores(inquiry, maker))
        sts_axis_survey_suspect(
            survey, &(StsSite){.step = maker, .witness = step, .dim = dim, .other_dim = last});
}

static void judge(StsAxisSurvey *survey, const StsStep *step) {
    const StsTensorRecord *input = sts_ancestry_get_input(survey->inquiry, step, 0);
    const StsTensorRecord *second = sts_ancestry_get_input(survey->inquiry, step, 1);
    if (input == NULL)
        return;
    StsAxisRef along = {input, sts_step_read_dim(step, input->rank)};
    if (sts_is_among(step->op, "softmax log_softmax")) {
        judge_single(survey, step);
    } else if (sts_is_among(step->op, "nll_loss cross_entropy") && second != NULL) {
        const StsTensorRecord *shares = g_str_equal(step->op, "nll_loss") ? input : second;
        if (shares->rank == input->rank)
            judge_use(survey, step, (StsAxisRef){shares, input->rank > 1}, CLASSES_FOR_SURE);
        /* Probabilities as the input of cross entropy are another rule's. */
        if (shares != input)
            judge_use(survey, step, (StsAxisRef){input, input->rank > 1}, CLASSES_IF_OF_LOGARITHM);
    } else if (sts_is_among(step->op, "mul kl_div") && second != NULL) {
        judge_pair(survey, step);
    } else if (sts_is_among(step->op, "matmul bmm")) {
        judge_attention(survey, step);
    } else if (sts_is_among(step->op, "gather take_along_dim")) {
        judge_use(survey, step, along, CLASSES_IF_LATER);
    } else if (g_str_equal(step->op, "multinomial") ||
               (g_str_equal(step->op, "getitem") && step->n_inputs == input->rank + 1)) {
        judge_use(survey, step, (StsAxisRef){input, input->rank - 1}, CLASSES_IF_LATER);
    } else if (sts_is_among(step->op, "argmax max topk") && !step->in_library && input->rank == 2) {
        judge_use(survey, step, along, CLASSES_IF_OF_LAYER);
    }
}

static void add_fix(StsInquiry *inquiry, const StsStep *step, int dim, StsFinding *finding) {
    g_autofree char *value = g_strdup_printf("%d", dim);
    StsExpr call = sts_softmax_find_constructor(inquiry, step);
    int position = 0;
    if (!sts_expr_exists(call)) {
        call = sts_source_find(inquiry->source, &step->span);
        if (!sts_expr_is(sts_expr_get_name(call), step->op))
            return;
        position = !sts_source_is_method(inquiry->source, call);
    }
    sts_finding_add_fix(finding, g_strdup_printf(_("Normalise along dim %d"), dim), NULL,
                        sts_expr_get_file(call),
                        sts_expr_set_argument(call, position, "dim", value));
}

static void report_single(StsInquiry *inquiry, const StsSite *site, StsFinding *finding,
                          const StsTensorRecord *result) {
    finding->title = g_strdup_printf(_("%s runs over a single value"), site->step->op);
    finding->message = g_strdup_printf(
        _("Dim %d of %s is the one output of a layer, so every probability is 1 whatever the "
          "scores, and no gradient gets through. A yes or no takes sigmoid."),
        site->dim, sts_sizes_text(result->rank, result->shape).text);
    /* Scores for pooling, (batch, time, 1), are meant to be shared out over time. */
    if (result->rank > 2 && site->dim == result->rank - 1)
        add_fix(inquiry, site->step, site->dim - 1, finding);
}

static void report(StsInquiry *inquiry, const StsSite *site, StsFinding *finding) {
    const StsTensorRecord *result = sts_ancestry_get_result(inquiry, site->step);
    sts_axis_exhibit(inquiry, finding, NULL, result, site->dim)->note =
        g_strdup_printf(_("normalised along dim %d"), site->dim);
    finding->picture = STS_PICTURE_SHAPES;
    finding->hint = g_strdup_printf(_("dim %d ?"), site->dim);
    if (site->other_dim < 0) {
        report_single(inquiry, site, finding, result);
        return;
    }
    finding->picture = STS_PICTURE_STORY;
    finding->title = g_strdup_printf(_("%s runs over the wrong axis"), site->step->op);
    bool is_attention = sts_is_among(site->witness->op, "matmul bmm");
    finding->message = g_strdup_printf(
        is_attention ? _("%s normalises dim %d of %s, but %s averages the values along dim %d, the "
                         "keys. The weights of one query do not add up to 1.")
                     : _("%s normalises dim %d of %s, but %s takes dim %d as the classes. The "
                         "probabilities of "
                         "one sample do not add up to 1, and depend on the other samples."),
        site->step->op, site->dim, sts_sizes_text(result->rank, result->shape).text,
        site->witness->op, site->other_dim);
    StsTrail *trail = sts_finding_add_trail(finding, g_strdup(_("What happens to the scores")));
    sts_trail_add_clue(trail, &finding->span, site->step->index,
                       g_strdup_printf(_("%s normalises the %lld values along dim %d"),
                                       site->step->op, STS_LL(result->shape[site->dim]),
                                       site->dim));
    sts_axis_add_clue(trail, site->witness,
                      g_strdup_printf(is_attention ? _("%s sums over the %lld along dim %d")
                                                   : _("%s chooses among the %lld along dim %d"),
                                      site->witness->op, STS_LL(result->shape[site->other_dim]),
                                      site->other_dim));
    add_fix(inquiry, site->step, site->other_dim, finding);
}

const StsAxisRule sts_softmax_axis_rule = {"softmax-axis", judge, report, sts_softmax_locate};
