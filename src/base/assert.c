/* Ends a test build whose invariant is broken. */
#include "base/assert.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef QDP_TESTING
void qdp_assertion_failed(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
    abort();
}
#endif
