#include "snapshots/reserve_sealer.h"

#include "pg/preload.h"
#include "pg/worker.h"

#include <atomic>
#include <utility>

extern "C" {
#include <postmaster/interrupt.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <storage/lwlock.h>
#include <storage/shmem.h>
#include <utils/guc.h>
}

namespace feature_ext::snapshots {
namespace {

constexpr const char *worker_type = "feature_ext reserve sealer";
constexpr long idle_milliseconds = 3'600'000;

// The reserve publishes its latch while it is idle. The backend that swaps the latch for null may hand in a
// request.
struct SharedState {
    std::atomic<Latch *> idle_worker = nullptr;
    std::atomic<dsm_handle> request = DSM_HANDLE_INVALID;
};

SharedState *shared = nullptr;

} // namespace

void request_sealer_state() {
    RequestAddinShmemSpace(sizeof(SharedState));
}

void attach_sealer_state() {
    bool existed = false;
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    void *memory = ShmemInitStruct(worker_type, sizeof(SharedState), &existed);
    shared = existed ? static_cast<SharedState *>(memory) : new (memory) SharedState;
    LWLockRelease(AddinShmemInitLock);
}

void register_reserve_sealer() {
    if (!may_start_workers())
        return;
    register_permanent_worker({"feature_ext_reserve_sealer_main", worker_type, InvalidOid, InvalidOid}, 0);
}

bool call_reserve_sealer(dsm_handle request) {
    Latch *worker = shared == nullptr ? nullptr : shared->idle_worker.exchange(nullptr);
    if (worker == nullptr)
        return false;
    shared->request = request;
    SetLatch(worker);
    return true;
}

dsm_handle wait_for_call() {
    handle_worker_signals();
    before_shmem_exit([](int, Datum) { shared->idle_worker = nullptr; }, 0);
    shared->request = DSM_HANDLE_INVALID;
    shared->idle_worker = MyLatch;
    while (shared->request == DSM_HANDLE_INVALID)
        wait_for_latch(idle_milliseconds);
    if (std::exchange(ConfigReloadPending, false))
        ProcessConfigFile(PGC_SIGHUP);
    return shared->request;
}

} // namespace feature_ext::snapshots
