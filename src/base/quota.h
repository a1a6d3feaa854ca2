/* What Linux's files say that this process may use: its control groups, of version 1 or 2, and the free
 * memory. `root` stands before every path; it is "" but in tests. */
#ifndef QDP_BASE_QUOTA_H
#define QDP_BASE_QUOTA_H

#include <stdint.h>

/* As many of `cores` as the quotas of processor time allow. */
int64_t qdp_quota_cores(const char *root, int64_t cores);
void qdp_quota_memory(const char *root, int64_t installed, int64_t *available, int64_t *total);

#endif
