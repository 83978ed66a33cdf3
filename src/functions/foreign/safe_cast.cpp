// feature_ext.cast_or_null(value, NULL::type), which SAFE_CAST becomes.
#include "pg/memory.h"
#include "pg/nodes.h"

extern "C" {
#include <access/transam.h>
#include <executor/executor.h>
#include <parser/parse_coerce.h>
#include <parser/parse_collate.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

using namespace feature_ext;

namespace {

// Casts among these hold nothing but memory, so their errors can be caught with no subtransaction, which
// would be slow and would rule out parallel query.
constexpr auto plain_types = std::to_array<Oid>(
    {BOOLOID, INT2OID, INT4OID, INT8OID, FLOAT4OID, FLOAT8OID, NUMERICOID, TEXTOID, VARCHAROID, BPCHAROID,
     BYTEAOID, DATEOID, TIMEOID, TIMESTAMPOID, TIMESTAMPTZOID, INTERVALOID, UUIDOID, JSONOID, JSONBOID});

struct Cast {
    ExprState *expression;
    bool is_from_varlena;
};

Cast *prepare(const FuncExpr *call) {
    const Node *value = nth<Node>(call->args, 0);
    const Node *target = nth<Node>(call->args, 1);
    auto *input = makeNode(CaseTestExpr);
    input->typeId = getBaseType(exprType(value));
    input->typeMod = -1;
    const bool is_plain = std::ranges::count(plain_types, input->typeId) > 0 &&
                          std::ranges::count(plain_types, exprType(target)) > 0;
    Node *cast = is_plain
                     ? coerce_to_target_type(nullptr, as_node(input), input->typeId, exprType(target),
                                             exprTypmod(target), COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1)
                     : nullptr;
    if (cast == nullptr || any_node(cast, [](Node *part) {
            return IsA(part, FuncExpr) && castNode(FuncExpr, part)->funcid >= FirstNormalObjectId;
        }))
        ereport(ERROR, errcode(ERRCODE_CANNOT_COERCE),
                errmsg("SAFE_CAST from %s to %s is not supported", format_type_be(exprType(value)),
                       format_type_be(exprType(target))));
    assign_expr_collations(nullptr, cast);
    return make<Cast>(Cast{ExecInitExpr(as_expression(cast), nullptr), get_typlen(input->typeId) == -1});
}

// The conversion must hold no resource but memory, since its error is caught without a subtransaction.
template <typename Convert>
Datum null_if_invalid(FunctionCallInfo fcinfo, const Convert &convert) {
    MemoryContext memory = CurrentMemoryContext;
    volatile Datum result = 0;
    PG_TRY();
    { result = convert(); }
    PG_CATCH();
    {
        // NaN to an integer is "not supported".
        if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION &&
            geterrcode() != ERRCODE_FEATURE_NOT_SUPPORTED)
            PG_RE_THROW();
        MemoryContextSwitchTo(memory);
        FlushErrorState();
        fcinfo->isnull = true;
    }
    PG_END_TRY();
    return result;
}

} // namespace

SQL_FUNCTION(feature_ext_json_or_null) {
    const Datum json = CStringGetDatum(text_to_cstring(PG_GETARG_TEXT_PP(0)));
    return null_if_invalid(fcinfo, [&] { return DirectFunctionCall1(json_in, json); });
}

SQL_FUNCTION(feature_ext_cast_or_null) {
    FmgrInfo *function = fcinfo->flinfo;
    if (function->fn_extra == nullptr) {
        if (function->fn_expr == nullptr || !IsA(function->fn_expr, FuncExpr))
            elog(ERROR, "cast_or_null needs the types of its arguments");
        const MemoryScope scope(function->fn_mcxt);
        function->fn_extra = prepare(castNode(FuncExpr, function->fn_expr));
    }
    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();
    const auto *cast = static_cast<const Cast *>(function->fn_extra);
    ExprContext input{};
    // Reading a TOAST table takes locks and buffers.
    input.caseValue_datum =
        cast->is_from_varlena ? PointerGetDatum(PG_GETARG_VARLENA_PP(0)) : PG_GETARG_DATUM(0);
    return null_if_invalid(fcinfo, [&] { return ExecEvalExpr(cast->expression, &input, &fcinfo->isnull); });
}
