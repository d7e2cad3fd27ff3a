/* Every key of the window, in the one table that both installs and lists them. */
#pragma once

#include <adwaita.h>

typedef struct {
    const char *title;
    const char *keys; /* accelerators parted by spaces, any of which does it */
    /* (nullable): installed for the whole window. Otherwise the group's widget reads the keys. */
    const char *action;
} StsShortcut;

typedef struct {
    const char *title;
    const char *widget;           /* (nullable): the type that must have the keyboard */
    const StsShortcut *shortcuts; /* ends with an empty one */
} StsShortcutGroup;

/* Ends with an empty one. Titles are still to be translated. */
extern const StsShortcutGroup sts_shortcut_groups[];

void sts_shortcuts_install(GtkApplication *application);
void sts_shortcuts_present(GtkWindow *parent);
