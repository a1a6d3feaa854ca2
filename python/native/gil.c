/* Crossing between Python and the library without deadlock, on any thread and at interpreter exit. */
#include "gil.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

static _Atomic(qdp_py_loan *) returned_loans;
static atomic_bool collection_scheduled;
static _Thread_local int calls_on_this_thread;

/* A thread that asks for the GIL during shutdown never comes back, and the library would wait for it for
 * ever. So callbacks pass a gate, which is closed at exit and then waited on until it is empty. */
static atomic_bool is_exiting, gate_closed;
static atomic_int callbacks, foreign_calls; /* within the gate */

/* Our callbacks give up once the gate is closed. A stream's producer cannot be told to, and may never return.
 */
enum { FOREIGN_PATIENCE_SECONDS = 5 };

static bool gate_enter(atomic_int *visitors) {
    atomic_fetch_add(visitors, 1);
    if (!atomic_load(&gate_closed)) return true;
    atomic_fetch_sub(visitors, 1);
    return false;
}

static void gate_leave(atomic_int *visitors) { atomic_fetch_sub(visitors, 1); }

static time_t seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

/* Python drops the exit handlers once all have run, so the others can still use qdp. It may also drop them
 * unrun, in a forked child. */
static void gate_close(PyObject *Py_UNUSED(capsule)) {
    if (!atomic_load(&is_exiting)) return;
    atomic_store(&gate_closed, true);
    time_t deadline = seconds_now() + FOREIGN_PATIENCE_SECONDS;
    while (callbacks > 0 || (foreign_calls > 0 && seconds_now() < deadline)) {
        PyThreadState *paused = qdp_py_pause();
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        qdp_py_resume(paused);
        if (PyErr_CheckSignals()) {
            PyErr_WriteUnraisable(NULL);
            return;
        }
    }
}

static PyObject *note_exit(PyObject *Py_UNUSED(capsule), PyObject *Py_UNUSED(args)) {
    atomic_store(&is_exiting, true);
    return Py_NewRef(Py_None);
}

static void forget_other_threads(void) {
    atomic_store(&callbacks, 0);
    atomic_store(&foreign_calls, 0);
}

int qdp_py_gil_init(void) {
    static PyMethodDef handler = {"note_exit", note_exit, METH_NOARGS, NULL};
    if (pthread_atfork(NULL, NULL, forget_other_threads)) {
        PyErr_NoMemory();
        return -1;
    }
    PyObject *module = PyImport_ImportModule("atexit"), *result = NULL;
    PyObject *closer = module ? PyCapsule_New(&handler, NULL, gate_close) : NULL;
    if (closer) result = PyObject_CallMethod(module, "register", "N", PyCFunction_New(&handler, closer));
    Py_XDECREF(closer);
    Py_XDECREF(module);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

bool qdp_py_is_calling(void) { return calls_on_this_thread > 0; }
bool qdp_py_is_shutting_down(void) { return atomic_load(&gate_closed); }
bool qdp_py_begin_foreign(void) { return gate_enter(&foreign_calls); }
void qdp_py_end_foreign(void) { gate_leave(&foreign_calls); }

bool qdp_py_enter(PyGILState_STATE *state) {
    if (!gate_enter(&callbacks)) return false;
    *state = PyGILState_Ensure();
    return true;
}

void qdp_py_leave(PyGILState_STATE state) {
    PyGILState_Release(state);
    gate_leave(&callbacks);
}

static void collect_loans(void) {
    if (!atomic_load(&returned_loans)) return;
    qdp_py_loan *loan = atomic_exchange(&returned_loans, NULL);
    while (loan) {
        qdp_py_loan *next = loan->next;
        Py_DECREF(loan->object);
        free(loan);
        loan = next;
    }
}

static int collect_as_scheduled(void *Py_UNUSED(arg)) {
    atomic_store(&collection_scheduled, false);
    collect_loans();
    return 0;
}

qdp_py_loan *qdp_py_lend(PyObject *object) {
    qdp_py_loan *loan = malloc(sizeof *loan); /* it may come back after Python has gone */
    if (loan)
        loan->object = Py_NewRef(object);
    else
        PyErr_NoMemory();
    return loan;
}

void qdp_py_return_loan(void *loan) {
    qdp_py_loan *head = loan;
    head->next = atomic_load(&returned_loans);
    while (!atomic_compare_exchange_weak(&returned_loans, &head->next, head)) continue;
    /* A call in progress collects the loan as it ends. Otherwise the main thread is asked to. */
    if (calls_on_this_thread > 0 || !gate_enter(&callbacks)) return;
    if (!atomic_exchange(&collection_scheduled, true) && Py_AddPendingCall(collect_as_scheduled, NULL))
        atomic_store(&collection_scheduled, false);
    gate_leave(&callbacks);
}

PyThreadState *qdp_py_pause(void) {
    calls_on_this_thread++;
    return PyEval_SaveThread();
}

void qdp_py_resume(PyThreadState *paused) {
    PyEval_RestoreThread(paused);
    calls_on_this_thread--;
    collect_loans();
}

bool qdp_py_finish(PyThreadState *paused, qdp_status status, const qdp_error *err) {
    qdp_py_resume(paused);
    if (PyErr_Occurred()) return false; /* from a signal handler, even if the call went on to succeed */
    if (status) qdp_py_raise(err);
    return !status;
}
