// Debian 13's Swift runtime calls these, which Debian 12's C library lacks. They are linked into that build alone.
// The __isoc23_ functions differ from the older ones only in reading numbers that start with 0b.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

long __isoc23_strtol(const char *text, char **end, int base) { return strtol(text, end, base); }

long long __isoc23_strtoll(const char *text, char **end, int base) { return strtoll(text, end, base); }

int __isoc23_sscanf(const char *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int count = vsscanf(text, format, values);
    va_end(values);
    return count;
}

size_t strlcpy(char *target, const char *text, size_t room) { return snprintf(target, room, "%s", text); }
