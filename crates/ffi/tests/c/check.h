/* What the C tests share. They are written in the common part of C99 and C++. */

#include <papilio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define OK(call) REQUIRE((call) == PAPILIO_OK)
#define FAILS(call, status, words) REQUIRE((call) == PAPILIO_ERROR_##status && strstr(papilio_last_error(), words))

/* Declares a struct that has its defaults. */
#define DECLARE(type, name)        \
    type name;                     \
    memset(&name, 0, sizeof name); \
    name.struct_size = sizeof name

static inline void require(int holds, const char *text, int line) {
    if (!holds) {
        fprintf(stderr, "line %d: %s\nlast error: %s\n", line, text, papilio_last_error());
        exit(1);
    }
}

static inline papilio_batch batch(const papilio_buffer *buffer, size_t length, size_t count, papilio_layout layout) {
    papilio_batch result = {buffer, 0, length, count, 0, layout};
    return result;
}

static inline papilio_batch column(const papilio_buffer *buffer, size_t length) {
    return batch(buffer, length, 1, PAPILIO_COLUMN_MAJOR);
}
