// feature_ext.training_set, whose columns depend on its arguments. The dialect writes the list of them that
// PostgreSQL needs.
#include "dialect/actions.h"
#include "dialect/lookup.h"
#include "dialect/statement.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/sql_text.h"
#include "serving/training_set.h"

extern "C" {
#include <funcapi.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

// The parameters of training_set that decide its columns.
constexpr std::array<std::string_view, 4> parameters{"service", "requests", "version", "kind"};

std::optional<RequestKind> kind_of(const char *name) {
    const std::optional<RequestKind> kind = name != nullptr ? kind_named(name) : std::nullopt;
    if (name != nullptr && !kind)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a training set cannot be of kind \"%s\"", name),
                errhint("The kinds are event, instant and stored."));
    return kind;
}

const char *column_list(TupleDesc columns) {
    SqlList list;
    for (int at = 0; at < columns->natts; at++) {
        const auto *column = TupleDescAttr(columns, at);
        list.add(psprintf("%s %s", quote_identifier(NameStr(column->attname)),
                          format_type_with_typemod(column->atttypid, column->atttypmod)));
    }
    return list.text();
}

int find_column(TupleDesc columns, const FormData_pg_attribute *wanted) {
    const char *name = NameStr(wanted->attname);
    int found = -1;
    for (int at = 0; at < columns->natts; at++) {
        const char *other = NameStr(TupleDescAttr(columns, at)->attname);
        if (strcmp(name, other) == 0 || (found < 0 && same_name(name, other)))
            found = at;
    }
    const auto *column = found >= 0 ? TupleDescAttr(columns, found) : nullptr;
    if (column == nullptr || column->atttypid != wanted->atttypid ||
        (wanted->atttypmod >= 0 && column->atttypmod != wanted->atttypmod))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the training set has no column \"%s\" of type %s", name,
                       format_type_with_typemod(wanted->atttypid, wanted->atttypmod)),
                errhint("Its columns are (%s).", column_list(columns)));
    return found;
}

// The call's values for those parameters. The result is empty unless each is a string constant or NULL.
std::optional<std::array<const char *, parameters.size()>> constant_arguments(const FuncCall *call) {
    std::array<const char *, parameters.size()> values{};
    for (size_t position = 0; Node * argument : each<Node>(call->args)) {
        size_t at = position++;
        if (!IsA(argument, NamedArgExpr) && at == parameters.size())
            continue;
        if (IsA(argument, NamedArgExpr)) {
            if (strcmp(castNode(NamedArgExpr, argument)->name, "as_of") == 0)
                continue;
            at = std::ranges::find(parameters, castNode(NamedArgExpr, argument)->name) - parameters.begin();
            argument = as_node(castNode(NamedArgExpr, argument)->arg);
        }
        const A_Const *constant = IsA(argument, A_Const) ? castNode(A_Const, argument) : nullptr;
        if (at >= values.size() || constant == nullptr || (!constant->isnull && !IsA(&constant->val, String)))
            return std::nullopt;
        values[at] = constant->isnull ? nullptr : constant->val.sval.sval;
    }
    return values;
}

// The optional arguments of training_set. Its overloads have different ones, which their types tell apart.
struct Options {
    explicit Options(FunctionCallInfo fcinfo) {
        Oid *types = nullptr;
        int count = 0;
        get_func_signature(fcinfo->flinfo->fn_oid, &types, &count);
        for (int at = 2; at < count; at++) {
            if (types[at] == TEXTOID)
                version = optional_text(fcinfo, at);
            else if (types[at] != TIMESTAMPTZOID)
                kind = kind_of(optional_text(fcinfo, at));
            else if (!PG_ARGISNULL(at))
                as_of = PG_GETARG_TIMESTAMPTZ(at);
        }
    }

    const char *version = nullptr;
    std::optional<RequestKind> kind;
    std::optional<TimestampTz> as_of;
};

} // namespace

void list_training_columns(dialect::Statement & /*statement*/, Node *node) {
    auto *item = castNode(RangeFunction, node);
    const auto *call = nth<FuncCall>(nth<List>(item->functions, 0), 0);
    if (item->is_rowsfrom || item->coldeflist != NIL || !IsA(call, FuncCall) ||
        !dialect::names_extension(call, "training_set"))
        return;
    const auto arguments = constant_arguments(call);
    if (!arguments || (*arguments)[0] == nullptr || (*arguments)[1] == nullptr)
        return;
    const auto &[service, requests, version, kind] = *arguments;
    TupleDesc columns = TrainingQuery(Service::open(service, version), requests, kind_of(kind)).columns();
    for (int at = 0; at < columns->natts; at++) {
        const auto *column = TupleDescAttr(columns, at);
        item->coldeflist = lappend(item->coldeflist, makeColumnDef(NameStr(column->attname), column->atttypid,
                                                                   column->atttypmod, column->attcollation));
    }
}

} // namespace feature_ext::serving

SQL_FUNCTION(feature_ext_training_set) {
    using namespace feature_ext;
    using namespace feature_ext::serving;
    const auto [version, kind, as_of] = Options(fcinfo);
    auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    if (result == nullptr || !IsA(result, ReturnSetInfo) || (result->allowedModes & SFRM_Materialize) == 0)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("set-valued function called in context that cannot accept a set"));
    Service &service = Service::open(required_text(fcinfo, 0, "service"), version);
    const TrainingQuery set(service, required_text(fcinfo, 1, "requests"), kind);

    // In a select list, no columns are asked for.
    TupleDesc row = result->expectedDesc != nullptr ? result->expectedDesc : set.columns();
    Vector<int> chosen;
    for (int at = 0; at < row->natts; at++)
        chosen.push_back(row == set.columns() ? at : find_column(set.columns(), TupleDescAttr(row, at)));
    {
        const MemoryScope scope(result->econtext->ecxt_per_query_memory);
        result->returnMode = SFRM_Materialize;
        result->setDesc = BlessTupleDesc(CreateTupleDescCopy(row));
        result->setResult =
            tuplestore_begin_heap((result->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
    }
    set.write(chosen, result->setDesc, as_of, result->setResult);
    PG_RETURN_NULL();
}
