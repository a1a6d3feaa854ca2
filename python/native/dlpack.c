/* DLPack capsules, in both directions and both generations, and the C exchange API. */
#include "native.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dlpack.h"

static const char versioned_name[] = "dltensor_versioned", legacy_name[] = "dltensor";

/* CU_STREAM_LEGACY: the default stream under a name that is not NULL. */
#define DEFAULT_STREAM ((void *)1)

static void delete_versioned(void *tensor) {
    DLManagedTensorVersioned *managed = tensor;
    if (managed->deleter) managed->deleter(managed);
}

static void delete_legacy(void *tensor) {
    DLManagedTensor *managed = tensor;
    if (managed->deleter) managed->deleter(managed);
}

/* ---- Import ---- */

static const uint8_t type_codes[] = {
    [QDP_BOOL] = kDLBool,     [QDP_INT8] = kDLInt,          [QDP_INT16] = kDLInt,
    [QDP_INT32] = kDLInt,     [QDP_INT64] = kDLInt,         [QDP_UINT8] = kDLUInt,
    [QDP_UINT16] = kDLUInt,   [QDP_UINT32] = kDLUInt,       [QDP_UINT64] = kDLUInt,
    [QDP_FLOAT16] = kDLFloat, [QDP_BFLOAT16] = kDLBfloat,   [QDP_FLOAT32] = kDLFloat,
    [QDP_FLOAT64] = kDLFloat, [QDP_COMPLEX64] = kDLComplex, [QDP_COMPLEX128] = kDLComplex,
};

static bool read_dtype(const DLTensor *tensor, qdp_dtype *dtype) {
    for (*dtype = QDP_BOOL; *dtype < sizeof type_codes && tensor->dtype.lanes == 1; (*dtype)++)
        if (type_codes[*dtype] == tensor->dtype.code && qdp_dtype_size(*dtype) * 8 == tensor->dtype.bits)
            return true;
    return qdp_py_fail("InputTypeError",
                       "cannot read DLPack elements of type code %d, %d bits and %d lanes; convert them to "
                       "float32",
                       tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes);
}

static bool read_place(const DLTensor *tensor, qdp_array *memory) {
    switch (tensor->device.device_type) {
    case kDLCPU:
    case kDLCUDAHost: return true;
    case kDLCUDA:
    case kDLCUDAManaged:
        memory->place = QDP_PLACE_CUDA;
        memory->device = tensor->device.device_id;
        return true;
    }
    return qdp_py_fail("InputTypeError", "cannot read memory of DLPack device type %d; move it to the CPU",
                       tensor->device.device_type);
}

/* CuPy divides a negative stride in bytes as an unsigned number, so multiplying as one restores it. */
static bool stride_to_bytes(int64_t stride, int size, int64_t *bytes) {
    if (stride < 0) return !__builtin_mul_overflow(stride, size, bytes);
    uint64_t product;
    if (__builtin_mul_overflow(stride, size, &product)) return false;
    *bytes = (int64_t)product;
    return true;
}

static bool read_extents(const DLTensor *tensor, qdp_py_array *array) {
    if (tensor->ndim < 0 || (tensor->ndim > 0 && !tensor->shape))
        return qdp_py_fail("InputTypeError", "the DLPack tensor has no valid shape");
    int64_t *strides = array->extents + tensor->ndim;
    for (int i = 0; i < tensor->ndim; i++) {
        array->extents[i] = tensor->shape[i];
        if (!tensor->strides) continue;
        array->memory.strides = strides;
        if (!stride_to_bytes(tensor->strides[i], tensor->dtype.bits / 8, &strides[i]))
            return qdp_py_fail("InputTypeError", "stride %d of the DLPack tensor is too large", i);
    }
    return true;
}

/* Takes `managed` over, also on failure. */
static qdp_py_array *adopt(const DLTensor *tensor, void (*release)(void *), void *managed) {
    qdp_py_array *array = qdp_py_array_create(tensor->ndim);
    if (!array) {
        release(managed);
        return NULL;
    }
    array->memory.release = release;
    array->memory.owner = managed;
    array->memory.data = (void *)((uintptr_t)tensor->data + tensor->byte_offset);
    if (!read_dtype(tensor, &array->memory.dtype) || !read_place(tensor, &array->memory) ||
        !read_extents(tensor, array))
        Py_CLEAR(array);
    return array;
}

static qdp_py_array *adopt_versioned(DLManagedTensorVersioned *managed) {
    unsigned major = managed->version.major;
    if (major != DLPACK_MAJOR_VERSION) {
        delete_versioned(managed);
        return qdp_py_fail("InputTypeError", "the tensor is of DLPack version %u; qdp reads version 1",
                           major);
    }
    qdp_py_array *array = adopt(&managed->dl_tensor, delete_versioned, managed);
    /* Writing to a copy would leave the producer's own array unchanged. */
    if (array)
        array->writable = !(managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED));
    return array;
}

/* Of a tensor without storage, PyTorch exports the offset as the address. Nothing is mapped that low. */
static bool is_dangling(const qdp_array *memory) {
    if (memory->place != QDP_PLACE_HOST || (uintptr_t)memory->data > UINT32_MAX) return false;
    for (int i = 0; i < memory->ndim; i++)
        if (memory->shape[i] == 0) return false;
    uintptr_t address = (uintptr_t)memory->data, page = (uintptr_t)sysconf(_SC_PAGESIZE);
    return msync((void *)(address - address % page), 1, MS_ASYNC) != 0 && errno == ENOMEM;
}

static PyObject *array_from_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule;
    void *stream;
    if (!PyArg_ParseTuple(args, "OO&", &capsule, qdp_py_to_stream, &stream)) return NULL;
    qdp_py_array *array;
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        DLManagedTensorVersioned *managed = PyCapsule_GetPointer(capsule, versioned_name);
        PyCapsule_SetName(capsule, "used_dltensor_versioned");
        array = adopt_versioned(managed);
    } else if (PyCapsule_IsValid(capsule, legacy_name)) {
        /* It cannot say whether it may be written, so it counts as read-only, as in NumPy. */
        DLManagedTensor *managed = PyCapsule_GetPointer(capsule, legacy_name);
        PyCapsule_SetName(capsule, "used_dltensor");
        array = adopt(&managed->dl_tensor, delete_legacy, managed);
    } else {
        return qdp_py_fail("InputTypeError", "%R is not a DLPack capsule, or has been used already", capsule);
    }
    if (array && is_dangling(&array->memory)) {
        Py_DECREF(array);
        return qdp_py_fail("InputTypeError",
                           "the DLPack tensor has no storage of its own; pass a plain tensor "
                           "that holds the values");
    }
    if (array && array->memory.place == QDP_PLACE_CUDA) array->stream = stream;
    return (PyObject *)array;
}

static const DLPackExchangeAPI *find_exchange_api(PyObject *capsule) {
    static const char name[] = "dlpack_exchange_api";
    if (!PyCapsule_IsValid(capsule, name)) return NULL;
    const DLPackExchangeAPIHeader *header = PyCapsule_GetPointer(capsule, name);
    while (header && header->version.major != DLPACK_MAJOR_VERSION) header = header->prev_api;
    return (const DLPackExchangeAPI *)header;
}

static PyObject *array_from_exchange(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *producer, *capsule;
    if (!PyArg_UnpackTuple(args, "array_from_exchange", 2, 2, &producer, &capsule)) return NULL;
    const DLPackExchangeAPI *api = find_exchange_api(capsule);
    if (!api) return Py_NewRef(Py_None);
    DLManagedTensorVersioned *managed;
    if (api->managed_tensor_from_py_object_no_sync(producer, &managed)) return NULL;
    qdp_py_array *array = adopt_versioned(managed);
    if (!array || array->memory.place == QDP_PLACE_HOST) return (PyObject *)array;
    if (api->current_work_stream(managed->dl_tensor.device.device_type, array->memory.device, &array->stream))
        Py_CLEAR(array);
    else if (!array->stream)
        array->stream = DEFAULT_STREAM;
    return (PyObject *)array;
}

PyMethodDef qdp_py_dlpack_functions[] = {
    {"array_from_capsule", array_from_capsule, METH_VARARGS, NULL},
    {"array_from_exchange", array_from_exchange, METH_VARARGS, NULL},
    {0},
};

/* ---- Export. No deleter here touches Python. ---- */

static void delete_wrapper(DLManagedTensor *wrapper) {
    delete_versioned(wrapper->manager_ctx);
    free(wrapper);
}

/* A consumer renames the capsule, and then owns the tensor. */
static void delete_if_unconsumed(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, versioned_name))
        delete_versioned(PyCapsule_GetPointer(capsule, versioned_name));
    else if (PyCapsule_IsValid(capsule, legacy_name))
        delete_legacy(PyCapsule_GetPointer(capsule, legacy_name));
}

static PyObject *legacy_capsule_create(DLManagedTensorVersioned *tensor) {
    DLManagedTensor *wrapper = malloc(sizeof *wrapper);
    if (!wrapper) return PyErr_NoMemory();
    *wrapper = (DLManagedTensor){tensor->dl_tensor, tensor, delete_wrapper};
    PyObject *capsule = PyCapsule_New(wrapper, legacy_name, delete_if_unconsumed);
    if (!capsule) free(wrapper);
    return capsule;
}

PyObject *qdp_py_capsule_create(DLManagedTensorVersioned *tensor, bool versioned, bool copied) {
    if (copied) tensor->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
    PyObject *capsule = versioned ? PyCapsule_New(tensor, versioned_name, delete_if_unconsumed)
                                  : legacy_capsule_create(tensor);
    if (!capsule) delete_versioned(tensor);
    return capsule;
}
