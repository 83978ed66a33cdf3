#include "journeys/query/expression.h"

#include "journeys/syntax.h"
#include "pg/parser.h"
#include "pg/scoped_value.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_proc.h>
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <parser/parse_expr.h>
#include <parser/scansup.h>
#include <pgtime.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/ruleutils.h>
}

namespace feature_ext::journeys {
namespace {

// Replaces the names of fields in an expression's text with what the source calls them.
class Resolver {
public:
    Resolver(EventSource &source, const char *text) : source_(source), text_(text) {}

    // The parser's hook for a column.
    static Node *resolve(ParseState *state, ColumnRef *column);
    const char *resolved_text();

private:
    struct Replacement {
        size_t begin;
        size_t end;
        const char *sql;
    };

    size_t skip_spaces(size_t at) const;
    size_t skip_name(size_t at, const char *name) const;
    [[noreturn]] void fail_name() const;

    EventSource &source_;
    const char *text_;
    Vector<Replacement> replacements_;
};

const char *in_quotes(std::string_view name) {
    StringInfo quoted = makeStringInfo();
    appendStringInfoChar(quoted, '"');
    for (const char character : name)
        appendBinaryStringInfo(quoted, character == '"' ? "\"\"" : &character, character == '"' ? 2 : 1);
    appendStringInfoChar(quoted, '"');
    return quoted->data;
}

void Resolver::fail_name() const {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("expression \"%s\" has a name that is no plain path to a field", text_),
            errhint("Write names, in double quotes if need be, with only dots between them."));
}

size_t Resolver::skip_spaces(size_t at) const {
    while (scanner_isspace(text_[at]))
        ++at;
    return at;
}

size_t Resolver::skip_name(size_t at, const char *name) const {
    const char *written = text_[at] == '"' ? in_quotes(name) : name;
    if (pg_strncasecmp(text_ + at, written, strlen(written)) != 0 ||
        pg_strncasecmp(text_ + at, "u&\"", 3) == 0)
        fail_name();
    return at + strlen(written);
}

Node *Resolver::resolve(ParseState *state, ColumnRef *column) {
    auto &self = *static_cast<Resolver *>(state->p_ref_hook_state);
    SqlList path(".");
    size_t end = column->location;
    for (const Node *name : each<Node>(column->fields)) {
        end = self.skip_spaces(end);
        if (!IsA(name, String) || (!path.empty() && self.text_[end] != '.'))
            self.fail_name();
        const char *text = reinterpret_cast<const String *>(name)->sval;
        end = self.skip_name(path.empty() ? end : self.skip_spaces(end + 1), text);
        path.add(strpbrk(text, ".[\"") != nullptr ? in_quotes(text) : text);
    }
    const TypedSql value = field_value(self.source_, path.text());
    self.replacements_.push_back({static_cast<size_t>(column->location), end, value.sql});
    return as_node(makeNullConst(value.type, -1, get_typcollation(value.type)));
}

const char *Resolver::resolved_text() {
    std::ranges::sort(replacements_, {}, &Replacement::begin);
    StringInfo sql = makeStringInfo();
    size_t done = 0;
    for (const Replacement &field : replacements_) {
        // The parser visits some operands twice, such as that of BETWEEN.
        if (field.begin < done)
            continue;
        appendBinaryStringInfo(sql, text_ + done, static_cast<int>(field.begin - done));
        appendStringInfo(sql, "(%s)", field.sql);
        done = field.end;
    }
    // The text may end in a comment.
    appendStringInfo(sql, "%s\n", text_ + done);
    return sql->data;
}

bool has_subquery(Node *node) {
    check_stack_depth();
    bool found = node != nullptr && IsA(node, SubLink);
    if (!found)
        for_each_raw_child(node, [&](Node *child) { found = found || has_subquery(child); });
    return found;
}

struct InputSettings {
    int date_order;
    int interval_style;
    int hours_west;
};

Node *transform_with(const InputSettings &settings, ParseState *state, Node *tree) {
    Node *value = nullptr;
    with_value(DateOrder, settings.date_order, [&] {
        with_value(IntervalStyle, settings.interval_style, [&] {
            with_value(session_timezone, pg_tzset_offset(long{settings.hours_west} * SECS_PER_HOUR),
                       [&] { value = transformExpr(state, copy_node(tree), EXPR_KIND_SELECT_TARGET); });
        });
    });
    return value;
}

// Each report reads the text anew, so no constant may depend on the reader's settings.
Node *transform(ParseState *state, Node *tree) {
    Node *value = transform_with({DATEORDER_MDY, INTSTYLE_POSTGRES, 0}, state, tree);
    // Zones a day apart also differ on 'today'.
    for (const InputSettings &other : {InputSettings{DATEORDER_DMY, INTSTYLE_SQL_STANDARD, 12},
                                       InputSettings{DATEORDER_YMD, INTSTYLE_POSTGRES, -12}}) {
        if (!equal(value, transform_with(other, state, tree)))
            ereport(
                ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
                errmsg("a constant in expression \"%s\" depends on DateStyle, IntervalStyle or TimeZone",
                       state->p_sourcetext),
                errhint(
                    "Write the year first, and give a timestamptz its offset, as in 2024-05-08 00:00+00."));
    }
    return value;
}

bool is_time(const Node *node) {
    constexpr std::array<Oid, 5> types{DATEOID, TIMESTAMPOID, TIMESTAMPTZOID, TIMETZOID, INTERVALOID};
    return !IsA(node, List) && !IsA(node, CaseWhen) && std::ranges::count(types, exprType(node)) > 0;
}

// Whether a function that takes or gives a time depends on the session's settings.
bool reads_settings(Oid function, void * /*context*/) {
    constexpr std::array<Oid, 7> harmless{F_NOW,
                                          F_TRANSACTION_TIMESTAMP,
                                          F_STATEMENT_TIMESTAMP,
                                          F_TO_DATE,
                                          F_TO_CHAR_TIMESTAMP_TEXT,
                                          F_TO_CHAR_INTERVAL_TEXT,
                                          F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT};
    return function < FirstNormalObjectId && func_volatile(function) != PROVOLATILE_IMMUTABLE &&
           std::ranges::count(harmless, function) == 0;
}

bool has_time_operand(Node *node) {
    bool found = false;
    for_each_child(
        node, [&](Node *child) { found |= IsA(child, List) ? has_time_operand(child) : is_time(child); });
    return found;
}

bool depends_on_settings(Node *node) {
    check_stack_depth();
    // CURRENT_DATE and its like.
    if (IsA(node, SQLValueFunction))
        return exprType(node) != TIMESTAMPTZOID && (is_time(node) || exprType(node) == TIMEOID);
    bool found =
        check_functions_in_node(node, reads_settings, nullptr) && (is_time(node) || has_time_operand(node));
    for_each_child(node, [&](Node *child) { found = found || depends_on_settings(child); });
    return found;
}

// Collects the calls of functions that are not built in, each with the offset of its name in the text.
void find_calls(Node *node, Vector<std::pair<int, Oid>> &calls) {
    check_stack_depth();
    if (const auto *call = reinterpret_cast<const FuncExpr *>(node);
        IsA(node, FuncExpr) && call->funcformat == COERCE_EXPLICIT_CALL &&
        call->funcid >= FirstNormalObjectId && call->location >= 0)
        calls.emplace_back(call->location, call->funcid);
    for_each_child(node, [&](Node *child) { find_calls(child, calls); });
}

Node *analyse(Resolver &resolver, const char *expression) {
    ParseState *state = make_parsestate(nullptr);
    state->p_sourcetext = expression;
    state->p_pre_columnref_hook = Resolver::resolve;
    state->p_ref_hook_state = &resolver;
    Node *value = nullptr;
    read_expression(expression, [&](Node *tree) {
        if (!has_subquery(tree))
            with_catalog_search_path([&] { value = transform(state, tree); });
    });
    if (value == nullptr || state->p_hasAggs || state->p_hasWindowFuncs || state->p_hasTargetSRFs ||
        contain_volatile_functions(value))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("expression \"%s\" does not follow from one event", expression),
            errhint("It cannot have a subquery, an aggregate, a window, or a function that is volatile or "
                    "returns a set."));
    if (depends_on_settings(value))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("expression \"%s\" depends on the reader's TimeZone, DateStyle or IntervalStyle",
                   expression),
            errhint("Name the zone, as in (seen_at AT TIME ZONE 'UTC')::date, and cast a date to timestamp "
                    "for a function that takes one. Convert text with to_char, to_date or "
                    "feature_ext.instant_from_text."));
    return value;
}

} // namespace

ExpressionUses uses_of_expression(EventSource &source, const char *expression) {
    Resolver resolver(source, expression);
    Node *value = analyse(resolver, expression);
    ExpressionUses uses{};
    with_catalog_search_path([&] { uses.sql = deparse_expression(value, NIL, false, false); });
    Vector<std::pair<int, Oid>> calls;
    find_calls(value, calls);
    std::ranges::sort(calls);
    int done = 0;
    for (const auto &[begin, function] : calls) {
        if (begin < done)
            continue;
        uses.functions.push_back(function);
        uses.pieces.emplace_back(pnstrdup(expression + done, begin - done));
        done = begin;
        for (bool is_quoted = false; expression[done] != '\0' && (is_quoted || expression[done] != '(');
             ++done)
            is_quoted ^= expression[done] == '"';
    }
    uses.pieces.emplace_back(expression + done);
    return uses;
}

FieldSource field_from_expression(EventSource &source, const char *expression) {
    Resolver resolver(source, expression);
    const Node *value = analyse(resolver, expression);
    Oid type = getBaseType(exprType(value));
    type = type == UNKNOWNOID ? TEXTOID : type == JSONOID ? JSONBOID : type;
    if (type_is_array(type) || get_typtype(type) == TYPTYPE_PSEUDO)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("expression \"%s\" is of type %s, which is no single value", expression,
                       format_type_be(type)));
    return field_from({cast_sql(resolver.resolved_text(), type), type});
}

} // namespace feature_ext::journeys
