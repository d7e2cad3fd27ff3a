#include <glib/gi18n-lib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "app/profile/sts-profile-output.h"
#include "app/sts-options.h"
#include "engine/explain/profile/sts-time-split.h"
#include "engine/formats/sts-replace.h"
#include "engine/tensor/device/sts-card.h"

#define DEFAULT_ROWS 10
#define NOT_GIVEN G_MININT

static const char *const table_keys[] = {
    "kernels",      "ops",     "shapes",    "lines",    "devices", "profiler_steps",
    "memory_lines", "alive",   "segments",  "findings", "phases",  "modules",
    "memory_roles", "traffic", "exchanges", NULL,
};
static const char *const compared_keys[] = {"ops", "kernels", "memory_lines", "totals", NULL};

typedef struct {
    gboolean as_json, compares_devices, compares_engines;
    char *output, *other, *table, *search, *sort_key, *range;
    int max_rows, rank, profiler_step;
    StsBenchmarkOptions benchmark;
} Options;

static void clear_options(Options *self) {
    char *texts[] = {self->output,   self->other, self->table,           self->search,
                     self->sort_key, self->range, self->benchmark.steps, self->benchmark.sweep};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static GOptionContext *new_context(Options *self) {
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &self->as_json, N_("Print one JSON object"), NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
         N_("Save a recording (.stscope), a Chrome trace (.json, .json.gz) or a table (.csv)"),
         N_("FILE")},
        {"table", 0, 0, G_OPTION_ARG_STRING, &self->table,
         N_("Only one of kernels, ops, shapes, lines, devices, profiler_steps, phases, modules, "
            "memory_roles, memory_lines, alive, segments, traffic, exchanges and findings"),
         N_("NAME")},
        {"rows", 0, 0, G_OPTION_ARG_INT, &self->max_rows,
         N_("Rows of each table, or 0 for all (10 by default, and all in JSON)"), "N"},
        {"sort", 0, 0, G_OPTION_ARG_STRING, &self->sort_key,
         N_("Sort by the column that has this key in JSON"), N_("KEY")},
        {"search", 0, 0, G_OPTION_ARG_STRING, &self->search,
         N_("Only the rows that hold these words"), N_("WORDS")},
        {"range", 0, 0, G_OPTION_ARG_STRING, &self->range,
         N_("Only this stretch of the timeline, in milliseconds"), N_("START:END")},
        {"profiler-step", 0, 0, G_OPTION_ARG_INT, &self->profiler_step,
         N_("Only the time of ProfilerStep#N"), "N"},
        {"rank", 0, 0, G_OPTION_ARG_INT, &self->rank, N_("Only this rank of a folder"), "N"},
        {"compare", 0, 0, G_OPTION_ARG_FILENAME, &self->other,
         N_("Show what changes from FILE to this one"), N_("OTHER")},
        {"compare-devices", 0, 0, G_OPTION_ARG_NONE, &self->compares_devices,
         N_("Run a script on the CPU and on CUDA, and compare each step’s values and time"), NULL},
        {"compare-engines", 0, 0, G_OPTION_ARG_NONE, &self->compares_engines,
         N_("Run a script here and in the PyTorch of --python or --host, and compare each step"),
         NULL},
        {"benchmark", 0, 0, G_OPTION_ARG_STRING, &self->benchmark.steps,
         N_("Time steps of a script over and over: 3, 3-5 or line:12"), N_("STEPS")},
        {"sweep", 0, 0, G_OPTION_ARG_STRING, &self->benchmark.sweep,
         N_("Benchmark with a size of the script changed: 512 or 512=64,128,256"), N_("SIZES")},
        {"warm-ups", 0, 0, G_OPTION_ARG_INT, &self->benchmark.warm_ups,
         N_("Untimed passes before a benchmark (3 by default)"), "N"},
        {"repeats", 0, 0, G_OPTION_ARG_INT, &self->benchmark.repeats,
         N_("Timed passes of a benchmark (up to 50 by default)"), "N"},
        {NULL},
    };
    self->max_rows = self->rank = self->profiler_step = NOT_GIVEN;
    GOptionContext *context = sts_command_new_context(&sts_profile_command, entries);
    sts_options_offer("table", table_keys);
    return context;
}

static const char *find_objection(const Options *self, const StsInput *input) {
    const char *path = input->path;
    const StsBenchmarkOptions *benchmark = &self->benchmark;
    bool is_narrowed =
        self->range != NULL || self->profiler_step != NOT_GIVEN || self->rank != NOT_GIVEN;
    if (self->output != NULL && !sts_names_chrome_trace(self->output) &&
        !g_str_has_suffix(self->output, ".csv") &&
        !g_str_has_suffix(self->output, STS_RECORDING_SUFFIX))
        return _("The name of the output must end in .stscope, .json, .json.gz or .csv.");
    if (self->output != NULL &&
        (sts_is_same_file(self->output, path) ||
         (self->other != NULL && sts_is_same_file(self->output, self->other))))
        return _("The output would replace the file that is being read.");
    if (self->table != NULL && self->other != NULL && !g_strv_contains(compared_keys, self->table))
        return _("A comparison has the tables ops, kernels, memory_lines and totals.");
    if (self->table != NULL && self->other == NULL && !g_strv_contains(table_keys, self->table))
        return _("There is no such table. See “stridescope profile --help”.");
    if (self->max_rows < 0 && self->max_rows != NOT_GIVEN)
        return _("The number of rows cannot be negative.");
    if (benchmark->steps == NULL &&
        (benchmark->sweep != NULL || benchmark->warm_ups != 0 || benchmark->repeats != 0))
        return _("--sweep, --warm-ups and --repeats need --benchmark.");
    if (benchmark->steps != NULL && (self->other != NULL || self->table != NULL || is_narrowed))
        return _("--benchmark does not go with --compare, --table or a range.");
    bool goes_outside = sts_engine_options_go_outside(&input->engine);
    if (self->compares_engines &&
        (!goes_outside || self->compares_devices || input->engine.device_name != NULL))
        return _("--compare-engines needs --python or --host, and does not go with --device or "
                 "--compare-devices.");
    if (goes_outside && (self->compares_devices || benchmark->steps != NULL))
        return _("--benchmark and --compare-devices use Stridescope’s own engines on this "
                 "computer, so they do not go with --python or --host.");
    if ((self->compares_devices || self->compares_engines) &&
        (benchmark->steps != NULL || self->other != NULL || self->table != NULL || is_narrowed ||
         input->engine.device_name != NULL || input->engine.level_name != NULL ||
         input->engine.gpu_memory != NULL ||
         (self->output != NULL && !g_str_has_suffix(self->output, ".csv"))))
        return _("--compare-devices chooses its own devices and makes one table, which can be "
                 "searched, sorted and saved as .csv.");
    if (input->engine.ranks != NULL && (self->compares_devices || benchmark->steps != NULL))
        return _("--benchmark and --compare-devices run one process, so they do not go with "
                 "--ranks.");
    if (self->other != NULL && is_narrowed)
        return _("--compare covers whole files, so it does not go with a range or a rank.");
    if (self->range != NULL && self->profiler_step != NOT_GIVEN)
        return _("Give either --range or --profiler-step.");
    return NULL;
}

static bool parse_milliseconds(const char *text, int64_t *time) {
    char *end;
    double nanoseconds = g_ascii_strtod(text, &end) * 1e6;
    if (*text != '\0' && *end == '\0' && fabs(nanoseconds) < (double)STS_MAX_TIME_NS)
        *time = llround(nanoseconds);
    else if (*text != '\0')
        return false;
    return true;
}

static bool find_profiler_step(const StsRecording *recording, int number, StsPeriod *period) {
    g_autoptr(GArray) steps = sts_list_profiler_steps(recording);
    StsPeriod found = {STS_MAX_TIME_NS, -STS_MAX_TIME_NS, period->rank};
    for (guint i = 0; i < steps->len; i++) {
        const StsProfilerStep *step = &g_array_index(steps, StsProfilerStep, i);
        if (step->number == number && (period->rank < 0 || period->rank == step->period.rank)) {
            found.start = MIN(found.start, step->period.start);
            found.end = MAX(found.end, step->period.end);
        }
    }
    *period = found;
    return found.start <= found.end;
}

static const char *find_period(const Options *self, const StsRecording *recording,
                               StsPeriod *period) {
    *period = STS_PERIOD_ALL;
    if (self->rank != NOT_GIVEN) {
        period->rank = self->rank;
        StsPeriod active = sts_find_active_period(recording, self->rank);
        if (self->rank < 0 || (self->rank > 0 && active.start == active.end))
            return _("There is no such rank.");
    }
    if (self->profiler_step != NOT_GIVEN &&
        !find_profiler_step(recording, self->profiler_step, period))
        return _("There is no such profiler step; “--table profiler_steps” lists them.");
    g_auto(GStrv) ends = g_strsplit(self->range != NULL ? self->range : ":", ":", 2);
    if (g_strv_length(ends) != 2 || !parse_milliseconds(ends[0], &period->start) ||
        !parse_milliseconds(ends[1], &period->end) || period->start > period->end)
        return _("--range takes a start and a later end in milliseconds, such as 2.5:10.");
    return NULL;
}

static bool save(const char *path, const StsRecording *recording, const char *csv) {
    if (!g_str_has_suffix(path, ".csv"))
        return sts_command_save_recording(recording, path);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = csv != NULL ? g_bytes_new_static(csv, strlen(csv)) : NULL;
    if (bytes != NULL)
        sts_replace_with_bytes(path, bytes, &error);
    else
        g_set_error_literal(&error, G_FILE_ERROR, G_FILE_ERROR_FAILED, _("there is no table"));
    if (error != NULL)
        sts_complain(_("Cannot write “%s”: %s"), path, error->message);
    return error == NULL;
}

static void print_script_output(const StsRecording *recording) {
    g_autofree char *text = sts_terminal_escape(sts_recording_get_output(recording));
    if (*text != '\0')
        printf("%s\n\n", g_strchomp(text));
}

static int analyse(StsProfileOutput *output, const Options *options, const StsInput *input) {
    const StsRecording *recording = input->recording;
    StsPeriod period;
    const char *objection = find_period(options, recording, &period);
    if (objection != NULL)
        return sts_complain("%s", objection);
    int64_t capacity = 0;
    bool asks_fit = input->engine.gpu_memory != NULL &&
                    sts_card_parse_capacity(input->engine.gpu_memory, &capacity);
    bool has_memory = sts_memory_get_main_heap(sts_recording_get_memory(recording)) >= 0;
    if (asks_fit && !has_memory && input->text == NULL)
        return sts_complain(_("“%s” records no memory, so --gpu-memory has nothing to replay."),
                            input->path);
    if (output->json == NULL && input->text != NULL)
        print_script_output(recording);
    sts_output_overview(output, recording, period);
    sts_output_time(output, recording, period);
    sts_output_memory(output, recording, period);
    sts_output_traffic(output, recording, period);
    sts_output_findings(output, recording);
    if (asks_fit && has_memory)
        sts_output_fit(output, recording, capacity);
    return EXIT_SUCCESS;
}

static int compare(StsProfileOutput *output, const char *path, const StsInput *input) {
    g_auto(StsInput) other = {.engine = input->engine, .is_trusted = TRUE};
    other.time_limit = input->time_limit;
    bool is_read = sts_input_open(&other, path) && sts_input_run(&other);
    other.engine = (StsEngineOptions){0};
    if (!is_read)
        return STS_STATUS_TROUBLE;
    const char *caveat = sts_times_get_caveat(input->recording);
    caveat = caveat != NULL ? caveat : sts_times_get_caveat(other.recording);
    if (output->json != NULL) {
        sts_json_add_string(output->json, "caveat", caveat);
    } else {
        sts_output_paragraph(0, _("Before is “%s”, and after is “%s”."), input->path, path);
        if (caveat != NULL)
            sts_output_paragraph(0, "%s", caveat);
    }
    sts_output_comparison(output, input->recording, other.recording);
    return sts_input_report_ending(&other);
}

static int produce(const Options *options, const StsInput *input) {
    g_autoptr(JsonBuilder) json = options->as_json ? json_builder_new() : NULL;
    StsProfileOutput output = {json, options->table, options->search, options->sort_key,
                               options->max_rows};
    if (options->max_rows == NOT_GIVEN)
        output.max_rows = json != NULL || options->compares_devices ? 0 : DEFAULT_ROWS;
    if (json != NULL)
        json_builder_begin_object(json);
    int status;
    if (options->compares_devices)
        status = sts_output_devices(&output, input);
    else if (options->benchmark.steps != NULL)
        status = sts_output_benchmark(&output, input, &options->benchmark) ? EXIT_SUCCESS
                                                                           : STS_STATUS_TROUBLE;
    else if (options->other != NULL)
        status = compare(&output, options->other, input);
    else
        status = analyse(&output, options, input);
    g_autofree char *csv = output.csv;
    if (status == STS_STATUS_TROUBLE)
        return status;
    if (options->sort_key != NULL && !output.knows_sort_key)
        return sts_complain(_("No table here has a column “%s”."), options->sort_key);
    if (options->output != NULL && !save(options->output, input->recording, csv))
        return STS_STATUS_TROUBLE;
    if (json != NULL)
        sts_json_print(json_builder_end_object(json));
    return status;
}

static int profile_main(int argc, char **argv) {
    g_auto(Options) options = {0};
    /* The time limit is that of confined runs, which this makes none of. */
    g_auto(StsInput) input = {
        .engine.default_level = STS_LEVEL_PROFILE, .is_trusted = TRUE, .time_limit = 1};
    g_autoptr(GOptionContext) context = new_context(&options);
    sts_engine_options_add_to(&input.engine, context);
    if (!sts_input_read(&input, context, argc, argv))
        return STS_STATUS_TROUBLE;
    const char *objection = find_objection(&options, &input);
    if (objection != NULL)
        return sts_complain("%s", objection);
    options.compares_devices |= options.compares_engines;
    if (options.compares_devices)
        return produce(&options, &input);
    if (!sts_input_run(&input))
        return STS_STATUS_TROUBLE;
    int status = produce(&options, &input);
    int ending = sts_input_report_ending(&input);
    return MAX(status, ending);
}

const StsCommand sts_profile_command = {
    "profile",
    N_("FILE"),
    N_("Show where the time and memory went in a script, a trace or a snapshot"),
    profile_main,
};
