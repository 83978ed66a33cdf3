// What a trigger function was fired for. Anybody can also call one from a query, which is an error.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <commands/event_trigger.h>
#include <commands/trigger.h>
#include <utils/lsyscache.h>
}

namespace feature_ext {

inline const TriggerData &trigger_call(FunctionCallInfo fcinfo) {
    if (!CALLED_AS_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("only a trigger may call %s", get_func_name(fcinfo->flinfo->fn_oid)));
    return *reinterpret_cast<const TriggerData *>(fcinfo->context);
}

inline const EventTriggerData &event_trigger_call(FunctionCallInfo fcinfo) {
    if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("only an event trigger may call %s", get_func_name(fcinfo->flinfo->fn_oid)));
    return *reinterpret_cast<const EventTriggerData *>(fcinfo->context);
}

} // namespace feature_ext
