#include "dialect/parse.h"

#include "dialect/pipeline.h"
#include "dialect/raw_tree.h"
#include "dialect/tokens.h"
#include "dialect/tools.h"
#include "dialect/unsupported.h"

extern "C" {
#include <access/xact.h>
#include <parser/parser.h>
#include <utils/guc.h>
}

namespace feature_ext::dialect {
namespace {

struct Attempt {
    List *statements = NIL;
    ErrorData *error = nullptr;
};

// The parser holds nothing but memory, so a syntax error can be caught without a subtransaction.
Attempt try_parse(const StatementText &source, Notices notices) {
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

// The error's position, which ErrorPositions has already moved to the typed text.
int position_of(const ErrorData *error) {
    return std::max(error->cursorpos, error->internalpos);
}

int typed_offset_of(const StatementText &source, const ErrorData *error) {
    const int before = std::max(source.reading().characters_before, 0);
    return StatementText(source.typed().data(), source.reading())
        .location_of_position(position_of(error) - before);
}

// An error about text that a rule wrote must speak of what the user typed.
void blame_construct(const StatementText &source, ErrorData *error) {
    const int offset = typed_offset_of(source, error);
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

bool triggers_unconditional_rule(const StatementText &source, const Switches &switches) {
    Vector<const TokenRule *> rules;
    for (const TokenRule &rule : pipeline.unconditional_token_rules) {
        if (rule.only_with == nullptr || switches.*rule.only_with)
            rules.push_back(&rule);
    }
    Lexer lexer = source.typed_tokens();
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        CHECK_FOR_INTERRUPTS();
        if (std::ranges::any_of(
                rules, [&](const TokenRule *rule) { return rule->is_triggered_by(token, switches); }))
            return true;
    }
    return false;
}

void apply_rules(Tokens &tokens, std::span<const TokenRule> rules) {
    for (const TokenRule &rule : rules)
        tokens.apply(rule);
}

// Takes out what is only white space and comments to the dialect, and something else to PostgreSQL.
void remove_comments(const StatementText &source, Vector<Edit> &edits) {
    const std::string_view text = source.typed();
    if (text.find('#') == std::string_view::npos && text.find("/*") == std::string_view::npos)
        return;
    const auto others = static_cast<ptrdiff_t>(edits.size());
    Lexer lexer = source.typed_tokens();
    for (size_t begin = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
         begin < text.size();) {
        CHECK_FOR_INTERRUPTS();
        const Token token = lexer.next();
        const size_t end = lexer.offset_of(token);
        const std::string_view rest = Lexer(text.substr(begin, end - begin)).rest();
        if (!rest.empty() && pg_strncasecmp(rest.data(), "#legacySQL", strlen("#legacySQL")) == 0)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("legacy SQL is not supported"),
                    errhint("Rewrite the query in GoogleSQL."),
                    errposition(source.typed_position(end - rest.size())));
        if (!rest.empty())
            edits.push_back({static_cast<int>(begin), static_cast<int>(end), "", "comment", true});
        begin = end + token.text.size();
    }
    std::ranges::inplace_merge(edits, edits.begin() + others, {},
                               [](const Edit &edit) { return std::pair(edit.begin, edit.end); });
}

void apply_edits(StatementText &source, Vector<Edit> edits) {
    if (source.reading().lexer_options().zetasql_comments)
        remove_comments(source, edits);
    if (source.typed().starts_with(byte_order_mark))
        edits.insert(edits.begin(), {0, byte_order_mark.size(), "", "byte order mark", false});
    source.apply(std::move(edits));
}

// Leaves the tokens in `tokens`, if a rule needed them.
Attempt try_first(StatementText &source, std::optional<Tokens> &tokens, Notices notices) {
    const Switches &switches = switches_of(source.reading().dialect);
    if (triggers_unconditional_rule(source, switches))
        apply_rules(tokens.emplace(source, switches), pipeline.unconditional_token_rules);
    apply_edits(source, tokens ? tokens->edits() : Vector<Edit>());
    return try_parse(source, notices);
}

// A tool's query of the catalogs keeps PostgreSQL's meaning, so a named dialect's edits are taken back.
List *unless_catalog_query(StatementText &source, List *statements) {
    if (source.reading().dialect == Dialect::on || source.edits().empty() || list_length(statements) != 1 ||
        !IsTransactionState())
        return statements;
    if (Node *statement = nth<RawStmt>(statements, 0)->stmt;
        !is_walkable(statement) || !reads_only_catalogs(statement))
        return statements;
    ReadOptions reading = source.reading();
    reading.dialect = Dialect::on;
    StatementText plain(source.typed().data(), reading);
    std::optional<Tokens> tokens;
    const Attempt attempt = try_first(plain, tokens, Notices::suppress);
    if (attempt.error != nullptr)
        return statements;
    source.apply(plain.edits());
    return attempt.statements;
}

[[noreturn]] void report(StatementText &source, ErrorData *error) {
    source.apply({});
    refuse_unsupported_near(source, typed_offset_of(source, error));
    ReThrowError(error);
}

bool translate_as_whole(StatementText &source) {
    for (const StatementRule &rule : pipeline.statement_rules) {
        if (rule.recognizes(source.typed())) {
            source.apply(
                {{0, static_cast<int>(source.typed().size()), rule.translate(source), rule.construct, true}});
            return true;
        }
    }
    return false;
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

List *parse(StatementText &source, Notices notices) {
    if (source.reading().dialect == Dialect::off || translate_as_whole(source))
        return parse_plain(source.parsed(), source.reading().standard_conforming_strings, notices);

    std::optional<Tokens> tokens;
    const Attempt first = try_first(source, tokens, notices);
    if (first.error == nullptr)
        return unless_catalog_query(source, first.statements);
    blame_construct(source, first.error);

    const size_t first_edits = source.edits().size();
    source.apply({});
    if (!tokens)
        tokens.emplace(source, switches_of(source.reading().dialect));
    apply_rules(*tokens, pipeline.fallback_token_rules);
    apply_rules(*tokens, pipeline.final_token_rules);
    apply_edits(source, tokens->edits());
    if (source.edits().size() == first_edits)
        report(source, first.error);
    const Attempt second = try_parse(source, Notices::suppress);
    if (second.error == nullptr)
        return second.statements;
    blame_construct(source, second.error);
    // The reading that got further is the likelier one.
    report(source, position_of(first.error) > position_of(second.error) ? first.error : second.error);
}

} // namespace feature_ext::dialect
