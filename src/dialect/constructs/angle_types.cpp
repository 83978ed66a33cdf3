// ARRAY<type> as a type, and the constructors ARRAY<type>[...] and STRUCT<name type, ...>(...).
//
// A constructor becomes marker(shape, value). The shape is an expression of the type, such as
// ARRAY[named_struct('a', NULL::int64)], and tells how to cast and name each part of the value.
#include "dialect/actions.h"
#include "dialect/constructs/structs.h"
#include "dialect/markers.h"
#include "dialect/statement.h"
#include "dialect/tokens.h"

extern "C" {
#include <utils/builtins.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "type in angle brackets";

// Reads a type in angle brackets, and writes its shape. The methods return nullptr if the tokens are no type.
class ShapeReader {
public:
    ShapeReader(const Tokens &tokens, int at) : tokens_(tokens), at_(at) {}

    // The token after the type, unless that ends in the middle of >>.
    int end() const { return closed_ == 0 ? at_ : Tokens::none; }

    const char *read_type() {
        check_stack_depth();
        const Token word = tokens_[at_];
        if (word.kind != TokenKind::word)
            return nullptr;
        if (!word.is_any({"array", "struct"})) {
            const int last = tokens_[at_ + 1].is("(") ? tokens_.after(at_ + 1) - 1 : at_;
            const std::string_view name(word.text.begin(), tokens_[last].text.end());
            at_ = last + 1;
            return psprintf("NULL::%.*s", static_cast<int>(name.size()), name.data());
        }
        if (!tokens_[at_ + 1].is("<"))
            return nullptr;
        at_ += 2;
        const char *inside = word.is("array") ? read_type() : read_fields();
        return inside == nullptr || !close()
                   ? nullptr
                   : psprintf(word.is("array") ? "ARRAY[%s]" : "named_struct(%s)", inside);
    }

private:
    const char *read_fields() {
        StringInfo fields = makeStringInfo();
        for (int number = 1;; number++, at_++) {
            const bool has_name = tokens_[at_ + 1].kind == TokenKind::word;
            const Token first = tokens_[at_];
            at_ += has_name ? 1 : 0;
            const char *name = !has_name                                ? psprintf("col%d", number)
                               : first.kind == TokenKind::backtick_name ? unquote(first.text)
                                                                        : token_text(first);
            const char *type = read_type();
            if (type == nullptr)
                return nullptr;
            appendStringInfo(fields, "%s%s, %s", number > 1 ? ", " : "", quote_literal_cstr(name), type);
            if (!tokens_[at_].is(","))
                return fields->data;
        }
    }

    bool close() {
        const Token token = tokens_[at_];
        if (token.kind != TokenKind::op || token.text.find_first_not_of('>') != std::string_view::npos)
            return false;
        if (++closed_ == token.text.size()) {
            at_++;
            closed_ = 0;
        }
        return true;
    }

    const Tokens &tokens_;
    int at_;
    size_t closed_ = 0; // how many of the current token's > are used
};

Node *in_shape(Statement &statement, Node *shape, Node *value) {
    check_stack_depth();
    if (IsA(shape, TypeCast))
        return as_node(make_cast(value, copy_node(castNode(TypeCast, shape)->typeName), exprLocation(value)));
    if (IsA(shape, A_ArrayExpr)) {
        Node *element = nth<Node>(castNode(A_ArrayExpr, shape)->elements, 0);
        for (int at = 0; IsA(value, A_ArrayExpr) && !IsA(element, TypeCast) &&
                         at < list_length(castNode(A_ArrayExpr, value)->elements);
             at++) {
            ListCell *cell = list_nth_cell(castNode(A_ArrayExpr, value)->elements, at);
            lfirst(cell) = in_shape(statement, element, as_node(lfirst(cell)));
        }
        if (!IsA(element, TypeCast))
            return value;
        auto *cast = castNode(TypeCast, in_shape(statement, element, value));
        cast->typeName->arrayBounds = list_of(makeInteger(-1));
        return as_node(cast);
    }
    const bool is_call = is_plain_call(value, "struct");
    List *fields = NIL;
    for (Node *field : each<Node>(IsA(value, RowExpr) ? castNode(RowExpr, value)->args
                                  : is_call           ? castNode(FuncCall, value)->args
                                                      : NIL))
        fields = as_marker_call(field, field_name_construct) == nullptr ? lappend(fields, field) : fields;
    auto *call = copy_node(castNode(FuncCall, shape));
    if (list_length(fields) * 2 != list_length(call->args))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("STRUCT<...> needs one value for each of its fields"),
                errhint("Write the values in parentheses."), statement.position(call->location));
    for (int at = 0; at < list_length(fields); at++) {
        ListCell *cell = list_nth_cell(call->args, at * 2 + 1);
        lfirst(cell) = in_shape(statement, as_node(lfirst(cell)), nth<Node>(fields, at));
    }
    return as_node(call);
}

} // namespace

void mark_angle_type(Tokens &tokens, int at) {
    const int first = at - 1;
    // A type inside another has been read with it.
    if (!tokens[first].is_any({"array", "struct"}) || tokens[first - 1].is_any({".", "<"}))
        return;
    ShapeReader reader(tokens, first);
    const char *shape = reader.read_type();
    const int end = reader.end();
    if (shape == nullptr || end == Tokens::none)
        return;
    const bool is_array = tokens[first].is("array");
    if (tokens[end].is(is_array ? "[" : "(") && tokens.partner(end) != Tokens::none) {
        tokens.remove(at, end - 1);
        tokens.replace(first, psprintf("%s(%s, %s", quoted_marker(construct), shape, is_array ? "" : "ROW"));
        tokens.insert_after(tokens.partner(end), ")");
    } else if (is_array && !tokens[at + 1].is_any({"array", "struct"})) {
        tokens.replace(first, at, "");
        tokens.replace(end - 1, "[]");
    }
}

void construct_angle_typed_value(Statement &statement, Node *node) {
    FuncCall *marker = as_marker_call(node, construct);
    if (marker == nullptr || statement.source.is_typed(marker->location))
        return;
    Node *value = in_shape(statement, nth<Node>(marker->args, 0), nth<Node>(marker->args, 1));
    if (IsA(value, FuncCall))
        overwrite_node(marker, castNode(FuncCall, value));
    else if (IsA(value, TypeCast))
        overwrite_node(marker, castNode(TypeCast, value));
    else if (IsA(value, A_ArrayExpr))
        overwrite_node(marker, castNode(A_ArrayExpr, value));
}

} // namespace feature_ext::dialect
