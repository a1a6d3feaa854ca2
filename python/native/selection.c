/* qdp_source_options to and from the tuple that _native.pyi calls _Selection. */
#include "native.h"

/* None leaves them NULL. */
static bool read_names(PyObject *tuple, const char *const **names, size_t *count) {
    if (tuple == Py_None) return true;
    *names = qdp_py_strings(tuple, count);
    return *names != NULL;
}

static bool read_text(PyObject *bytes, const char **text) {
    return bytes == Py_None || PyArg_Parse(bytes, "y", text);
}

bool qdp_py_selection_read(PyObject *selection, qdp_source_options *opt) {
    PyObject *columns, *labels, *exclude, *classes, *delimiter;
    int nulls_are_zero, header;
    long long skip;
    qdp_source_options_init(opt, sizeof *opt);
    if (!PyArg_ParseTuple(selection, "OOpOOOiL", &columns, &labels, &nulls_are_zero, &exclude, &classes,
                          &delimiter, &header, &skip))
        return false;
    opt->nulls = nulls_are_zero ? QDP_NULLS_ZERO : QDP_NULLS_REJECT;
    opt->header = (qdp_header)header;
    opt->has_skip = skip >= 0;
    opt->skip = opt->has_skip ? skip : 0;
    if (read_text(labels, &opt->labels) && read_text(delimiter, &opt->delimiter) &&
        read_names(columns, &opt->columns, &opt->column_count) &&
        read_names(exclude, &opt->exclude, &opt->exclude_count) &&
        read_names(classes, &opt->classes, &opt->class_count))
        return true;
    qdp_py_selection_free(opt);
    return false;
}

void qdp_py_selection_free(const qdp_source_options *opt) {
    PyMem_Free((void *)opt->columns);
    PyMem_Free((void *)opt->exclude);
    PyMem_Free((void *)opt->classes);
}

static PyObject *write_names(const char *const *names, size_t count) {
    if (!names) return Py_NewRef(Py_None);
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *name = PyBytes_FromString(names[i]);
        if (!name || PyTuple_SetItem(tuple, (Py_ssize_t)i, name)) Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *qdp_py_selection_write(const qdp_source_options *opt) {
    return Py_BuildValue("NyNNNyiL", write_names(opt->columns, opt->column_count), opt->labels,
                         PyBool_FromLong(opt->nulls == QDP_NULLS_ZERO),
                         write_names(opt->exclude, opt->exclude_count),
                         write_names(opt->classes, opt->class_count), opt->delimiter, (int)opt->header,
                         opt->has_skip ? (long long)opt->skip : -1LL);
}
