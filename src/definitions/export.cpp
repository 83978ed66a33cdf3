// export_definitions: all definitions of the current user's roles, as one script.
#include "definitions/tables.h"
#include "definitions/views.h"
#include "pg/own_sql.h"

extern "C" {
#include <lib/stringinfo.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
}

namespace feature_ext::definitions {
namespace {

// The relations that a view reads, directly or through other views.
List *relations_under(Oid view) {
    List *relations = NIL;
    for (const SqlRow &row : run_as_extension_owner(R"(
            WITH RECURSIVE used (relation) AS (
                SELECT $1
                UNION
                SELECT refobjid
                FROM used JOIN pg_rewrite ON ev_class = relation
                JOIN pg_depend ON (classid, objid) = (pg_rewrite.tableoid, pg_rewrite.oid)
                WHERE refclassid = 'pg_class'::regclass)
            SELECT relation FROM used)",
                                                    {view}))
        relations = lappend_oid(relations, DatumGetObjectId(row.datum(0)));
    return relations;
}

void add_views(Vector<Definition> &definitions) {
    // A version with no kind must read requests as the default does, and the first version is the default
    // until the script promotes another. So those without a kind come first.
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT oid FROM pg_class
            WHERE relkind = 'v' AND relpersistence <> 't' AND pg_has_role($1, relowner, 'USAGE')
              AND relnamespace <> 'feature_ext'::regnamespace
              AND (relname LIKE '%@' OR oid IN (
                  SELECT relation FROM feature_ext.view_references JOIN pg_proc ON pg_proc.oid = object
                  WHERE catalog = 'pg_proc'::regclass AND pronamespace = 'feature_ext'::regnamespace))
            ORDER BY (feature_ext.service_terms(oid)).kind IS NOT NULL, oid::regclass::text COLLATE "C")",
                                                    {GetUserId()})) {
        const Oid view = DatumGetObjectId(row.datum(0));
        LockRelationOid(view, AccessShareLock);
        if (const std::optional<Kind> kind = kind_of_view(view)) {
            definitions.push_back(definition_of_view(view, *kind, TableNaming::present));
            definitions.back().reads = relations_under(view);
        }
    }
}

class Script {
public:
    explicit Script(const Vector<Definition> &definitions)
        : definitions_(definitions), is_taken_(definitions.size(), 0),
          sets_roles_(std::ranges::any_of(
              definitions, [](const Definition &definition) { return definition.owner != GetUserId(); })) {}

    const char *text() {
        appendStringInfo(text_, "%s;\n", dialect_off);
        for (int kind = 0; kind <= static_cast<int>(Kind::schedule); kind++)
            add_each([&](const Definition &definition) { return static_cast<int>(definition.kind) == kind; });
        appendStringInfo(text_, "\n%s", sets_roles_ ? "RESET ROLE;\n" : "");
        for (const Setting &setting : settings_)
            appendStringInfo(text_, "RESET %s;\n", quote_identifier(setting.name));
        appendStringInfoString(text_, "RESET feature_ext.dialect;\n");
        return text_->data;
    }

private:
    struct Setting {
        const char *name;
        const char *value;
    };

    // Adds the wanted definitions to the script, each after those that it reads.
    void add_each(FunctionRef<bool(const Definition &)> is_wanted) {
        check_stack_depth();
        CHECK_FOR_INTERRUPTS();
        for (size_t at = 0; at < definitions_.size(); at++) {
            const Definition &definition = definitions_[at];
            if (is_taken_[at] != 0 || !is_wanted(definition))
                continue;
            is_taken_[at] = 1;
            add_each(
                [&](const Definition &other) { return list_member_oid(definition.reads, other.relation); });
            add(definition);
        }
    }

    void add(const Definition &definition) {
        appendStringInfoChar(text_, '\n');
        if (sets_roles_ && std::exchange(role_, definition.owner) != definition.owner)
            appendStringInfo(text_, "SET ROLE %s;\n", quote_identifier(GetUserNameFromId(role_, false)));
        for (const char *assignment : each<char>(definition.settings))
            set(assignment);
        for (const List *statements : {definition.statements, definition.grants_and_comments}) {
            for (const char *statement : each<char>(statements))
                appendStringInfo(text_, "%s;\n", statement);
        }
    }

    void set(const char *assignment) {
        const char *value = strchr(assignment, '=') + 1;
        const char *name = pnstrdup(assignment, value - assignment - 1);
        const auto known = std::ranges::find(settings_, std::string_view(name), &Setting::name);
        Setting &setting = known != settings_.end() ? *known : settings_.emplace_back(Setting{name, nullptr});
        if (setting.value == nullptr || strcmp(setting.value, value) != 0)
            appendStringInfo(text_, "SELECT pg_catalog.set_config(%s, %s, false);\n",
                             quote_literal_cstr(name), quote_literal_cstr(value));
        setting.value = value;
    }

    const Vector<Definition> &definitions_;
    Vector<char> is_taken_;
    bool sets_roles_; // false if all are the user's own, so that any role can run the script
    Oid role_ = InvalidOid;
    Vector<Setting> settings_;
    StringInfo text_ = makeStringInfo();
};

} // namespace
} // namespace feature_ext::definitions

SQL_FUNCTION(feature_ext_export_definitions) {
    using namespace feature_ext::definitions;
    feature_ext::Vector<Definition> definitions;
    add_views(definitions);
    add_definitions_in_tables(definitions);
    return CStringGetTextDatum(Script(definitions).text());
}
