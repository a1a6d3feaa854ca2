/* Lists the devices, and says why one cannot be used. */
#include "commands.h"

qdp_status run_devices(arguments *args, qdp_error *err) {
    (void)args;
    (void)err;
    qdp_error why_none;
    int count = qdp_device_count(&why_none);
    const char *mark = " (default)";
    for (int i = 0; i < count; i++) {
        qdp_device_info info = {.struct_size = sizeof info};
        qdp_error why_not;
        if (qdp_device_describe(i, &info, &why_not) != QDP_OK) {
            print(stdout, "(%s)\n", why_not.message);
            continue;
        }
        print(stdout, "cuda:%d  %s, %s, compute capability %d.%d%s\n", i, info.name,
              format_size((double)info.memory_bytes).text, info.compute_major, info.compute_minor, mark);
        mark = "";
    }
    print(stdout, "cpu%s\n", mark);
    if (count == 0) print(stdout, "(%s)\n", why_none.message);
    return QDP_OK;
}
