#include "journeys/catalog/connection.h"

#include "definitions/kept.h"
#include "definitions/options.h"
#include "journeys/catalog/lookup_key.h"
#include "journeys/errors.h"
#include "journeys/sql.h"
#include "journeys/syntax.h"
#include "pg/names.h"
#include "pg/nodes.h"
#include "pg/tables.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/relation.h>
#include <catalog/pg_class.h>
#include <nodes/makefuncs.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/typcache.h>
}

namespace feature_ext::journeys {
namespace {

// A dataset's subquery lists the person and the time, and then the `columns`.
constexpr size_t leading_columns = 2;

AttrNumber column_of(const SourceTable &table, const char *name) {
    const AttrNumber number = column_in_any_case(table.relation, name);
    if (number == InvalidAttrNumber)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("column \"%s\" of dataset \"%s\" does not exist", name, table.name));
    return number;
}

EventDataset::Key key_at(const SourceTable &table, const char *path) {
    if (strchr(path, '.') == nullptr || column_in_any_case(table.relation, path) != InvalidAttrNumber)
        return {column_of(table, path)};
    const Vector<const char *> parts = parse_path(path);
    if (std::ranges::count(parts, nullptr) > 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("field \"%s\" lies in an array, so an event has no single value of it", path));
    return {column_of(table, parts.front()), {parts.begin() + 1, parts.end()}};
}

Json members_of(const EventDataset::Key &key) {
    return key.members.empty() ? Json() : Json::array(Vector<Json>(key.members.begin(), key.members.end()));
}

// The name of a column's field, or null if the column is not a field.
const char *field_of(const SourceTable &table, AttrNumber number) {
    const auto found = std::ranges::find(table.columns, number, &SourceTable::Column::number);
    return found != table.columns.end() ? found->name : nullptr;
}

// Adds a field for each column that has none. `fields` maps columns to the field names that differ from the
// column's.
void take_new_columns(SourceTable &table, const EventDataset *events, const Json &fields = {}) {
    if (!fields.is_null() && !fields.is_object())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("fields must be a JSON object that maps columns to the names of their fields"));
    const auto is_person_or_time = [events](AttrNumber number) {
        return events != nullptr && (events->person.is_whole(number) || events->time.is_whole(number));
    };
    std::erase_if(table.columns, [&](const SourceTable::Column &column) {
        const char *field = fields.text_or(get_attname(table.relation, column.number, false), column.name);
        return is_person_or_time(column.number) || strcmp(field, column.name) != 0;
    });
    Relation relation = relation_open(table.relation, AccessShareLock);
    for (AttrNumber number = 1; number <= RelationGetForm(relation)->relnatts; ++number) {
        const auto *attribute = TupleDescAttr(relation->rd_att, number - 1);
        const char *name = pstrdup(NameStr(attribute->attname));
        if (attribute->attisdropped || field_of(table, number) != nullptr ||
            snapshots::is_stamp(name, attribute->atttypid) || is_person_or_time(number))
            continue;
        name = fields.text_or(name, name);
        if (*name == '\0' || strlen(name) >= NAMEDATALEN)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("the name of a field must have 1 to %d bytes", NAMEDATALEN - 1));
        if (events != nullptr && is_one_of(name, {"person_id", "timestamp", "dataset_id"}))
            name = psprintf("source_%s", name);
        if (table.column_named(name) != nullptr)
            ereport(
                ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("dataset \"%s\" would have two fields \"%s\"", table.name, name),
                errhint("Rename one of the columns, or give it another name in the fields of its dataset."));
        table.columns.push_back({name, number});
    }
    relation_close(relation, NoLock);
}

template <typename Table>
Table new_table(Oid relation, const char *name, const Vector<Table> &others, Oid view) {
    LockRelationOid(relation, AccessShareLock);
    const char *own_name = existing_table_name(relation);
    const Table table{{relation, name != nullptr ? name : own_name}};
    Relation opened = relation_open(relation, NoLock);
    if (strchr("rvmfp", opened->rd_rel->relkind) == nullptr)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a table or a view", table.name));
    if (opened->rd_rel->relpersistence == RELPERSISTENCE_TEMP &&
        get_rel_persistence(view) != RELPERSISTENCE_TEMP)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("dataset \"%s\" is temporary, but the connection is not", table.name),
                errhint("Name the connection and its data views \"pg_temp.name\" when you create them."));
    relation_close(opened, NoLock);
    for (const Table &other : others) {
        if (other.relation == relation || strcmp(other.name, table.name) == 0)
            ereport(
                ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("the connection already has a dataset \"%s\"", other.name),
                other.relation == relation
                    ? errhint(
                          "Pass or_replace => true to replace it. refresh_connection() takes in new columns.")
                    : errhint("Pass another name."));
    }
    return table;
}

// Makes the entry for a table, and returns it with the index at which to insert it. With or_replace, this
// removes the table's old entry, whose name and fields the new one keeps.
template <typename Table>
std::pair<Table, ptrdiff_t> make_room(Vector<Table> &tables, Oid relation, const Json &arguments, Oid view) {
    const auto old = arguments.flag_or("or_replace", false)
                         ? std::ranges::find(tables, relation, &SourceTable::relation)
                         : tables.end();
    const ptrdiff_t position = old - tables.begin();
    if (old == tables.end())
        return {new_table(relation, arguments.text_or("name", nullptr), tables, view), position};
    const SourceTable before{relation, old->name, old->columns};
    tables.erase(old);
    Table table = new_table(relation, arguments.text_or("name", before.name), tables, view);
    table.columns = before.columns;
    return {table, position};
}

// The only table of a subquery, or null.
const RangeTblEntry *table_of(const Node *exists) {
    if (!IsA(exists, SubLink))
        return nullptr;
    const List *tables = castNode(Query, reinterpret_cast<const SubLink *>(exists)->subselect)->rtable;
    const RangeTblEntry *table = list_length(tables) == 1 ? nth<RangeTblEntry>(tables, 0) : nullptr;
    return table != nullptr && table->rtekind == RTE_RELATION ? table : nullptr;
}

// Fills in the table from its EXISTS subquery, and returns the numbers of all the columns that are listed
// there.
Vector<AttrNumber> read_table(SourceTable &table, const Json &settings, const Node *exists, size_t leading,
                              Oid view, LOCKMODE lock) {
    const RangeTblEntry *entry = table_of(exists);
    if (entry == nullptr)
        fail_altered(Connection::kind, view);
    Vector<AttrNumber> numbers;
    for (const TargetEntry *target : each<TargetEntry>(
             castNode(Query, reinterpret_cast<const SubLink *>(exists)->subselect)->targetList)) {
        const Var *column = reinterpret_cast<const Var *>(target->expr);
        if (!IsA(column, Var) || column->varlevelsup != 0 || column->varattno <= 0)
            fail_altered(Connection::kind, view);
        numbers.push_back(column->varattno);
    }
    const Vector<const char *> names = settings.texts("columns");
    if (numbers.size() != leading + names.size())
        fail_altered(Connection::kind, view);

    table.relation = entry->relid;
    table.name = settings.text("name");
    for (size_t column = 0; column < names.size(); ++column)
        table.columns.push_back({names[column], numbers[leading + column]});
    if (lock != NoLock)
        LockRelationOid(table.relation, lock);
    return numbers;
}

// Returns the table's part of the definition, and adds its EXISTS subquery to the list.
Json describe(const SourceTable &table, std::initializer_list<AttrNumber> leading, SqlList &subqueries) {
    SqlList columns;
    Vector<Json> names;
    for (const AttrNumber number : leading)
        columns.add(table.column_sql("d", number));
    for (const SourceTable::Column &column : table.columns) {
        columns.add(table.column_sql("d", column.number));
        names.emplace_back(column.name);
    }
    subqueries.add(
        psprintf("EXISTS (SELECT %s FROM %s AS d)", columns.text(), qualified_table_name(table.relation)));
    return Json::object({{"name", table.name}, {"columns", Json::array(names)}});
}

definitions::Kind kind_of(std::string_view kind) {
    return kind == Connection::kind ? definitions::Kind::connection : definitions::Kind::data_view;
}

} // namespace

const RangeVar *split_name(const char *name) {
    const char *dot = strchr(name, '.');
    return makeRangeVar(dot != nullptr ? pnstrdup(name, dot - name) : nullptr,
                        pstrdup(dot != nullptr ? dot + 1 : name), -1);
}

bool forget_kept(const char *kind, const char *name) {
    return definitions::forget_kept(kind_of(kind), split_name(name));
}

void refuse_if_kept(const char *kind, const char *name) {
    if (!name_exists(kind, name))
        definitions::refuse_if_kept(kind_of(kind), split_name(name));
}

const SourceTable::Column *SourceTable::column_named(const char *field) const {
    const auto found = std::ranges::find(columns, std::string_view(field), &Column::name);
    return found != columns.end() ? &*found : nullptr;
}

const char *SourceTable::column_sql(const char *alias, AttrNumber number) const {
    return psprintf("%s.%s", alias, quote_identifier(get_attname(relation, number, false)));
}

Oid SourceTable::type_of(AttrNumber number) const {
    return getBaseType(get_atttype(relation, number));
}

const char *LookupDataset::uniqueness_sql(const char *alias) const {
    const AttrNumber column = column_named(key)->number;
    check_lookup_key(relation, column);
    return psprintf("feature_ext.is_lookup_key(%s)", column_sql(alias, column));
}

Connection Connection::find(const char *name, Access access) {
    refuse_if_kept(kind, name);
    return from(find_view(kind, name, access));
}

Connection Connection::from(const StoredView &stored, LOCKMODE table_lock) {
    Connection connection{stored.view};
    const Vector<Json> datasets = stored.definition.items("datasets");
    const Vector<Json> lookups = stored.definition.items("lookups");
    const List *rows =
        IsA(stored.rests_on, RowExpr) ? reinterpret_cast<const RowExpr *>(stored.rests_on)->args : NIL;
    if (static_cast<size_t>(list_length(rows)) != datasets.size() + lookups.size())
        fail_altered(kind, stored.view);

    int row = 0;
    for (const Json &settings : datasets) {
        EventDataset &dataset = connection.datasets.emplace_back();
        const Vector<AttrNumber> numbers =
            read_table(dataset, settings, nth<Node>(rows, row++), leading_columns, stored.view, table_lock);
        dataset.person = {numbers[0], settings.texts("person_members")};
        dataset.time = {numbers[1], settings.texts("ts_members")};
        if (const char *device = settings.text_or("device", nullptr)) {
            if (dataset.column_named(device) == nullptr)
                fail_altered(kind, stored.view);
            dataset.device =
                EventDataset::Key{dataset.column_named(device)->number, settings.texts("device_members")};
        }
        dataset.time_unit = settings.text_or("ts_unit", nullptr);
        dataset.tiebreak = settings.text_or("tiebreak", nullptr);
        if (dataset.tiebreak != nullptr && dataset.column_named(dataset.tiebreak) == nullptr)
            fail_altered(kind, stored.view);
    }
    for (const Json &settings : lookups) {
        LookupDataset &lookup = connection.lookups.emplace_back();
        read_table(lookup, settings, nth<Node>(rows, row++), 0, stored.view, table_lock);
        lookup.key = settings.text("key");
        lookup.matching_key = settings.text("matching_key");
        if (lookup.column_named(lookup.key) == nullptr)
            fail_altered(kind, stored.view);
    }
    return connection;
}

void Connection::add_event_dataset(Oid relation, const Json &arguments) {
    auto [dataset, position] = make_room(datasets, relation, arguments, view);
    dataset.person = key_at(dataset, arguments.text("person_id"));
    dataset.time = key_at(dataset, arguments.text("ts"));
    dataset.time_unit = arguments.text_or("ts_unit", nullptr);
    take_new_columns(dataset, &dataset, arguments["fields"]);
    if (const char *device = arguments.text_or("device_id", nullptr)) {
        dataset.device = key_at(dataset, device);
        if (field_of(dataset, dataset.device->column) == nullptr)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("\"%s\" cannot be the device_id", device),
                    errhint("It must be another field than the person and the time."));
    }
    if (const char *tiebreak = arguments.text_or("tiebreak", nullptr)) {
        const AttrNumber number = column_of(dataset, tiebreak);
        if (!OidIsValid(lookup_type_cache(dataset.type_of(number), TYPECACHE_LT_OPR)->lt_opr))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("tiebreak \"%s\" is of type %s, which has no order", tiebreak,
                           format_type_be(dataset.type_of(number))));
        dataset.tiebreak = field_of(dataset, number);
    }
    datasets.insert(datasets.begin() + position, dataset);
}

void Connection::add_lookup_dataset(Oid relation, const Json &arguments) {
    auto [lookup, position] = make_room(lookups, relation, arguments, view);
    take_new_columns(lookup, nullptr, arguments["fields"]);
    lookup.key = field_of(lookup, column_of(lookup, arguments.text("key")));
    lookup.matching_key = arguments.text("matching_key");
    if (lookup.key == nullptr)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" cannot be the key of a lookup", arguments.text("key")));
    check_lookup_key(relation, lookup.column_named(lookup.key)->number);
    lookups.insert(lookups.begin() + position, lookup);
}

bool Connection::has_dataset(Oid relation) const {
    return std::ranges::count(datasets, relation, &SourceTable::relation) > 0 ||
           std::ranges::count(lookups, relation, &SourceTable::relation) > 0;
}

void Connection::remove_dataset(Oid relation) {
    const auto is_it = [relation](const SourceTable &table) { return table.relation == relation; };
    if (std::erase_if(datasets, is_it) + std::erase_if(lookups, is_it) == 0)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("connection \"%s\" has no dataset %s", name_of_view(view),
                       DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relation)))),
                errhint("%s", definitions::if_exists_hint));
}

void Connection::refresh() {
    for (EventDataset &dataset : datasets)
        take_new_columns(dataset, &dataset);
    for (LookupDataset &lookup : lookups)
        take_new_columns(lookup, nullptr);
}

const char *Connection::definition_sql() const {
    SqlList subqueries;
    Vector<Json> event_settings;
    Vector<Json> lookup_settings;
    for (const EventDataset &dataset : datasets)
        event_settings.push_back(
            describe(dataset, {dataset.person.column, dataset.time.column}, subqueries)
                .with({{"ts_unit", dataset.time_unit},
                       {"tiebreak", dataset.tiebreak},
                       {"person_members", members_of(dataset.person)},
                       {"ts_members", members_of(dataset.time)},
                       {"device", dataset.device ? field_of(dataset, dataset.device->column) : nullptr},
                       {"device_members", dataset.device ? members_of(*dataset.device) : Json()}}));
    for (const LookupDataset &lookup : lookups)
        lookup_settings.push_back(describe(lookup, {}, subqueries)
                                      .with({{"key", lookup.key}, {"matching_key", lookup.matching_key}}));
    const Json definition = Json::object({{"kind", kind},
                                          {"datasets", Json::array(event_settings)},
                                          {"lookups", Json::array(lookup_settings)}});
    // "true OR" makes the planner drop the subqueries without planning them.
    return psprintf("(true OR %s)", definition_clause(definition, psprintf("ROW(%s)", subqueries.text())));
}

} // namespace feature_ext::journeys
