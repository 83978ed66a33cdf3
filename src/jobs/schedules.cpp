#include "jobs/schedules.h"

#include "jobs/queue.h"
#include "jobs/zoned_timetable.h"
#include "pg/sql_values.h"

extern "C" {
#include <common/hashfn.h>
#include <storage/lmgr.h>
#include <utils/syscache.h>
#include <utils/timestamp.h>
}

namespace feature_ext::jobs {
namespace {

constexpr int max_schedules_per_role = 10'000;
constexpr int max_lost_runs = 3;
// Further runs that are due are queued by the next visit, which follows at once.
constexpr int max_runs_per_visit = 500;

struct StoredSchedule {
    const char *timetable;
    const char *time_zone;
    bool enabled;
    std::optional<TimestampTz> next_run;
    const char *table;
};

void check_room_for_schedule() {
    const auto owned =
        run_as_extension_owner("SELECT count(*) FROM feature_ext.stored_schedules WHERE owner = $1 "
                               "OR relation IN (SELECT oid FROM pg_class WHERE relowner = $1)",
                               {GetUserId()});
    if (DatumGetInt64(owned[0].datum(0)) >= max_schedules_per_role)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("role \"%s\" has too many schedules", GetUserNameFromId(GetUserId(), false)),
                errdetail("The limit is %d.", max_schedules_per_role), errhint("Drop some."));
}

// Locks the schedule's row with an update rather than FOR UPDATE. The dispatcher skips a locked row, and only
// a write fires the trigger that asks for another visit.
StoredSchedule lock_schedule(const pg_uuid_t &schedule) {
    const auto rows = run_as_extension_owner(R"(
        UPDATE feature_ext.stored_schedules SET enabled = enabled
        WHERE id = $1 AND pg_has_role($2, feature_ext.schedule_owner(owner, relation), 'USAGE')
        RETURNING schedule, time_zone, enabled, next_run_at, relation::text)",
                                             {schedule, GetUserId()});
    if (rows.empty())
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("schedule %s does not exist", id_text(schedule)),
                errhint("The view feature_ext.schedules lists the schedules of your roles."));
    const SqlRow &row = rows[0];
    return {row.string(0), row.string(1), DatumGetBool(row.datum(2)),
            row.is_null(3) ? std::nullopt : std::optional(DatumGetTimestampTz(row.datum(3))), row.string(4)};
}

void set_next_run(const pg_uuid_t &schedule, std::optional<TimestampTz> time) {
    run_as_extension_owner(
        "UPDATE feature_ext.stored_schedules SET enabled = true, next_run_at = $2 WHERE id = $1",
        {schedule, instant(time)});
}

void set_disabled(const pg_uuid_t &schedule) {
    run_as_extension_owner(
        "UPDATE feature_ext.stored_schedules SET enabled = false, next_run_at = NULL WHERE id = $1",
        {schedule});
}

void give_up_on(const pg_uuid_t &schedule, const char *reason) {
    ereport(WARNING, errmsg("feature_ext has disabled schedule %s, because %s", id_text(schedule), reason));
    set_disabled(schedule);
}

void queue_run(const pg_uuid_t &schedule) {
    run_as_extension_owner(R"(
        INSERT INTO feature_ext.stored_jobs
            (owner, kind, target, parameters, search_path, dialect, time_zone, schedule_id, scheduled_for)
        SELECT feature_ext.schedule_owner(owner, relation), kind, target, parameters, search_path, dialect,
               time_zone, id, next_run_at
        FROM feature_ext.stored_schedules WHERE id = $1)",
                           {schedule});
}

} // namespace

pg_uuid_t create_schedule(const Task &task, const char *timetable, const char *time_zone, Oid table) {
    const ZonedTimetable slots = ZonedTimetable::read(timetable, time_zone);
    check_task(task);
    check_room_for_schedule();
    const SavedSettings settings = SavedSettings::current();
    return run_as_extension_owner(R"(
        INSERT INTO feature_ext.stored_schedules
            (owner, kind, target, parameters, search_path, dialect, time_zone, schedule, next_run_at, relation)
        VALUES (nullif($1, 0), $2, $3, $4, $5, $6, $7, $8, $9, nullif($10, 0))
        RETURNING id)",
                                  {OidIsValid(table) ? InvalidOid : GetUserId(), task.kind, task.target,
                                   task.parameters, settings.search_path, settings.dialect, slots.zone_name(),
                                   timetable, instant(slots.first_slot(GetCurrentTimestamp())), table})[0]
        .uuid(0);
}

pg_uuid_t create_or_replace_schedule(const Task &task, const char *timetable, const char *time_zone) {
    const char *zone = ZonedTimetable::read(timetable, time_zone).zone_name();
    const char *search_path = SavedSettings::current().search_path;
    // This lock keeps two sessions from both finding no schedule and creating one. No unique index does that.
    LockDatabaseObject(InvalidOid,
                       hash_bytes(reinterpret_cast<const unsigned char *>(task.target),
                                  static_cast<int>(strlen(task.target))) ^
                           GetUserId(),
                       0, ExclusiveLock);
    const auto old = run_as_extension_owner(
        R"(
        SELECT id, (schedule, time_zone) = ($5, $6), search_path = $7
        FROM feature_ext.stored_schedules WHERE (owner::oid, kind, target, parameters) = ($1, $2, $3, $4)
        ORDER BY 2 DESC, 3 DESC)",
        {GetUserId(), task.kind, task.target, task.parameters, timetable, zone, search_path});
    if (old.empty())
        return create_schedule(task, timetable, time_zone);
    const pg_uuid_t &schedule = old[0].uuid(0);
    if (!DatumGetBool(old[0].datum(1))) {
        if (old.size() > 1)
            ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_PARAMETER),
                    errmsg("more than one schedule runs this template with these parameters"),
                    errhint("Drop the one that is to be replaced, and leave out or_replace."));
        retime_schedule(schedule, timetable, time_zone);
    }
    if (!DatumGetBool(old[0].datum(2)))
        run_as_extension_owner("UPDATE feature_ext.stored_schedules SET search_path = $2 WHERE id = $1",
                               {schedule, search_path});
    return schedule;
}

bool schedule_exists(const pg_uuid_t &schedule) {
    return !run_as_extension_owner(
                "SELECT FROM feature_ext.stored_schedules "
                "WHERE id = $1 AND pg_has_role($2, feature_ext.schedule_owner(owner, relation), 'USAGE')",
                {schedule, GetUserId()})
                .empty();
}

void enable_schedule(const pg_uuid_t &schedule) {
    const StoredSchedule stored = lock_schedule(schedule);
    if (!stored.enabled)
        set_next_run(schedule, ZonedTimetable::read_stored(stored.timetable, stored.time_zone)
                                   .first_slot(GetCurrentTimestamp()));
}

void disable_schedule(const pg_uuid_t &schedule) {
    lock_schedule(schedule);
    set_disabled(schedule);
}

void trigger_schedule(const pg_uuid_t &schedule) {
    if (!lock_schedule(schedule).enabled)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("schedule %s is disabled", id_text(schedule)),
                errhint("Call feature_ext.enable_schedule first."));
    set_next_run(schedule, GetCurrentTimestamp());
}

void drop_schedule(const pg_uuid_t &schedule) {
    if (const char *table = lock_schedule(schedule).table)
        ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                errmsg("cannot drop the schedule of %s", table),
                errhint("Disable it, or change it with feature_ext.alter_derived_dataset."));
    run_as_extension_owner("DELETE FROM feature_ext.stored_schedules WHERE id = $1", {schedule});
}

void retime_schedule(const pg_uuid_t &schedule, const char *timetable, const char *time_zone) {
    const StoredSchedule stored = lock_schedule(schedule);
    timetable = timetable != nullptr ? timetable : stored.timetable;
    const ZonedTimetable slots = time_zone != nullptr
                                     ? ZonedTimetable::read(timetable, time_zone)
                                     : ZonedTimetable::read_stored(timetable, stored.time_zone);
    run_as_extension_owner(
        "UPDATE feature_ext.stored_schedules SET schedule = $2, time_zone = $3 WHERE id = $1",
        {schedule, timetable, slots.zone_name()});
    if (stored.enabled)
        set_next_run(schedule, slots.first_slot(GetCurrentTimestamp()));
}

bool take_due_slot(const pg_uuid_t &schedule, TimestampTz time) {
    const StoredSchedule stored = lock_schedule(schedule);
    if (!stored.next_run || *stored.next_run > time)
        return false;
    set_next_run(schedule, ZonedTimetable::read_stored(stored.timetable, stored.time_zone).next_slot(time));
    return true;
}

TimestampTz queue_due_runs(const SqlValue &jobs_in_slots, TimestampTz now) {
    const auto due = run_as_extension_owner(R"(
        SELECT id, feature_ext.schedule_owner(owner, relation), schedule, time_zone
        FROM feature_ext.stored_schedules
        WHERE next_run_at <= $1
          AND id NOT IN (SELECT schedule_id FROM feature_ext.stored_jobs
                         WHERE (finished_at IS NULL OR id = ANY ($2)) AND schedule_id IS NOT NULL)
        ORDER BY next_run_at LIMIT $3 FOR UPDATE SKIP LOCKED)",
                                            {instant(now), jobs_in_slots, max_runs_per_visit});
    for (const SqlRow &row : due) {
        const pg_uuid_t &schedule = row.uuid(0);
        // One bad schedule must not stop the others. A zone can vanish with an update of the system.
        const std::optional<ZonedTimetable> slots =
            ZonedTimetable::try_read_stored(row.string(2), row.string(3));
        if (!slots) {
            give_up_on(schedule, "its text or time zone is no longer valid");
        } else if (row.is_null(1) || !SearchSysCacheExists1(AUTHOID, row.datum(1))) {
            give_up_on(schedule, "its owner has been dropped");
        } else {
            queue_run(schedule);
            set_next_run(schedule, slots->next_slot(now));
        }
    }
    if (std::ssize(due) == max_runs_per_visit)
        return now;

    // A schedule that is still due is waiting for its last run, and the end of that run brings a visit.
    const SqlRow next = run_as_extension_owner("SELECT coalesce(min(next_run_at), 'infinity') FROM "
                                               "feature_ext.stored_schedules WHERE next_run_at > $1",
                                               {instant(now)})[0];
    return DatumGetTimestampTz(next.datum(0));
}

void disable_if_runs_keep_dying(const pg_uuid_t &schedule) {
    const auto dying = run_as_extension_owner(R"(
        SELECT FROM feature_ext.stored_schedules
        WHERE id = $1 AND enabled
          AND $2 = (SELECT count(*)
                    FROM (SELECT errors FROM feature_ext.stored_jobs
                          WHERE schedule_id = $1 ORDER BY created_at DESC LIMIT $2) AS latest
                    WHERE errors @> '[{"code": "57P02"}]')
        FOR UPDATE SKIP LOCKED)",
                                              {schedule, max_lost_runs});
    if (!dying.empty())
        give_up_on(schedule, psprintf("the processes of its last %d runs ended early", max_lost_runs));
}

} // namespace feature_ext::jobs
