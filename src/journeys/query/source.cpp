#include "journeys/query/source.h"

#include "journeys/errors.h"
#include "journeys/local_time.h"
#include "journeys/query/field_path.h"
#include "pg/nodes.h"
#include "pg/tables.h"

extern "C" {
#include <catalog/pg_class.h>
#include <catalog/pg_collation.h>
#include <datatype/timestamp.h>
#include <nodes/makefuncs.h>
#include <parser/parse_coerce.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/ruleutils.h>
#include <utils/typcache.h>
}

namespace feature_ext::journeys {
namespace {

constexpr const char *no_events =
    R"(SELECT NULL::text AS %s, NULL::timestamptz AS %s, NULL::text AS dataset_id WHERE false%s)";

size_t add_once(Vector<const char *> &names, const char *name) {
    const size_t position = std::ranges::find(names, std::string_view(name)) - names.begin();
    if (position == names.size())
        names.push_back(name);
    return position;
}

bool is_integer(Oid type) {
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

bool is_text(Oid type) {
    return type == TEXTOID || type == VARCHAROID;
}

Oid collation_of(const SourceTable &table, AttrNumber column) {
    Oid type = InvalidOid;
    int32 modifier = 0;
    Oid collation = InvalidOid;
    get_atttypetypmodcoll(table.relation, column, &type, &modifier, &collation);
    return collation;
}

// A column cast to the type. It gets the database's default collation, so that datasets agree, and values are
// equal only if their bytes are.
const char *converted(const SourceTable &table, AttrNumber column, Oid type) {
    const char *value = cast_sql(table.column_sql("d", column), type);
    const Oid collation = collation_of(table, column);
    return OidIsValid(collation) && collation != DEFAULT_COLLATION_OID && type_is_collatable(type)
               ? psprintf(R"(%s COLLATE "default")", value)
               : value;
}

const char *as_text(TypedSql value) {
    return value.type == JSONBOID ? psprintf("(%s #>> '{}')", value.sql) : cast_sql(value.sql, TEXTOID);
}

TypedSql value_at(const EventDataset &dataset, const EventDataset::Key &key) {
    const TypedSql column{dataset.column_sql("d", key.column), dataset.type_of(key.column)};
    return key.members.empty() ? column
                               : member_of({cast_sql(column.sql, column.type), column.type}, key.members);
}

// The key's type, or InvalidOid if the key is not a whole column.
Oid column_type(const EventDataset &dataset, const EventDataset::Key &key) {
    return key.members.empty() ? dataset.type_of(key.column) : InvalidOid;
}

const char *text_at(const EventDataset &dataset, const EventDataset::Key &key) {
    return key.members.empty() ? converted(dataset, key.column, TEXTOID)
                               : psprintf(R"(%s COLLATE "default")", as_text(value_at(dataset, key)));
}

const char *person_in(const EventDataset &dataset, bool is_text) {
    const TypedSql person = value_at(dataset, dataset.person);
    return is_text ? text_at(dataset, dataset.person) : cast_sql(person.sql, person.type);
}

const char *instant_in(const EventDataset &dataset) {
    auto [time, type] = value_at(dataset, dataset.time);
    if (type == JSONBOID && !dataset.time.members.empty()) {
        time = as_text({time, type});
        if (dataset.time_unit == nullptr)
            return psprintf("feature_ext.instant_from_text(%s)", time);
        type = INT8OID;
    }
    const char *name = dataset.time.members.empty()
                           ? get_attname(dataset.relation, dataset.time.column, false)
                           : dataset.time.members.back();
    if (!is_integer(type) && type != TIMESTAMPOID && type != TIMESTAMPTZOID && type != DATEOID)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("time \"%s\" of dataset \"%s\" must be a timestamp, a date or an integer, not %s",
                       name, dataset.name, format_type_be(type)),
                errhint("Add a view that converts it."));
    if (is_integer(type) != (dataset.time_unit != nullptr))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("time \"%s\" of dataset \"%s\" is of type %s, so it %s ts_unit", name, dataset.name,
                       format_type_be(type), is_integer(type) ? "needs a" : "takes no"),
                errhint("An integer counts \"seconds\", \"milliseconds\" or \"microseconds\" since 1970."));
    if (type == TIMESTAMPTZOID)
        return cast_sql(time, type);
    if (!is_integer(type))
        return psprintf("feature_ext.instant(%s)", cast_sql(time, TIMESTAMPOID));
    constexpr std::array sizes{1'000'000, 1'000, 1};
    return psprintf(
        "feature_ext.instant(%s, %d)", cast_sql(time, INT8OID),
        sizes[choose_unit("ts_unit", dataset.time_unit, {"second", "millisecond", "microsecond"})]);
}

// The condition that joins a lookup. Where possible it compares the key as the key's index does.
const char *join_condition(const LookupDataset &lookup, const char *alias, TypedSql matching) {
    const AttrNumber column = lookup.column_named(lookup.key)->number;
    const char *key = lookup.column_sql(alias, column);
    const Oid type = lookup.type_of(column);
    const auto is_exact = [](Oid number) { return is_integer(number) || number == NUMERICOID; };
    if (is_exact(type) && is_exact(matching.type))
        return psprintf("%s = %s", key, matching.sql);
    if (is_text(type))
        matching = {as_text(matching), TEXTOID};
    const Oid equals = lookup_type_cache(matching.type, TYPECACHE_EQ_OPR)->eq_opr;
    if ((!is_text(type) && type != matching.type) || !OidIsValid(equals))
        return psprintf(R"(%s COLLATE "C" = %s)", cast_sql(key, TEXTOID), as_text(matching));
    if (const Oid collation = collation_of(lookup, column); OidIsValid(collation))
        matching.sql = psprintf("(%s COLLATE %s)", matching.sql, generate_collation_name(collation));
    StringInfo condition = makeStringInfo();
    generate_operator_clause(condition, key, type, equals, matching.sql, matching.type);
    return condition->data;
}

} // namespace

EventSource::EventSource(const Connection &connection, bool is_for_view) : connection_(connection) {
    for (const EventDataset &dataset : connection.datasets) {
        for (const SourceTable::Column &column : dataset.columns)
            add_once(names_, column.name);
        if (dataset.tiebreak != nullptr)
            add_once(tiebreaks_, dataset.tiebreak);
        is_stitched_ |= dataset.device.has_value();
    }
    const EventDataset *only = connection.datasets.size() == 1 ? &connection.datasets.front() : nullptr;
    const Oid person_type = only != nullptr ? column_type(*only, only->person) : InvalidOid;
    const bool is_plain =
        is_integer(person_type) || person_type == UUIDOID ||
        (is_text(person_type) && get_collation_isdeterministic(collation_of(*only, only->person.column)));
    person_is_text_ = is_for_view || !is_plain || is_stitched_;
    time_is_stored_ = only != nullptr && column_type(*only, only->time) == TIMESTAMPOID;
}

Oid EventSource::merged_type(const char *name) const {
    const ErrorContext context("column", name);
    List *values = NIL;
    for (const EventDataset &dataset : connection_.datasets) {
        if (const SourceTable::Column *column = dataset.column_named(name))
            values = lappend(values, makeNullConst(dataset.type_of(column->number), -1, InvalidOid));
    }
    const Oid type = select_common_type(nullptr, values, "dataset", nullptr);
    if (!verify_common_type(type, values))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("not all datasets can be converted to type %s", format_type_be(type)));
    return type;
}

TypedSql EventSource::column(const char *name) {
    if (strcmp(name, "person_id") == 0) {
        const EventDataset *first = connection_.datasets.data();
        return {person, person_is_text_ ? TEXTOID : column_type(*first, first->person)};
    }
    if (strcmp(name, "timestamp") == 0)
        return {time_is_stored_ ? psprintf("feature_ext.instant(%s)", time) : time, TIMESTAMPTZOID};
    if (strcmp(name, "dataset_id") == 0)
        return {"e.dataset_id", TEXTOID};
    return {psprintf("e.c%zu", add_once(used_, name) + 1), merged_type(name)};
}

const char *EventSource::join(size_t lookup, TypedSql matching_key) {
    const char *alias = psprintf("l%zu", lookup + 1);
    if (std::ranges::count(joined_, lookup) == 0) {
        const LookupDataset &table = connection_.lookups[lookup];
        joined_.push_back(lookup);
        joins_.add(psprintf("LEFT JOIN %s AS %s ON %s AND %s", qualified_table_name(table.relation), alias,
                            join_condition(table, alias, matching_key), table.uniqueness_sql(alias)));
    }
    return alias;
}

const char *EventSource::value_in(const EventDataset &dataset, const char *name) const {
    const SourceTable::Column *column = dataset.column_named(name);
    return column != nullptr ? converted(dataset, column->number, merged_type(name))
                             : cast_sql("NULL", merged_type(name));
}

const char *EventSource::select_from(const EventDataset &dataset) const {
    SqlList columns;
    columns.add(psprintf(
        "%s AS person, %s AS time, %s AS dataset_id, %d AS place", person_in(dataset, person_is_text_),
        time_is_stored_ ? cast_sql(dataset.column_sql("d", dataset.time.column), TIMESTAMPOID)
                        : instant_in(dataset),
        text_literal(dataset.name), static_cast<int>(&dataset - connection_.datasets.data())));
    if (is_stitched_)
        columns.add(psprintf("%s AS device",
                             dataset.device ? psprintf("nullif(%s, '')", text_at(dataset, *dataset.device))
                                            : "NULL::text"));
    for (size_t slot = 0; slot < tiebreaks_.size(); ++slot) {
        const char *name = tiebreaks_[slot];
        const bool is_own = dataset.tiebreak != nullptr && strcmp(dataset.tiebreak, name) == 0;
        columns.add(psprintf(
            "%s AS t%zu", is_own ? value_in(dataset, name) : cast_sql("NULL", merged_type(name)), slot + 1));
    }
    for (size_t slot = 0; slot < used_.size(); ++slot)
        columns.add(psprintf("%s AS c%zu", value_in(dataset, used_[slot]), slot + 1));
    return psprintf("SELECT %s FROM %s AS d", columns.text(), qualified_table_name(dataset.relation));
}

// Gives each event with no person the person of its device. Events with no device are partitioned by their
// person, only so that no partition is huge.
const char *EventSource::stitched(const char *events) const {
    SqlList columns;
    columns.add("e.time, e.dataset_id, e.place");
    for (size_t slot = 1; slot <= tiebreaks_.size(); ++slot)
        columns.add(psprintf("e.t%zu", slot));
    for (size_t slot = 1; slot <= used_.size(); ++slot)
        columns.add(psprintf("e.c%zu", slot));
    return psprintf(R"(
        SELECT CASE WHEN e.person <> '' OR e.device IS NULL THEN e.person
                    ELSE coalesce(feature_ext.lead_ignore_nulls(nullif(e.person, '')) OVER device,
                                  feature_ext.lag_ignore_nulls(nullif(e.person, '')) OVER device,
                                  'device:' || e.device) END AS person, %s
        FROM (%s) AS e
        WHERE e.time > '-infinity' AND e.time < 'infinity'
        WINDOW device AS (PARTITION BY e.device, CASE WHEN e.device IS NULL THEN e.person END ORDER BY %s))",
                    columns.text(), events, order());
}

const char *EventSource::from() const {
    SqlList parts(" UNION ALL ");
    for (const EventDataset &dataset : connection_.datasets)
        parts.add(select_from(dataset));
    if (parts.empty())
        parts.add(psprintf(no_events, "person", "time", ""));
    return psprintf("(%s) AS e %s", is_stitched_ ? stitched(parts.text()) : parts.text(), joins_.text());
}

const char *EventSource::order() const {
    SqlList order;
    order.add(time);
    if (connection_.datasets.size() > 1)
        order.add("e.place");
    for (size_t slot = 0; slot < tiebreaks_.size(); ++slot)
        order.add(psprintf("e.t%zu", slot + 1));
    return order.text();
}

const char *EventSource::window() const {
    return psprintf("WINDOW w AS (PARTITION BY %s ORDER BY %s)", person, order());
}

const char *EventSource::union_query(const char *condition) {
    if (is_stitched_) {
        SqlList columns;
        Vector<const char *> names{"person_id", "timestamp", "dataset_id"};
        names.insert(names.end(), names_.begin(), names_.end());
        for (const char *name : names)
            columns.add(psprintf("%s AS %s", column(name).sql, quote_identifier(name)));
        return psprintf("SELECT %s FROM %s WHERE %s <> '' AND %s", columns.text(), from(), person, condition);
    }
    SqlList parts(" UNION ALL ");
    for (const EventDataset &dataset : connection_.datasets) {
        const char *person_id = person_in(dataset, true);
        SqlList columns;
        columns.add(psprintf(R"(%s AS person_id, %s AS "timestamp", %s AS dataset_id)", person_id,
                             instant_in(dataset), text_literal(dataset.name)));
        for (const char *name : names_)
            columns.add(psprintf("%s AS %s", value_in(dataset, name), quote_identifier(name)));
        parts.add(psprintf("SELECT %s FROM %s AS d WHERE %s <> '' AND isfinite(%s) AND %s", columns.text(),
                           qualified_table_name(dataset.relation), person_id, instant_in(dataset),
                           parts.empty() ? condition : "true"));
    }
    return parts.empty() ? psprintf(no_events, "person_id", "\"timestamp\"", psprintf(" AND %s", condition))
                         : parts.text();
}

} // namespace feature_ext::journeys

// Reads a timestamp as UTC. AT TIME ZONE would look the zone up for each row.
SQL_FUNCTION(feature_ext_instant_of_timestamp) {
    return PG_GETARG_DATUM(0);
}

SQL_FUNCTION(feature_ext_instant_from_text) {
    PG_RETURN_INT64(feature_ext::journeys::instant_from_text(TextDatumGetCString(PG_GETARG_DATUM(0))));
}

SQL_FUNCTION(feature_ext_instant_of_epoch) {
    const int128 time = int128{PG_GETARG_INT64(0)} * PG_GETARG_INT32(1) +
                        int128{UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE} * USECS_PER_DAY;
    if (!IS_VALID_TIMESTAMP(time))
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                errmsg("time %lld is out of range", static_cast<long long>(PG_GETARG_INT64(0))),
                errhint("Check the dataset's ts_unit."));
    PG_RETURN_INT64(static_cast<int64>(time));
}
