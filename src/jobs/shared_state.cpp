#include "jobs/shared_state.h"

#include "pg/preload.h"

extern "C" {
#include <storage/ipc.h>
#include <storage/latch.h>
#include <storage/lwlock.h>
#include <storage/shmem.h>
#include <utils/guc.h>
}

namespace feature_ext::jobs {
namespace {

constexpr const char *state_name = "feature_ext jobs";

// In shared memory, this is followed by max_worker_processes worker slots.
struct SharedState {
    Latch *launcher = nullptr;
    VisitRequests visits{};
    std::optional<VisitReport> report;
};

SharedState *state = nullptr;
LWLock *state_lock = nullptr;

// Skipping the destructor is harmless, because error recovery releases such locks.
class StateLock {
public:
    StateLock() { LWLockAcquire(state_lock, LW_EXCLUSIVE); }
    ~StateLock() { LWLockRelease(state_lock); }
    StateLock(const StateLock &) = delete;
    StateLock &operator=(const StateLock &) = delete;
};

std::span<WorkerSlot> slots() {
    return {reinterpret_cast<WorkerSlot *>(state + 1), static_cast<size_t>(max_worker_processes)};
}

size_t state_size() {
    return sizeof(SharedState) + max_worker_processes * sizeof(WorkerSlot);
}

void clear_state() {
    *state = {};
    std::ranges::fill(slots(), WorkerSlot{});
}

void wake_launcher() {
    if (state->launcher != nullptr)
        SetLatch(state->launcher);
}

WorkerSlot *slot_of(const pg_uuid_t &job) {
    for (WorkerSlot &slot : slots())
        if (slot.database == MyDatabaseId && memcmp(&slot.job, &job, sizeof(job)) == 0)
            return &slot;
    return nullptr;
}

} // namespace

void request_shared_state() {
    RequestAddinShmemSpace(state_size());
    RequestNamedLWLockTranche(state_name, 1);
}

void attach_shared_state() {
    bool existed = false;
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    state = static_cast<SharedState *>(ShmemInitStruct(state_name, state_size(), &existed));
    state_lock = &GetNamedLWLockTranche(state_name)->lock;
    if (!existed)
        clear_state();
    LWLockRelease(AddinShmemInitLock);
}

void require_preloading() {
    if (state == nullptr)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("jobs cannot run, because the server did not preload feature_ext"), errhint_preload());
}

void become_launcher() {
    const StateLock lock;
    clear_state();
    state->launcher = MyLatch;
}

void request_visit(VisitRequest request) {
    if (state == nullptr)
        return;
    const StateLock lock;
    auto &[requests, count, some_were_lost] = state->visits;
    if (std::count(requests.begin(), requests.begin() + count, request) > 0)
        return;
    if (count < requests.size())
        requests[count++] = request;
    else
        some_were_lost = true;
    wake_launcher();
}

VisitRequests take_visit_requests() {
    const StateLock lock;
    return std::exchange(state->visits, {});
}

void post_visit_report(VisitReport report) {
    const StateLock lock;
    state->report = report;
}

std::optional<VisitReport> take_visit_report() {
    const StateLock lock;
    return std::exchange(state->report, std::nullopt);
}

Vector<WorkerSlot> read_slots() {
    const StateLock lock;
    return {slots().begin(), slots().end()};
}

Vector<WorkerSlot> read_taken_slots() {
    Vector<WorkerSlot> taken = read_slots();
    std::erase_if(taken, [](const WorkerSlot &slot) { return !slot.is_taken(); });
    return taken;
}

void assign_slot(const pg_uuid_t &job, Oid role) {
    const StateLock lock;
    const auto slot = std::ranges::find_if_not(slots(), &WorkerSlot::is_taken);
    if (slot == slots().end())
        elog(ERROR, "no slot is free for a job");
    *slot = {.database = MyDatabaseId, .role = role, .job = job, .process = 0, .must_stop = false};
    wake_launcher();
}

void release_slot(size_t number) {
    const StateLock lock;
    slots()[number] = {};
}

void announce_pid(const pg_uuid_t &job) {
    const StateLock lock;
    if (WorkerSlot *slot = slot_of(job))
        slot->process = MyProcPid;
}

void ask_to_stop(const pg_uuid_t &job) {
    const StateLock lock;
    if (WorkerSlot *slot = slot_of(job))
        slot->must_stop = true;
    wake_launcher();
}

int pid_of(const pg_uuid_t &job) {
    const StateLock lock;
    const WorkerSlot *slot = slot_of(job);
    return slot == nullptr ? 0 : slot->process;
}

} // namespace feature_ext::jobs
