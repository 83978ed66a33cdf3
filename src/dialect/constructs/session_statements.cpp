// The other systems' statements that choose a database or change a setting.
#include "dialect/actions.h"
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

// OpenMLDB's databases are schemas: CREATE DATABASE d, and USE d.

namespace {

constexpr const char *create_construct = "CREATE DATABASE";
constexpr const char *use_construct = "USE";

VariableSetStmt *assignment(const char *setting, const List *names) {
    auto *set = makeNode(VariableSetStmt);
    set->kind = VAR_SET_VALUE;
    set->name = pstrdup(setting);
    for (const char *name : each<char>(names))
        set->args = lappend(set->args, string_constant(name, -1));
    return set;
}

} // namespace

// The marker is an option, whose value says whether the schema may exist. With other options, the statement
// is PostgreSQL's.
void mark_create_database(Tokens &tokens, int at) {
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

List *create_database_as_schema(const Node *command) {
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

List *use_schema(const Node *command) {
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

// SET of the other systems' settings. Those that change no answer are accepted and ignored, and the others
// are refused.

namespace {

bool follows_set(const Tokens &tokens, int at) {
    return tokens[at - 1].is("set") && tokens.starts_statement(at - 1);
}

void ignore_setting(Tokens &tokens, int at) {
    tokens.remove(at, tokens.end_of_statement(at) - 1);
    tokens.insert_after(at - 1, psprintf("%s FROM CURRENT", used_schema_setting));
}

[[noreturn]] void refuse_setting(const Tokens &tokens, int first, int last, const char *hint) {
    const std::string_view name(tokens[first].text.begin(), tokens[last].text.end());
    tokens.fail(first, psprintf("setting %.*s is not supported", static_cast<int>(name.size()), name.data()),
                hint, ERRCODE_FEATURE_NOT_SUPPORTED);
}

} // namespace

void set_system_columns(Tokens &tokens, int at) {
    if (follows_set(tokens, at) && !tokens.switches().bigquery_syntax)
        ignore_setting(tokens, at);
}

void set_auto_to_json(Tokens &tokens, int at) {
    if (!follows_set(tokens, at) || tokens.switches().bigquery_syntax)
        return;
    if (!tokens[at + 2].is("false"))
        refuse_setting(tokens, at, at, "Call to_json on the columns that you want as JSON.");
    ignore_setting(tokens, at);
}

// SET @@[session. | global.]name = value
void set_system_variable(Tokens &tokens, int at) {
    if (!follows_set(tokens, at) || tokens[at + 1].kind != TokenKind::word)
        return;
    const int name = tokens[at + 2].is(".") && tokens[at + 3].kind == TokenKind::word ? at + 3 : at + 1;
    if (!tokens[name].is_any({"execute_mode", "sync_job", "job_timeout", "sync_timeout", "enable_trace",
                              "spark_config", "insert_memory_usage_limit", "query_label",
                              "dataset_project_id", "location"}))
        refuse_setting(tokens, at, name, "Name the time zone or the dataset in the query itself.");
    ignore_setting(tokens, at);
}

// PostgreSQL accepts any name with a dot, and would ignore one that changes Spark's answers.
void set_spark_option(Tokens &tokens, int at) {
    if (!follows_set(tokens, at) || !tokens[at + 2].is("sql"))
        return;
    int last = at;
    while (tokens[last + 1].is(".") && tokens[last + 2].kind == TokenKind::word)
        last += 2;
    const Token group = tokens[at + 4];
    const Token value = tokens[last + 2];
    const bool is_as_here = group.is("session")
                                ? value.is("utc") || value.text == "'UTC'"
                                : group.is_any({"ansi", "casesensitive"}) && value.is("false");
    if (!is_as_here &&
        group.is_any({"ansi", "casesensitive", "decimaloperations", "function", "groupbyaliases",
                      "groupbyordinal", "legacy", "mapkeydeduppolicy", "orderbyordinal", "parser", "session",
                      "storeassignmentpolicy", "timestamptype"}))
        refuse_setting(tokens, at, last,
                       "The dialect has Spark's default meanings, in UTC and with ANSI mode off.");
}

} // namespace feature_ext::dialect
