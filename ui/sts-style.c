#include "ui/sts-style.h"

#include <adwaita.h>

#include "ui/window/sts-settings.h"

#define NORMAL_DPI (96 * 1024)
/* In percent, as the schema bounds them. */
#define SMALLEST_TEXT 80
#define LARGEST_TEXT 200
#define TEXT_NOTCH 10

static GSettings *preferences; /* NULL until sts_style_start() */
static const StsPalette *palette;

static void apply_scheme(void) {
    g_autofree char *style = g_settings_get_string(preferences, "style");
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(),
                                       g_str_equal(style, "light")  ? ADW_COLOR_SCHEME_FORCE_LIGHT
                                       : g_str_equal(style, "dark") ? ADW_COLOR_SCHEME_FORCE_DARK
                                                                    : ADW_COLOR_SCHEME_DEFAULT);
}

/* Widgets, diagrams and charts all take their size from the resolution of text. */
static void apply_text_size(void) {
    GtkSettings *desktop = gtk_settings_get_default();
    int percent = g_settings_get_int(preferences, "text-size"), dpi = 0;
    gtk_settings_reset_property(desktop, "gtk-xft-dpi");
    g_object_get(desktop, "gtk-xft-dpi", &dpi, NULL);
    if (percent != 100)
        g_object_set(desktop, "gtk-xft-dpi", (dpi > 0 ? dpi : NORMAL_DPI) * percent / 100, NULL);
}

void sts_style_resize_text(int direction) {
    int percent = g_settings_get_int(preferences, "text-size") + direction * TEXT_NOTCH;
    g_settings_set_int(preferences, "text-size", CLAMP(percent, SMALLEST_TEXT, LARGEST_TEXT));
}

static void choose_palette(void) {
    AdwStyleManager *manager = adw_style_manager_get_default();
    bool is_dark = adw_style_manager_get_dark(manager);
    bool is_strong = adw_style_manager_get_high_contrast(manager) ||
                     (preferences != NULL && g_settings_get_boolean(preferences, "high-contrast"));
    palette = is_strong ? sts_palette_get_strong(is_dark) : sts_palette_get(is_dark);
}

/* These handlers come before any of sts_style_follow(), which therefore see the new palette. */
const StsPalette *sts_current_palette(void) {
    if (palette == NULL) {
        g_object_connect(adw_style_manager_get_default(), "signal::notify::dark", choose_palette,
                         NULL, "signal::notify::high-contrast", choose_palette, NULL, NULL);
        choose_palette();
    }
    return palette;
}

void sts_style_start(void) {
    preferences = sts_settings_get();
    g_object_connect(preferences, "signal::changed::style", apply_scheme, NULL,
                     "signal::changed::text-size", apply_text_size, NULL,
                     "signal::changed::high-contrast", choose_palette, NULL, NULL);
    apply_scheme();
    if (g_settings_get_int(preferences, "text-size") != 100)
        apply_text_size();
    sts_current_palette();
}

void sts_style_follow(gpointer object, GCallback changed) {
    AdwStyleManager *manager = adw_style_manager_get_default();
    sts_current_palette();
    g_signal_connect_object(manager, "notify::dark", changed, object, G_CONNECT_SWAPPED);
    g_signal_connect_object(manager, "notify::high-contrast", changed, object, G_CONNECT_SWAPPED);
    if (preferences != NULL)
        g_signal_connect_object(preferences, "changed::high-contrast", changed, object,
                                G_CONNECT_SWAPPED);
}
