// The launcher's list of the databases that have work ahead, and of when each needs a visit.
#pragma once

#include "jobs/board.h"

namespace feature_ext::jobs {

class Agenda {
public:
    void add(VisitRequest request, TimestampTz now);
    // For when nothing is known: every database gets one visit, in between the requested ones.
    void survey_all_databases();
    void revisit_all(TimestampTz now);

    // The database that has waited longest, or InvalidOid.
    Oid next_due(TimestampTz now, bool seats_are_free);
    // DT_NOEND if there is none.
    TimestampTz next_visit() const;

    void begin_visit(Oid database);
    // A dispatcher that failed gives no report.
    void end_visit(Oid database, std::optional<VisitReport> report, TimestampTz now);

private:
    struct Entry {
        Oid database;
        TimestampTz due = DT_NOEND;
        TimestampTz lacks_seats_since = DT_NOEND;
        int failures = 0;
    };

    Entry *find(Oid database);
    void forget(Oid database);

    Vector<Entry> entries_;
    Vector<Oid> unsurveyed_;
    Oid being_surveyed_ = InvalidOid;
};

} // namespace feature_ext::jobs
