#include "journeys/query/field_path.h"

#include "journeys/syntax.h"
#include "pg/names.h"
#include "pg/nodes.h"
#include "pg/tables.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::journeys {
namespace {

// Each part is a name, or null for [].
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

// The value that a path has reached. Outside arrays, a path is followed in SQL. The first array goes to the
// window function as jsonb, and the rest of the path with it.
struct PathValue {
    const char *sql;
    Oid type;
    Vector<Names> within = {};
    Names lookups = {};
};

// Follows a path into composite and JSON values.
class PathWalker {
public:
    // `path` is for messages.
    explicit PathWalker(const char *path) : path_(path) {}

    PathValue follow(PathValue reached, Path rest) const;

protected:
    [[noreturn]] void fail_missing(const char *reason) const;

    const char *path_;

private:
    void enter_member(PathValue &reached, const char *name) const;
    void enter_array(PathValue &reached) const;
};

class FieldFinder : private PathWalker {
public:
    FieldFinder(EventSource &source, const char *path, size_t lookups)
        : PathWalker(path), source_(source), lookups_(lookups) {}

    PathValue find() const;

private:
    PathValue look_up(size_t lookup, Path rest) const;

    EventSource &source_;
    size_t lookups_; // how many may be used
};

void PathWalker::fail_missing(const char *reason) const {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("field \"%s\" does not exist", path_),
            errhint("%s", reason));
}

void PathWalker::enter_member(PathValue &reached, const char *name) const {
    const bool is_json = reached.type == JSONBOID;
    if (!is_json) {
        if (type_is_array(reached.type))
            fail_missing(psprintf("What comes before \"%s\" is an array, so it needs [].", name));
        const Oid composite = get_typ_typrelid(reached.type);
        Names members;
        for (const String *member : each<String>(OidIsValid(composite) ? column_names_of(composite) : NIL))
            members.push_back(member->sval);
        const char *member = spelling_of(name, members);
        if (member == nullptr)
            fail_missing(psprintf("Type %s has no member \"%s\".", format_type_be(reached.type), name));
        reached.type = getBaseType(get_atttype(composite, get_attnum(composite, name = member)));
    }
    if (!reached.within.empty())
        reached.within.back().push_back(name);
    else if (is_json)
        reached.sql = psprintf("(%s -> %s)", reached.sql, text_literal(name));
    else
        reached.sql = cast_sql(psprintf("(%s).%s", reached.sql, quote_identifier(name)), reached.type);
}

void PathWalker::enter_array(PathValue &reached) const {
    if (reached.type != JSONBOID) {
        if (!type_is_array(reached.type))
            fail_missing(psprintf("What comes before [] is of type %s, which is no array.",
                                  format_type_be(reached.type)));
        reached.type = getBaseType(get_element_type(reached.type));
        if (reached.within.empty())
            reached.sql = psprintf("to_jsonb(%s)", reached.sql);
    }
    reached.within.emplace_back();
}

PathValue PathWalker::follow(PathValue reached, Path rest) const {
    for (;; rest = rest.subspan(1)) {
        if (reached.type == JSONOID) {
            reached.sql = reached.within.empty() ? cast_sql(reached.sql, JSONBOID) : reached.sql;
            reached.type = JSONBOID;
        }
        if (rest.empty())
            break;
        rest.front() != nullptr ? enter_member(reached, rest.front()) : enter_array(reached);
    }
    if (type_is_array(reached.type))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("field \"%s\" is an array", path_),
                errhint("Write \"%s[]\" for its elements.", path_));
    return reached;
}

PathValue FieldFinder::look_up(size_t lookup, Path rest) const {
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
    PathValue key = FieldFinder(source_, table.matching_key, lookup).find();
    if (key.within.empty())
        return follow_from(source_.join(lookup, {key.sql, key.type}));

    // Elements are looked up in one object that holds the whole table.
    const PathValue value = follow_from("l");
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

PathValue FieldFinder::find() const {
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
        const TypedSql column = source_.column(name);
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

FieldSource field_at(PathValue reached) {
    // The window function prints each distinct value once, which for these two would differ from a cast.
    if (reached.within.empty() && (reached.type == MONEYOID || reached.type == BPCHAROID)) {
        reached.type = reached.type == MONEYOID ? NUMERICOID : TEXTOID;
        reached.sql = cast_sql(reached.sql, reached.type);
    }
    FieldSource field{reached.sql, kind_of(reached.type), reached.type, {}, reached.lookups};
    for (const Names &keys : reached.within)
        field.within.push_back(Json::array(Vector<Json>(keys.begin(), keys.end())));
    return field;
}

} // namespace

FieldSource find_field(EventSource &source, const char *path) {
    return field_at(FieldFinder(source, path, source.connection().lookups.size()).find());
}

TypedSql field_value(EventSource &source, const char *path) {
    const PathValue reached = FieldFinder(source, path, source.connection().lookups.size()).find();
    if (!reached.within.empty())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("field \"%s\" lies in an array, so an event has no single value of it", path));
    return {reached.sql, reached.type};
}

TypedSql member_of(TypedSql value, std::span<const char *const> members) {
    SqlList path(".");
    for (const char *member : members)
        path.add(member);
    const PathValue reached = PathWalker(path.text()).follow({value.sql, value.type}, members);
    return {reached.sql, reached.type};
}

FieldSource field_from(TypedSql value) {
    return field_at({value.sql, value.type});
}

void check_lookups(const Connection &connection) {
    EventSource source(connection, false);
    for (size_t lookup = 0; lookup < connection.lookups.size(); ++lookup)
        FieldFinder(source, connection.lookups[lookup].matching_key, lookup).find();
}

} // namespace feature_ext::journeys
