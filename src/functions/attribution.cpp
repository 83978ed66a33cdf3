// Checks a call to an attribution function.
#include "functions/attribution.h"

extern "C" {
#include <nodes/nodeFuncs.h>
#include <utils/builtins.h>
}

namespace feature_ext {

// Types that have no overload of their own arrive through a catch-all, to be refused here.
Touches::Touches(const WindowFunc *call) : function_(call->winfnoid), time_type_(call), result_(call) {
    constexpr int value_field = 1;
    const Oid type = getBaseType(exprType(static_cast<const Node *>(list_nth(call->args, channel_argument))));
    if (type != result_.type_of(value_field))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("channel value of %s cannot be of type %s", get_func_name(function_),
                       format_type_be(type)),
                errhint("Cast it to text, a number, boolean, date, timestamp, timestamptz or uuid."));
}

} // namespace feature_ext
