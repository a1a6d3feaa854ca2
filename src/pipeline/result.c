/* Turns a result's verdict into the error that the user sees. */
#include "pipeline/result.h"

#include "pipeline/verdict.h"
#include "sources/reading.h"

qdp_status qdp_result_report(const qdp_result *result, qdp_error *err) {
    uint64_t key = result->verdict ? qdp_verdict_key(result->verdict) : QDP_NO_BAD_ROW;
    if (key == QDP_NO_BAD_ROW) return QDP_OK;
    qdp_status rc = qdp_plan_fail_row(result->plan, key, result->first_row, err);
    if (err && result->source) {
        const char *column = qdp_source_locate(result->source, err->row).column;
        if (!column && qdp_key_cause(key) == QDP_BAD_NOT_FINITE)
            column = qdp_find_nonfinite_column(result->source, err->row);
        if (column) qdp_error_prefix(err, "column '%s': ", qdp_printable_string(column).text);
    }
    return qdp_source_explain(result->source, rc, err);
}

static void forget_verdict(qdp_result *result) {
    qdp_verdict_release(result->verdict);
    qdp_source_destroy(result->source);
    qdp_plan_release(result->plan);
    result->verdict = NULL;
    result->plan = NULL;
    result->source = NULL;
}

qdp_status qdp_result_wait(qdp_result *result, qdp_progress *progress, qdp_error *err) {
    if (!result->verdict) return QDP_OK;
    QDP_TRY(qdp_verdict_wait(result->verdict, progress, err));
    QDP_TRY(qdp_result_report(result, err));
    forget_verdict(result);
    return QDP_OK;
}

void qdp_result_abandon(qdp_result *result) {
    if (result->verdict) qdp_verdict_abandon(result->verdict);
}

void qdp_result_clear(qdp_result *result) {
    forget_verdict(result);
    qdp_buffer_release(result->values);
    *result = (qdp_result){0};
}
