/* The part of XLA's foreign function interface that the handlers use, so that the package builds without JAX.
 * tests/frameworks/test_jax_declarations.py holds it against jaxlib's xla/ffi/api/c_api.h. */
#ifndef QDP_PYTHON_XLA_ABI_H
#define QDP_PYTHON_XLA_ABI_H

#include <stddef.h>
#include <stdint.h>

/* The version that is declared here. XLA refuses a handler whose version it does not support. */
enum { QDP_XLA_MAJOR = 0, QDP_XLA_MINOR = 3 };

/* X(our name, XLA's name, value) */
#define QDP_XLA_CONSTANTS(X)                                                                                 \
    X(METADATA_EXTENSION, XLA_FFI_Extension_Metadata, 1)                                                     \
    X(STRING_ATTRIBUTE, XLA_FFI_AttrType_STRING, 4)                                                          \
    X(INVALID_ARGUMENT, XLA_FFI_Error_Code_INVALID_ARGUMENT, 3)                                              \
    X(RESOURCE_EXHAUSTED, XLA_FFI_Error_Code_RESOURCE_EXHAUSTED, 8)                                          \
    X(FAILED_PRECONDITION, XLA_FFI_Error_Code_FAILED_PRECONDITION, 9)

/* X(our element type, XLA's, its value) */
#define QDP_XLA_DTYPES(X)                                                                                    \
    X(QDP_BOOL, XLA_FFI_DataType_PRED, 1)                                                                    \
    X(QDP_INT8, XLA_FFI_DataType_S8, 2)                                                                      \
    X(QDP_INT16, XLA_FFI_DataType_S16, 3)                                                                    \
    X(QDP_INT32, XLA_FFI_DataType_S32, 4)                                                                    \
    X(QDP_INT64, XLA_FFI_DataType_S64, 5)                                                                    \
    X(QDP_UINT8, XLA_FFI_DataType_U8, 6)                                                                     \
    X(QDP_UINT16, XLA_FFI_DataType_U16, 7)                                                                   \
    X(QDP_UINT32, XLA_FFI_DataType_U32, 8)                                                                   \
    X(QDP_UINT64, XLA_FFI_DataType_U64, 9)                                                                   \
    X(QDP_FLOAT16, XLA_FFI_DataType_F16, 10)                                                                 \
    X(QDP_FLOAT32, XLA_FFI_DataType_F32, 11)                                                                 \
    X(QDP_FLOAT64, XLA_FFI_DataType_F64, 12)                                                                 \
    X(QDP_COMPLEX64, XLA_FFI_DataType_C64, 15)                                                               \
    X(QDP_BFLOAT16, XLA_FFI_DataType_BF16, 16)                                                               \
    X(QDP_COMPLEX128, XLA_FFI_DataType_C128, 18)

#define QDP_XLA_ENUMERATOR(ours, theirs, value) QDP_XLA_##ours = (value),
enum { QDP_XLA_CONSTANTS(QDP_XLA_ENUMERATOR) };

typedef struct qdp_xla_error qdp_xla_error; /* NULL is success; XLA frees one that a handler returns */

typedef struct {
    size_t struct_size;
    void *extension_start;
    int major_version, minor_version;
} qdp_xla_version;

typedef struct {
    size_t struct_size;
    qdp_xla_version api_version;
    uint32_t traits;
} qdp_xla_metadata;

typedef struct {
    size_t struct_size;
    int type;
    void *next;
} qdp_xla_extension;

typedef struct {
    qdp_xla_extension extension_base;
    qdp_xla_metadata *metadata;
} qdp_xla_metadata_extension;

typedef struct {
    size_t struct_size;
    void *extension_start;
    const char *message;
    int errc;
} qdp_xla_error_args;

typedef struct {
    size_t struct_size;
    void *extension_start;
    void *ctx;
    void *stream;
} qdp_xla_stream_args;

typedef struct {
    size_t struct_size;
    void *extension_start;
    void *ctx;
    int32_t device_ordinal;
} qdp_xla_device_args;

typedef struct {
    size_t struct_size;
    void *extension_start;
    qdp_xla_version api_version;
    const void *internal_api;
    qdp_xla_error *(*XLA_FFI_Error_Create)(qdp_xla_error_args *args);
    void (*unused_before_stream[3])(void);
    qdp_xla_error *(*XLA_FFI_Stream_Get)(qdp_xla_stream_args *args);
    void (*unused_before_device[12])(void);
    qdp_xla_error *(*XLA_FFI_DeviceOrdinal_Get)(qdp_xla_device_args *args);
} qdp_xla_api;

typedef struct {
    size_t struct_size;
    void *extension_start;
    int dtype;
    void *data;
    int64_t rank;
    int64_t *dims;
} qdp_xla_buffer;

typedef struct {
    const char *ptr;
    size_t len;
} qdp_xla_text;

/* A call's arguments, or its results. */
typedef struct {
    size_t struct_size;
    void *extension_start;
    int64_t size;
    int *types;
    void **buffers;
} qdp_xla_buffers;

typedef struct {
    size_t struct_size;
    void *extension_start;
    int64_t size;
    int *types;
    qdp_xla_text **names;
    void **attrs;
} qdp_xla_attributes;

typedef struct {
    size_t struct_size;
    qdp_xla_extension *extension_start;
    const qdp_xla_api *api;
    void *ctx;
    int stage;
    qdp_xla_buffers args, rets;
    qdp_xla_attributes attrs;
} qdp_xla_frame;

typedef qdp_xla_error *qdp_xla_handler(qdp_xla_frame *frame);

#endif
