/* The kernels for loads of pages, as functions. */
#ifndef QDP_BACKENDS_CPU_PAGES_H
#define QDP_BACKENDS_CPU_PAGES_H

#include "base/view.h"
#include "pages/load.h"

/* False if the load is refused. */
bool qdp_cpu_open_load(uint8_t *load, const qdp_load_layout *layout);
/* The view gives the count, width and type of the rows, which are written packed. */
void qdp_cpu_read_load(uint8_t *load, const qdp_load_rows *rows, const qdp_view *view, char *out);

#endif
