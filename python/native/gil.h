/* What gil.c and stream.c offer for reads that may stall, or outlast the interpreter. */
#ifndef QDP_PYTHON_GIL_H
#define QDP_PYTHON_GIL_H

#include "native.h"

/* Whether this thread is one of Python's, within a call to the library. */
bool qdp_py_is_calling(void);
bool qdp_py_is_shutting_down(void);

/* Brackets a call into another library that may take the GIL itself. Once the interpreter is shutting down it
 * returns false, and the call must not be made. Any thread may end it. */
bool qdp_py_begin_foreign(void);
void qdp_py_end_foreign(void);

/* Puts a stream that is safe on the library's threads in the place of one that may run Python. On failure
 * the stream is as it was, and an exception is set. */
bool qdp_py_guard_stream(struct ArrowArrayStream *stream);

#endif
