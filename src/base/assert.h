/* Invariants, checked in test builds alone: the library that users get never aborts. */
#ifndef QDP_BASE_ASSERT_H
#define QDP_BASE_ASSERT_H

_Noreturn void qdp_assertion_failed(const char *condition, const char *file, int line);

#ifdef QDP_TESTING
#define QDP_ASSERT(condition) ((condition) ? (void)0 : qdp_assertion_failed(#condition, __FILE__, __LINE__))
#else
#define QDP_ASSERT(condition) ((void)sizeof((condition) ? 1 : 0))
#endif

#endif
