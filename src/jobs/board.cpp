#include "jobs/board.h"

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

constexpr const char *board_name = "feature_ext jobs";

// Followed by max_worker_processes seats.
struct Board {
    Latch *launcher = nullptr;
    VisitRequests visits{};
    std::optional<VisitReport> report;
};

Board *board = nullptr;
LWLock *board_lock = nullptr;
shmem_request_hook_type next_request_hook = nullptr;
shmem_startup_hook_type next_startup_hook = nullptr;

// Skipping the destructor is harmless, because error recovery releases such locks.
class BoardLock {
public:
    BoardLock() { LWLockAcquire(board_lock, LW_EXCLUSIVE); }
    ~BoardLock() { LWLockRelease(board_lock); }
    BoardLock(const BoardLock &) = delete;
    BoardLock &operator=(const BoardLock &) = delete;
};

std::span<Seat> seats() {
    return {reinterpret_cast<Seat *>(board + 1), static_cast<size_t>(max_worker_processes)};
}

size_t board_size() {
    return sizeof(Board) + max_worker_processes * sizeof(Seat);
}

void clear_board() {
    *board = {};
    std::ranges::fill(seats(), Seat{});
}

void request_memory() {
    if (next_request_hook != nullptr)
        next_request_hook();
    RequestAddinShmemSpace(board_size());
    RequestNamedLWLockTranche(board_name, 1);
}

void attach_memory() {
    if (next_startup_hook != nullptr)
        next_startup_hook();
    bool existed = false;
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    board = static_cast<Board *>(ShmemInitStruct(board_name, board_size(), &existed));
    board_lock = &GetNamedLWLockTranche(board_name)->lock;
    if (!existed)
        clear_board();
    LWLockRelease(AddinShmemInitLock);
}

void wake_launcher() {
    if (board->launcher != nullptr)
        SetLatch(board->launcher);
}

Seat *seat_of(const pg_uuid_t &job) {
    for (Seat &seat : seats())
        if (seat.database == MyDatabaseId && memcmp(&seat.job, &job, sizeof(job)) == 0)
            return &seat;
    return nullptr;
}

} // namespace

void reserve_board() {
    next_request_hook = std::exchange(shmem_request_hook, request_memory);
    next_startup_hook = std::exchange(shmem_startup_hook, attach_memory);
}

void require_preloading() {
    if (board == nullptr)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("jobs cannot run, because the server did not preload feature_ext"), errhint_preload());
}

void become_launcher() {
    const BoardLock lock;
    clear_board();
    board->launcher = MyLatch;
}

void request_visit(VisitRequest request) {
    if (board == nullptr)
        return;
    const BoardLock lock;
    auto &[requests, count, some_were_lost] = board->visits;
    if (std::count(requests.begin(), requests.begin() + count, request) > 0)
        return;
    if (count < requests.size())
        requests[count++] = request;
    else
        some_were_lost = true;
    wake_launcher();
}

VisitRequests take_visit_requests() {
    const BoardLock lock;
    return std::exchange(board->visits, {});
}

void post_visit_report(VisitReport report) {
    const BoardLock lock;
    board->report = report;
}

std::optional<VisitReport> take_visit_report() {
    const BoardLock lock;
    return std::exchange(board->report, std::nullopt);
}

Vector<Seat> read_seats() {
    const BoardLock lock;
    return {seats().begin(), seats().end()};
}

void seat_job(const pg_uuid_t &job, Oid role) {
    const BoardLock lock;
    const auto seat = std::ranges::find_if_not(seats(), &Seat::is_taken);
    if (seat == seats().end())
        elog(ERROR, "no seat is free for a job");
    *seat = {.database = MyDatabaseId, .role = role, .job = job, .process = 0, .must_stop = false};
    wake_launcher();
}

void vacate_seat(size_t number) {
    const BoardLock lock;
    seats()[number] = {};
}

void announce_process(const pg_uuid_t &job) {
    const BoardLock lock;
    if (Seat *seat = seat_of(job))
        seat->process = MyProcPid;
}

void ask_to_stop(const pg_uuid_t &job) {
    const BoardLock lock;
    if (Seat *seat = seat_of(job))
        seat->must_stop = true;
    wake_launcher();
}

int process_of(const pg_uuid_t &job) {
    const BoardLock lock;
    const Seat *seat = seat_of(job);
    return seat == nullptr ? 0 : seat->process;
}

} // namespace feature_ext::jobs
