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

// Call this while the library is being preloaded.
void reserve_board();
// Raises an error that says what to configure, unless there is a launcher.
void require_preloading();

// The launcher's latch is set at each change that it must act on. A new launcher starts from an empty board.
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

struct VisitReport {
    TimestampTz next_visit = DT_NOEND;
    bool started_jobs = false;
    bool jobs_lack_seats = false;
};

void post_visit_report(VisitReport report);
std::optional<VisitReport> take_visit_report();

// A job has a seat from when the dispatcher has claimed it until its process has ended.
struct Seat {
    Oid database;
    Oid role;
    pg_uuid_t job;
    int process;
    bool must_stop;

    bool is_taken() const { return OidIsValid(database); }
};

// A copy. A seat's number is its position.
Vector<Seat> read_seats();
void seat_job(const pg_uuid_t &job, Oid role);
void vacate_seat(size_t number);

// These three look for a job of the current database, and do nothing or give 0 if it has no seat.
void announce_process(const pg_uuid_t &job);
void ask_to_stop(const pg_uuid_t &job);
int process_of(const pg_uuid_t &job);

} // namespace feature_ext::jobs
