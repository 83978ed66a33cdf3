// The launcher's list of the databases that have work ahead, and of when each needs a visit.
#pragma once

#include "jobs/shared_state.h"

namespace feature_ext::jobs {

class DatabaseQueue {
public:
    void add(VisitRequest request, TimestampTz now);
    // Gives every database one visit, in between the requested ones. It is used at startup, and when requests
    // were lost.
    void survey_all_databases();
    void revisit_all(TimestampTz now);
    // Gives each database with waiting jobs one more visit, as soon as a worker slot is free.
    void retry_waiting_jobs();

    // The database that has waited longest, or InvalidOid.
    Oid next_due(TimestampTz now, bool slots_are_free);
    // The time of the next visit that is due, or DT_NOEND.
    TimestampTz next_visit() const;

    bool awaits_update(Oid database) { return find(database)->awaits_update; }

    void begin_visit(Oid database);
    // `report` is nullopt if the dispatcher failed. The visit is then retried after a growing delay.
    void end_visit(Oid database, std::optional<VisitReport> report, TimestampTz now);

private:
    struct Entry {
        Oid database;
        TimestampTz due = DT_NOEND;
        TimestampTz lacks_slots_since = DT_NOEND;
        // Whether a slot was released or a limit changed since the last visit began.
        bool is_worth_retrying = false;
        bool awaits_update = false;
        int failures = 0;
    };

    Entry *find(Oid database);
    void forget(Oid database);

    Vector<Entry> entries_;
    Vector<Oid> unsurveyed_;
    Oid being_surveyed_ = InvalidOid;
};

} // namespace feature_ext::jobs
