/* The page's markup. Text that came from a file may go only where a format is taken, which escapes
 * it. */
#pragma once

#include <stdio.h>

__attribute__((format(printf, 2, 3))) void html_text(FILE *file, const char *format, ...);
/* Everything up to the title's text; everything from there to the content; and the rest. */
void html_begin_title(FILE *file);
void html_begin_body(FILE *file);
void html_end(FILE *file);

/* A figure holds one SVG drawing, and ends with its caption. */
void html_begin_figure(FILE *file, const char *kind, const char *title, int width, int height);
__attribute__((format(printf, 2, 3))) void html_end_figure(FILE *file, const char *format, ...);
/* `classes` may hold "start" or "end", for the alignment. */
__attribute__((format(printf, 5, 6))) void svg_label(FILE *file, double x, double y,
                                                     const char *classes, const char *format, ...);
void svg_line(FILE *file, double x1, double y1, double x2, double y2, const char *classes);
void svg_box(FILE *file, double x, double y, double width, double height, const char *classes);
