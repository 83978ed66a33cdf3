#include "dialect/calls/translations.h"

#include "dialect/deferred.h"
#include "dialect/form.h"
#include "dialect/lookup.h"
#include "dialect/pipeline.h"

namespace feature_ext::dialect {
namespace {

void add_rows(Vector<TranslationRow> &rows, const Translation &translation, const Switches *only_in) {
    const size_t open = translation.signature.find('(');
    std::string_view list = translation.signature.substr(open + 1);
    list.remove_suffix(1);
    auto *parameters = make<Vector<Parameter>>();
    for_each_piece(list, ", ", [&](std::string_view text) { parameters->emplace_back(text); });
    for_each_piece(translation.signature.substr(0, open), " ", [&](std::string_view name) {
        rows.push_back({name, &translation, only_in, *parameters});
    });
}

// Every call and operator of a statement is looked up, so the tables are read once and sorted by name.
std::span<const TranslationRow> all_rows_named(std::string_view name) {
    static const Vector<TranslationRow> *sorted = nullptr;
    if (sorted == nullptr) {
        const MemoryScope scope(TopMemoryContext);
        auto *rows = make<Vector<TranslationRow>>();
        for (const Translations &table : pipeline.translation_tables) {
            const Switches *only_in = table.only_in ? &switches_of(*table.only_in) : nullptr;
            for (const Translation &translation : *table.rows)
                add_rows(*rows, translation, only_in);
        }
        std::ranges::stable_sort(
            *rows, {}, [](const TranslationRow &row) { return std::pair(row.name, row.only_in == nullptr); });
        sorted = rows;
    }
    return std::ranges::equal_range(*sorted, name, {}, &TranslationRow::name);
}

bool applies(const TranslationRow &row, const Statement &statement) {
    return row.only_in == nullptr || row.only_in == statement.switches;
}

bool takes(const TranslationRow &row, size_t arguments) {
    return arguments == row.parameters.size() ||
           (arguments > row.parameters.size() && !row.parameters.empty() && row.parameters.back().repeats());
}

bool lacks_function_in(const char *form) {
    Lexer lexer(form != nullptr ? form : "");
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        if (!token.is("feature_ext") || !lexer.next().is("."))
            continue;
        const std::string_view name = lexer.next().text;
        if (functions_named(qualified_name("feature_ext", pnstrdup(name.data(), name.size())), -1) == nullptr)
            return true;
    }
    return false;
}

} // namespace

bool TranslationRow::fits(std::span<const Argument> arguments) const {
    for (size_t at = 0; at < arguments.size(); at++) {
        if (!parameter(at).fits(arguments[at]))
            return false;
    }
    return true;
}

bool TranslationRow::needs_update() const {
    return awaits_update() && (lacks_function_in(translation->form) || lacks_function_in(translation->then));
}

bool has_translation(const Statement &statement, std::string_view name) {
    return std::ranges::any_of(all_rows_named(name),
                               [&](const TranslationRow &row) { return applies(row, statement); });
}

Vector<const TranslationRow *> rows_named(const Statement &statement, std::string_view name,
                                          size_t arguments) {
    Vector<const TranslationRow *> rows;
    for (const TranslationRow &row : all_rows_named(name)) {
        if (applies(row, statement) && takes(row, arguments))
            rows.push_back(&row);
    }
    return rows;
}

const TranslationRow *find_row(const Statement &statement, std::string_view name,
                               std::span<const Argument> arguments) {
    for (const TranslationRow &row : all_rows_named(name)) {
        if (applies(row, statement) && takes(row, arguments.size()) && row.fits(arguments))
            return row.needs_update() ? nullptr : &row;
    }
    return nullptr;
}

Node *analyse_form(Statement &statement, ParseState *state, const char *form, const char *construct,
                   int location, const List *values) {
    const FuncCall *call =
        makeFuncCall(list_of(makeString(pstrdup(construct))), NIL, COERCE_EXPLICIT_CALL, location);
    return analyse_expression(state, fill_form(statement, form, call, as_raw(statement, values)));
}

List *as_raw(Statement &statement, const List *values) {
    List *raw = NIL;
    for (Node *value : each<Node>(values))
        raw = lappend(raw, analysed(statement, value));
    return raw;
}

} // namespace feature_ext::dialect
