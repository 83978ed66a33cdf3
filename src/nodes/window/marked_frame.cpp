#include "nodes/window/marked_frame.h"

#include "functions/window_functions.h"
#include "pg/entry_point.h"

extern "C" {
#include <access/transam.h>
#include <optimizer/optimizer.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace {

[[noreturn]] void fail_outside_feature_window(const char *marker) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("only FeatureWindow can evaluate feature_ext.%s, as a part of EMIT", marker),
            errhint("Write EMIT in the dialect."));
    pg_unreachable();
}

} // namespace

SQL_FUNCTION(feature_ext_emit) {
    fail_outside_feature_window("emit");
}

SQL_FUNCTION(feature_ext_tick_time) {
    fail_outside_feature_window("tick_time");
}

SQL_FUNCTION(feature_ext_frame) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("only FeatureWindow can evaluate feature_ext.frame, as the start of a ROWS frame"),
            errhint("Its argument must be a constant."));
    PG_RETURN_NULL();
}

// The support function of the markers. The planner's call of it loads the library, in time to offer
// FeatureWindow.
SQL_FUNCTION(feature_ext_marker_support) {
    PG_RETURN_POINTER(nullptr);
}

namespace feature_ext::window {
namespace {

bool is_plainly_ascending(const SortGroupClause *key, Oid type) {
    return key->sortop == ascending_operator(type) && !key->nulls_first;
}

void check_order(const WindowClause *window, const OpenmldbFrame &frame, List *targets) {
    const auto keys = each<SortGroupClause>(window->orderClause);
    const auto type_of = [&](int key) {
        return key < std::ssize(keys) ? key_type(keys[key], targets) : InvalidOid;
    };
    if (frame.excludes_primary_rows && (type_of(0) != BOOLOID || !is_plainly_ascending(keys[0], BOOLOID)))
        ereport(
            ERROR, errcode(ERRCODE_WINDOWING_ERROR),
            errmsg("a frame with INSTANCE_NOT_IN_WINDOW must be ordered first by whether a row is primary"));

    const int key = time_key_of(frame);
    const Oid type = type_of(key);
    if (!time_unit_of(type) || !is_plainly_ascending(keys[key], type))
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("this frame must be ordered by a timestamp, date or integer, ascending"));
    if (frame.has_duration && (type == INT2OID || type == INT4OID || type == INT8OID))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("a duration cannot be measured on a time of type %s", format_type_be(type)),
                errhint("Convert the time with to_timestamp, or set feature_ext.dialect to openmldb, which "
                        "reads integers as milliseconds."));
}

} // namespace

OpenmldbFrame parse_marker_text(const char *text) {
    Vector<std::string_view> words;
    for (std::string_view rest = text; !rest.empty();) {
        words.push_back(rest.substr(0, rest.find(' ')));
        rest.remove_prefix(std::min(words.back().size() + 1, rest.size()));
    }
    const kernels::ParsedFrame parsed = kernels::parse_openmldb_frame(words);
    if (parsed.error != nullptr)
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("invalid frame \"%s\": %s", text, parsed.error));
    return parsed.frame;
}

const char *marker_text(const WindowClause *window) {
    constexpr int shape = FRAMEOPTION_ROWS | FRAMEOPTION_START_OFFSET_PRECEDING | FRAMEOPTION_END_CURRENT_ROW;
    if ((window->frameOptions & ~(FRAMEOPTION_NONDEFAULT | FRAMEOPTION_BETWEEN)) != shape ||
        !IsA(window->startOffset, FuncExpr))
        return nullptr;
    const auto *marker = castNode(FuncExpr, window->startOffset);
    if (entry_point_of(marker->funcid) != feature_ext_frame)
        return nullptr;
    const auto *clause = nth<Const>(marker->args, 0);
    if (!IsA(clause, Const) || clause->constisnull)
        return nullptr;
    return TextDatumGetCString(clause->constvalue);
}

bool spells_timeline_frame(std::string_view text) {
    return text.substr(0, text.find(' ')) == "SLIDING";
}

std::optional<OpenmldbFrame> marked_frame(const WindowClause *window) {
    const char *text = marker_text(window);
    if (text == nullptr || spells_timeline_frame(text))
        return std::nullopt;
    return parse_marker_text(text);
}

bool is_emit_call(const Node *node) {
    const auto *call = reinterpret_cast<const WindowFunc *>(node);
    if (!IsA(node, WindowFunc) || call->winagg || call->winfnoid < FirstNormalObjectId ||
        entry_point_of(call->winfnoid) != feature_ext_emit)
        return false;
    const auto *text = nth<Const>(call->args, 0);
    return IsA(text, Const) && !text->constisnull;
}

bool is_tick_time(const Node *node) {
    const auto *call = reinterpret_cast<const FuncExpr *>(node);
    return IsA(node, FuncExpr) && call->funcid >= FirstNormalObjectId && list_length(call->args) == 1 &&
           entry_point_of(call->funcid) == feature_ext_tick_time;
}

std::optional<int64> time_unit_of(Oid type) {
    switch (type) {
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        return 1;
    case DATEOID:
        return USECS_PER_DAY;
    case INT2OID:
    case INT4OID:
    case INT8OID:
        return 1000;
    default:
        return std::nullopt;
    }
}

bool is_backward_shift(const WindowFunc *call) {
    return call->winfnoid == F_LAG_ANYELEMENT || call->winfnoid == F_LAG_ANYELEMENT_INT4 ||
           call->winfnoid == F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE ||
           (!call->winagg && entry_point_of(call->winfnoid) == feature_ext_at);
}

bool numbers_sessions(const WindowFunc *call) {
    const PGFunction called = call->winagg ? nullptr : entry_point_of(call->winfnoid);
    return called == feature_ext_sess_timeout || called == feature_ext_sess_start_if ||
           called == feature_ext_sess_end_if;
}

bool reads_its_frame(const WindowFunc *call) {
    bool reads = call->winagg || call->winfnoid == F_FIRST_VALUE || call->winfnoid == F_LAST_VALUE ||
                 call->winfnoid == F_NTH_VALUE;
    // The call may not have been planned yet, and so lack its default arguments.
    if (!reads)
        visit_window_function(
            castNode(WindowFunc, eval_const_expressions(nullptr, as_node(call))),
            [&](const auto &function) { reads = !ignores_frames(function.natural_frame()); });
    return reads;
}

Vector<WindowFunc *> calls_over(const WindowClause *window, List *targets) {
    Vector<WindowFunc *> calls;
    any_node(targets, [&](Node *node) {
        if (IsA(node, WindowFunc) && castNode(WindowFunc, node)->winref == window->winref &&
            !is_emit_call(node))
            calls.push_back(castNode(WindowFunc, node));
        return false;
    });
    return calls;
}

Oid key_type(SortGroupClause *key, List *targets) {
    return getBaseType(exprType(get_sortgroupclause_expr(key, targets)));
}

Oid ascending_operator(Oid type) {
    return lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr;
}

void check_marked_window(const WindowClause *window, const OpenmldbFrame &frame, List *targets) {
    check_order(window, frame, targets);
    if (!frame.skips_rows())
        return;
    // The session functions are allowed over this one frame, which a training set gives them.
    const OpenmldbFrame for_requests{
        .start = {OpenmldbFrame::endless}, .end = {}, .excludes_primary_rows = true};
    for (const WindowFunc *call : calls_over(window, targets)) {
        if (!reads_its_frame(call) && !is_backward_shift(call) &&
            !(numbers_sessions(call) && frame == for_requests))
            ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                    errmsg("%s cannot be used with EXCLUDE CURRENT_TIME or INSTANCE_NOT_IN_WINDOW",
                           get_func_name(call->winfnoid)),
                    errdetail("It ignores frames, so it would count the rows that are left out."),
                    errhint("Give it a window of its own."));
    }
}

} // namespace feature_ext::window
