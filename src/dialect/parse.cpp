#include "dialect/parse.h"

#include "dialect/tokens.h"

extern "C" {
#include <parser/parser.h>
#include <utils/guc.h>
}

namespace feature_ext::dialect {
namespace {

using When = TokenRule::When;

struct Attempt {
    List *statements = NIL;
    ErrorData *error = nullptr;
};

// The parser holds nothing but memory, so a syntax error can be caught without a subtransaction.
Attempt try_parse(const Source &source, Notices notices) {
    auto *const attempt = make<Attempt>();
    MemoryContext context = CurrentMemoryContext;
    PG_TRY();
    {
        attempt->statements =
            parse_plain(source.parsed(), source.reading().standard_conforming_strings, notices);
    }
    PG_CATCH();
    {
        if (geterrcode() != ERRCODE_SYNTAX_ERROR)
            PG_RE_THROW();
        MemoryContextSwitchTo(context);
        attempt->error = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    return *attempt;
}

// ErrorPositions has already moved it to the typed text.
int position_of(const ErrorData *error) {
    return std::max(error->cursorpos, error->internalpos);
}

// An error about text that a rule wrote must speak of what the user typed.
void blame_construct(const Source &source, ErrorData *error) {
    const int before = std::max(source.reading().characters_before, 0);
    const Source typed(source.typed().data(), source.reading());
    const int offset = typed.location_of_position(position_of(error) - before);
    const Vector<Edit> &edits = source.edits();
    const auto edit = std::ranges::find(edits, offset, &Edit::begin);
    if (edit == edits.end())
        return;
    const std::string_view token = Lexer(source.typed().substr(offset)).next().text;
    error->message = token.empty() ? pstrdup("syntax error at end of input")
                                   : psprintf("syntax error at or near \"%.*s\"",
                                              static_cast<int>(token.size()), token.data());
    error->detail = psprintf("The %s is malformed, or is not allowed here.", edit->construct);
}

bool triggers_unconditional_rule(const Source &source, const Switches &switches) {
    Vector<const TokenRule *> rules;
    Registered<TokenRule>::for_each([&](const TokenRule &rule) {
        if (rule.when == When::always)
            rules.push_back(&rule);
    });
    Lexer lexer = source.typed_tokens();
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        CHECK_FOR_INTERRUPTS();
        if (std::ranges::any_of(
                rules, [&](const TokenRule *rule) { return rule->is_triggered_by(token, switches); }))
            return true;
    }
    return false;
}

void apply_rules(Tokens &tokens, When when) {
    Registered<TokenRule>::for_each([&](const TokenRule &rule) {
        if (rule.when == when)
            tokens.apply(rule);
    });
}

void apply_edits(Source &source, Vector<Edit> edits) {
    if (source.typed().starts_with(byte_order_mark))
        edits.insert(edits.begin(), {0, byte_order_mark.size(), "", "byte order mark", false});
    source.apply(std::move(edits));
}

bool translate_as_whole(Source &source) {
    const char *translation = nullptr;
    Registered<StatementRule>::for_each([&](const StatementRule &rule) {
        if (translation != nullptr || !rule.recognizes(source.typed()))
            return;
        translation = rule.translate(source);
        source.apply({{0, static_cast<int>(source.typed().size()), translation, rule.construct, true}});
    });
    return translation != nullptr;
}

} // namespace

List *parse_plain(const char *text, bool standard_strings, Notices notices) {
    const bool session_strings = std::exchange(standard_conforming_strings, standard_strings);
    const int client_level = client_min_messages;
    const int log_level = log_min_messages;
    if (notices == Notices::suppress) {
        client_min_messages = ERROR;
        log_min_messages = std::max(log_level, ERROR);
    }
    List *volatile statements = NIL;
    PG_TRY();
    { statements = raw_parser(text, RAW_PARSE_DEFAULT); }
    PG_FINALLY();
    {
        standard_conforming_strings = session_strings;
        client_min_messages = client_level;
        log_min_messages = log_level;
    }
    PG_END_TRY();
    return statements;
}

List *parse(Source &source, Notices notices) {
    if (source.reading().dialect == Dialect::off || translate_as_whole(source))
        return parse_plain(source.parsed(), source.reading().standard_conforming_strings, notices);

    const Switches &switches = switches_of(source.reading().dialect);
    std::optional<Tokens> tokens;
    if (triggers_unconditional_rule(source, switches))
        apply_rules(tokens.emplace(source, switches), When::always);
    apply_edits(source, tokens ? tokens->edits() : Vector<Edit>());
    const Attempt first = try_parse(source, notices);
    if (first.error == nullptr)
        return first.statements;
    blame_construct(source, first.error);

    const size_t first_edits = source.edits().size();
    source.apply({});
    if (!tokens)
        tokens.emplace(source, switches);
    apply_rules(*tokens, When::if_rejected);
    apply_rules(*tokens, When::afterwards);
    apply_edits(source, tokens->edits());
    if (source.edits().size() == first_edits)
        ReThrowError(first.error);
    const Attempt second = try_parse(source, Notices::suppress);
    if (second.error == nullptr)
        return second.statements;
    blame_construct(source, second.error);
    // The reading that got further is the likelier one.
    ReThrowError(position_of(first.error) > position_of(second.error) ? first.error : second.error);
}

} // namespace feature_ext::dialect
