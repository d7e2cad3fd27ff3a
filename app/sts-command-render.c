/* `stridescope render`: the diagram of one step, or a handout of them all, as a file. */
#include <glib/gi18n-lib.h>
#include <stdlib.h>

#include "app/sts-input.h"
#include "app/sts-options.h"
#include "app/sts-render-chart.h"
#include "app/sts-render-findings.h"
#include "app/sts-render-subject.h"
#include "engine/formats/sts-replace.h"
#include "ui/compare/sts-picture-file.h"
#include "ui/scene/handout/sts-handout.h"
#include "ui/scene/sts-views.h"

#define MIN_WIDTH 360
#define MAX_WIDTH 8000

typedef struct {
    StsRenderChoice choice;
    char *output, *picture_path;
    cairo_surface_t *picture;
    gboolean all;
    int width;
    gboolean dark;
} Options;

static void options_clear(Options *self) {
    g_free(self->choice.view);
    g_free(self->choice.tensors);
    g_free(self->output);
    g_free(self->picture_path);
    cairo_surface_destroy(self->picture);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* A web page has all the steps without being told. */
static bool is_handout(const Options *options) {
    StsHandoutFormat format;
    return options->all || (sts_handout_format_for_path(options->output, &format, NULL) &&
                            format == STS_HANDOUT_HTML);
}

static bool is_debug(const Options *options) {
    return g_strcmp0(options->choice.view, "debug") == 0;
}

/* Before the script runs, so that a wrong call costs no time. */
static int check_options(Options *options, const StsInput *input) {
    StsExportFormat format;
    StsHandoutFormat handout_format;
    g_autoptr(GError) error = NULL;
    if (options->output == NULL)
        return sts_complain(_("Name the file to write with -o, as in “-o diagram.svg”."));
    bool handout = is_handout(options);
    if (handout ? !sts_handout_format_for_path(options->output, &handout_format, &error)
                : !sts_export_format_for_path(options->output, &format, &error))
        return sts_complain("%s", error->message);
    bool is_chart = sts_render_chart_parts(options->choice.view) != 0;
    if (is_chart &&
        (handout || options->choice.part != STS_NOT_CHOSEN || options->choice.tensors != NULL))
        return sts_complain(_("The timeline and the memory chart are single figures of a whole "
                              "run, so they make no handout and take no --part or --tensors."));
    if (is_debug(options) &&
        (handout || options->choice.part != STS_NOT_CHOSEN || options->choice.tensors != NULL))
        return sts_complain(_("The view “debug” is a single figure of a whole run, so it makes no "
                              "handout and takes no --part or --tensors."));
    if (!is_chart && !is_debug(options) &&
        sts_render_choice_check(&options->choice, handout) != EXIT_SUCCESS)
        return STS_STATUS_TROUBLE;
    if (sts_is_same_file(options->output, input->path))
        return sts_complain(_("The output would overwrite “%s”."), input->path);
    if (options->width != 0 && (options->width < MIN_WIDTH || options->width > MAX_WIDTH))
        return sts_complain(_("The width must be from %d to %d."), MIN_WIDTH, MAX_WIDTH);
    if (options->picture_path != NULL && sts_is_same_file(options->output, options->picture_path))
        return sts_complain(_("The output would overwrite “%s”."), options->picture_path);
    if (options->picture_path != NULL)
        options->picture = sts_picture_load(options->picture_path, &error);
    return error == NULL ? EXIT_SUCCESS : sts_complain("%s", error->message);
}

static gboolean write_handout(const Options *options, const StsInput *input,
                              const StsExportOptions *export, GError **error) {
    StsHandoutFormat format;
    sts_handout_format_for_path(options->output, &format, NULL);
    g_autofree char *title = g_filename_display_basename(input->path);
    g_autoptr(StsOutline) usual = sts_outline_new(input->recording, NULL);
    g_autoptr(StsOutline) outline = options->choice.opens_all ? sts_outline_open_all(usual) : NULL;
    StsSubject subject = {input->recording, input->values, .outline = outline,
                          .view = sts_render_choice_get_view(&options->choice),
                          .picture = options->picture};
    g_autoptr(StsHandout) handout = sts_handout_new(&subject, format, title, export);
    g_autoptr(GBytes) bytes = sts_handout_finish(handout, error);
    return bytes != NULL && sts_replace_with_bytes(options->output, bytes, error);
}

static int draw(const Options *options, const StsInput *input) {
    const StsRenderChoice *choice = &options->choice;
    StsExportOptions export = {.width = options->width, .dark = options->dark};
    if (is_debug(options))
        return sts_render_findings(input, choice->step != STS_NOT_CHOSEN ? &choice->step : NULL,
                                   options->output, &export);
    StsChartParts parts = sts_render_chart_parts(choice->view);
    if (parts != 0 || (choice->view == NULL && !is_handout(options) &&
                       sts_recording_is_imported(input->recording)))
        return sts_render_chart(input, parts, choice->step != STS_NOT_CHOSEN ? choice->step : 0,
                                options->output, &export);
    if (sts_recording_get_n_steps(input->recording) == 0)
        return sts_complain(_("“%s” has no step to draw."), input->path);
    g_auto(StsSubject) subject = {0};
    g_autoptr(GError) error = NULL;
    if (is_handout(options)) {
        write_handout(options, input, &export, &error);
    } else {
        if (sts_render_choice_resolve(&options->choice, input, &subject) != EXIT_SUCCESS)
            return STS_STATUS_TROUBLE;
        subject.picture = cairo_surface_reference(options->picture);
        sts_export_to_file(&subject, options->output, &export, &error);
    }
    return error == NULL
               ? EXIT_SUCCESS
               : sts_complain(_("Cannot write “%s”: %s"), options->output, error->message);
}

static void offer_views(void) {
    const char *names[STS_N_VIEWS + 4] = {"debug", "timeline", "memory"};
    int count = 3;
    for (StsView view = 0; view < STS_N_VIEWS; view++)
        if (sts_view_get_kind(view) != NULL)
            names[count++] = sts_view_get_kind(view)->name;
    sts_options_offer("view", names);
}

static int render_main(int argc, char **argv) {
    g_auto(Options) options = {{.step = STS_NOT_CHOSEN, .part = STS_NOT_CHOSEN}};
    g_auto(StsInput) input = {0};
    const GOptionEntry entries[] = {
        {"view", 0, 0, G_OPTION_ARG_STRING, &options.choice.view,
         N_("What to draw, such as tensor, broadcast, compare, flow, graph, model, field, debug, "
            "timeline or memory; by default what explains the step best"),
         N_("VIEW")},
        {"step", 0, 0, G_OPTION_ARG_INT, &options.choice.step,
         N_("The step, as “stridescope steps” numbers them; the last by default"), N_("N")},
        {"part", 0, 0, G_OPTION_ARG_INT, &options.choice.part,
         N_("The part of a step that has several; the last by default"), N_("N")},
        {"tensors", 0, 0, G_OPTION_ARG_STRING, &options.choice.tensors,
         N_("The names of the tensors to compare; the last two by default"), N_("A,B")},
        {"picture", 0, 0, G_OPTION_ARG_FILENAME, &options.picture_path,
         N_("A picture to replay compared operations on, in place of the boat"), N_("FILE")},
        {"all", 0, 0, G_OPTION_ARG_NONE, &options.all, N_("Make a handout of all the steps"), NULL},
        {"open", 0, 0, G_OPTION_ARG_NONE, &options.choice.opens_all,
         N_("Open every layer, backward pass and update to its steps"), NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
         N_("The file to write, ending in .svg, .pdf, .png or .html"), N_("FILE")},
        {"width", 0, 0, G_OPTION_ARG_INT, &options.width,
         N_("The width in points; a PNG has two pixels for each"), N_("N")},
        {"dark", 0, 0, G_OPTION_ARG_NONE, &options.dark, N_("Use the dark colours"), NULL},
        {NULL},
    };
    g_autoptr(GOptionContext) context = sts_command_new_context(&sts_render_command, entries);
    offer_views();
    sts_input_add_options(&input, context);
    if (!sts_input_read(&input, context, argc, argv) ||
        check_options(&options, &input) != EXIT_SUCCESS)
        return STS_STATUS_TROUBLE;
    if (sts_render_chart_parts(options.choice.view) != 0)
        input.engine.default_level = STS_LEVEL_PROFILE;
    if (!sts_input_run(&input))
        return STS_STATUS_TROUBLE;
    /* The steps before a failure are still worth drawing. */
    int run_status = sts_input_report_ending(&input);
    if (run_status != EXIT_SUCCESS && sts_recording_get_n_steps(input.recording) == 0 &&
        !is_debug(&options))
        return run_status;
    int draw_status = draw(&options, &input);
    return MAX(run_status, draw_status);
}

const StsCommand sts_render_command = {
    "render",
    N_("FILE -o OUTPUT"),
    N_("Draw a step as SVG, PDF or PNG, or all steps as PDF or HTML"),
    render_main,
};
