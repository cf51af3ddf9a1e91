/* tracegram._native: jobs, batches and streams as Python's plainest objects. _native.pyi describes
 * them. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "stream.h"

#include <sys/syscall.h>

/* ---- Capsules ---- */

static const char batch_name[] = "tracegram.batch", schema_name[] = "arrow_schema",
                  stream_name[] = "arrow_array_stream";

static void drop_batch(PyObject *capsule) {
    arrow_batch_release(PyCapsule_GetPointer(capsule, batch_name));
}

static void drop_schema(PyObject *capsule) {
    struct ArrowSchema *own = PyCapsule_GetPointer(capsule, schema_name);
    if (own->release) own->release(own);
    free(own);
}

static void drop_stream(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, stream_name);
    if (stream->release) stream->release(stream);
    free(stream);
}

/* A capsule with a zeroed struct in it. */
static PyObject *new_capsule(size_t size, const char *name, PyCapsule_Destructor drop) {
    void *inside = calloc(1, size);
    PyObject *capsule = inside ? PyCapsule_New(inside, name, drop) : PyErr_NoMemory();
    if (!capsule) free(inside);
    return capsule;
}

static PyObject *unless_out_of_memory(PyObject *result, bool is_whole) {
    if (is_whole) return result;
    Py_DECREF(result);
    return PyErr_NoMemory();
}

/* ---- Jobs ---- */

/* Takes the caller's reference. */
static bool append_batch(PyObject *list, arrow_batch *rows) {
    PyObject *capsule = PyCapsule_New(rows, batch_name, drop_batch);
    if (!capsule) arrow_batch_release(rows);
    PyObject *item = capsule ? Py_BuildValue("(snN)", arrow_batch_name(rows),
                                             (Py_ssize_t)arrow_batch_length(rows), capsule)
                             : NULL;
    bool is_appended = item && !PyList_Append(list, item);
    Py_XDECREF(item);
    return is_appended;
}

static PyObject *outcome_of(const run *worker) {
    const tg_counts *counts = &worker->summary.counts;
    if (worker->diagnostics.failed) return PyErr_NoMemory();
    return Py_BuildValue("(iiy#y#(KKKK))", worker->status, worker->has_failed,
                         worker->diagnostics.size ? worker->diagnostics.data : "",
                         (Py_ssize_t)worker->diagnostics.size,
                         worker->report.size ? worker->report.data : "",
                         (Py_ssize_t)worker->report.size, (unsigned long long)worker->summary.files,
                         (unsigned long long)counts->records, (unsigned long long)counts->errors,
                         (unsigned long long)counts->warnings);
}

static PyObject *run_job(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *request;
    Py_ssize_t size;
    PyObject *batches, *outcome = NULL;
    int wants_first_only;
    if (!PyArg_ParseTuple(arguments, "y#O!p", &request, &size, &PyList_Type, &batches,
                          &wants_first_only))
        return NULL;
    run *worker = run_start((tg_string){request, (size_t)size});
    if (!worker) return PyErr_NoMemory();
    while (!outcome && !PyErr_Occurred() && !PyErr_CheckSignals()) {
        arrow_batch *rows;
        PyThreadState *state = PyEval_SaveThread();
        run_news news = run_await(worker, &rows);
        PyEval_RestoreThread(state);
        if (news == RUN_HAS_ENDED) outcome = outcome_of(worker);
        if (rows && append_batch(batches, rows) && wants_first_only) outcome = Py_NewRef(Py_None);
    }
    run_abandon(worker);
    return outcome;
}

/* ---- Streams ---- */

static atomic_bool is_exiting;
static atomic_ulong foreign_calls; /* for rows, from other threads than the main one */

static int raise_again(void *saved) {
    PyObject *exception = saved;
    PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_DECREF(exception);
    return -1;
}

/* Only the main thread gets signals. Any other may be one that the holder of the GIL waits for. A
 * consumer would not pass a handler's exception on, so that is raised again as soon as the consumer
 * returns. */
static int interruption(void) {
    if (syscall(SYS_gettid) != getpid()) {
        foreign_calls++;
        return is_exiting ? EINTR : 0;
    }
    if (!Py_IsInitialized()) return EINTR;
    PyGILState_STATE state = PyGILState_Ensure();
    int error = 0;
    if (PyErr_CheckSignals()) {
        PyObject *kind, *exception, *traceback;
        PyErr_Fetch(&kind, &exception, &traceback);
        PyErr_NormalizeException(&kind, &exception, &traceback);
        Py_XDECREF(kind);
        Py_XDECREF(traceback);
        error = Py_AddPendingCall(raise_again, exception) ? EINTR : ECANCELED;
    }
    PyGILState_Release(state);
    return error;
}

static PyObject *stop_streams(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    is_exiting = true;
    return PyLong_FromUnsignedLong(foreign_calls);
}

static int warn_in_main_thread(void *report) {
    PyObject *package = PyImport_ImportModule("tracegram._jobs");
    PyObject *result = package ? PyObject_CallMethod(package, "warn", "yi", report, 2) : NULL;
    free(report);
    Py_XDECREF(package);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static void warn(const char *report) {
    char *copy = strdup(report);
    if (copy && !Py_AddPendingCall(warn_in_main_thread, copy)) return;
    free(copy);
    fputs(report, stderr);
}

static PyObject *make_stream(PyObject *module, PyObject *arguments) {
    (void)module;
    static const stream_host host = {interruption, warn};
    PyObject *list;
    const char *request;
    Py_ssize_t size;
    int forgives;
    if (!PyArg_ParseTuple(arguments, "O!y#p", &PyList_Type, &list, &request, &size, &forgives) ||
        !PyList_GetItem(list, 0))
        return NULL;
    size_t count = (size_t)PyList_Size(list), taken = 0;
    arrow_batch **batches = calloc(count, sizeof(arrow_batch *));
    if (!batches) return PyErr_NoMemory();
    while (taken < count && (batches[taken] = PyCapsule_GetPointer(
                                 PyList_GetItem(list, (Py_ssize_t)taken), batch_name)))
        taken++;
    PyObject *capsule =
        taken < count ? NULL
                      : new_capsule(sizeof(struct ArrowArrayStream), stream_name, drop_stream);
    const stream_source source = {batches, count, {request, (size_t)size}, forgives};
    if (capsule)
        capsule = unless_out_of_memory(
            capsule, stream_open(PyCapsule_GetPointer(capsule, stream_name), &source, &host));
    free(batches);
    return capsule;
}

static PyObject *make_schema(PyObject *module, PyObject *argument) {
    (void)module;
    arrow_batch *rows = PyCapsule_GetPointer(argument, batch_name);
    PyObject *capsule =
        rows ? new_capsule(sizeof(struct ArrowSchema), schema_name, drop_schema) : NULL;
    return capsule
               ? unless_out_of_memory(
                     capsule, arrow_export_schema(rows, PyCapsule_GetPointer(capsule, schema_name)))
               : NULL;
}

/* A consumer may ask for other types, which are its own to cast to, but not for other columns. */
static PyObject *check_request(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *first, *request;
    if (!PyArg_ParseTuple(arguments, "OO", &first, &request)) return NULL;
    if (request == Py_None) Py_RETURN_NONE;
    const arrow_batch *rows = PyCapsule_GetPointer(first, batch_name);
    const struct ArrowSchema *wanted = rows ? PyCapsule_GetPointer(request, schema_name) : NULL;
    if (!wanted) return NULL;
    size_t width = arrow_batch_width(rows);
    bool fits =
        wanted->release && !strcmp(wanted->format, "+s") && wanted->n_children == (int64_t)width;
    for (size_t i = 0; fits && i < width; i++) {
        const char *name = wanted->children[i]->name;
        fits = !name || !strcmp(name, arrow_batch_column(rows, i));
    }
    if (fits) Py_RETURN_NONE;
    return PyErr_Format(
        PyExc_ValueError,
        "the requested schema must have the table's %zu columns, in their order; choose columns with fields=",
        width);
}

static PyObject *list_columns(PyObject *module, PyObject *argument) {
    (void)module;
    const arrow_batch *rows = PyCapsule_GetPointer(argument, batch_name);
    PyObject *names = rows ? PyList_New((Py_ssize_t)arrow_batch_width(rows)) : NULL;
    for (size_t i = 0; names && i < arrow_batch_width(rows); i++) {
        PyObject *name = PyUnicode_FromString(arrow_batch_column(rows, i));
        if (!name || PyList_SetItem(names, (Py_ssize_t)i, name)) Py_CLEAR(names);
    }
    return names;
}

PyMODINIT_FUNC PyInit__native(void) { /* NOLINT: the name is Python's */
    static PyMethodDef functions[] = {{"run", run_job, METH_VARARGS, NULL},
                                      {"stream", make_stream, METH_VARARGS, NULL},
                                      {"schema", make_schema, METH_O, NULL},
                                      {"check_request", check_request, METH_VARARGS, NULL},
                                      {"columns", list_columns, METH_O, NULL},
                                      {"stop_streams", stop_streams, METH_NOARGS, NULL},
                                      {NULL, NULL, 0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tracegram._native",
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", TG_VERSION)) Py_CLEAR(module);
    return module;
}
