#include "ui/scene/sts-export.h"
#include "engine/formats/sts-replace.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <glib/gi18n-lib.h>
#include <math.h>

#define DEFAULT_WIDTH 790
#define MAX_WIDTH 8000
#define DEFAULT_SCALE 2
/* Paper does not scroll, so this only decides how large the cells may grow. */
#define PREFERRED_HEIGHT 900

gboolean sts_export_format_for_path(const char *path, StsExportFormat *format, GError **error) {
    static const char *const endings[] = {
        [STS_EXPORT_SVG] = ".svg", [STS_EXPORT_PDF] = ".pdf", [STS_EXPORT_PNG] = ".png"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; i < G_N_ELEMENTS(endings) && ending != NULL; i++) {
        if (g_ascii_strcasecmp(ending, endings[i]) == 0) {
            *format = (StsExportFormat)i;
            return TRUE;
        }
    }
    g_autofree char *name = g_filename_display_name(path);
    return sts_fail(
        error, STS_ERROR_VALUE,
        _("Cannot tell which format “%s” is to have: end its name in .svg, .pdf or .png"), name);
}

static cairo_status_t append(void *file, const unsigned char *data, unsigned length) {
    g_byte_array_append(file, data, length);
    return CAIRO_STATUS_SUCCESS;
}

static cairo_surface_t *new_surface(const StsExportFigure *figure, StsExportFormat format,
                                    double scale, GByteArray *file) {
    double width = figure->width, height = figure->height;
    if (format == STS_EXPORT_PDF)
        return cairo_pdf_surface_create_for_stream(append, file, width, height);
    cairo_surface_t *surface;
    if (format == STS_EXPORT_SVG) {
        surface = cairo_svg_surface_create_for_stream(append, file, width, height);
        cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PX);
        return surface;
    }
    surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)fmin(ceil(width * scale), G_MAXINT),
                                   (int)fmin(ceil(height * scale), G_MAXINT));
    cairo_surface_set_device_scale(surface, scale, scale);
    return surface;
}

static cairo_status_t write_figure(const StsExportFigure *figure, StsExportFormat format,
                                   double scale, GByteArray *file) {
    cairo_surface_t *surface = new_surface(figure, format, scale, file);
    cairo_t *cr = cairo_create(surface);
    sts_colour_use(figure->background, cr);
    cairo_paint(cr);
    figure->paint(figure->data, cr);
    cairo_status_t status = cairo_status(cr);
    cairo_destroy(cr);
    if (status == CAIRO_STATUS_SUCCESS && format == STS_EXPORT_PNG)
        status = cairo_surface_write_to_png_stream(surface, append, file);
    cairo_surface_finish(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return status;
}

GBytes *sts_export_figure_to_bytes(const StsExportFigure *figure, StsExportFormat format,
                                   const StsExportOptions *options, GError **error) {
    g_autoptr(GByteArray) file = g_byte_array_new();
    cairo_status_t status =
        write_figure(figure, format, options->scale > 0 ? options->scale : DEFAULT_SCALE, file);
    if (status != CAIRO_STATUS_SUCCESS) {
        sts_fail(error, STS_ERROR_INVALID, _("Cannot draw the diagram: %s"),
                 cairo_status_to_string(status));
        return NULL;
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&file));
}

static void paint_scene(gconstpointer scene, cairo_t *cr) { sts_scene_paint(scene, cr); }

static StsExportFigure figure_of_scene(const StsScene *scene) {
    return (StsExportFigure){scene->options.width, scene->height, scene->options.palette->canvas,
                             paint_scene, scene};
}

cairo_status_t sts_export_write_scene(const StsScene *scene, StsExportFormat format, double scale,
                                      GByteArray *file) {
    StsExportFigure figure = figure_of_scene(scene);
    return write_figure(&figure, format, scale, file);
}

StsSceneOptions sts_export_get_scene_options(const StsExportOptions *options) {
    return (StsSceneOptions){options->width != 0 ? options->width : DEFAULT_WIDTH, PREFERRED_HEIGHT,
                             sts_palette_get(options->dark)};
}

StsScene *sts_export_lay_out(const StsSubject *subject, const StsSceneOptions *options) {
    StsScene *scene = sts_scene_new(subject, options, (StsViewState){.is_unset = true});
    sts_scene_set_camera(scene, (StsCamera){0}, &(StsFocus){0});
    sts_scene_set_focus(scene, &(StsFocus){0});
    return scene;
}

GBytes *sts_export_to_bytes(const StsSubject *subject, StsExportFormat format,
                            const StsExportOptions *given, GError **error) {
    StsExportOptions options = given != NULL ? *given : (StsExportOptions){0};
    int width = options.width != 0 ? options.width : DEFAULT_WIDTH;
    if (subject->step < 0 || subject->step >= sts_recording_get_n_steps(subject->recording)) {
        sts_fail(error, STS_ERROR_VALUE, _("There is no such step to draw"));
        return NULL;
    }
    if (width < STS_SCENE_MIN_WIDTH || width > MAX_WIDTH) {
        sts_fail(error, STS_ERROR_VALUE, _("A diagram is from %d to %d pixels wide, not %d"),
                 STS_SCENE_MIN_WIDTH, MAX_WIDTH, width);
        return NULL;
    }
    StsSceneOptions layout = sts_export_get_scene_options(&options);
    g_autoptr(StsScene) scene = sts_export_lay_out(subject, &layout);

    StsExportFigure figure = figure_of_scene(scene);
    return sts_export_figure_to_bytes(&figure, format, &options, error);
}

gboolean sts_export_to_file(const StsSubject *subject, const char *path,
                            const StsExportOptions *options, GError **error) {
    StsExportFormat format = STS_EXPORT_SVG;
    if (!sts_export_format_for_path(path, &format, error))
        return FALSE;
    g_autoptr(GBytes) bytes = sts_export_to_bytes(subject, format, options, error);
    return bytes != NULL && sts_replace_with_bytes(path, bytes, error);
}
