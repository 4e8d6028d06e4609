#include <getopt.h>
#include <inttypes.h>
#include <string.h>

#include "io/numbers.h"
#include "tools/command.h"

enum { FIRST_FLAG = 256 }; /* getopt's code for flag 0, past every letter */

static int flag_index(const struct command *command, const char *name) {
    for (int i = 0; command->flags[i].name; i++)
        if (strcmp(command->flags[i].name, name) == 0) return i;
    return -1;
}

static void print_help(const struct command *command) {
    printf("usage: lartune %s %s\n\n%s.\n\n", command->name, command->usage, command->summary);
    for (const struct flag *flag = command->flags; flag->name; flag++) {
        int width = printf("  %s--%s %s", strcmp(flag->name, "output") ? "" : "-o, ", flag->name,
                           flag->value_name ? flag->value_name : "");
        printf("%*s%s\n", width < 30 ? 31 - width : 2, "", flag->help);
    }
}

/* getopt takes any unique prefix, which a flag added later could make ambiguous. */
static bool is_spelled_out(const char *word, const char *name) {
    return strncmp(word, "--", 2) != 0 || strncmp(word + 2, name, strlen(name)) == 0;
}

bool arguments_parse(const struct command *command, int argc, char **argv,
                     struct arguments *arguments, bool *helped) {
    struct option options[MAX_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; command->flags[i].name; i++)
        options[i + 1] = (struct option){
            command->flags[i].name, command->flags[i].value_name != NULL, NULL, FIRST_FLAG + i};
    *arguments = (struct arguments){.command = command};
    int output = flag_index(command, "output");
    /* The plus stops at a program's name, and leaves its options alone. */
    const char *letters = (output >= 0 ? "+:ho:" : "+:h") + (command->operand_count >= 0);
    for (int code = 0; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (code == 'h') {
            print_help(command);
            return *helped = true;
        }
        const char *word = argv[optind - 1 - (optarg && optarg == argv[optind - 1])];
        if (code == ':') return fail("%s needs a value", word);
        int index = code == 'o' ? output : code - FIRST_FLAG;
        if (code == '?' || !is_spelled_out(word, command->flags[index].name))
            return fail("unknown option %s; see `lartune %s --help`", word, command->name);
        if (optarg && !*optarg) return fail("%s needs a value", word);
        arguments->values[index] = optarg ? optarg : "";
    }
    arguments->operands = argv + optind;
    int count = argc - optind;
    return (command->operand_count < 0 ? count > 0 : count == command->operand_count) ||
           fail("usage: lartune %s %s", command->name, command->usage);
}

const char *flag_value(const struct arguments *arguments, const char *name) {
    int index = flag_index(arguments->command, name);
    return index < 0 ? NULL : arguments->values[index];
}

void flag_default(struct arguments *arguments, const char *name, const char *value) {
    int index = flag_index(arguments->command, name);
    if (index >= 0 && !arguments->values[index]) arguments->values[index] = value;
}

bool flags_absent(const struct arguments *arguments, const char *const *names, int count,
                  const char *mode) {
    for (int i = 0; i < count; i++)
        if (flag_value(arguments, names[i]))
            return fail("--%s does not apply to %s", names[i], mode);
    return true;
}

bool flag_required(const struct arguments *arguments, const char *name, const char **value) {
    *value = flag_value(arguments, name);
    return *value || fail("--%s is required; usage: lartune %s %s", name, arguments->command->name,
                          arguments->command->usage);
}

bool flag_integer(const struct arguments *arguments, const char *name, int64_t low, int64_t high,
                  int64_t *value) {
    const char *text = flag_value(arguments, name);
    return !text ||
           (parse_integer(text, text + strlen(text), value) && *value >= low && *value <= high) ||
           fail("--%s is \"%s\", not a whole number from %" PRId64 " to %" PRId64, name, text, low,
                high);
}

bool flag_number(const struct arguments *arguments, const char *name, double low, double high,
                 double *value) {
    const char *text = flag_value(arguments, name);
    return !text ||
           (parse_double(text, text + strlen(text), value) && *value >= low && *value <= high) ||
           fail("--%s is \"%s\", not a number from %g to %g", name, text, low, high);
}

bool flag_choice(const struct arguments *arguments, const char *name, const char *const *names,
                 int count, int *index) {
    char what[64];
    const char *text = flag_value(arguments, name);
    snprintf(what, sizeof what, "--%s", name);
    return !text || name_find(what, text, names, count, index);
}

bool flag_page(const struct arguments *arguments, const char **path) {
    *path = flag_value(arguments, "html");
    return !*path || strcmp(*path, "-") != 0 || !flag_value(arguments, "json") ||
           fail("--html - and --json cannot share standard output");
}
