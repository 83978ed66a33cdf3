#include "dialect/session_declarations.h"

#include "dialect/actions.h"
#include "dialect/markers.h"
#include "dialect/setting.h"
#include "pg/own_sql.h"
#include "pg/statements.h"

extern "C" {
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/plancache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *setting_name = "feature_ext.declarations";

// A text[], with a name, a type and a value for each. A function has no type, and its statement as the value.
char *setting = nullptr;

bool runs_as_another_role() {
    return InLocalUserIdChange() || InSecurityRestrictedOperation();
}

List *store(const List *declarations) {
    ArrayBuildState *parts = initArrayResult(TEXTOID, CurrentMemoryContext, false);
    for (const Declaration *one : each<Declaration>(declarations)) {
        for (const char *part : {one->name, one->type, one->text})
            accumArrayResult(parts, part != nullptr ? CStringGetTextDatum(part) : 0, part == nullptr, TEXTOID,
                             CurrentMemoryContext);
    }
    auto *set = makeNode(VariableSetStmt);
    set->kind = VAR_SET_VALUE;
    set->name = pstrdup(setting_name);
    set->args = list_of(string_constant(
        OidOutputFunctionCall(F_ARRAY_OUT, makeArrayResult(parts, CurrentMemoryContext)), -1));
    return list_of(set);
}

// The text must read back as the same value under any settings.
const char *portable_text(Datum value, Oid type) {
    const int level = NewGUCNestLevel();
    set_until_level_ends("DateStyle", "ISO");
    set_until_level_ends("IntervalStyle", "postgres");
    set_until_level_ends("extra_float_digits", "3");
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(type, &output, &is_varlena);
    const char *text = OidOutputFunctionCall(output, value);
    AtEOXact_GUC(true, level);
    return text;
}

} // namespace

// The query has the value, and then a column for each name.
List *store_declaration(const Node *command) {
    const auto *cursor = reinterpret_cast<const DeclareCursorStmt *>(command);
    const char *construct = marked_construct(cursor->portalname);
    if (construct == nullptr)
        return NIL;
    if (runs_as_another_role())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("%s cannot be used in code that runs with another role's rights", construct),
                errhint("Give the declarations and the query to feature_ext.query, as one text."));
    const bool is_function = is_marker_name(cursor->portalname, function_construct);
    auto *query = copy_node(castNode(Query, cursor->query));
    const List *targets = copy_node(query->targetList);
    const Oid type = exprType(as_node(nth<TargetEntry>(targets, 0)->expr));
    if (type == RECORDOID || type == RECORDARRAYOID)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a variable cannot hold a struct whose type has no name"),
                errhint("Declare a variable for each field, or cast the value to a composite type."));

    const char *text = nullptr;
    RowReceiver receiver([&](TupleTableSlot *row) {
        text = row->tts_isnull[0] ? nullptr : portable_text(row->tts_values[0], type);
    });
    run_executor(nth<PlannedStmt>(plan_analysed(query, ""), 0), "", &receiver);

    List *declarations = session_declarations();
    for (const TargetEntry *target : each<TargetEntry>(targets).subspan(1)) {
        declarations = list_delete_ptr(declarations, const_cast<Declaration *>(find_declaration(
                                                         declarations, target->resname, is_function)));
        declarations =
            lappend(declarations,
                    make<Declaration>(Declaration{target->resname, is_function, text,
                                                  is_function ? nullptr : format_type_be_qualified(type)}));
    }
    return store(declarations);
}

// The SET of a name that PostgreSQL knows never gets to the dialect.
List *refuse_variable_named_as_setting(const Node *command) {
    const auto *set = reinterpret_cast<const VariableSetStmt *>(command);
    if (set->kind == VAR_SET_VALUE && switches_of(current_dialect()).bigquery_syntax &&
        find_declaration(session_declarations(), set->name, false) != nullptr)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_PARAMETER),
                errmsg("\"%s\" is the name of both a variable and a setting", set->name),
                errhint("Rename the variable, or call set_config for the setting."));
    return NIL;
}

void define_declarations_setting() {
    // Cached plans hold the old values.
    const GucStringAssignHook replan = [](const char *next, void * /*extra*/) {
        if (setting != nullptr && strcmp(next, setting) != 0)
            ResetPlanCache();
    };
    DefineCustomStringVariable(setting_name, "Holds the session's variables and temporary functions.",
                               nullptr, &setting, "", PGC_USERSET, GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE,
                               nullptr, replan, nullptr);
}

List *session_declarations() {
    if (*setting == '\0' || runs_as_another_role())
        return NIL;
    Datum *parts = nullptr;
    bool *nulls = nullptr;
    int count = 0;
    deconstruct_array(DatumGetArrayTypeP(OidInputFunctionCall(F_ARRAY_IN, setting, TEXTOID, -1)), TEXTOID, -1,
                      false, TYPALIGN_INT, &parts, &nulls, &count);
    const auto part = [&](int at) { return nulls[at] ? nullptr : TextDatumGetCString(parts[at]); };
    List *declarations = NIL;
    for (int at = 0; at + 2 < count; at += 3) {
        if (!nulls[at] && !(nulls[at + 1] && nulls[at + 2]))
            declarations =
                lappend(declarations,
                        make<Declaration>(Declaration{part(at), nulls[at + 1], part(at + 2), part(at + 1)}));
    }
    // A function that is declared again may come after those that call it.
    for (Declaration *one : each<Declaration>(declarations))
        one->visible = one->is_function ? list_delete_ptr(list_copy(declarations), one) : NIL;
    return declarations;
}

} // namespace feature_ext::dialect
