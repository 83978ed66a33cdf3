// The shared memory through which clients, the launcher, the dispatcher and running jobs talk. It holds only
// hints and what is running now: the tables are the record.
#pragma once

#include "pg/memory.h"

#include <optional>

extern "C" {
#include <datatype/timestamp.h>
#include <utils/uuid.h>
}

namespace feature_ext::jobs {

// The two steps by which the postmaster sets up shared memory.
void request_shared_state();
void attach_shared_state();
// Raises an error that says what to configure, unless there is a launcher.
void require_preloading();

// Makes this process the launcher, and clears the shared state. Its latch is then set at each change that it
// must act on.
void become_launcher();

struct VisitRequest {
    Oid database;
    // If valid, the visit is wanted only if this database has work ahead.
    Oid only_if_busy = InvalidOid;

    bool operator==(const VisitRequest &) const = default;
};

struct VisitRequests {
    std::array<VisitRequest, 256> requests;
    size_t count;
    bool some_were_lost;
};

// Asks for a dispatcher to look at a database. Raises no error, and does nothing without preloading.
void request_visit(VisitRequest request);
VisitRequests take_visit_requests();

// What the launcher tells a dispatcher.
struct VisitOrder {
    int free_slots;
    // Whether the last visit found the database awaiting ALTER EXTENSION UPDATE, and so has logged that.
    bool awaited_update;
};

struct VisitReport {
    TimestampTz next_visit = DT_NOEND;
    bool started_jobs = false;
    bool jobs_are_waiting = false;
    bool awaits_update = false;
};

void post_visit_report(VisitReport report);
std::optional<VisitReport> take_visit_report();

// A job has a slot from when the dispatcher has claimed it until its process has ended.
struct WorkerSlot {
    Oid database;
    Oid role;
    pg_uuid_t job;
    int process;
    bool must_stop;

    bool is_taken() const { return OidIsValid(database); }
};

// Returns a copy of all worker slots. A slot's number is its position.
Vector<WorkerSlot> read_slots();
Vector<WorkerSlot> read_taken_slots();
void assign_slot(const pg_uuid_t &job, Oid role);
void release_slot(size_t number);

// These three look for a job of the current database. If it has no slot, they do nothing or return 0.
void announce_pid(const pg_uuid_t &job);
void ask_to_stop(const pg_uuid_t &job);
int pid_of(const pg_uuid_t &job);

} // namespace feature_ext::jobs
