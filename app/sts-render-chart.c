#include "app/sts-render-chart.h"
#include "engine/formats/sts-replace.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>

StsChartParts sts_render_chart_parts(const char *name) {
    return g_strcmp0(name, "timeline") == 0 ? STS_CHART_TIMELINE
           : g_strcmp0(name, "memory") == 0 ? STS_CHART_MEMORY
                                            : 0;
}

int sts_render_chart(const StsInput *input, StsChartParts parts, int step, const char *output,
                     const StsExportOptions *options) {
    if (step < 0 || step > sts_recording_get_n_steps(input->recording))
        return sts_complain(_("“%s” has no step %d."), input->path, step);
    g_autoptr(StsChartData) data = sts_chart_data_new(input->recording);
    StsChartView view = sts_chart_view_of_all(data);
    StsChartFocus focus = STS_CHART_FOCUS_NONE;
    focus.selected = sts_chart_data_locate_step(data, view.heap, step - 1);
    StsExportFormat format = STS_EXPORT_SVG;
    sts_export_format_for_path(output, &format, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) figure = sts_chart_export(
        data, &view, &focus, parts != 0 ? parts : STS_CHART_BOTH, format, options, &error);
    if (figure == NULL)
        return sts_complain(_("Cannot draw “%s”: %s"), input->path, error->message);
    if (!sts_replace_with_bytes(output, figure, &error))
        return sts_complain(_("Cannot write “%s”: %s"), output, error->message);
    return EXIT_SUCCESS;
}
