/* What a read callback may ask while it waits. */
#include "base/abandon.h"

#include <qdp/qdp.h>

int qdp_read_is_abandoned(void) { return qdp_errand_is_abandoned(); }
