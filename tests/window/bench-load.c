#include "tests/window/bench-load.h"

#include <math.h>
#include <time.h>

#include "tests/scene/frame-timer.h"
#include "tests/window/long-recording.h"
#include "tests/window/sts-scratch.h"
#include "ui/debug/sts-diagnosis.h"

#define IDLE_SECONDS 5
/* GTK stops blinking the cursor after 10 s without a key. */
#define SETTLE_SECONDS 12

static double cpu_ms(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static double main_cpu_ms(void) { return cpu_ms(CLOCK_THREAD_CPUTIME_ID); }

static void open_long(StsHarness *h, const char *path) {
    StsFiles *files = sts_main_window_get_files(h->window);
    StsDiagnosis *diagnosis = sts_diagnosis_of(h->workspace);
    gint64 started = g_get_monotonic_time(), shown = 0;
    double longest = 0;
    sts_files_open(files, path);
    while (shown == 0 ||
           sts_diagnosis_get_recording(diagnosis) != sts_workspace_get_recording(h->workspace)) {
        double before = main_cpu_ms();
        g_main_context_iteration(NULL, TRUE);
        longest = fmax(longest, main_cpu_ms() - before);
        if (shown == 0 && g_strcmp0(sts_files_get_path(files), path) == 0)
            shown = g_get_monotonic_time();
    }
    g_print("Opening, until it shows: %.2f s\n", (double)(shown - started) / 1e6);
    g_print("Opening, until it is diagnosed: %.2f s\n",
            (double)(g_get_monotonic_time() - started) / 1e6);
    g_print("The main loop's longest turn meanwhile: %.1f ms\n", longest);
}

/* Every frame lands far from the one before, on each kind of stop in turn. */
static void jump(GtkRange *scrubber, int frame) {
    double n_stops = gtk_adjustment_get_upper(gtk_range_get_adjustment(scrubber));
    gtk_range_set_value(scrubber, floor(n_stops * frame / N_FRAMES) + g_random_int_range(0, 16));
}

/* The panes take each step as ever, but the frame is that of a canvas in a window of its own. */
static void scrub_canvas(StsHarness *h) {
    GtkRange *scrubber = GTK_RANGE(sts_harness_find(h->window, "scrubber"));
    StsCanvas *canvas = STS_CANVAS(sts_canvas_new());
    FrameTimer timer = {0};
    gtk_widget_hide(GTK_WIDGET(h->window));
    frame_timer_open(&timer, GTK_WIDGET(canvas), 92);
    frame_timer_wait(&timer);
    double times[N_FRAMES];
    for (int frame = 0; frame < N_FRAMES; frame++) {
        gint64 before = bench_now();
        jump(scrubber, frame);
        StsSubject subject = sts_workspace_get_subject(h->workspace);
        sts_canvas_set_subject(canvas, &subject);
        gint64 input_time = bench_now() - before;
        frame_timer_wait(&timer);
        times[frame] = (double)(input_time + timer.paint_time) / 1000;
    }
    g_print("Scrubbing, with the frame of the canvas");
    frame_timer_report(times);
    frame_timer_close(&timer);
}

static void scrub(StsHarness *h, FrameTimer *timer) {
    GtkRange *scrubber = GTK_RANGE(sts_harness_find(h->window, "scrubber"));
    double selecting[N_FRAMES], whole[N_FRAMES];
    for (int frame = 0; frame < N_FRAMES; frame++) {
        double before = main_cpu_ms();
        jump(scrubber, frame);
        selecting[frame] = main_cpu_ms() - before;
        frame_timer_wait(timer);
        whole[frame] = main_cpu_ms() - before;
    }
    g_print("Selecting a step");
    frame_timer_report(selecting);
    g_print("Scrubbing, with the frame of the whole window");
    frame_timer_report(whole);
}

void bench_scrub(void) {
    g_autoptr(StsScratch) scratch = sts_scratch_new();
    const char *path = sts_scratch_path(scratch, "long.stscope");
    long_recording_write(path, (int)(1e6 * bench_scale()));
    g_autoptr(StsHarness) h = sts_harness_new("");
    open_long(h, path);
    sts_harness_settle(h);
    g_random_set_seed(1);
    FrameTimer timer = {0};
    frame_timer_watch(&timer, GTK_WIDGET(h->window));
    scrub(h, &timer);

    sts_workspace_select_step(h->workspace, sts_workspace_get_n_steps(h->workspace) - 2);
    double before = main_cpu_ms();
    sts_workspace_toggle_fold(h->workspace, sts_workspace_find_fold(h->workspace, true));
    g_print("Opening a fold: %.1f ms\n", main_cpu_ms() - before);
    before = main_cpu_ms();
    sts_workspace_select_place(h->workspace, 12, 12);
    g_print("Clicking a line: %.1f ms\n", main_cpu_ms() - before);
    g_signal_handlers_disconnect_by_data(timer.clock, &timer);
    scrub_canvas(h);
}

static void set_flag(gpointer flag) { *(bool *)flag = true; }

/* Returns: how often the main loop woke up before the time was over. */
static int rest(int seconds) {
    bool is_over = false;
    int n_turns = -1;
    g_timeout_add_once(seconds * 1000, set_flag, &is_over);
    for (; !is_over; n_turns++)
        g_main_context_iteration(NULL, TRUE);
    return n_turns;
}

/* Returns: the number after @field in /proc/@pid/@file, or 0. */
static double read_field(int pid, const char *file, const char *field) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file), *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, field) : NULL;
    return at != NULL ? g_ascii_strtod(at + strlen(field), NULL) : 0;
}

static int find_warm_parent(void) {
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
    for (const char *name; (name = g_dir_read_name(all)) != NULL;) {
        int pid = (int)g_ascii_strtoll(name, NULL, 10);
        if (pid > 0 && (int)read_field(pid, "status", "PPid:") == getpid())
            return pid;
    }
    g_error("the window has no worker");
}

void bench_idle(void) {
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", TRUE, "gtk-cursor-blink",
                 TRUE, NULL);
    g_autoptr(StsHarness) h =
        sts_harness_new("import torch\ntorch.nn.Linear(4, 2)(torch.ones(3, 4)).sum().backward()\n");
    clockid_t parent;
    g_assert_cmpint(clock_getcpuclockid(find_warm_parent(), &parent), ==, 0);
    rest(SETTLE_SECONDS);
    double own = cpu_ms(CLOCK_PROCESS_CPUTIME_ID), parents = cpu_ms(parent);
    int n_turns = rest(IDLE_SECONDS);
    g_print("CPU time of an idle window and its worker: %.1f ms\n",
            cpu_ms(CLOCK_PROCESS_CPUTIME_ID) - own + cpu_ms(parent) - parents);
    g_print("Wake-ups of an idle window: %d\n", n_turns);
}

static int count_descriptors(int pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) all = g_dir_open(path, 0, NULL);
    int count = 0;
    while (all != NULL && g_dir_read_name(all) != NULL)
        count++;
    return count;
}

void bench_memory(StsHarness *h, void (*edit)(StsHarness *h, int number)) {
    int parent = find_warm_parent(), n_runs = MAX((int)(1000 * bench_scale()), 10);
    for (int run = 0; run < n_runs; run++)
        edit(h, run);
    g_print("The window's memory after the live runs: %.1f MB\n",
            read_field(getpid(), "status", "VmRSS:") / 1024);
    g_print("The warm parent's memory after them: %.1f MB\n",
            read_field(parent, "status", "VmRSS:") / 1024);
    g_print("The window's descriptors after them: %d\n", count_descriptors(getpid()));
}
