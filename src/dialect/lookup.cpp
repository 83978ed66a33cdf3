#include "dialect/lookup.h"

#include "dialect/raw_tree.h"
#include "pg/memory.h"

extern "C" {
#include <access/transam.h>
#include <access/xact.h>
#include <catalog/pg_namespace.h>
#include <catalog/pg_proc.h>
#include <utils/catcache.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::dialect {

FuncCandidateList functions_named(List *name, int arguments) {
    // PostgreSQL can expand variadic and default parameters only for a given number of arguments.
    const bool expands = arguments >= 0;
    return FuncnameGetCandidates(name, arguments, NIL, expands, expands, false, true);
}

bool has_users_function(const char *name, int arguments) {
    for (FuncCandidateList candidate = functions_named(list_of(makeString(pstrdup(name))), arguments);
         candidate != nullptr; candidate = candidate->next) {
        if (const Oid schema = get_func_namespace(candidate->oid);
            (schema != PG_CATALOG_NAMESPACE || candidate->oid >= FirstNormalObjectId) &&
            schema != own_schema())
            return true;
    }
    return false;
}

CallKind kind_of_call(const FuncCall *call) {
    CatCList *overloads = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(called_name(call)));
    bool is_plain = overloads->n_members == 0;
    bool is_window = false;
    for (int at = 0; at < overloads->n_members; at++) {
        const char kind = reinterpret_cast<Form_pg_proc>(GETSTRUCT(&overloads->members[at]->tuple))->prokind;
        is_plain = is_plain || kind == PROKIND_FUNCTION;
        is_window = is_window || kind == PROKIND_WINDOW;
    }
    ReleaseSysCacheList(overloads);
    return is_plain ? CallKind::scalar : is_window ? CallKind::window : CallKind::aggregate;
}

ResolvedCall resolve_call(List *name, List *arguments) {
    Vector<Oid> types;
    for (const Node *argument : each<Node>(arguments))
        types.push_back(exprType(argument));
    types.push_back(InvalidOid); // the array may not be null
    ResolvedCall call{};
    Oid ignored_type = InvalidOid;
    bool ignored_flag = false;
    int ignored_count = 0;
    Oid *ignored_types = nullptr;
    call.kind = func_get_detail(name, arguments, NIL, list_length(arguments), types.data(), true, true, false,
                                &call.function, &ignored_type, &ignored_flag, &ignored_count, &ignored_type,
                                &ignored_types, nullptr);
    return call;
}

// In a failed transaction only syntax is checked, and no catalog may be read.
bool has_operator(std::string_view name) {
    return IsTransactionState() && name.size() < NAMEDATALEN &&
           OpernameGetCandidates(list_of(makeString(pnstrdup(name.data(), name.size()))), '\0', false) !=
               nullptr;
}

List *extension_object(const char *name, const char *construct) {
    require_extension(construct);
    return qualified_name("feature_ext", name);
}

bool names_extension(const FuncCall *call, const char *name) {
    if (list_length(call->funcname) > 1)
        return equal(list_copy_tail(call->funcname, list_length(call->funcname) - 2),
                     qualified_name("feature_ext", name));
    const int arguments = list_length(call->args);
    return strcmp(called_name(call), name) == 0 && functions_named(call->funcname, arguments) != nullptr &&
           !has_users_function(name, arguments);
}

bool calls_extension(const Node *expression, std::string_view name) {
    if (!IsA(expression, FuncExpr))
        return false;
    const Oid function = reinterpret_cast<const FuncExpr *>(expression)->funcid;
    return get_func_name(function) == name && get_func_namespace(function) == own_schema();
}

} // namespace feature_ext::dialect
