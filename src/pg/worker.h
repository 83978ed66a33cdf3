// Background workers: starting one, waiting for it, and what it does once it runs.
#pragma once

#include "pg/postgres.h"

#include <type_traits>

extern "C" {
#include <postmaster/bgworker.h>
}

// Declares and begins a function at which a worker can start. Use it outside any namespace.
#define WORKER_MAIN(name)                                                                                    \
    extern "C" PGDLLEXPORT void name(Datum);                                                                 \
    extern "C" void name(Datum)

namespace feature_ext {

struct Worker {
    const char *main; // the name given to WORKER_MAIN
    const char *type; // backend_type in pg_stat_activity
    Oid database;     // InvalidOid: the shared catalogs only
    Oid role;         // must be able to log in; InvalidOid: the bootstrap superuser
    std::array<char, 64> argument{};

    template <typename T>
    Worker &with_argument(const T &value) {
        static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(argument));
        memcpy(argument.data(), &value, sizeof(T));
        return *this;
    }
};

// Registers a worker while the library is being preloaded. The worker starts once the server takes writes,
// and again after it fails.
void register_permanent_worker(const Worker &worker, int restart_seconds = 1);

// Starts a worker, or returns null if all of max_worker_processes are in use. The handle is in the current
// memory context. The caller's latch is set when the worker starts and when it ends. The worker is never
// restarted.
BackgroundWorkerHandle *try_start_worker(const Worker &worker);

// Raises the error that max_worker_processes is too low for a worker of this type.
[[noreturn]] void fail_for_lack_of_workers(const char *type);

bool has_ended(BackgroundWorkerHandle *handle);

// Waits until the worker ends or the time is up, and says whether it has ended. An interrupt cancels the
// wait, not the worker. The deadlock detector does not see this wait.
bool wait_for_worker(BackgroundWorkerHandle *handle, long milliseconds);

// Sleeps until the time is up or the latch is set, and then takes interrupts.
void wait_for_latch(long milliseconds);

// Makes SIGTERM and SIGHUP act as they do in a client's backend.
void handle_worker_signals();

// A worker's first step: handles signals, and connects to its database as its role.
void connect_worker();
// As connect_worker, for a worker that learns its database only once it runs.
void connect_worker_to(Oid database, Oid role);
// As connect_worker, for a worker that other backends wait for. The deadlock detector does not see their
// wait, so the worker has a short lock_timeout, and waits for no standby.
void connect_brief_worker();

const char *worker_argument_bytes();

template <typename T>
T worker_argument() {
    T value;
    memcpy(&value, worker_argument_bytes(), sizeof(T));
    return value;
}

// A READ COMMITTED, read-write transaction whatever the defaults are, with an active snapshot.
void begin_worker_transaction();
void commit_worker_transaction();

// Runs the function in such a transaction. What it allocates in the current context is gone afterwards. An
// error that nobody catches is logged and ends the worker.
template <typename Function>
void run_in_transaction(const Function &function) {
    begin_worker_transaction();
    function();
    commit_worker_transaction();
}

} // namespace feature_ext
