#include "report/page.h"

#include <string.h>

#include "core/error.h"
#include "core/file.h"
#include "report/explain.h"
#include "report/figures.h"
#include "report/html.h"
#include "select/operations.h"

/* One at the margin becomes a heading, and the rest rows of a table. */
static bool write_remarks(FILE *file, const struct remarks *remarks) {
    if (remarks->pool.failed) return false;
    fputs("<table>\n", file);
    for (const struct remark *r = remarks->first; r; r = r->next) {
        if (r->label)
            fprintf(file, "<tr><th>%s</th><td>", r->label);
        else
            fputs("<tr><td colspan=\"2\">", file);
        html_text(file, "%s", r->text);
        fputs("</td></tr>\n", file);
    }
    fputs("</table>\n", file);
    return true;
}

static void write_header(FILE *file, const char *name, const struct matrix_identity *matrix) {
    fputs("<header><h1>", file);
    html_text(file, "%s", name);
    fprintf(file, "</h1>\n<p>%s x %s, with %s nonzeros; fingerprint %s</p></header>\n",
            count_text((double)matrix->rows).text, count_text((double)matrix->cols).text,
            count_text((double)matrix->nnz).text, matrix->fingerprint);
}

static void note_missing_pictures(FILE *file, const struct manifest *manifest,
                                  const struct plan_entry *plan) {
    bool has_pattern = json_object_get(manifest->root, "pattern");
    if (is_from_first_use(plan)) {
        if (!has_pattern) fputs("<p>For pictures of the matrix, run lartune tune.</p>\n", file);
    } else if (!has_pattern ||
               (tuner_of(&plan->key.problem)->has_gate_model && !plan_detail(plan, "locality"))) {
        fputs("<p>This plan holds no pictures. Tune it again to add them.</p>\n", file);
    }
}

/* A section has three parts, so that those of a pair can line up. */
static bool write_plan(FILE *file, const struct manifest *manifest, const struct plan_entry *plan,
                       const struct plan_entry *peer) {
    SCOPED_REMARKS(remarks);
    char key[KEY_TEXT_LENGTH];
    fputs("<section><div><h2><b>", file);
    html_text(file, "%s", gain_text(plan).text);
    fputs("</b> with ", file);
    html_text(file, "kernel %s, %s %s", plan->choices[0].kernel, variant_kind(plan),
              variant_name(plan, plan->choices));
    fputs("</h2>\n<p>", file);
    html_text(file, "For %s; %s", plan_key_text(&plan->key, key), times_source(plan));
    fputs("</p>\n", file);
    note_missing_pictures(file, manifest, plan);
    if (!draw_images(file, manifest, plan)) return false;
    fputs("</div>\n", file);
    draw_charts(file, plan, peer);
    explain_reasons(&remarks, plan);
    if (!write_remarks(file, &remarks)) return false;
    fputs("</section>\n", file);
    return true;
}

bool page_write_manifest(FILE *file, const struct manifest *manifest) {
    html_begin_title(file);
    html_text(file, "%s", path_name(manifest->path));
    html_begin_body(file);
    write_header(file, path_name(manifest->path), &manifest->matrix);
    if (manifest->plan_count == 0) fputs("<p>It has no plans.</p>\n", file);
    SCOPED_REMARKS(remarks);
    explain_gainless_uses(&remarks, manifest);
    if (manifest->gainless_count > 0 && !write_remarks(file, &remarks)) return false;
    for (int i = 0; i < manifest->plan_count; i++)
        if (!write_plan(file, manifest, &manifest->plans[i], NULL)) return false;
    html_end(file);
    return true;
}

static bool write_manifest(FILE *file, const void *manifest) {
    return page_write_manifest(file, manifest);
}

static bool write_pair(FILE *file, const struct comparison *c, const struct plan_pair *pair) {
    fputs("<div class=\"pair\">\n", file);
    for (int side = 0; side < 2; side++)
        if (!pair->sides[side])
            fputs("<section><h2>No such plan</h2></section>\n", file);
        else if (!write_plan(file, c->sides[side], pair->sides[side], pair->sides[!side]))
            return false;
    fputs("</div>\n", file);
    return true;
}

static bool write_comparison(FILE *file, const void *content) {
    SCOPED_REMARKS(remarks);
    const struct comparison *c = content;
    const char *names[] = {path_name(c->sides[0]->path), path_name(c->sides[1]->path)};
    if (strcmp(names[0], names[1]) == 0)
        for (int side = 0; side < 2; side++) names[side] = c->sides[side]->path;
    html_begin_title(file);
    html_text(file, "%s and %s", names[0], names[1]);
    html_begin_body(file);
    explain_comparison(&remarks, c);
    if (!write_remarks(file, &remarks)) return false;
    fputs("<div class=\"pair\">\n", file);
    for (int side = 0; side < 2; side++) write_header(file, names[side], &c->sides[side]->matrix);
    fputs("</div>\n", file);
    for (int changed = 1; changed >= 0; changed--)
        for (const struct plan_pair *pair = c->pairs; pair < c->pairs + c->pair_count; pair++)
            if ((json_array_size(pair->changes) > 0) == changed && !write_pair(file, c, pair))
                return false;
    html_end(file);
    return true;
}

/* `--html *.json` must not cost a manifest. */
static bool holds_something_else(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || has_suffix(path, ".html"))
        return false;
    FILE *file = fopen(path, "rbe");
    if (!file) return true;
    int first = fgetc(file);
    fclose(file);
    return first != EOF && first != '<';
}

static bool write_page(const char *path, file_writer *writer, const void *content) {
    if (strcmp(path, "-") == 0) return writer(stdout, content);
    if (holds_something_else(path))
        return fail("%s: exists, and is not a web page; delete it or choose another name", path);
    return file_replace(path, writer, content);
}

bool page_of_manifest(const char *path, const struct manifest *manifest) {
    return write_page(path, write_manifest, manifest);
}

bool page_of_comparison(const char *path, const struct comparison *comparison) {
    return write_page(path, write_comparison, comparison);
}
