/* cmocka, and what most tests need beside it. */
#ifndef QDP_TESTS_SUPPORT_H
#define QDP_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* Both expect a qdp_error named `err` in scope. */
#define assert_ok(call) check_status(call, &err, QDP_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, words) check_status(call, &err, status, words, __FILE__, __LINE__)
void check_status(qdp_status got, const qdp_error *err, qdp_status want, const char *words, const char *file,
                  int line);

/* A release callback that adds 1 to the int at `owner`. */
void count_release(void *owner);
/* A progress callback that ends the call. */
int stop_when_polled(void *arg, int64_t done, int64_t total);

/* Seeded random numbers. */
uint64_t random_bits(uint64_t *state);
int64_t random_below(uint64_t *state, int64_t bound);
double random_between(uint64_t *state, double low, double high);

/* A path for `name` in a folder of this process's own, which is removed at exit. */
typedef struct {
    char text[256];
} temp_path;
temp_path temp_file(const char *name);
temp_path write_temp_file(const char *name, const void *bytes, size_t size);

/* A path from the root of the source tree. */
temp_path tree_file(const char *relative);

#endif
