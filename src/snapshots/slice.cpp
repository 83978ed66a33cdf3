#include "snapshots/slice.h"

#include "snapshots/changes.h"
#include "snapshots/stamp_sets.h"
#include "snapshots/timeline.h"

#include <charconv>

extern "C" {
#include <parser/scansup.h>
#include <utils/builtins.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/rls.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace feature_ext::snapshots {
namespace {

constexpr double unknown_share = 0.1;
constexpr std::string_view including = "including ";

bool falls_back_to_oldest = false;

struct Bound {
    enum class Kind { head, id, time, tail } kind;
    SnapshotId id = no_snapshot;
    bool is_included = false; // only a start can be
    TimestampTz time = 0;
};

using Kind = Bound::Kind;

std::optional<Bound> parse_bound(std::string_view text, bool is_start) {
    while (!text.empty() && scanner_isspace(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && scanner_isspace(text.back()))
        text.remove_suffix(1);
    for (const auto &[word, kind] : {std::pair{"head", Kind::head}, {"tail", Kind::tail}}) {
        if (text.size() == strlen(word) && pg_strncasecmp(text.data(), word, text.size()) == 0)
            return Bound{kind};
    }
    const bool is_included = is_start && text.starts_with(including);
    text.remove_prefix(is_included ? including.size() : 0);
    // A column with a NULL, such as parent_id, comes back from a data frame as floats.
    if (const size_t point = text.find_last_not_of('0');
        point != std::string_view::npos && text[point] == '.')
        text = text.substr(0, point);
    SnapshotId id = no_snapshot;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), id);
    return error == std::errc() && end == text.end() ? std::optional(Bound{Kind::id, id, is_included})
                                                     : std::nullopt;
}

// Whether a bound has a time of day, or is a date in one of PostgreSQL's styles.
bool looks_like_time(std::string_view text) {
    return text.find(':') != std::string_view::npos ||
           std::ranges::count_if(text, [](char c) { return c == '-' || c == '/' || c == '.'; }) == 2;
}

Bound read_bound(const char *text, bool is_start) {
    const std::optional<Bound> bound = parse_bound(text, is_start);
    if (!bound && looks_like_time(text))
        return {.kind = Kind::time,
                .time = DatumGetTimestampTz(DirectFunctionCall3(timestamptz_in, CStringGetDatum(text),
                                                                InvalidOid, Int32GetDatum(-1)))};
    if (!bound)
        ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION), errmsg("invalid snapshot \"%s\"", text),
                errhint("Give a snapshot_id from history_meta(), a timestamp, HEAD or TAIL."));
    return *bound;
}

// A position among a table's snapshots: all those with higher ids come after it.
struct Point {
    SnapshotId id = no_snapshot;
    Stamp highest_stamp = no_stamp;

    bool is_head() const { return id == no_snapshot; }
};

// Sealing keeps the times of a table's snapshots in the order of their ids.
SealedCommit current_at(Oid table, const SnapshotLog &timeline, TimestampTz time) {
    if (time > GetCurrentTimestamp())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("table \"%s\" has no snapshot for a time in the future", get_rel_name(table)));
    if (time < timeline.oldest().time)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("table \"%s\" has no snapshot that old", get_rel_name(table)),
                errdetail("The oldest that is kept is of %s.", timestamptz_to_str(timeline.oldest().time)));
    SealedCommit found = timeline.oldest();
    timeline.each_after(found.id(),
                        [&](const SealedCommit &sealed) { found = sealed.time <= time ? sealed : found; });

    const std::optional<SealedCommit> next = first_sealed(table, nullptr, found.id() + 1);
    const auto is_early = [time](const Commit &commit) { return commit.time <= time; };
    if (next ? is_early(*next)
             : std::ranges::any_of(unsealed_commits(table, nullptr), [&](const Commit &commit) {
                   return is_early(commit) && commit.stamp != transaction_stamp_if_any();
               }))
        fail_to_serialize(table, "A write before that time is newer than this statement or transaction.");
    return found;
}

Point locate(Oid table, const SnapshotLog &timeline, const Bound &bound, bool may_fall_back) {
    if (bound.kind == Kind::head)
        return {};
    const std::optional<SealedCommit> found = bound.kind == Kind::tail ? timeline.newest()
                                              : bound.kind == Kind::time
                                                  ? current_at(table, timeline, bound.time)
                                                  : timeline.find(bound.id);
    if (found)
        return {bound.is_included ? found->parent : found->id(), found->highest_stamp};
    const SealedCommit &oldest = timeline.oldest();
    if (may_fall_back && falls_back_to_oldest)
        return {oldest.parent, oldest.highest_stamp};
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("snapshot " INT64_FORMAT " of table \"%s\" has expired", bound.id, get_rel_name(table)),
            errdetail("The oldest snapshot still kept is " INT64_FORMAT ".", oldest.id()),
            may_fall_back
                ? errhint("Read from HEAD to get all rows, or set resolve_fallback_snapshot_on_failure to "
                          "start at the oldest snapshot.")
                : errhint("Read a later snapshot, and keep snapshots longer."));
}

// The stamps of expired snapshots are not known, so "every stamp up to a point" is encoded as "every stamp
// but the later ones".
ArrayType *make_slice(const SnapshotLog &timeline, const Point &start, const Point &end, SliceRows rows) {
    Vector<Stamp> within;
    Vector<Stamp> later = timeline.excluded_stamps();
    timeline.each_after(start.is_head() ? end.id : start.id, [&](const SealedCommit &sealed) {
        (sealed.id() <= end.id ? within : later).push_back(sealed.stamp);
    });
    if (rows == SliceRows::removed) {
        later.insert(later.end(), within.begin(), within.end());
        return encode_slice(StampSet::all_but(later, start.highest_stamp), StampSet::only(within));
    }
    return encode_slice(start.is_head() ? StampSet::all_but(later, end.highest_stamp)
                                        : StampSet::only(within),
                        StampSet::only(later));
}

ArrayType *resolve(Oid table, const Bound &after, const Bound &last, SliceRows rows) {
    const bool needs_newest = after.kind >= Kind::time || last.kind >= Kind::time;
    const Tracked tracked = open_for_reading(table);
    // This raises the error for row_security = off. Planning may not, because the plan cache has not seen the
    // policies and so keeps the plan when that setting changes.
    check_enable_rls(table, InvalidOid, false);
    const SnapshotLog timeline(tracked,
                               needs_newest ? SnapshotLog::Sealing::first : SnapshotLog::Sealing::never);
    const Point start = locate(table, timeline, after, rows == SliceRows::written);
    const Point end = locate(table, timeline, last, false);
    if (start.id > end.id)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the bounds of a snapshot read of table \"%s\" are reversed", get_rel_name(table)),
                errdetail("The start, snapshot " INT64_FORMAT ", is later than the end.", start.id),
                errhint("Give the older snapshot first."));
    timeline.check_rows_are_readable();
    return make_slice(timeline, start, end, rows);
}

} // namespace

void define_fallback_setting() {
    // The setting has no prefix, so that Adobe's scripts can set it as they are.
    DefineCustomBoolVariable("resolve_fallback_snapshot_on_failure",
                             "Starts a read at the oldest kept snapshot if its own start has expired.",
                             nullptr, &falls_back_to_oldest, false, PGC_USERSET, 0, nullptr, nullptr,
                             nullptr);
}

const char *start_after(Oid table, SnapshotId id) {
    const std::optional<SealedCommit> next = first_sealed(table, nullptr, id);
    if (next && next->id() == id)
        return psprintf(INT64_FORMAT, id);
    return next && next->parent == id ? psprintf("%s" INT64_FORMAT, including.data(), next->id()) : nullptr;
}

SnapshotId snapshot_at(Oid table, TimestampTz time) {
    return current_at(table, SnapshotLog(open_for_reading(table), SnapshotLog::Sealing::first), time).id();
}

bool is_tail(const char *bound) {
    return read_bound(bound, false).kind == Kind::tail;
}

double estimate_share(const Tracked &tracked, const char *after, const char *last, SliceRows rows) {
    const std::optional<Bound> start = parse_bound(after == nullptr ? "" : after, true);
    const std::optional<Bound> end = parse_bound(last == nullptr ? "" : last, false);
    if (rows == SliceRows::removed || !start)
        return unknown_share;
    if (start->kind == Kind::head && (!end || end->kind == Kind::tail))
        return 1;
    const std::optional<SealedCommit> newest = last_sealed(tracked.table, nullptr);
    if (!end || !newest)
        return unknown_share;

    int64 all_rows = newest->rows_so_far;
    for (const Commit &commit : unsealed_commits(tracked.table, nullptr))
        all_rows += commit.rows;
    const auto rows_up_to = [&](const Bound &bound) -> int64 {
        if (bound.kind != Kind::id)
            return bound.kind == Kind::head ? 0 : all_rows;
        return first_sealed(tracked.table, nullptr, bound.id).value_or(*newest).rows_so_far;
    };
    const auto wanted = static_cast<double>(rows_up_to(*end) - rows_up_to(*start));
    return std::clamp(wanted / static_cast<double>(std::max<int64>(all_rows, 1)), 0.0, 1.0);
}

} // namespace feature_ext::snapshots

SQL_FUNCTION(feature_ext_snapshot_slice) {
    using namespace feature_ext::snapshots;
    if (PG_ARGISNULL(0) || PG_ARGISNULL(3))
        PG_RETURN_NULL();
    if (PG_ARGISNULL(2))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("a snapshot read cannot end at NULL"),
                errhint("Give a snapshot_id from history_meta(), or TAIL for the newest."));
    // Generation 0 has a NULL parent, and reading from parent to child is the usual pattern.
    const Bound after = read_bound(PG_ARGISNULL(1) ? "HEAD" : TextDatumGetCString(PG_GETARG_DATUM(1)), true);
    const Bound last = read_bound(TextDatumGetCString(PG_GETARG_DATUM(2)), false);
    PG_RETURN_POINTER(
        resolve(PG_GETARG_OID(0), after, last, PG_GETARG_BOOL(3) ? SliceRows::removed : SliceRows::written));
}
