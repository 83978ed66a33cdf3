// OpenMLDB's databases are schemas: CREATE DATABASE d, and USE d.
#include "dialect/markers.h"
#include "dialect/setting.h"
#include "dialect/tokens.h"

extern "C" {
#include <catalog/namespace.h>
#include <commands/defrem.h>
#include <utils/guc.h>
#include <utils/varlena.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *create_construct = "CREATE DATABASE";
constexpr const char *use_construct = "USE";

// The marker is an option, whose value says whether the schema may exist. With other options, the statement
// is PostgreSQL's.
void mark_create(Tokens &tokens, int at) {
    if (!tokens[at - 1].is("create") || !tokens.starts_statement(at - 1))
        return;
    const bool may_exist = tokens[at + 1].is("if") && tokens[at + 2].is("not") && tokens[at + 3].is("exists");
    const int name = at + (may_exist ? 4 : 1);
    if (!tokens.is_name(name) || !tokens.ends_statement(name))
        return;
    tokens.replace(at + 1, name - 1, "");
    tokens.insert_after(name,
                        psprintf("%s %d", quoted_marker(create_construct), static_cast<int>(may_exist)));
}

List *create_schema(const Node *command) {
    const auto *create = reinterpret_cast<const CreatedbStmt *>(command);
    DefElem *marker = list_length(create->options) == 1 ? nth<DefElem>(create->options, 0) : nullptr;
    if (marker == nullptr || !is_marker_name(marker->defname, create_construct))
        return NIL;
    ereport(NOTICE, errmsg("in this dialect, database \"%s\" is a schema", create->dbname));
    auto *schema = makeNode(CreateSchemaStmt);
    schema->schemaname = pstrdup(create->dbname);
    schema->if_not_exists = defGetBoolean(marker);
    return list_of(schema);
}

void mark_use(Tokens &tokens, int at) {
    if (!tokens.starts_statement(at))
        return;
    if (!tokens.is_name(at + 1) || !tokens.ends_statement(at + 1))
        tokens.fail(at + 1, "USE needs the name of one schema", "Write USE name.");
    tokens.replace(at, psprintf("SET %s TO", quoted_marker(use_construct)));
}

VariableSetStmt *assignment(const char *setting, const List *names) {
    auto *set = makeNode(VariableSetStmt);
    set->kind = VAR_SET_VALUE;
    set->name = pstrdup(setting);
    for (const char *name : each<char>(names))
        set->args = lappend(set->args, string_constant(name, -1));
    return set;
}

List *put_first_on_path(const Node *command) {
    auto *use = castNode(VariableSetStmt, as_node(command));
    char *schema = is_marker_name(use->name, use_construct) ? ExtractSetVariableArgs(use) : nullptr;
    if (schema == nullptr)
        return NIL;
    // The path would pass silently over a schema that is missing or forbidden.
    LookupExplicitNamespace(schema, false);

    List *path = NIL;
    SplitIdentifierString(pstrdup(namespace_search_path), ',', &path);
    // Or else a table that this schema lacks would be taken from the one used before.
    if (path != NIL && strcmp(nth<char>(path, 0), GetConfigOption(used_schema_setting, false, false)) == 0)
        path = list_delete_first(path);
    return list_of(assignment("search_path", lcons(schema, path)),
                   assignment(used_schema_setting, list_of(schema)));
}

const Registered<TokenRule> create_spelling({.construct = create_construct,
                                             .trigger = "database",
                                             .when = TokenRule::When::always,
                                             .only_with = &Switches::databases_are_schemas,
                                             .apply = mark_create});
const Registered<CommandRule> create_meaning({.node = T_CreatedbStmt, .expand = create_schema});
const Registered<TokenRule> use_spelling({.construct = use_construct, .trigger = "use", .apply = mark_use});
const Registered<CommandRule> use_meaning({.node = T_VariableSetStmt, .expand = put_first_on_path});

} // namespace
} // namespace feature_ext::dialect
