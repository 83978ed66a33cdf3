#include "jobs/database_queue.h"

#include "pg/worker.h"

extern "C" {
#include <access/heapam.h>
#include <access/table.h>
#include <access/tableam.h>
#include <catalog/pg_database.h>
#include <utils/timestamp.h>
}

namespace feature_ext::jobs {
namespace {

constexpr int first_retry_milliseconds = 250;
constexpr int most_doublings = 8;

// Scans all of pg_database, because a process that is connected to no database cannot use its indexes.
template <typename Function>
void for_each_database(const Function &function) {
    const MemoryScope scope(CurrentMemoryContext);
    run_in_transaction([&] {
        Relation catalog = table_open(DatabaseRelationId, AccessShareLock);
        TableScanDesc scan = table_beginscan_catalog(catalog, 0, nullptr);
        while (HeapTuple tuple = heap_getnext(scan, ForwardScanDirection)) {
            auto *database = reinterpret_cast<Form_pg_database>(GETSTRUCT(tuple));
            if (database->oid != Template0DbOid && !database_is_invalid_form(database))
                function(*database);
        }
        table_endscan(scan);
        table_close(catalog, AccessShareLock);
    });
}

// Returns nullopt if the database has been dropped.
std::optional<bool> allows_connections(Oid wanted) {
    std::optional<bool> allows;
    for_each_database([&](const FormData_pg_database &database) {
        if (database.oid == wanted)
            allows = database.datallowconn;
    });
    return allows;
}

} // namespace

void DatabaseQueue::add(VisitRequest request, TimestampTz now) {
    const Oid condition = request.only_if_busy;
    if (OidIsValid(condition) && find(condition) == nullptr &&
        std::ranges::count(unsurveyed_, condition) == 0)
        return;
    Entry *entry = find(request.database);
    if (entry == nullptr)
        entry = &entries_.emplace_back(Entry{.database = request.database});
    entry->due = std::min(entry->due, now);
}

void DatabaseQueue::survey_all_databases() {
    unsurveyed_.clear();
    for_each_database([&](const FormData_pg_database &database) { unsurveyed_.push_back(database.oid); });
}

void DatabaseQueue::revisit_all(TimestampTz now) {
    for (Entry &entry : entries_)
        entry.due = std::min(entry.due, now);
}

void DatabaseQueue::retry_waiting_jobs() {
    for (Entry &entry : entries_)
        entry.is_worth_retrying = true;
}

Oid DatabaseQueue::next_due(TimestampTz now, bool slots_are_free) {
    const auto waits_since = [&](const Entry &entry) {
        return slots_are_free && entry.is_worth_retrying ? std::min(entry.due, entry.lacks_slots_since)
                                                         : entry.due;
    };
    for (;;) {
        if (!OidIsValid(being_surveyed_) && !unsurveyed_.empty()) {
            being_surveyed_ = unsurveyed_.back();
            unsurveyed_.pop_back();
            add({being_surveyed_}, now);
        }
        const auto first = std::ranges::min_element(entries_, {}, waits_since);
        if (first == entries_.end() || waits_since(*first) > now)
            return InvalidOid;

        const Oid database = first->database;
        const std::optional<bool> is_open = allows_connections(database);
        if (is_open == true)
            return database;
        // A closed database stays on the list, so that opening or copying it brings a visit.
        begin_visit(database);
        first->lacks_slots_since = DT_NOEND;
        if (!is_open)
            forget(database);
    }
}

TimestampTz DatabaseQueue::next_visit() const {
    return entries_.empty() ? DT_NOEND : std::ranges::min(entries_, {}, &Entry::due).due;
}

void DatabaseQueue::begin_visit(Oid database) {
    Entry &entry = *find(database);
    entry.due = DT_NOEND;
    entry.is_worth_retrying = false;
    if (database == being_surveyed_)
        being_surveyed_ = InvalidOid;
}

void DatabaseQueue::end_visit(Oid database, std::optional<VisitReport> report, TimestampTz now) {
    Entry &entry = *find(database);
    if (report) {
        entry.failures = 0;
        entry.awaits_update = report->awaits_update;
    } else {
        const int64 delay = first_retry_milliseconds << std::min(entry.failures++, most_doublings);
        report = VisitReport{.next_visit = TimestampTzPlusMilliseconds(now, delay)};
    }

    entry.due = std::min(entry.due, report->next_visit);
    // A database that has just been given slots goes to the back of the line for more.
    if (!report->jobs_are_waiting)
        entry.lacks_slots_since = DT_NOEND;
    else if (report->started_jobs || entry.lacks_slots_since == DT_NOEND)
        entry.lacks_slots_since = now;

    if (entry.due == DT_NOEND && entry.lacks_slots_since == DT_NOEND && !entry.awaits_update)
        forget(database);
}

DatabaseQueue::Entry *DatabaseQueue::find(Oid database) {
    const auto entry = std::ranges::find(entries_, database, &Entry::database);
    return entry == entries_.end() ? nullptr : &*entry;
}

void DatabaseQueue::forget(Oid database) {
    std::erase_if(entries_, [&](const Entry &entry) { return entry.database == database; });
}

} // namespace feature_ext::jobs
