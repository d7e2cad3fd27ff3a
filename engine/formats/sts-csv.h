/* Builds CSV (RFC 4180) in which no text can become a spreadsheet's formula, number or date. */
#pragma once

#include <glib.h>

/* Each adds a cell to the row that @csv ends in. @text: (nullable): NULL is an empty cell. */
void sts_csv_add_text(GString *csv, const char *text);
/* With a full stop in every locale; empty if @value is not finite. */
void sts_csv_add_number(GString *csv, double value);
void sts_csv_end_row(GString *csv);
