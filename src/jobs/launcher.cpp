// The launcher: the one process that is always there, connected to no database. It sleeps until a database
// needs a visit, and sends a dispatcher there, one at a time. It starts a process for each job that the
// dispatcher has given a slot, and has the database visited again when that ends.
#include "jobs/database_queue.h"
#include "jobs/settings.h"
#include "pg/worker.h"

extern "C" {
#include <postmaster/interrupt.h>
#include <storage/ipc.h>
#include <utils/guc.h>
#include <utils/timestamp.h>
}

namespace feature_ext::jobs {
namespace {

// Nothing tells us when somebody else's worker ends, or when the system's clock is set.
constexpr long worker_retry_milliseconds = 100;
constexpr long longest_sleep_milliseconds = 60'000;

class Launcher {
public:
    Launcher() : runners_(max_worker_processes) { databases_.survey_all_databases(); }

    [[noreturn]] void run() {
        for (;;) {
            now_ = GetCurrentTimestamp();
            lacks_worker_ = false;
            read_requests();
            collect_dispatcher();
            const int running = tend_runners();
            if (dispatcher_ == nullptr)
                start_dispatcher(std::max(0, max_running_jobs() - running));
            wait_for_latch(time_to_sleep());
        }
    }

    // Stops the dispatcher and the runners when the launcher exits, because the next launcher has no handles
    // for them.
    void stop_workers() const {
        if (dispatcher_ != nullptr)
            TerminateBackgroundWorker(dispatcher_);
        for (BackgroundWorkerHandle *runner : runners_)
            if (runner != nullptr)
                TerminateBackgroundWorker(runner);
    }

private:
    void read_requests() {
        if (ConfigReloadPending) {
            ConfigReloadPending = false;
            const int retention = job_retention_minutes;
            ProcessConfigFile(PGC_SIGHUP);
            databases_.retry_waiting_jobs();
            if (job_retention_minutes != retention)
                databases_.revisit_all(now_);
        }
        const VisitRequests visits = take_visit_requests();
        for (const VisitRequest &request : std::span(visits.requests).first(visits.count))
            databases_.add(request, now_);
        if (visits.some_were_lost)
            databases_.survey_all_databases();
    }

    void collect_dispatcher() {
        if (dispatcher_ == nullptr || !has_ended(dispatcher_))
            return;
        pfree(std::exchange(dispatcher_, nullptr));
        databases_.end_visit(visited_, take_visit_report(), now_);
    }

    void start_dispatcher(int free_slots) {
        visited_ = databases_.next_due(now_, free_slots > 0);
        if (!OidIsValid(visited_))
            return;
        dispatcher_ = start(
            Worker{"feature_ext_dispatch", "feature_ext dispatcher", visited_, InvalidOid}.with_argument(
                VisitOrder{free_slots, databases_.awaits_update(visited_)}));
        if (dispatcher_ != nullptr)
            databases_.begin_visit(visited_);
    }

    // Starts, stops and collects the runners. Returns the number of slots that are still taken.
    int tend_runners() {
        const Vector<WorkerSlot> slots = read_slots();
        int taken = 0;
        for (size_t number = 0; number < slots.size(); number++) {
            if (!slots[number].is_taken())
                continue;
            if (tend_runner(slots[number], runners_[number])) {
                taken++;
            } else {
                release_slot(number);
                databases_.retry_waiting_jobs();
                databases_.add({slots[number].database}, now_);
            }
        }
        return taken;
    }

    bool tend_runner(const WorkerSlot &slot, BackgroundWorkerHandle *&runner) {
        if (runner == nullptr) {
            if (!slot.must_stop)
                runner = start(
                    Worker{"feature_ext_run_job", "feature_ext job", slot.database, slot.role}.with_argument(
                        slot.job));
            return !slot.must_stop;
        }
        if (has_ended(runner)) {
            pfree(std::exchange(runner, nullptr));
            return false;
        }
        // The runner is terminated, because the job's own code could catch a cancel.
        if (slot.must_stop)
            TerminateBackgroundWorker(runner);
        return true;
    }

    BackgroundWorkerHandle *start(const Worker &worker) {
        BackgroundWorkerHandle *handle = try_start_worker(worker);
        lacks_worker_ |= handle == nullptr;
        return handle;
    }

    long time_to_sleep() const {
        if (lacks_worker_)
            return worker_retry_milliseconds;
        const TimestampTz latest = TimestampTzPlusMilliseconds(now_, longest_sleep_milliseconds);
        const TimestampTz wake = dispatcher_ != nullptr ? latest : std::min(latest, databases_.next_visit());
        return TimestampDifferenceMilliseconds(GetCurrentTimestamp(), wake);
    }

    DatabaseQueue databases_;
    Vector<BackgroundWorkerHandle *> runners_; // by slot
    BackgroundWorkerHandle *dispatcher_ = nullptr;
    Oid visited_ = InvalidOid;
    TimestampTz now_ = 0;
    bool lacks_worker_ = false;
};

void stop_workers(int /*code*/, Datum launcher) {
    reinterpret_cast<Launcher *>(DatumGetPointer(launcher))->stop_workers();
}

} // namespace
} // namespace feature_ext::jobs

WORKER_MAIN(feature_ext_launch) {
    using namespace feature_ext;
    connect_worker();
    MemoryContextSwitchTo(TopMemoryContext);
    jobs::become_launcher();
    auto *launcher = make<jobs::Launcher>();
    on_shmem_exit(jobs::stop_workers, PointerGetDatum(launcher));
    launcher->run();
}
