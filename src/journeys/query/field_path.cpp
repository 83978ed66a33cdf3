#include "journeys/query/field_path.h"

#include "journeys/path.h"
#include "pg/names.h"
#include "pg/nodes.h"
#include "pg/tables.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::journeys {
namespace {

// A name, or null for [].
using Path = std::span<const char *const>;
using Names = Vector<const char *>;

// The name as it is really spelled, or null. An exact match comes first.
const char *spelling_of(const char *name, std::span<const char *const> known) {
    auto found = std::ranges::find(known, std::string_view(name));
    if (found == known.end())
        found = std::ranges::find_if(known, [name](const char *other) { return same_name(name, other); });
    return found != known.end() ? *found : nullptr;
}

bool has_parts(Oid type) {
    return type == JSONBOID || type == JSONOID || OidIsValid(get_typ_typrelid(type));
}

// Outside arrays, a path is followed in SQL. The first array goes to the window function as jsonb, and the
// rest of the path with it.
struct Place {
    const char *sql;
    Oid type;
    Vector<Names> within = {};
    Names lookups = {};
};

// Follows a path into composite and JSON values.
class Walker {
public:
    // `path` is for messages.
    explicit Walker(const char *path) : path_(path) {}

    Place follow(Place place, Path rest) const;

protected:
    [[noreturn]] void fail_missing(const char *reason) const;

    const char *path_;

private:
    void enter_member(Place &place, const char *name) const;
    void enter_array(Place &place) const;
};

class Finder : private Walker {
public:
    Finder(Source &source, const char *path, size_t lookups)
        : Walker(path), source_(source), lookups_(lookups) {}

    Place find() const;

private:
    Place look_up(size_t lookup, Path rest) const;

    Source &source_;
    size_t lookups_; // how many may be used
};

void Walker::fail_missing(const char *reason) const {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("field \"%s\" does not exist", path_),
            errhint("%s", reason));
}

void Walker::enter_member(Place &place, const char *name) const {
    const bool is_json = place.type == JSONBOID;
    if (!is_json) {
        if (type_is_array(place.type))
            fail_missing(psprintf("What comes before \"%s\" is an array, so it needs [].", name));
        const Oid composite = get_typ_typrelid(place.type);
        Names members;
        for (const String *member : each<String>(OidIsValid(composite) ? column_names_of(composite) : NIL))
            members.push_back(member->sval);
        const char *member = spelling_of(name, members);
        if (member == nullptr)
            fail_missing(psprintf("Type %s has no member \"%s\".", format_type_be(place.type), name));
        place.type = getBaseType(get_atttype(composite, get_attnum(composite, name = member)));
    }
    if (!place.within.empty())
        place.within.back().push_back(name);
    else if (is_json)
        place.sql = psprintf("(%s -> %s)", place.sql, text_literal(name));
    else
        place.sql = cast_sql(psprintf("(%s).%s", place.sql, quote_identifier(name)), place.type);
}

void Walker::enter_array(Place &place) const {
    if (place.type != JSONBOID) {
        if (!type_is_array(place.type))
            fail_missing(psprintf("What comes before [] is of type %s, which is no array.",
                                  format_type_be(place.type)));
        place.type = getBaseType(get_element_type(place.type));
        if (place.within.empty())
            place.sql = psprintf("to_jsonb(%s)", place.sql);
    }
    place.within.emplace_back();
}

Place Walker::follow(Place place, Path rest) const {
    for (;; rest = rest.subspan(1)) {
        if (place.type == JSONOID) {
            place.sql = place.within.empty() ? cast_sql(place.sql, JSONBOID) : place.sql;
            place.type = JSONBOID;
        }
        if (rest.empty())
            break;
        rest.front() != nullptr ? enter_member(place, rest.front()) : enter_array(place);
    }
    if (type_is_array(place.type))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("field \"%s\" is an array", path_),
                errhint("Write \"%s[]\" for its elements.", path_));
    return place;
}

Place Finder::look_up(size_t lookup, Path rest) const {
    const LookupDataset &table = source_.connection().lookups[lookup];
    Names columns;
    for (const SourceTable::Column &column : table.columns)
        columns.push_back(column.name);
    const char *name = rest.empty() || rest.front() == nullptr ? nullptr : spelling_of(rest.front(), columns);
    if (name == nullptr)
        fail_missing(psprintf("Lookup \"%s\" has no such column. refresh_connection() takes in new ones.",
                              table.name));
    const AttrNumber column = table.column_named(name)->number;
    const auto follow_from = [&](const char *alias) {
        return follow(
            {cast_sql(table.column_sql(alias, column), table.type_of(column)), table.type_of(column)},
            rest.subspan(1));
    };

    check_stack_depth();
    Place key = Finder(source_, table.matching_key, lookup).find();
    if (key.within.empty())
        return follow_from(source_.join(lookup, {key.sql, key.type}));

    // Elements are looked up in one object that holds the whole table.
    const Place value = follow_from("l");
    if (!value.within.empty())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("field \"%s\" is in an array of a lookup whose matching key is in an array", path_));
    const char *key_column = table.column_sql("l", table.column_named(table.key)->number);
    key.lookups.push_back(
        psprintf("(SELECT jsonb_object_agg(%s, %s) FROM %s AS l WHERE %s IS NOT NULL AND %s)",
                 cast_sql(key_column, TEXTOID), value.sql, qualified_table_name(table.relation), key_column,
                 table.uniqueness_sql("l")));
    key.type = value.type;
    return key;
}

Place Finder::find() const {
    Names columns{"person_id", "timestamp", "dataset_id"};
    columns.insert(columns.end(), source_.column_names().begin(), source_.column_names().end());
    const Names parts =
        std::ranges::count(columns, std::string_view(path_)) > 0 ? Names{path_} : parse_path(path_);
    const Path rest = Path(parts).subspan(1);

    Names lookups;
    for (const LookupDataset &lookup : std::span(source_.connection().lookups).first(lookups_))
        lookups.push_back(lookup.name);
    const char *lookup = spelling_of(parts.front(), lookups);
    // A column may share its name with the table that looks it up.
    if (const char *name = spelling_of(parts.front(), columns)) {
        const Expression column = source_.column(name);
        if (lookup == nullptr || rest.empty() || rest.front() == nullptr || has_parts(column.type))
            return follow({column.sql, column.type}, rest);
    }
    if (lookup == nullptr)
        fail_missing(psprintf(
            "The connection has no column or lookup \"%s\". refresh_connection() takes in new columns.",
            parts.front()));
    return look_up(std::ranges::find(lookups, lookup) - lookups.begin(), rest);
}

const char *kind_of(Oid type) {
    switch (type) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case FLOAT4OID:
    case FLOAT8OID:
    case NUMERICOID:
        return "number";
    case BOOLOID:
        return "boolean";
    case JSONBOID:
        return "json";
    default:
        return "text";
    }
}

FieldSource field_at(Place place) {
    // The window function prints each distinct value once, which for these two would differ from a cast.
    if (place.within.empty() && (place.type == MONEYOID || place.type == BPCHAROID)) {
        place.type = place.type == MONEYOID ? NUMERICOID : TEXTOID;
        place.sql = cast_sql(place.sql, place.type);
    }
    FieldSource field{place.sql, kind_of(place.type), place.type, {}, place.lookups};
    for (const Names &keys : place.within)
        field.within.push_back(Json::array(Vector<Json>(keys.begin(), keys.end())));
    return field;
}

} // namespace

FieldSource find_field(Source &source, const char *path) {
    return field_at(Finder(source, path, source.connection().lookups.size()).find());
}

Expression field_value(Source &source, const char *path) {
    const Place place = Finder(source, path, source.connection().lookups.size()).find();
    if (!place.within.empty())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("field \"%s\" lies in an array, so an event has no single value of it", path));
    return {place.sql, place.type};
}

Expression member_of(Expression value, std::span<const char *const> members) {
    SqlList path(".");
    for (const char *member : members)
        path.add(member);
    const Place place = Walker(path.text()).follow({value.sql, value.type}, members);
    return {place.sql, place.type};
}

FieldSource field_from(Expression value) {
    return field_at({value.sql, value.type});
}

void check_lookups(const Connection &connection) {
    Source source(connection, false);
    for (size_t lookup = 0; lookup < connection.lookups.size(); ++lookup)
        Finder(source, connection.lookups[lookup].matching_key, lookup).find();
}

} // namespace feature_ext::journeys
