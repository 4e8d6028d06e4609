/* The shim links libc alone, so this one JSON file is printed by hand. */
#include "shim/report.h"

#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <uchar.h>
#include <unistd.h>

#include "shim/settings.h"

enum { MAX_REPORTED = 1024, MAX_UNTAKEN = 64, START_TIME_FIELD = 22 };

static struct call_stats *all_stats[MAX_REPORTED];
static int stats_count;
static struct call_stats total; /* also of matrices that had a plan and no calls */

static struct untaken {
    char name[40];
    const char *noun;
    long long nanoseconds;
} all_untaken[MAX_UNTAKEN];
static int untaken_count;

bool report_is_wanted(void) {
    return settings()->report || settings()->summary || settings()->shares;
}

static bool is_alike(const struct call_stats *a, const struct call_stats *b) {
    return a->rows == b->rows && a->cols == b->cols && a->library == b->library && !a->recorded &&
           !b->recorded && !a->tuned_calls && !b->tuned_calls && a->reason && b->reason &&
           strcmp(a->reason, b->reason) == 0;
}

/* The description, with no counts. */
static struct call_stats *new_element(const struct call_stats *stats) {
    struct call_stats *kept = malloc(sizeof *kept);
    if (!kept) return NULL;
    *kept = (struct call_stats){.library = stats->library,
                                .rows = stats->rows,
                                .cols = stats->cols,
                                .recorded = stats->recorded,
                                .reason = stats->reason == stats->note ? kept->note : stats->reason,
                                .kernel_length = stats->kernel_length,
                                .lacks_manifest = stats->lacks_manifest};
    memcpy(kept->plan, stats->plan, NOTE_LENGTH);
    memcpy(kept->note, stats->note, NOTE_LENGTH);
    return kept;
}

/* Programs that make a handle for each product would grow the list without end, so like joins like,
 * and the last place takes whatever does not fit. */
void report_add(const struct call_stats *stats) {
    if (!report_is_wanted()) return;
    stats_add(&total, stats);
    if (stats->tuned_calls + stats->forwarded_calls == 0) return;
    int at = 0;
    while (at < stats_count && at < MAX_REPORTED - 1 && !is_alike(all_stats[at], stats)) at++;
    if (at == stats_count) {
        all_stats[at] = new_element(stats);
        if (!all_stats[at]) return;
        stats_count++;
    } else if (at == MAX_REPORTED - 1) {
        all_stats[at]->rows = 0;
        *all_stats[at]->plan = '\0';
        all_stats[at]->recorded |= stats->recorded;
        all_stats[at]->reason = "these are all the matrices after the first 1,023";
    }
    stats_add(all_stats[at], stats);
}

void report_add_untaken(const char *name, const char *noun, int64_t nanoseconds) {
    struct untaken *u = all_untaken, *end = all_untaken + untaken_count;
    while (u < end &&
           (strncmp(u->name, name, sizeof u->name - 1) != 0 || strcmp(u->noun, noun) != 0))
        u++;
    if (u == all_untaken + MAX_UNTAKEN) return;
    if (u == end) {
        *u = (struct untaken){.noun = noun};
        snprintf(u->name, sizeof u->name, "%s", name);
        untaken_count++;
    }
    u->nanoseconds += nanoseconds;
}

void report_forget(void) {
    while (stats_count > 0) free(all_stats[--stats_count]);
    total = (struct call_stats){0};
    untaken_count = 0;
    process_forget_plan_bytes();
}

/* The shim runs no code at load time, so the kernel is asked for the process's age; or 0. */
static double process_seconds(void) {
    char line[1024] = "";
    struct timespec now;
    FILE *file = fopen("/proc/self/stat", "re");
    const char *field = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file) fclose(file);
    for (int i = 2; field && i < START_TIME_FIELD; i++) field = strchr(field + 1, ' ');
    if (!field || clock_gettime(CLOCK_BOOTTIME, &now)) return 0;
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec -
           (double)strtoll(field, NULL, 10) / (double)sysconf(_SC_CLK_TCK);
}

/* In the thread's locale, which is UTF-8. A byte that is not becomes the replacement character. */
static void print_string(FILE *file, const char *name, const char *text) {
    const size_t second_half = (size_t)-3; /* of a surrogate pair, for which no byte is read */
    mbstate_t state = {0};
    char16_t unit = 0;
    fprintf(file, ", \"%s\": ", name);
    fputs(text && *text ? "\"" : "null", file);
    if (!text || !*text) return;
    for (size_t read; (read = mbrtoc16(&unit, text, strlen(text) + 1, &state)) != 0;) {
        if (read > second_half) read = 1, unit = 0xFFFD, state = (mbstate_t){0};
        if (read != second_half) text += read;
        fprintf(file, unit < ' ' || unit > '~' || unit == '"' || unit == '\\' ? "\\u%04x" : "%c",
                unit);
    }
    fputc('"', file);
}

/* With no decimal point, which the program's locale might change. */
static void print_seconds(FILE *file, const char *name, long long nanoseconds) {
    fprintf(file, ", \"%s\": %llde-9", name, nanoseconds);
}

static void print_savings(FILE *file, const struct call_stats *m) {
    print_seconds(file, "overhead_seconds", m->overhead_nanoseconds);
    if (m->is_gain_unknown || settings()->record)
        fputs(", \"saved_seconds\": null", file);
    else
        print_seconds(file, "saved_seconds",
                      (long long)(1e9 * m->gained_seconds) - m->overhead_nanoseconds);
}

static void print_matrix(FILE *file, const struct call_stats *m) {
    static const char *const work_names[WORKS] = {"product_seconds", "solve_seconds",
                                                  "sweep_seconds"};
    fprintf(file, "\n    {\"tuned_calls\": %lld, \"forwarded_calls\": %lld, \"refreshes\": %lld",
            (long long)m->tuned_calls, (long long)m->forwarded_calls, m->refreshes);
    print_seconds(file, "seconds", m->nanoseconds);
    for (int work = 0; work < WORKS; work++)
        print_seconds(file, work_names[work], m->work_nanoseconds[work]);
    print_savings(file, m);
    fprintf(file, ", \"plan_bytes\": %lld, \"recorded\": %s, \"on_gpu\": %s",
            (long long)m->most_plan_bytes, m->recorded ? "true" : "false",
            m->is_on_gpu ? "true" : "false");
    if (m->rows > 0) fprintf(file, ", \"rows\": %" PRId64 ", \"cols\": %" PRId64, m->rows, m->cols);
    print_string(file, "library", m->library);
    print_string(file, "plan", m->plan);
    print_string(file, "reason", m->reason);
    fputc('}', file);
}

static void print_report(FILE *file, double run_seconds) {
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), programs = uselocale(utf8);
    fprintf(file, "{\n  \"plan_bytes\": %" PRId64, process_most_plan_bytes());
    print_seconds(file, "run_seconds", (long long)(1e9 * run_seconds));
    print_savings(file, &total);
    fputs(",\n  \"matrices\": [", file);
    for (int i = 0; i < stats_count; i++) {
        if (i > 0) fputc(',', file);
        print_matrix(file, all_stats[i]);
    }
    fputs("\n  ],\n  \"untaken\": [", file);
    for (int i = 0; i < untaken_count; i++) {
        fprintf(file, "%s\n    {\"work\": \"%s\"", i ? "," : "", all_untaken[i].noun);
        print_string(file, "name", all_untaken[i].name);
        print_seconds(file, "seconds", all_untaken[i].nanoseconds);
        fputc('}', file);
    }
    fputs("\n  ]\n}\n", file);
    uselocale(programs);
    if (utf8) freelocale(utf8);
}

/* Fills `path`, of PATH_MAX. */
static FILE *create_file(const char *folder, char *path) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    snprintf(path, PATH_MAX, "%s/%s-%ld.json", folder, host, (long)getpid());
    return fopen(path, "we");
}

static bool write_file(const char *folder, double run_seconds, char *path) {
    FILE *file = create_file(folder, path);
    if (file) print_report(file, run_seconds);
    return file && fclose(file) == 0;
}

void report_start(void) {
    char path[PATH_MAX];
    FILE *empty = settings()->shares ? create_file(settings()->shares, path) : NULL;
    if (empty) fclose(empty);
}

void report_finish(void) {
    char path[PATH_MAX];
    double run_seconds = process_seconds();
    if (settings()->report && !write_file(settings()->report, run_seconds, path)) perror(path);
    /* This folder is gone if the process has outlived `lartune record`. */
    if (settings()->shares) write_file(settings()->shares, run_seconds, path);
    if (settings()->summary && stats_count > 0)
        summary_print(all_stats, stats_count, &total, run_seconds);
}
