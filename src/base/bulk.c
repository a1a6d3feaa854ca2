#include "base/bulk.h"

#include <sys/mman.h>

#include "base/alloc.h"
#include "base/size.h"
#include "base/system.h"

static void *take_from_heap(size_t bytes) {
    void *memory;
    return posix_memalign(&memory, QDP_CACHE_LINE, bytes ? bytes : 1) ? NULL : memory;
}

#if !QDP_BULK_IS_MAPPED

void *qdp_bulk_alloc(size_t bytes) { return qdp_fault_due(QDP_FAULT_ALLOC) ? NULL : take_from_heap(bytes); }
void qdp_bulk_free(void *memory) { free(memory); }
int64_t qdp_bulk_trim(void) { return 0; }

#else

#define SMALLEST_MAPPED (4 * QDP_KIB)
#define HUGE_PAGE (2 * QDP_MIB)
enum { MOST_KEPT = 8192 }; /* blocks, which are searched one by one */

/* A block's header, in the cache line before it. */
typedef struct {
    char *start;
    int64_t length;
    int64_t capacity; /* 0 on the heap */
} mapping;

typedef struct {
    char *memory;
    int64_t capacity;
} block;

static struct {
    pthread_mutex_t lock;
    int64_t bytes;
    size_t count;
    block blocks[MOST_KEPT]; /* the oldest first */
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void hold_kept(void) { qdp_mutex_lock(&kept.lock); }
static void unlock_kept(void) { pthread_mutex_unlock(&kept.lock); }
static void watch_forks(void) { (void)pthread_atfork(hold_kept, unlock_kept, unlock_kept); }

static void lock_kept(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    hold_kept();
}

static char *remove_kept(size_t index) {
    block removed = kept.blocks[index];
    memmove(&kept.blocks[index], &kept.blocks[index + 1], (--kept.count - index) * sizeof removed);
    kept.bytes -= removed.capacity;
    return removed.memory;
}

static char *take_kept(int64_t capacity) {
    char *memory = NULL;
    lock_kept();
    for (size_t i = kept.count; i > 0 && !memory; i--)
        if (kept.blocks[i - 1].capacity == capacity) memory = remove_kept(i - 1);
    unlock_kept();
    return memory;
}

static mapping *header_of(void *memory) { return (mapping *)((char *)memory - QDP_CACHE_LINE); }

static char *map(int64_t capacity) {
    int64_t alignment = capacity >= 2 * HUGE_PAGE ? HUGE_PAGE : QDP_CACHE_LINE;
    int64_t length = capacity + alignment; /* what aligning leaves over is never touched */
    char *start = mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    char *memory = start + (alignment - (int64_t)((uintptr_t)start % (uintptr_t)alignment));
    if (alignment == HUGE_PAGE) (void)madvise(memory, (size_t)capacity, MADV_HUGEPAGE);
    *header_of(memory) = (mapping){start, length, capacity};
    return memory;
}

static void unmap(void *memory) {
    mapping m = *header_of(memory);
    /* This fails if it would split a mapping, and the process already has as many as it may. */
    if (munmap(m.start, (size_t)m.length)) (void)madvise(m.start, (size_t)m.length, MADV_DONTNEED);
}

/* Leaves room for one more block. It drops the lock around each call to the system. */
static int64_t shrink_kept(int64_t limit) {
    int64_t bytes = 0;
    while (kept.bytes > limit || kept.count == MOST_KEPT) {
        bytes += kept.blocks[0].capacity;
        char *oldest = remove_kept(0);
        unlock_kept();
        unmap(oldest);
        lock_kept();
    }
    return bytes;
}

int64_t qdp_bulk_trim(void) {
    lock_kept();
    int64_t bytes = shrink_kept(0);
    unlock_kept();
    return bytes;
}

void *qdp_bulk_alloc(size_t bytes) {
    if (qdp_fault_due(QDP_FAULT_ALLOC) || bytes > INT64_MAX / 2) return NULL;
    char *memory;
    if (bytes < SMALLEST_MAPPED) {
        if (!(memory = take_from_heap(QDP_CACHE_LINE + bytes))) return NULL;
        *(mapping *)memory = (mapping){.start = memory};
        return memory + QDP_CACHE_LINE;
    }
    int64_t capacity = qdp_size_class((int64_t)bytes);
    if ((memory = take_kept(capacity)) || (memory = map(capacity))) return memory;
    return qdp_bulk_trim() ? map(capacity) : NULL;
}

void qdp_bulk_free(void *memory) {
    if (!memory) return;
    int64_t capacity = header_of(memory)->capacity;
    if (capacity == 0) {
        free(header_of(memory));
    } else if (capacity > QDP_BULK_LARGEST_KEPT) {
        unmap(memory);
    } else {
        lock_kept();
        shrink_kept(QDP_BULK_KEPT - capacity);
        kept.blocks[kept.count++] = (block){memory, capacity};
        kept.bytes += capacity;
        unlock_kept();
    }
}

#endif
