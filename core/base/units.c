#include "core/base/units.h"

#include "core/base/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A decimal as a ratio, so that "0.1s" is exactly 100 ms. */
struct decimal {
    long double digits;
    long double divisor;
};

static bool take_decimal(const char **text, struct decimal *number)
{
    *number = (struct decimal){0, 1};
    bool any = false;
    bool fraction = false;
    for (; isdigit((unsigned char)**text) || (**text == '.' && !fraction); (*text)++) {
        if (**text == '.') {
            fraction = true;
            continue;
        }
        number->digits = number->digits * 10 + (**text - '0');
        number->divisor *= fraction ? 10 : 1;
        any = true;
    }
    return any;
}

int rw_parse_size(const char *text, uint64_t *bytes, struct rw_error *err)
{
    static const char prefixes[] = "kmgtp";
    const char *at = text + strspn(text, " ");
    struct decimal number;
    bool valid = take_decimal(&at, &number);
    at += strspn(at, " ");
    const char *prefix = *at ? strchr(prefixes, tolower((unsigned char)*at)) : NULL;
    if (prefix) {
        number.digits *= (long double)(UINT64_C(1) << 10 * (prefix - prefixes + 1));
        at++;
    }
    if (!valid || (*at && strcasecmp(at, "b") != 0 && !(prefix && strcasecmp(at, "ib") == 0)))
        return rw_fail(err, EINVAL, "'%s' is not a size, such as 512m or 1.5GB", text);
    long double total = number.digits / number.divisor;
    if (!(total <= (long double)INT64_MAX))
        return rw_fail(err, ERANGE, "the size '%s' is too large", text);
    *bytes = (uint64_t)total;
    return 0;
}

int rw_parse_percent(const char *text, double *percent, struct rw_error *err)
{
    const char *at = text;
    struct decimal number;
    bool valid = take_decimal(&at, &number);
    at += strspn(at, " ");
    if (!valid || (*at && strcmp(at, "%") != 0))
        return rw_fail(err, EINVAL, "'%s' is not a percentage, such as 2%% or 0.5", text);
    *percent = (double)(number.digits / number.divisor);
    return 0;
}

static int64_t take_time_unit(const char **text)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"ns", 1},     {"us", RW_US},    {"µs", RW_US},         {"μs", RW_US},
                 {"ms", RW_MS}, {"s", RW_SECOND}, {"m", 60 * RW_SECOND}, {"h", 3600 * RW_SECOND}};
    for (size_t i = 0; i < RW_COUNT(units); i++) {
        size_t length = strlen(units[i].name);
        if (strncmp(*text, units[i].name, length) == 0) {
            *text += length;
            return units[i].ns;
        }
    }
    return 0;
}

int rw_parse_duration(const char *text, int64_t *ns, struct rw_error *err)
{
    const char *at = text + (*text == '-' || *text == '+');
    long double total = 0;
    for (bool more = strcmp(at, "0") != 0; more; more = *at) {
        struct decimal number;
        int64_t unit = take_decimal(&at, &number) ? take_time_unit(&at) : 0;
        if (!unit)
            return rw_fail(err, EINVAL, "'%s' is not a duration, such as 250ms, 90s or 1h30m",
                           text);
        total += number.digits * (long double)unit / number.divisor;
    }
    if (!(total <= (long double)INT64_MAX))
        return rw_fail(err, ERANGE, "the duration '%s' is too long", text);
    *ns = *text == '-' ? -(int64_t)total : (int64_t)total;
    return 0;
}

RW_PRINTF(2, 3) static void add(struct rw_shown *shown, const char *format, ...)
{
    size_t used = strlen(shown->text);
    va_list args;
    va_start(args, format);
    vsnprintf(shown->text + used, sizeof shown->text - used, format, args);
    va_end(args);
}

struct rw_shown rw_show_size(uint64_t bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < RW_COUNT(names); unit++)
        value /= 1024;
    struct rw_shown shown = {""};
    add(&shown, "%.*f %s", unit ? 1 : 0, value, names[unit]);
    return shown;
}

struct rw_shown rw_show_time(int64_t ns)
{
    struct rw_shown shown = {""};
    int64_t seconds = ns / RW_SECOND;
    if (seconds >= 3600)
        add(&shown, "%" PRId64 "h %02" PRId64 "m", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 60)
        add(&shown, "%" PRId64 "m %02" PRId64 "s", seconds / 60, seconds % 60);
    else if (seconds >= 1)
        add(&shown, "%.2f s", (double)ns / 1e9);
    else if (ns >= RW_MS)
        add(&shown, "%.*f ms", ns < 10 * RW_MS ? 2 : 1, (double)ns / 1e6);
    else
        add(&shown, "%.0f us", (double)ns / 1e3);
    return shown;
}

/* Adds value / 10^places, without trailing zeros. */
static void add_scaled(struct rw_shown *shown, uint64_t value, int places, const char *unit)
{
    uint64_t scale = 1;
    for (int i = 0; i < places; i++)
        scale *= 10;
    add(shown, "%" PRIu64, value / scale);
    uint64_t fraction = value % scale;
    for (; fraction && fraction % 10 == 0; places--)
        fraction /= 10;
    if (fraction)
        add(shown, ".%0*" PRIu64, places, fraction);
    add(shown, "%s", unit);
}

struct rw_shown rw_show_go_duration(int64_t ns)
{
    const uint64_t minute = 60 * RW_SECOND;
    struct rw_shown shown = {""};
    uint64_t left = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    if (ns < 0)
        add(&shown, "-");
    if (left >= 60 * minute)
        add(&shown, "%" PRIu64 "h", left / minute / 60);
    if (left >= minute)
        add(&shown, "%" PRIu64 "m", left / minute % 60);
    if (left >= RW_SECOND || left == 0)
        add_scaled(&shown, left % minute, 9, "s");
    else if (left >= RW_MS)
        add_scaled(&shown, left, 6, "ms");
    else if (left >= RW_US)
        add_scaled(&shown, left, 3, "µs");
    else
        add_scaled(&shown, left, 0, "ns");
    return shown;
}

struct rw_shown rw_show_count(uint64_t count, const char *noun)
{
    struct rw_shown shown = {0};
    const char *ending = *noun && noun[strlen(noun) - 1] == 's' ? "es" : "s";
    add(&shown, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : ending);
    return shown;
}
