/* getopt and getopt_long. As in GNU's, options may follow operands, which are moved behind them. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

/* Weak, since a program may define them itself. */
__attribute__((weak)) char *optarg;
__attribute__((weak)) int optind = 1, opterr = 1, optopt = '?';

typedef struct {
    int count;
    char **words;
    const char *letters;
    const struct option *names;
    int *found;
    int is_quiet;
} request;

static char *group; /* The letters still to come in a word such as -abc. */
/* The operands that have been passed over. Options lie between them and optind. */
static int first_skipped = 1, end_skipped = 1;

static void move_skipped_to_optind(char **words) {
    for (; end_skipped < optind; first_skipped++, end_skipped++) {
        char *option = words[end_skipped];
        memmove(words + first_skipped + 1, words + first_skipped,
                (end_skipped - first_skipped) * sizeof *words);
        words[first_skipped] = option;
    }
}

#define COMPLAIN(r, form, ...) \
    (opterr && !(r)->is_quiet ? fprintf(stderr, "%s: " form "\n", (r)->words[0], __VA_ARGS__) : 0)

static int short_option(const request *r) {
    char letter = *group++, *rest = *group ? group : NULL;
    const char *known = letter == ':' ? NULL : strchr(r->letters, letter);
    int takes_value = known && known[1] == ':';
    if (!rest || takes_value) group = NULL, optind++;
    if (!known) return COMPLAIN(r, "invalid option -- '%c'", letter), optopt = letter, '?';
    if (!takes_value) return letter;
    if (rest || known[2] == ':') return optarg = rest, letter;
    if (optind < r->count) return optarg = r->words[optind++], letter;
    COMPLAIN(r, "option requires an argument -- '%c'", letter);
    return optopt = letter, r->is_quiet ? ':' : '?';
}

/* How many options a word could mean, and one of them. */
static int matches(const request *r, const char *name, const struct option **match) {
    size_t length = strcspn(name, "=");
    int count = 0;
    for (const struct option *o = r->names; o->name; o++) {
        if (strncmp(o->name, name, length)) continue;
        if (!o->name[length]) return *match = o, 1;
        if (!count)
            *match = o, count = 1;
        else if (o->has_arg != (*match)->has_arg || o->flag != (*match)->flag ||
                 o->val != (*match)->val)
            count++;
    }
    return count;
}

static int long_option(const request *r, const char *dashes) {
    char *word = r->words[optind++], *value = strchr(word, '=');
    const struct option *o;
    int count = matches(r, word + strlen(dashes), &o);
    if (count != 1) {
        count ? COMPLAIN(r, "option '%s' is ambiguous", word)
              : COMPLAIN(r, "unrecognized option '%s'", word);
        return optopt = 0, '?';
    }
    if (value && o->has_arg == no_argument) {
        COMPLAIN(r, "option '%s%s' doesn't allow an argument", dashes, o->name);
        return optopt = o->val, '?';
    }
    if (!value && o->has_arg == required_argument && optind >= r->count) {
        COMPLAIN(r, "option '%s%s' requires an argument", dashes, o->name);
        return optopt = o->val, r->is_quiet ? ':' : '?';
    }
    optarg = value ? value + 1 : o->has_arg == required_argument ? r->words[optind++] : NULL;
    if (r->found) *r->found = o - r->names;
    return o->flag ? (*o->flag = o->val, 0) : o->val;
}

static int is_operand(const char *word) { return word[0] != '-' || !word[1]; }

static int next_option(request r, int takes_one_dash) {
    char order = *r.letters == '+' || *r.letters == '-' ? *r.letters++ : 0;
    r.is_quiet = *r.letters == ':';
    optarg = NULL;
    if (!optind) optind = 1, group = NULL;
    if (group) return short_option(&r);
    if (optind > r.count) return -1;
    if (end_skipped > optind) first_skipped = end_skipped = optind;
    move_skipped_to_optind(r.words);
    while (!order && optind < r.count && is_operand(r.words[optind])) end_skipped = ++optind;
    if (optind == r.count || !strcmp(r.words[optind], "--")) {
        optind += optind < r.count;
        move_skipped_to_optind(r.words);
        optind = end_skipped = first_skipped;
        return -1;
    }
    char *word = r.words[optind];
    if (is_operand(word)) return order == '+' ? -1 : (optarg = r.words[optind++], 1);
    if (r.names && word[1] == '-') return long_option(&r, "--");
    const struct option *match;
    if (r.names && takes_one_dash &&
        (!strchr(r.letters, word[1]) || (word[2] && matches(&r, word + 1, &match))))
        return long_option(&r, "-");
    group = word + 1;
    return short_option(&r);
}

int getopt(int count, char *const words[], const char *letters) {
    return next_option((request){count, (char **)words, letters}, 0);
}

int getopt_long(int count, char *const words[], const char *letters, const struct option *names,
                int *found) {
    return next_option((request){count, (char **)words, letters, names, found}, 0);
}

int getopt_long_only(int count, char *const words[], const char *letters,
                     const struct option *names, int *found) {
    return next_option((request){count, (char **)words, letters, names, found}, 1);
}
